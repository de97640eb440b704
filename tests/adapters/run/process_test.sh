#!/usr/bin/env bash
# A program starts under accsplit run as it does alone: on its CPUs, with its limits and its files.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
here=$SOURCE/tests/adapters/run
needs_cores 2

ok cc -D_GNU_SOURCE -fopenmp "$here/team.c" -o team
ok ./team
read -r _ _ _ first second _ <out
pair=(taskset -c "$first,$second")
for binding in OMP_PROC_BIND={false,true,spread} OMP_PLACES=threads "GOMP_CPU_AFFINITY=$first $second"; do
    ok env "$binding" "${pair[@]}" accsplit run ./team
    same "$(cat out)" "2 threads on $first $second"
    ok env "$binding" "${pair[@]}" accsplit run --device pool:1 --force 1 ./team
    has out "^[12] threads on ($first|$second)\$"
done

# The pool's worker has the other core to itself.
cat >placed.c <<'EOF'
#include <stdlib.h>
void multiply(void *through);
int main(void) { multiply(0); return system("grep -h Cpus_allowed_list /proc/$PPID/task/*/status"); }
EOF
ok cc -Dmain=unused -c "$here/product.c"
ok cc placed.c product.o -lblas -o placed
ok "${pair[@]}" accsplit run --device pool:1 --force 1 ./placed
same "$(awk '/Cpus_allowed_list/ { print $2 }' out | sort -n | paste -sd ' ')" "$first $second"

# Neither the command nor an adapter brings a BLAS, OpenMP or CUDA along.
ok accsplit run cat /proc/self/maps
has out libaccsplit_preload_gemm
lacks out 'lib(open)?blas|libblis|libmkl|libg?omp|libcu(da|blas)|libmpi'
for words in --version "show --help" "import $data/h200.csv" "estimate cpu_gemm 9 9 9" "run true"; do
    # shellcheck disable=SC2086 # the words of a command
    (ulimit -v 300000 && ok timeout 60 accsplit $words)
done

ok cc "$here/product.c" -lblas -o product
echo ./product >script
chmod +x script
ok accsplit run ./script
has err 'GEMM: 1 call on the host'
refuses 126 'cannot run .*Permission denied' accsplit run ./placed.c

ok cc -fsanitize=address "$here/product.c" -lblas -o checked
ASAN_OPTIONS=detect_leaks=1 ok accsplit run ./checked
has err 'GEMM: 1 call on the host'

mkdir folder
for place in folder absent; do
    TMPDIR=$place ok accsplit run sh -c 'cd folder && ../product'
    has err 'GEMM: 1 call on the host'
done
silent ls -A folder

# It has the descriptors, the ignored signals and the signal mask that it would have had.
facts='ls /proc/$$/fd; grep -E "^Sig(Blk|Ign)" /proc/self/status'
ok env --ignore-signal=CHLD,HUP --block-signal=USR1 bash -c "$facts"
mv out alone
ok env --ignore-signal=CHLD,HUP --block-signal=USR1 accsplit run bash -c "$facts"
same "$(cat out)" "$(cat alone)"

# Where the ledger is out of reach, as on another node, every call is passed on.
# shellcheck disable=SC2016 # for the inner shell
ok accsplit run --device pool:1 --force 1 sh -c 'ACCSPLIT_RUN_LEDGER=1$ACCSPLIT_RUN_LEDGER ./product'
has out '^114 115'
lacks err 'GEMM: '

printf 'kernel,m,n,k,seconds\ncpu_gemm,1,2,3,0.5\n' >other.csv
cp other.csv before.csv
refuses 1 'other.csv has other columns' accsplit run --observe --record other.csv ./product
ok cmp other.csv before.csv
for _ in 1 2; do
    ok accsplit run --observe --record own.csv sh -c 'cd folder && ../product'
done
same "$(wc -l <own.csv)" 3
printf cpu_gemm,d >>own.csv
refuses 1 'own.csv ends in the middle of a line' accsplit run --observe --record own.csv ./product
