#!/usr/bin/env bash
# The adapter keeps within the program's limits, leaves its state alone, and returns no wrong factor.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
needs_cores 2
unset OMP_THREAD_LIMIT OPENBLAS_NUM_THREADS OMP_NUM_THREADS ACCSPLIT_THREADS
system=$(dirname "$(compgen -G '/usr/lib/*/openblas-serial')") || { echo "skipped: needs Debian's OpenBLAS builds" && exit 77; }
two_cpus=$(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2], sep=",")')
guest=test.cholmod_guest

# on BUILD [VARIABLE=VALUE...] CASE...: with that build of OpenBLAS, on two CPUs.
on() {
    local settings=() word
    for word in "${@:2}"; do [[ $word == *=* ]] && settings+=("$word"); done
    # shellcheck disable=SC2086 # the words of a command
    ok timeout 100 taskset -c "$two_cpus" accsplit run --device none ${options:-} -- \
        env LD_LIBRARY_PATH="$system/openblas-$1" "${settings[@]}" "$guest" "${@:2+${#settings[@]}}"
}

# Limits that hold from the start.
on pthread threads
has out '^started 1 0$'
for variable in {OMP,MKL,OPENBLAS,GOTO,BLIS}_NUM_THREADS OMP_THREAD_LIMIT; do
    on pthread "$variable=1" threads
    has out '^started 0 0$'
    has err "1 thread.*$variable"
done
options='--threads 2' on pthread OMP_NUM_THREADS=1 threads
has out '^started 1 0$'
mkdir -p node/proc/self node/sys/fs/cgroup/job
echo 0::/job >node/proc/self/cgroup
echo '100000 100000' >node/sys/fs/cgroup/job/cpu.max
on pthread ACCSPLIT_NODE_ROOT="$PWD/node" threads
has out '^started 0 0$'
has err '1 thread.*CPU quota'

# Limits that the program sets, and lifts again.
for limit in pthread:blas pthread:openmp pthread:affinity openmp:blas; do
    on "${limit%:*}" threads "${limit#*:}"
    has out '^started 0 1$'
done
if [[ -n ${ACCSPLIT_CONDA_SUITESPARSE:-} ]]; then
    prefix=$ACCSPLIT_CONDA_SUITESPARSE
    ok "$CC" -D_GNU_SOURCE -rdynamic -I"$SOURCE" -I"$prefix/include/suitesparse" -L"$prefix/lib" \
        "-Wl,-rpath,$prefix/lib,--disable-new-dtags" "$here/guest.c" -lcholmod -lm -o newer
    guest=./newer on pthread threads nthreads_max
    has out '^started 0 1$'
fi

# A serial BLAS that is safe is no limit. One that is not is, however it came into the process.
reference=$system/blas:$system/lapack
on pthread LD_LIBRARY_PATH="$reference" threads
has out '^started 1 0$'
on serial repeat
has err '1 thread.*not safe'
for apart in UNUSED=1 WRAPPED_APART=1; do
    LD_PRELOAD=$WRAPPER WRAPPED=$system/openblas-serial/libopenblas.so.0 on pthread LD_LIBRARY_PATH="$reference" "$apart" repeat
    has out '^6 of 6 right'
    has err '1 thread.*not safe'
done

# A wrong factor is never returned, and is the last that the adapter makes.
LD_PRELOAD=$WRAPPER on pthread OMP_THREAD_LIMIT=1 repeat
has out '^6 of 6 right'
has err 'failed its check'
PRELOAD="$ADAPTER $WRAPPER" with none 0 env OMP_NUM_THREADS=1 OMP_THREAD_LIMIT=1 "$guest" repeat
has out '^6 of 6 right'
same "$(grep -c 'failed its check' err)" 1
spied 'plans == 1 && host == 0'

on pthread mixed
has out '^24 of 24 right'
has err '24 factorizations'
on pthread rounding
has out '^8 of 8 the same'
on pthread OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 leave
options='--threads 2' on pthread OPENBLAS_NUM_THREADS=1 leave
has err '2 threads'

# The BLAS's count comes back, in a forked child too, unless the program has set another.
on pthread fork
has out '^during 1, child 2, after 2$'
on pthread race
has out '^during 1, child 0, after 3$'
on openmp fork
has out '^during 2, child 2, after 2$'
on pthread cancel
has out '^6 of 6 right'
has err '7 factorizations'

# All patterns share one workspace, of 128 MB here. Each line has the megabytes in use after another pattern.
options='--threads 16' on pthread patterns
(($(tail -n 1 out) < 200)) || fail "nine patterns keep $(tail -n 1 out) MB"

# With little address space the original does the work, and with a little more fewer threads do.
limited() {
    # shellcheck disable=SC2016 # for the inner shell
    ok timeout 100 accsplit run --device none --threads 16 -- env LD_LIBRARY_PATH="$system/openblas-pthread" \
        OPENBLAS_NUM_THREADS=1 OMP_THREAD_LIMIT=1 bash -c 'ulimit -v "$0"; "$1" repeat' "$1" "$guest"
    has out '^6 of 6 right'
}
limited 300000
has err 'virtual memory'
limited 900000
has err '2 threads.*virtual memory'
