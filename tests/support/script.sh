# shellcheck shell=bash
# What the tests of whole commands share. Each runs in an empty folder, with a database there.
set -euo pipefail

# shellcheck disable=SC2034 # for the scripts that source this one
data=$SOURCE/examples/data
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
unset ACCSPLIT_PROFILE ACCSPLIT_NODE_ROOT OMP_NUM_THREADS XDG_DATA_HOME SLURM_JOB_ID SLURM_STEP_ID
# A test of the installed product passes on none of the variables that it was started with.
if [[ -n ${INSTALLED:-} ]]; then
    # shellcheck disable=SC2046 # one name a word
    export -n $(compgen -e | grep -Ev 'SAN_OPTIONS$|^GLIBC_TUNABLES$|^(CUDA|NVIDIA)_')
    # A GPU's node has its driver, and the bundle its libraries, in places of their own.
    [[ -z ${ACCSPLIT_TEST_NEEDS_GPU:-} ]] || export LD_LIBRARY_PATH OPENBLAS_CORETYPE
fi
export PATH=${INSTALLED:+$INSTALLED/bin:}$BUILD/bin:$PATH HOME=$scratch ACCSPLIT_DB=$scratch/a.db ACCSPLIT_SITE_DB=$scratch/site.db
# A test of the first use sets its own.
export ACCSPLIT_FIRST_USE_SECONDS=0

fail() {
    echo "FAILED at line ${BASH_LINENO[-2]}: $*" >&2
    tail -n 20 out err >&2 2>/dev/null
    exit 1
}

# exits STATUS COMMAND...; leaves its output in the files out and err.
exits() {
    local expected=$1 status=0
    shift
    "$@" >out 2>err || status=$?
    ((status == expected)) || fail "'$*' exited with $status, not $expected"
}

ok() {
    exits 0 "$@"
}

# has FILE PATTERN
has() {
    grep -Eq -- "$2" "$1" || fail "$1 lacks /$2/"
}

# A missing file or a wrong pattern fails too.
lacks() {
    local status=0
    grep -Eq -- "$2" "$1" || status=$?
    ((status == 1)) || fail "$1 has /$2/, or cannot be searched"
}

# only FILE PATTERN: there are lines, and each one matches.
only() {
    has "$1" "$2"
    same "$(grep -Evc -- "$2" "$1")" 0
}

# silent COMMAND...: it succeeds, and prints nothing.
silent() {
    ok "$@"
    [[ ! -s out ]] || fail "'$*' printed something"
}

# refuses STATUS PATTERN COMMAND...: the message matches, and nothing is printed as data.
refuses() {
    exits "$1" "${@:3}"
    has err "$2"
    [[ ! -s out ]] || fail "'${*:3}' printed data"
}

same() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# holds SQL: a condition on the last output, which is CSV, as the table `out`.
holds() {
    same "$(sqlite3 :memory: '.import --csv out out' "SELECT $1")" 1
}

sql() {
    sqlite3 "$ACCSPLIT_DB" "$@"
}

# built FEATURE: whether CMake turned ACCSPLIT_FEATURE on.
built() {
    [[ ,${FEATURES:?CTest sets it}, == *,$1,* ]]
}

needs_cores() {
    (($(env -u OMP_THREAD_LIMIT -u OMP_NUM_THREADS nproc) >= $1)) || { echo "skipped: needs $1 cores" && exit 77; }
}

needs_device() {
    if [[ $1 == pool* ]]; then
        needs_cores 2
    elif [[ -z ${ACCSPLIT_TEST_NEEDS_GPU:-} ]] && ! nvidia-smi -L 2>/dev/null | grep -q GPU; then
        echo "skipped: no GPU" && exit 77
    fi
}

# needs_library NAME: one that a test links its own programs with.
needs_library() {
    [[ $(cc -print-file-name="lib$1.so") == /* ]] || { echo "skipped: needs lib$1" && exit 77; }
}
