#!/usr/bin/env bash
# The settings that export gives SuperLU_DIST and PaStiX, against those solvers' own rules.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

# GEMMs whose times are known polynomials, beside a threaded one that is neither.
awk -F, -v OFS=, '
    function seconds(m, n, k) {
        return 1e-6 + 2e-8 * k + 3e-8 * n + 4e-8 * m + 5e-10 * m * n + 6e-10 * n * k + 7e-10 * m * k + 8e-11 * m * n * k
    }
    $1 == "cpu_block_gemm" { $9 = seconds($4, $5, $6) }
    $1 == "acc_gemm" { $9 = seconds($4, $5, $6) / 100 }
    $1 !~ /^update/' "$data/h200.csv" >known.csv
ok accsplit import known.csv --db known.db
for side in cpu:1 gpu:100; do
    ok accsplit export --db known.db --as pastix --side "${side%:*}"
    grep -v '^#' out >model.txt
    same "$(cut -d';' -f1,2 model.txt | tail -n +2 | xargs)" '1;gemmblok2d2d 1;trsmblok2d 1;potrf'
    same "$(awk -F';' 'NR > 1 { print NF - 2 }' model.txt | xargs)" '8 6 4'
    same "$(awk -F';' -v faster="${side#*:}" 'NR == 2 { for (i = 3; i <= NF; i++) printf "%.1e\n", $i * faster }' model.txt | xargs)" \
        '1.0e-06 2.0e-08 3.0e-08 4.0e-08 5.0e-10 6.0e-10 7.0e-10 8.0e-11'
done
ok accsplit export --db known.db --as thresholds
same "$(awk -F, '$2 ~ /^PASTIX_MODELS_CPU gemmblok2d2d / { printf "%s=%.0e\n", substr($2, 32), $3 }' <(tr -d '"' <out) | xargs)" \
    '1=1e-06 k=2e-08 n=3e-08 m=4e-08 mn=5e-10 nk=6e-10 mk=7e-10 mnk=8e-11'
refuses 2 'goes with --as pastix' accsplit export --db known.db --side gpu
grep -v '^acc_\|^cpu_block' known.csv | ok accsplit import - --db threaded.db
refuses 1 'no acc_gemm samples' accsplit export --db threaded.db --as pastix --side gpu
ok accsplit export --db threaded.db --as pastix
has out '^1;gemmblok2d2d;'

# With a weak accelerator and one update of 16 equal blocks, SUPERLU_N_GEMM can name the tuned split.
awk -F, -v OFS=, '$1 == "acc_gemm" { $9 *= 150 } $1 !~ /^update/' "$data/h200.csv" | ok accsplit import -
blocks=$(printf '128 %.0s' {1..16})
echo "128 16 $blocks 16 $blocks" >one.trace
ok accsplit partition one.trace --mode roundtrip --steps --format csv
kept=$(awk -F, 'NR == 2 { print 16 - $5 }' out)
((kept > 1 && kept < 16)) || fail "the host keeps $kept blocks, which tells no rule from another"
ok accsplit export --as thresholds --trace one.trace
holds "CAST(value / (2048 * 128 * 128) AS INT) = $kept AND 0.0 + regret < 1e-3 AND 0.0 + default_regret > 0.01 FROM out WHERE setting = 'SUPERLU_N_GEMM'"

# A triangular update changes the Cholesky solvers' rows, and not SuperLU_DIST's.
mv out full.csv
ok accsplit export --as thresholds --trace one.trace --triangular
same "$(grep SUPERLU out)" "$(grep SUPERLU full.csv)"
[[ $(grep gpu_perf_coeff out) != "$(grep gpu_perf_coeff full.csv)" ]] || fail "--triangular was ignored"
