#!/usr/bin/env bash
# What goes wrong with a database's file is named, and names that are not UTF-8 spoil no output.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
printf 'kernel,m,n,k,seconds\ncpu_gemm,10,20,30,1e-6\ncpu_gemm,100,200,300,1e-3\n' >two.csv
ok accsplit import two.csv
cp a.db kept.db

refuses 1 'this file system has no locks' env ASAN_OPTIONS=verify_asan_link_order=0 \
    LD_PRELOAD="$(find "$BUILD"/lib* -name libtest.no_locks.so)" accsplit import two.csv --profile other
cmp a.db kept.db

mkdir closed && chmod 555 closed
unprivileged=()
((EUID != 0)) || unprivileged=(setpriv --bounding-set=-dac_override)
refuses 1 'Permission denied' "${unprivileged[@]}" accsplit import two.csv --db closed/new.db
refuses 1 'Permission denied' "${unprivileged[@]}" accsplit import two.csv --db closed/below/new.db

exec 9>a.db.lock
flock 9
: >waiting
accsplit import two.csv --profile later >/dev/null 2>waiting 9>&- &
for _ in {1..300}; do grep -q 'waiting for' waiting && break; sleep 0.1; done
has waiting 'waiting for .*a.db'
cmp a.db kept.db
exec 9>&-
wait $!
same "$(sql 'SELECT count(*) FROM profiles')" 2

cp kept.db a.db
sql 'UPDATE sample SET seconds = seconds * 2 WHERE m = 10'
refuses 1 'fail their checksum' accsplit export
refuses 1 'fail their checksum' accsplit import two.csv --base two --profile refit

name=$'caf\xe9'
ok accsplit import two.csv --db latin.db --profile "$name"
for command in 'show --format json' report; do
    [[ $command != report ]] || command -v gnuplot >/dev/null || continue
    # shellcheck disable=SC2086 # a command and its options
    ok accsplit $command --db latin.db --profile "$name"
    has out 'caf'
    iconv -f UTF-8 -t UTF-8 out >/dev/null || fail "$command is not UTF-8"
done
