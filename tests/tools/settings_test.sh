#!/usr/bin/env bash
# Upstream's table files, import --base, thresholds for other solvers, and triangular traces.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
trace=$data/bcsstk33.trace

for m in 100 400 3200; do for n in 100 800 6400; do for k in 1 16 256; do
    echo "$m, $n, $k, 100" >>cpu.txt
    printf '%s;%s;%s;300,0\r\n' $m $n $k >>acc.txt
done; done; done
printf 'm, GB/s, deviation\n100, 60, 0.1\n1000, 60, 0.1\n8000, 60, 0.2\n' >scatter.txt
printf '1000,1\n1000000,10\n100000000,10\n' >link.txt
for _ in {1..24}; do printf '60 %.0s' {1..24} && echo; done >blocks.txt
tables=(CPU_DGEMM_PERF_TABLE=cpu.txt ACC_DGEMM_PERF_TABLE=acc.txt ACC_SCATTER_PERF_TABLE=scatter.txt
    ACC_PCI_BW_TABLE=link.txt ACC_SCATTER_BW_TABLE=blocks.txt CPU_BANDWIDTH=20)

ok env "${tables[@]}" accsplit import --upstream --db tables.db
ok accsplit estimate cpu 2000 1000 100 --db tables.db --format csv
holds 'abs(seconds / (2e-9 * 2e8 / 100 + 24e-9 * 2e6 / 20) - 1) < 0.02 FROM out'
ok accsplit estimate acc 2000 1000 100 --db tables.db --format csv
holds 'abs(seconds / (2e-9 * 2e8 / 300 + 24e-9 * 2e6 / 60) - 1) < 0.02 FROM out'
refuses 1 'needs CPU_BANDWIDTH' env CPU_DGEMM_PERF_TABLE=cpu.txt accsplit import --upstream
refuses 1 'link.txt, line 1: 2 numbers' env ACC_DGEMM_PERF_TABLE=link.txt accsplit import --upstream
refuses 2 'import needs FILE' accsplit import --upstream

ok accsplit import "$data/h200.csv"
printf 'kernel,m,n,seconds\ncpu_scatter,4,4,1e-5\ncpu_scatter,200,200,1e-2\n' >own.csv
ok accsplit import own.csv --base h200
count() {
    sql "SELECT count(*) FROM samples WHERE profile = '$1' AND $2"
}
same "$(count own "kernel = 'cpu_scatter'")" 2
same "$(count own "kernel LIKE '%gemm'")" "$(count h200 "kernel LIKE '%gemm'")"
same "$(count own 'acc_blocks < u_blocks')" 0
refuses 1 "no profile named 'absent'" accsplit import own.csv --base absent
export ACCSPLIT_PROFILE=h200

ok accsplit export --as thresholds --trace "$trace"
holds "count(DISTINCT solver) = 4 AND min(0.0 + regret) >= 0 AND sum(setting LIKE 'PASTIX%') = 16 FROM out"
holds "min(0.0 + regret <= 0.0 + default_regret) FROM out WHERE solver IN ('SuperLU_DIST', 'CHOLMOD')"
holds "0.0 + value < 256 AND 0.0 + regret < 0.1 AND 0.0 + default_regret > 0.2 FROM out WHERE setting = 'CHOLMOD_ND_ROW_LIMIT'"
ok accsplit export --as thresholds --format json
has out '"setting": "gpu_perf_coeff", "value": [0-9]'

echo "64 40 $(printf '100 %.0s' {1..40}) 2 7 9" >lopsided.trace
ok accsplit partition lopsided.trace --triangular --steps --format csv
has err '1 updates .* not symmetric'
has out '^0,4000,4000,64,'
ok accsplit partition lopsided.trace --triangular --policy fixed:0.49 --format csv
holds 'abs(offloaded_flop_share - 0.75) < 0.001 FROM out'
refuses 2 'square --grid' accsplit partition "$trace" --triangular --grid 1x2
