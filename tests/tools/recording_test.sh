#!/usr/bin/env bash
# import, export, show, estimate and partition, on the shipped recording.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
trace=$data/bcsstk33.trace

ok accsplit import "$data/h200.csv"
has out 'Offload pays +type d, resident'
rows=$(grep -c '^[a-z0-9_]*,d\?,' "$data/h200.csv")
same "$(sql 'SELECT count(*) FROM samples')" "$rows"
same "$(sql 'SELECT profile, threads FROM profiles')" 'h200|16'
same "$(sql "SELECT abs(gflops * seconds / (2e-9 * m * n * k) - 1) < 1e-9 FROM samples WHERE kernel = 'acc_gemm' LIMIT 1")" 1
same "$(sql "SELECT max(gbytes_per_second) BETWEEN 39 AND 40 FROM samples WHERE kernel = 'h2d'")" 1

# Export and import keep every row, and give the same model.
accsplit export >first.csv
ok accsplit import --db copy.db --profile copy - <first.csv
accsplit export --db copy.db | cmp - first.csv
same "$(wc -l <first.csv)" $((rows + 1))
accsplit partition "$trace" --steps | cmp - <(accsplit partition "$trace" --steps --db copy.db)

ok accsplit show
has out 'h200 .* imported +16 +d'
has out 'acc_gemm +[0-9]+ +[0-9]+ +[0-9.]+%'
ok accsplit show --format json
same "$(sqlite3 :memory: "SELECT json_extract(readfile('out'), '\$[0].samples')")" "$rows"

ok accsplit estimate acc_gemm 4000 4000 256 --format csv
has out '^m,n,k,seconds,low,high,extrapolated$'
holds '0.0 + seconds BETWEEN 1.5e-4 AND 3e-4 AND 0.0 + low < 0.0 + seconds AND 0.0 + seconds < 0.0 + high AND NOT extrapolated FROM out'
ok accsplit estimate h2d 100000000 --format csv
holds "1e8 / seconds BETWEEN 35e9 AND 42e9 AND bytes = '100000000' FROM out"
printf 'k,note,n,m\n256,big,900000,900000\n0,empty,5,5\n' >shapes.csv
ok accsplit estimate cpu --shapes shapes.csv --format csv
holds "group_concat(m || ':' || (0.0 + seconds > 0) || extrapolated) = '900000:11,5:00' FROM out"

for mode in resident roundtrip; do
    ok accsplit partition "$trace" --mode $mode --fixed 0.5 --format csv
    has out '^policy,seconds'
    holds "group_concat(policy) = 'tuned,cpu,acc,superlu,threshold,fixed:0.5' FROM out"
    holds "min(0.0 + seconds) = (SELECT 0.0 + seconds FROM out WHERE policy = 'tuned') FROM out"
    holds "(0.0 + panel_return_seconds > 0) = ('$mode' = 'resident') FROM out WHERE policy = 'acc'"
    total=$(awk -F, '$1 == "tuned" { print $2 }' out)
    ok accsplit partition "$trace" --mode $mode --steps --format csv
    has out '^step,m,n,k,acc_blocks,acc_cols,cpu_seconds,acc_seconds,seconds'
    holds "count(*) = 198 AND min(0 + step) = 0 AND abs(sum(seconds) / $total - 1) < 1e-6 FROM out"
done
echo '200 4 100 200 300 400 3 50 60 70' >one.trace
ok accsplit partition one.trace --grid 2x3 --steps --format csv
has out '^0,400,50,200,'
ok accsplit partition one.trace --fixed 0.3 --from trailing --steps --format csv
has out '^0,1000,180,200,1,70,'
ok accsplit partition - --explain 0 <one.trace
has out 'takes 3 of 3 blocks under tuned: the accelerator alone is fastest'

# A profile may hold only some kernels.
grep -E '^(kernel|acc_gemm)' "$data/h200.csv" >gemm.csv
ok accsplit import gemm.csv
ok accsplit estimate acc_gemm 10 10 10 --profile gemm
refuses 1 'no cpu_block_gemm samples' accsplit partition "$trace" --profile gemm
refuses 1 'no h2d samples' accsplit estimate h2d 10 --profile gemm
refuses 1 'has no type z' accsplit estimate acc_gemm 1 1 1 --profile gemm --type z
refuses 1 "'gemm'.*'h200'.*--profile" accsplit partition "$trace"
ok accsplit show
has out gemm
