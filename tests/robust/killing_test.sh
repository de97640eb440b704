#!/usr/bin/env bash
# Writers that are killed at random moments, or meet a full disk, leave every earlier profile whole.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
RANDOM=1

# Few kernels make the fit short, so that most of a run is spent on the file.
grep -E '^(kernel|h2d|d2h)' "$data/h200.csv" >link.csv
ok accsplit import "$data/h200.csv" --profile first
ok accsplit import link.csv --db other.db
cp a.db start.db
contents="SELECT count(*), total(seconds) FROM samples WHERE profile = 'first'"
expected=$(sql "$contents")

is_whole() {
    same "$(sql 'PRAGMA integrity_check' "$contents" \
        'SELECT count(*) FROM profile WHERE id NOT IN (SELECT profile_id FROM sample) OR id NOT IN (SELECT profile_id FROM fitted)' |
        paste -sd ' ')" "ok $expected 0"
}

# kill_often COUNT COMMAND...: at moments up to a little past the length of a whole run.
kill_often() {
    local count=$(($1 * ${ROUNDS:-1})) start=${EPOCHREALTIME//[.,]/} killed=0 micros i
    shift
    ok "$@"
    micros=$((${EPOCHREALTIME//[.,]/} - start))
    for ((i = 0; i < count; i++)); do
        cp start.db a.db
        { timeout -s KILL "$((1 + micros * (RANDOM % 1100) / 1000))e-6" "$@" >out; } 2>err || killed=$((killed + 1))
        is_whole
    done
    ((killed > 0)) || fail "'$*' was never killed"
    ok "$@"
    is_whole
}

kill_often 120 accsplit import link.csv
kill_often 70 accsplit merge other.db
kill_often 10 accsplit calibrate --device none --budget 0.1

# A limit on the size of files stands for a full disk.
for writer in 'import link.csv' 'merge other.db' 'calibrate --device none --budget 0.1'; do
    cp start.db a.db
    exits 1 bash -c "trap '' XFSZ; ulimit -f 100; exec accsplit $writer"
    has err 'a\.db: .*(File too large|disk).*free space'
    cmp a.db start.db
    [[ ! -e a.db.new ]] || fail "a failed writer left its copy"
done

# Here the copy fits and the new profile does not, which shows only after the measuring.
exits 1 env TMPDIR="$PWD" bash -c "trap '' XFSZ; ulimit -f $(($(stat -c %s a.db) / 1024 + 8)); exec accsplit calibrate --device none --budget 0.1"
cmp a.db start.db
has err 'the samples are saved in'
ok accsplit import accsplit-samples-*.csv
