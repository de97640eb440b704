#!/usr/bin/env bash
# Real solvers: SuperLU_DIST and MUMPS through the shim, and SuperLU_DIST's own arrays in the drop-in.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
export OMP_NUM_THREADS=1 OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_rmaps_base_oversubscribe=1

solves() {
    ok "$@"
    awk '$1 == "residual" && $2 < 1e-13 { found = 1 } END { exit !found }' out || fail "the residual is too large"
}

for solver in test.mumps_poisson "mpirun -n 2 test.superlu_poisson"; do
    read -ra command <<<"$solver 14"
    solves "${command[@]}"
    solves accsplit run --device pool:1 --force 0.5 -- "${command[@]}"
    has err 'on the pool and [1-9][0-9]+ shared'
done
solves mpirun -n 2 accsplit run --device pool:1 --force 1 -- test.superlu_poisson 10
same "$(grep -c 'on the host, [1-9][0-9]* on the pool' err)" 2

# By the model: a made-up host far slower than its pool, and then the same with a long start-up.
awk -F, -v OFS=, '$1 == "cpu_gemm" { $9 *= 100 } $1 !~ /^update/' "$data/h200.csv" >fast.csv
ok accsplit import fast.csv
solves accsplit run --device pool:1 -- test.mumps_poisson 16
has err 'on the host, [1-9][0-9]* on the pool'
has err 'the program used MUMPS, of which accsplit reaches only the GEMM calls'
echo 'acc_context,,,,,,,,100' >>fast.csv
ok accsplit import fast.csv --db slow-start.db
solves accsplit run --db slow-start.db --device pool:1 -- test.mumps_poisson 16
has err 'the pool was not used: .*never covered the cost of starting'

ok accsplit import "$data/h200.csv" --db h200.db
ACCSPLIT_DB=h200.db FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=0.25 solves mpirun -n 1 test.superlu_live 18
has out 'updates [0-9]{3,} on_host [1-9][0-9]* offloaded [1-9][0-9]* wrong 0'
