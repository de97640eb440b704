#!/usr/bin/env bash
# What steers the split inside the solver: the profile, upstream's variables and the device's room.
# shellcheck source=tests/adapters/superlu3d/common.sh
source "$SOURCE/tests/adapters/superlu3d/common.sh"
job=(-- test.superlu3d 18)
run=(accsplit run --device pool:1)

# Made-up profiles: a host far slower than its accelerator, and the other way round.
awk -F, -v OFS=, '$1 ~ /^cpu/ { $9 *= 1000 } $1 !~ /^update/' "$data/h200.csv" | ok accsplit import - --db fast.db
awk -F, -v OFS=, '$1 ~ /^acc/ { $9 *= 1e5 } $1 !~ /^update/' "$data/h200.csv" | ok accsplit import - --db slow.db

solves "${run[@]}" --force 1 "${job[@]}"
most=$(share)
offloaded 55 95
solves "${run[@]}" --force 0.3 "${job[@]}"
offloaded $((most * 3 / 10)) $((most * 7 / 10))

solves "${run[@]}" --db fast.db "${job[@]}"
offloaded 20 "$most"
solves "${run[@]}" --db slow.db "${job[@]}"
has err 'SuperLU_DIST: the pool was not used'
solves accsplit run --observe --db fast.db "${job[@]}"
has err "SuperLU_DIST: the prediction .* is a saving of [0-9]"
lacks err "SuperLU_DIST: .* a saving of 0 s"
offloaded 0 0
# No run would ever start an accelerator that takes this long.
awk -F, -v OFS=, '$1 ~ /^cpu/ { $9 *= 1000 } $1 !~ /^update/; END { print "acc_context,,,,,,,,1000" }' \
    "$data/h200.csv" | ok accsplit import - --db late.db
solves accsplit run --observe --db late.db "${job[@]}"
has err "SuperLU_DIST: .* a saving of 0 s"

solves FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=0 "${run[@]}" --db slow.db "${job[@]}"
offloaded "$most" "$most"
solves FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=0.5 "${run[@]}" --db slow.db "${job[@]}"
offloaded 5 $((most / 2))
solves FIXED_PARTITION=1 "${run[@]}" --db fast.db "${job[@]}"
offloaded 0 0
solves CPU_ACC_WORK_PARTITION=0 "${run[@]}" --db slow.db "${job[@]}"
offloaded 0 0
solves FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=half "${run[@]}" --db fast.db "${job[@]}"
has err "CPU_ACC_WORK_PARTITION='half' is ignored"

# The buffer is counted in words: a product of 100 by 100 fits, and the large ones do not.
for choice in '--force 1' '--db fast.db'; do
    read -ra words <<<"$choice"
    solves SUPERLU_MAX_BUFFER_SIZE=10000 "${run[@]}" "${words[@]}" "${job[@]}"
    has err '1 factorization used the pool'
    offloaded 0 $((most / 2))
done
solves SUPERLU_MAX_BUFFER_SIZE=0 FIXED_PARTITION=1 CPU_ACC_WORK_PARTITION=0 "${run[@]}" --db fast.db "${job[@]}"
has err 'SuperLU_DIST: the pool was not used'

solves "${run[@]}" --force 1 --device-memory 0.002 "${job[@]}"
offloaded 1 $((most - 5))
has err 'was full'
