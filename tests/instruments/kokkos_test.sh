#!/usr/bin/env bash
# The connector, loaded by a real Kokkos program. One that fails to load leaves exit status 0.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
unset SLURM_PROCID PMI_RANK PMIX_RANK OMPI_COMM_WORLD_RANK ACCSPLIT_KTIMER_DB
export KOKKOS_PROFILE_LIBRARY=$1 KOKKOS_TOOLS_LIBS=$1
number='[0-9.e-]+'

same "$(nm -D --defined-only "$1" | grep -c ' kokkosp_') $(nm -D --defined-only "$1" | grep -c ' T ')" '12 12'

ok test.kokkos_program
has out '^total 7000$'
has out "^for +7 +$number +$number% +work$"
has out "^reduce +3 +$number +$number% +work$"
has out '^scan +1 .* prefix$'
has out '^region +1 .*[0-9]  solve$'
has out '^region +7 .*[0-9]    step$'
has out '^region +1 .* left open$'
has out "^direction +7 +$number +$number% +56000 +$number .* Host -> Host$"
has out '^copy +7 .* 56000 .* x -> y$'
[[ ! -s err && ! -e a.db ]] || fail "it needs no database, and yet spoke of one or made one"

for variable in OMPI_COMM_WORLD_RANK PMI_RANK SLURM_PROCID; do
    ok env "$variable=0" test.kokkos_program
    has out 'accsplit ktimer'
    ok env SLURM_PROCID=0 "$variable=3" test.kokkos_program
    same "$(cat out err)" 'total 7000'
done

# Ranks that finish together, and as many processes that no launcher tells apart.
export ACCSPLIT_KTIMER_DB=$ACCSPLIT_DB
for rank in {0..7}; do
    PMI_RANK=$rank test.kokkos_program >/dev/null &
    programs+=($!)
    test.kokkos_program >/dev/null &
    programs+=($!)
done
for program in "${programs[@]}"; do
    wait "$program"
done
same "$(sql "SELECT count(DISTINCT run), sum(count), max(rank) FROM kokkos WHERE kind = 'for' AND label = 'work'")" '8|56|0'
for rank in {0..7}; do
    sql "ATTACH 'a.db.d/$(uname -n).rank$rank.db' AS own; INSERT OR IGNORE INTO kokkos_result SELECT * FROM own.kokkos_result"
done
same "$(sql "SELECT count(DISTINCT run), count(DISTINCT rank), sum(bytes), min(program) FROM kokkos WHERE kind = 'direction'")" \
    "16|8|$((16 * 56000))|test.kokkos_program"

echo 'not a database' >other.db
for file in other.db other.db/below; do
    ok env ACCSPLIT_KTIMER_DB=$file test.kokkos_program
    has out '^scan +1 '
    has err 'not stored'
    same "$(wc -l <err) $(cat other.db)" '1 not a database'
done
