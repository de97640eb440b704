#!/usr/bin/env bash
# The summary says what was taken of a solver's work, and the true reason for the rest.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
here=$SOURCE/tests/adapters/run
needs_cores 2
ok accsplit calibrate --device none --threads 2 --budget 0.1 --profile host

# A node without a GPU is no failure, and nothing is said that was not measured.
ACCSPLIT_NODE_ROOT=absent CUDA_VISIBLE_DEVICES=0 OMP_NUM_THREADS=1 ok accsplit run --profile host test.cholmod_poisson 16 2
has <(grep -vm 1 'using profile' err) 'CHOLMOD: took .*2 factorizations in [0-9.e-]+ s.*, on 1 thread \(.*OMP_NUM_THREADS'
lacks err 'offloaded|accelerator|GPU|sav|lost|needed|BLAS'
ok accsplit run --threads 2 test.cholmod_poisson 16 1
has err ', on 2 threads$'
ok accsplit run sh -c 'test.cholmod_poisson 3 2 && test.cholmod_poisson 10 1 && test.cholmod_poisson 3 1'
has err 'CHOLMOD: left 3 factorizations to the original: the factor is simplicial'
has err 'CHOLMOD: left 1 factorization to the original: the matrix is too small'
lacks err 'took|accelerator'

reference=$(dirname "$(find /usr/lib -name xblat3d | head -n 1)")
LD_LIBRARY_PATH=$reference ok accsplit run --threads 2 test.cholmod_poisson 16 1
has err "the program's BLAS is $reference/libblas[^ ]*, but profile 'host' timed [A-Za-z]"

# A CHOLMOD that is left alone is the one reason for its analysis and its factorization.
ok cc -shared -fPIC -xc - -o version.so <<<'int cholmod_l_version(int *v) { v[0] = 6; return 6000; }'
ok accsplit run sh -c "LD_PRELOAD=\$LD_PRELOAD:$PWD/version.so test.cholmod_poisson 24 1"
has err 'CHOLMOD: left 1 analysis to the original$'
has err 'CHOLMOD: left 1 factorization to the original$'
has err 'CHOLMOD 6.0.0 is left alone'

# A profile of another type serves too.
sed 's/,d,/,z,/' "$data/h200.csv" | ok accsplit import - --db z.db
ok accsplit run --db z.db --device none test.cholmod_poisson 16 1
has err 'CHOLMOD: took .*1 factorization'
has err "the prices of type d were derived from those of z; 'accsplit calibrate --types zd'"

# Stand-ins for solvers that no adapter reaches: one that multiplies, and some that are only loaded.
ok cc -shared -fPIC -xc - -xnone -lblas -o libdmumps.so <<'END'
void cblas_dgemm(int, int, int, int, int, int, double, double *, int, double *, int, double, double *, int);
static double a[99 * 99], c[99 * 99];
int main(void) { cblas_dgemm(102, 111, 111, 99, 99, 99, 1, a, 99, a, 99, 0, c, 99); return 0; }
END
for name in spooles spqr petsc_real julia; do
    ok cc -shared -fPIC -xc /dev/null -o "lib$name.so"
done
# linking LIBRARY_OR_SOURCE...: the summary of a program that is made of those.
linking() {
    ok cc -L. -Wl,--no-as-needed,-rpath,"$PWD" "$@" -o program
    ok accsplit run ./program
    lacks err 'GPU|accelerator'
}
linking -ldmumps -lspooles
has err 'the program used MUMPS, of which accsplit reaches only the GEMM calls'
lacks err SPOOLES
linking "$here/product.c" -lblas -lspooles -lspqr
has err 'the program had loaded SPQR and SPOOLES, for which accsplit has no adapter'
linking -ldmumps -lpetsc_real
has err 'PETSc: .*-mat_superlu_dist_3d'
linking "$here/product.c" -lblas -ljulia
has err 'Julia: .*CHOLMOD.*cannot be reached'
