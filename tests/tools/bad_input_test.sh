#!/usr/bin/env bash
# Wrong usage exits with 2 and bad input with 1, each with its cause, and nothing stored is lost.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
trace=$data/bcsstk33.trace

ok accsplit --help
mapfile -t commands < <(awk '/^  [a-z]/ { print $1 }' out)
((${#commands[@]} >= 8)) || fail "the help lists too few commands"
for command in "${commands[@]}"; do
    ok accsplit "$command" --help
    has out "^Usage: accsplit $command"
    refuses 2 "unrecognized option '--nonsense'" accsplit "$command" --nonsense
done
refuses 2 'Usage' accsplit
refuses 2 "unknown command 'splat'" accsplit splat
refuses 1 'a.db does not exist; run .accsplit calibrate' accsplit partition "$trace"
refuses 1 'does not exist' accsplit show

ok accsplit import "$data/h200.csv"
cp a.db before.db
refuses 2 'negative' accsplit estimate cpu_gemm 10 -5 10
refuses 2 'negative' accsplit estimate cpu_gemm -- 10 -5 10
refuses 2 'takes M N K' accsplit estimate cpu_gemm 10
refuses 2 "unknown kernel 'gemm'.*cpu_gemm" accsplit estimate gemm 1 1 1
refuses 2 'needs TRACE' accsplit partition
refuses 2 "resident\|roundtrip, not 'both'" accsplit partition "$trace" --mode both
refuses 2 'from 0 to 1' accsplit partition "$trace" --fixed 1.5
refuses 2 'such as 2x4' accsplit partition "$trace" --grid 2
refuses 2 "unknown policy 'best'" accsplit replay "$trace" --policy best
refuses 2 "unknown device 'gpu'" accsplit calibrate --device gpu
refuses 2 'budget takes a number' accsplit calibrate --budget -1
refuses 2 'letters s, d, c and z' accsplit calibrate --types dq
refuses 1 'no step 198' accsplit partition "$trace" --explain 198
refuses 1 'cannot use cuda:99' accsplit calibrate --device cuda:99
refuses 1 'needs? 1025 ' accsplit calibrate --device pool:1024 --threads 1
refuses 1 'was imported' accsplit calibrate --refine
printf '1 1 1 1 1\n4 2 3\n' >bad.trace
refuses 1 'bad.trace, line 2' accsplit partition bad.trace
printf 'kernel,bytes,seconds\nh2d,8,1e-6\nh2d,8,fast\n' >bad.csv
refuses 1 "bad.csv, line 3: seconds is 'fast'" accsplit import "$data/h200.csv" bad.csv
refuses 1 'cannot read absent.csv' accsplit import absent.csv
refuses 1 'not an SQLite database' accsplit calibrate --db bad.csv
refuses 1 'cannot (create|read).*bad.csv/x.db' accsplit calibrate --db bad.csv/x.db
if accsplit export >/dev/full 2>err; then fail "a full disk went unnoticed"; fi
has err 'cannot write the output'
cmp a.db before.db

# A name stays text wherever it is shown.
name=$'=1+1,"<script>\e[2J\'; --'
ok accsplit import "$data/h200.csv" --profile "$name"
lacks out $'\e'
for format in table csv json; do
    ok accsplit show --profile "$name" --format $format
    lacks out $'\e'
done
same "$(sqlite3 :memory: "SELECT json_extract(readfile('out'), '\$[1].profile')")" "$name"
ok accsplit show --profile "$name" --format csv
holds "count(*) = 2 AND sum(profile LIKE '''=1+1,\"<script>%') = 1 FROM out"
refuses 1 'x1b' accsplit show --profile "$name-absent"
