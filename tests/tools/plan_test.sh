#!/usr/bin/env bash
# accsplit plan: its predictions on the recorded H200, and real factorizations with a pool.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
ok accsplit import "$data/h200.csv"

grid() {
    awk -v x="$1" -v y="$1" -v z="$1" -f "$SOURCE/scripts/grid.awk"
}

of() {
    echo "(SELECT $2 + 0 FROM out WHERE policy = '$1')"
}

grid 40 >large.mtx
ok accsplit plan large.mtx --format csv
has out '^policy,seconds,device_bytes'
holds "group_concat(policy) = 'planned,cpu,acc,cholmod,ssids,bound' FROM out"
holds "$(of planned seconds) = min(seconds + 0) AND $(of bound seconds) < min(seconds + 0) FROM out WHERE policy != 'bound'"
holds "$(of planned device_bytes) > 3e7 AND $(of cpu device_bytes) = 0"
has err 'priced from GEMM'
has err "derived from other kernels: zeroing, .*the host's copy, enqueueing"
has err 'whole updates were never timed'
ok accsplit plan large.mtx --format csv --device-memory 0.03
holds "max(device_bytes + 0) <= 3e7 AND $(of planned seconds) <= $(of cpu seconds) FROM out"

printf 'kernel,seconds\nacc_context,0.5\n' >start.csv
ok accsplit import "$data/h200.csv" start.csv --db start.db
ok accsplit plan large.mtx --db start.db --factorizations 1
has out '^Plan +all on the host: .*start'
ok accsplit plan large.mtx --db start.db --factorizations 1000
has out '^Plan +the accelerator does'

# The ordering follows the prices, whatever threads find it. CHOLMOD's takes longer, and is larger.
ok accsplit plan large.mtx --format csv
cut -d, -f1-12,15- out >expected
OMP_NUM_THREADS=1 accsplit plan large.mtx --format csv 2>err | cut -d, -f1-12,15- | cmp - expected
holds "max(abs(predicted_analysis_seconds + seconds + solve_seconds - whole_seconds)) < 1e-9 FROM out WHERE policy != 'bound'"
holds "whole_speedup + 0 BETWEEN 1.001 AND speedup - 0.1 AND solve_seconds + 0 > 0 FROM out WHERE policy = 'planned'"
planned() {
    ok accsplit plan large.mtx --format csv "$@"
    sqlite3 -separator ' ' :memory: '.import --csv out out' 'SELECT gflop, predicted_analysis_seconds FROM out LIMIT 1'
}
read -r rough quick < <(planned --factorizations 1)
read -r careful slow < <(planned --factorizations 1000)
holds "abs(predicted_analysis_seconds + 1000 * (seconds + solve_seconds) - whole_seconds) < 1e-6 FROM out LIMIT 1"
read -r kept slowest < <(planned --keep-ordering)
holds "$careful < $rough AND $quick < $slow AND $careful < $kept AND $quick < $slowest"
ACCSPLIT_KEEP_ORDERING=1 ok accsplit plan large.mtx
has out 'ordered by METIS'
has out '^In all .* for the analysis .*, the factorization and a solve'

grid 12 >small.mtx
ok accsplit plan small.mtx --steps --format csv
holds "sum(columns) = 1728 FROM out"
refuses 2 'only one of' accsplit plan small.mtx --steps --run
refuses 2 "not 'best'" accsplit plan small.mtx --run --policy best
refuses 2 'cholesky.*lu' accsplit plan small.mtx --form qr

# LU has twice the flops and bytes on the same supernodes, and is an unsymmetric matrix's default.
awk 'NR == 1 { print "%%MatrixMarket matrix coordinate real general"; next } NR == 2 { print $1, $2, 2 * $3 - $1; next }
    { print } $1 != $2 { print $2, $1, -0.5 }' small.mtx >flow.mtx
ok accsplit plan flow.mtx --form cholesky --keep-ordering --format csv
has err 'pattern of A \+ A\^T'
read -r gflop bytes < <(sqlite3 -separator ' ' :memory: '.import --csv out out' 'SELECT gflop, factor_bytes FROM out')
for matrix in flow.mtx 'small.mtx --form lu'; do
    # shellcheck disable=SC2086 # they are words
    ok accsplit plan $matrix --keep-ordering --format csv
    holds "gflop / $gflop BETWEEN 1.9 AND 2.1 AND factor_bytes + 0 = 2 * $bytes FROM out LIMIT 1"
    has err 'LU of a panel is priced from other kernels'
done

needs_device pool:1
ok accsplit plan small.mtx --run --device pool:1 --rounds 1 --format csv
holds "sum(measured_seconds + 0 > 0 AND residual != '' AND residual + 0 < 1e-13) = 5 FROM out"
holds "measured_seconds = '' AND residual = '' FROM out WHERE policy = 'bound'"
lacks err 'dominant'
awk 'NR == 1 { print "%%MatrixMarket matrix coordinate complex hermitian"; next }
    NR == 2 { print; next } { print $1, $2, $1 == $2 ? $3 + 1 : $3, $1 == $2 ? 0 : 0.1 }' small.mtx >complex.mtx
sed 's/,d,/,z,/' "$data/h200.csv" | ok accsplit import - --db z.db
ok accsplit plan complex.mtx --db z.db --run --device none --rounds 1 --policy cpu --format csv
holds "matrix_values = 'own' AND residual + 0 < 1e-13 FROM out WHERE policy = 'cpu'"
awk 'NR > 2 && $1 == $2 { $3 = -1 } 1' small.mtx >indefinite.mtx
ok accsplit plan indefinite.mtx --run --device pool:1 --rounds 1 --policy acc --format csv
has err 'is not positive definite, so it was factored with diagonally dominant values'
holds "residual != '' AND residual + 0 < 1e-13 FROM out WHERE policy = 'acc'"

# LU runs on the matrix's own values, also where it must exchange rows, unless it finds no pivot.
printf '%%%%MatrixMarket matrix array real general\n3 3\n0\n2\n1\n3\n0\n1\n1\n5\n0\n' >exchanged.mtx
for matrix in flow.mtx 'flow.mtx --keep-ordering' exchanged.mtx 'complex.mtx --form lu --db z.db'; do
    # shellcheck disable=SC2086 # they are words
    ok accsplit plan $matrix --run --device pool:1 --rounds 1 --policy cpu,acc --format csv
    holds "sum(matrix_values = 'own' AND residual != '' AND residual + 0 < 1e-13) = 2 FROM out"
done
awk 'NR > 2 && $2 == 7 { $3 = 0 } 1' flow.mtx >singular.mtx
ok accsplit plan singular.mtx --run --device none --rounds 1 --policy cpu --format csv
has err 'is singular, or needs pivots from outside'
holds "matrix_values = 'dominant' AND residual + 0 < 1e-13 FROM out WHERE policy = 'cpu'"
