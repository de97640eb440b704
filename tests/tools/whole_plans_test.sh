#!/usr/bin/env bash
# Calibration times whole plans on both sides, and their prices travel with the samples.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

awk -v x=12 -v y=12 -v z=12 -f "$SOURCE/scripts/grid.awk" >grid.mtx
ok accsplit calibrate --budget 0.5 --device pool:1 --threads 1 --profile pool --for grid.mtx
same "$(sql "SELECT count(DISTINCT kernel) FROM samples WHERE kernel GLOB '*_plan'")" 2

# predicted DB
predicted() {
    ok accsplit plan grid.mtx --db "$1" --profile pool --format csv
    grep -E '^(cpu|acc),' out | cut -d, -f2 | xargs
}

# agree 'CPU ACC' 'CPU ACC': as far as the rounded times of an export allow.
agree() {
    awk '{ exit !(NF == 4 && ($1 / $3 - 1) ^ 2 + ($2 / $4 - 1) ^ 2 < 1e-10) }' <<<"$1 $2"
}
calibrated=$(predicted a.db)
lacks err 'no whole plans'
accsplit export --profile pool >samples.csv
ok accsplit import samples.csv --db imported.db --profile pool
agree "$(predicted imported.db)" "$calibrated" || fail "the import has other prices"

grep -Ev '^(cpu_plan|acc_plan|cpu_ordering|cpu_block_solve),' samples.csv | ok accsplit import - --db kernels.db --profile pool
! agree "$(predicted kernels.db)" "$calibrated" || fail "the timed plans changed no price"
has err 'no whole plans'
has err 'derived from other kernels: .*the ordering, solves'

printf '%s\n' '%%MatrixMarket matrix coordinate complex hermitian' '2 2 3' '1 1 2 0' '2 1 0 1' '2 2 2 0' >complex.mtx
ok accsplit calibrate --budget 0.1 --device none --profile complex --for complex.mtx
same "$(sql "SELECT DISTINCT type FROM samples WHERE profile = 'complex' AND kernel = 'cpu_plan'")" z
refuses 1 'not a Matrix Market.*nor a trace' accsplit calibrate --for samples.csv
