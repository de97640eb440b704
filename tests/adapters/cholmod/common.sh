# shellcheck shell=bash
# What the tests of the CHOLMOD adapter share: a profile, and running a program with the spy.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
# shellcheck disable=SC2034 # for the scripts that source this one
here=$SOURCE/tests/adapters/cholmod
# CHOLMOD's own OpenMP team only slows the reference runs, and hangs in a child after fork.
export OMP_THREAD_LIMIT=1 OPENBLAS_NUM_THREADS=1 ACCSPLIT_THREADS=2 ACCSPLIT_PROFILE=recorded
# An OpenMP BLAS would wait for ever for the threads that the limit denies it.
blas_needs=$(ldd "$BUILD"/bin/test.cholmod_cases* | awk '/blas|lapack/ { print $3 }' | xargs ldd)
[[ $blas_needs != *omp.so* ]] || export OMP_NUM_THREADS=1

# The recorded GPU's prices, for all four types.
{
    cat "$data/h200.csv"
    for type in s c z; do sed -n "s/,d,/,$type,/p" "$data/h200.csv"; done
} | ok accsplit import -

# The installed libraries again, but that the private module has the spy in it.
cp -rs "$(dirname "$(find "$INSTALLED"/lib* -name libaccsplit_cholmod.so.0)")" spied
cp --remove-destination "$SPY" spied/accsplit/libaccsplit_adapters.so
ADAPTER=$PWD/spied/libaccsplit_cholmod.so.0

# with DEVICE SHARE COMMAND...: runs it with the adapter, and the spy behind that.
with() {
    ok env LD_PRELOAD="${PRELOAD-$ADAPTER}" ACCSPLIT_DEVICE="$1" ACCSPLIT_FORCE="$2" "${@:3}"
}

# spied CONDITION: on the counts plans, opens, starts, host and acc of the last run.
spied() {
    local plans opens starts host acc
    read -r _ _ plans _ opens _ starts _ host _ acc < <(grep '^spy:' err | sort | tail -n 1)
    (($1)) || fail "not $1: plans $plans, opens $opens, starts $starts, host $host, acc $acc"
}

# agrees PROGRAM DEVICE GROUP...: it sees the same with the adapter as without, on the host alone
# and with the device, and the adapter did the work.
agrees() {
    local program=$1 device=$2 group
    for group in "${@:3}"; do
        ACCSPLIT_PROFILE=absent ok "$program" record "$group" "$group"
        with none 1 "$program" compare "$group" "$group"
        spied 'host > 0 && acc == 0'
        with "$device" 0.7 "$program" compare "$group" "$group"
        spied 'acc > 0'
    done
}

# solves_agree PROGRAM: the same for its solves, of which the adapter takes those that it should.
solves_agree() {
    local group
    for group in solves:504 changed:60; do
        ACCSPLIT_PROFILE=absent ok "$1" record solved "${group%:*}"
        with none 1 "$1" compare solved "${group%:*}"
        has err "^solves taken: ${group#*:}\$"
    done
}

# shellcheck disable=SC2034
groups=(random direct later pivots wrong strange cholmod-memory)
