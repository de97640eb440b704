#!/usr/bin/env bash
# Imported timings that cover too little, or are not what they claim, are not trusted in silence.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

imports() {
    rm -f a.db
    ok accsplit import "$@"
}

# gemms LAW: made-up GEMMs, of the shapes on standard input.
gemms() {
    awk "BEGIN { print \"kernel,m,n,k,seconds\" } { m = \$1; n = \$2; k = \$3; print \"acc_gemm,\" m \",\" n \",\" k \",\" ($1) }"
}

# scattered COUNT LOG2_OF_LARGEST_K
scattered() {
    awk -v count="$1" -v bits="$2" 'function size(i, step, most) { return int(2 ^ (most * (i * step - int(i * step)))) }
        BEGIN { for (i = 1; i <= count; i++) print size(i, 0.8191725, 12), size(i, 0.6710436, 12), size(i, 0.5497005, bits) }'
}

law='1e-5 + 2 * m * n * k / 9e12 + 8 * (m * k + k * n + 2 * m * n) / 6e11'
seq 200 200 9000 | awk '{ print $1, $1, $1 }' | gemms "$law" >cubes.csv
imports cubes.csv
ok accsplit estimate acc_gemm 3100 3100 3100 --format csv
holds "extrapolated = '0' AND high / low < 1.1 FROM out"
truth=$(echo 8000 8000 200 | gemms "$law" | tail -n 1 | cut -d, -f5)
ok accsplit estimate acc_gemm 8000 8000 200 --format csv
holds "extrapolated = '1' AND $truth BETWEEN low + 0 AND high + 0 FROM out"

law='2e-5 + 2 * m * n * k / 2e13 + 5e-8 * (k < 1024 ? k : 1024)'
scattered 900 16 | gemms "$law" >deep.csv
imports deep.csv
printf '%s\n' '20 50 40000' '900 700 9000' '30 30 8' '20 50 700' | gemms "$law" >shapes.csv
head -1 shapes.csv >header.csv
refuses 1 'header.csv has a header but no shapes' accsplit estimate acc_gemm --shapes header.csv
ok accsplit estimate acc_gemm --shapes shapes.csv --format csv
same "$(sqlite3 :memory: '.import --csv out out' '.import --csv shapes.csv truth' \
    "SELECT sum(abs(out.seconds / truth.seconds - 1) < 0.2 AND extrapolated = '0') FROM out JOIN truth USING (m, n, k)")" 4

printf 'kernel,bytes,seconds\nh2d,268435456,0.011\n' >link.csv
imports link.csv
has err 'h2d: every sample has one size'
ok accsplit estimate h2d 1024 --format csv
holds "seconds + 0 BETWEEN 1e-6 AND 1e-4 AND extrapolated = '1' FROM out"

while IFS=';' read -r count law warning; do
    scattered "$count" 10 | gemms "$law" >odd.csv
    imports odd.csv
    has err "acc_gemm: .*$warning"
done <<'END'
2;1e-5 + 2 * m * n * k / 9e12;too few samples
60;1e3 * (1e-5 + 2 * m * n * k / 9e12);may hold milliseconds
60;2e-9 * m * n * k / (1e-5 + 2 * m * n * k / 9e12);may hold rates
60;1e-7;without a wait
END
imports "$data/h200.csv"
lacks err 'may hold|too few|without a wait'

# More work is not much faster.
ok accsplit estimate cpu_gemm --format csv --shapes <(echo m,n,k && printf '2415,1920,%d\n' 1 2 4 8 16)
holds "max(a.seconds / b.seconds) < 1.3 FROM out a JOIN out b ON a.k + 0 < b.k + 0"

grep -v '^update_' "$data/h200.csv" >kernels.csv
for command in partition advise; do
    imports kernels.csv
    ok accsplit $command "$data/bcsstk33.trace"
    has err 'whole updates were never timed.* [0-9.]+% of the time is extrapolated'
    imports "$data/h200.csv"
    ok accsplit $command "$data/bcsstk33.trace"
    lacks err 'never timed'
done

printf '4,096 1.5\n8,192 2.5\n' >thousands.txt
ACC_PCI_BW_TABLE=thousands.txt refuses 1 'thousands.txt, line 1' accsplit import --upstream
printf 'nan, 32, 8, 50.5\n32, 32, 64, 300.5\n' >nan.csv
ACC_DGEMM_PERF_TABLE=nan.csv refuses 1 'nan.csv, line 1' accsplit import --upstream
