# shellcheck shell=bash
# What the tests of the UMFPACK adapter share: a profile, and running a program under it.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
# shellcheck disable=SC2034 # for the scripts that source this one
here=$SOURCE/tests/adapters/umfpack
# With one thread in its BLAS, the original gives the same bits each time.
export OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 ACCSPLIT_THREADS=2 ACCSPLIT_PROFILE=recorded
ok accsplit import "$data/h200.csv"

# shellcheck disable=SC2034
groups=(answers hard left rare threads)

# These two run a command so that even small matrices are taken: on_host COMMAND... has the library
# that programs link, and `forced DEVICE COMMAND...` has `accsplit run` and its summary.
on_host() {
    ok env LD_PRELOAD="${PRELOAD:-} $(find "$INSTALLED"/lib* -name libaccsplit_umfpack.so.0)" \
        ACCSPLIT_DEVICE=none ACCSPLIT_FORCE=1 "$@"
}

forced() {
    needs_device "$1"
    ok accsplit run --only umfpack --device "$1" --force 0.7 -- "${@:2}"
}
