# shellcheck shell=bash
# What the adapter's tests share: small jobs of more ranks than cores, and reading their results.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
needs_device pool:1
export OMP_NUM_THREADS=1 OMP_WAIT_POLICY=passive OPENBLAS_NUM_THREADS=1
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_ess_singleton_isolated=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_oob_tcp_if_include=lo
launcher=(mpirun --oversubscribe --bind-to none)
program=test.superlu3d

# is_exact MOST: the last output has solutions, and no error of that size.
is_exact() {
    awk -v most="$1" '$1 == "error" { seen = 1; wrong += !($2 + 0 < most + 0 && $2 ~ /^[0-9]/) }
        END { exit !seen || wrong }' out || fail "the error is too large"
}

# solves [ENVIRONMENT...] COMMAND...: every solution is exact to the rounding of its type.
solves() {
    ok env "$@"
    if [[ $* == *'-t s'* ]]; then is_exact 5e-5; else is_exact 1e-13; fi
}

# The accelerator's share of the updates' flops, in percent, from the last summary.
share() {
    sed -nE 's/.*SuperLU_DIST: .*; (.*) Gflop on the host and (.*) on the .*/\1 \2/p' err |
        awk '{ share = 100 * $2 / ($1 + $2) } END { printf "%.0f", share }'
}

# offloaded LEAST MOST
offloaded() {
    local percent
    has err 'SuperLU_DIST: (took|timed)'
    percent=$(share)
    ((percent >= $1 && percent <= $2)) || fail "$percent% was offloaded, not $1 to $2%"
}

# agrees GRID THREADS SHARE ARGUMENT...: a forced split gives the solver's own answer and flop count.
agrees() {
    local job=("${launcher[@]}" -n $((${1//x/*})) "$program" -g "$1" "${@:4}") flops
    [[ $1 != 1x1x1 ]] || job=("$program" "${@:4}")
    solves OMP_NUM_THREADS="$2" "${job[@]}"
    flops=$(awk '{ print $6 }' out)
    solves OMP_NUM_THREADS="$2" accsplit run --device pool:1 --force "$3" -- "${job[@]}"
    same "$(awk '{ print $6 }' out)" "$flops"
    offloaded 10 99
    lacks err 'left alone|refused'
}

agrees_everywhere() {
    agrees 1x1x1 1 1 -t d -r 2 14
    agrees 1x1x1 3 0.5 -t z -d 0.6 -r 2 16
    agrees 1x1x1 2 0.5 -t s -d 0.6 16
    agrees 2x2x1 1 0.5 -t d -d 0.6 -r 2 16
    agrees 1x3x2 1 1 -t s -r 2 12
    agrees 2x1x2 2 0.5 -t z -d 0.6 14
    agrees 1x1x4 1 1 -t d -d 0.6 16
}
