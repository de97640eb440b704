#!/usr/bin/env bash
# What the plan for the recorded H200 asks of a GPU, counted on the tests' double of CUDA.
#
#   scripts/benchmark-counts.sh [MATRIX...]
#
# A matrix is cube:N, square:N, a name in DATA or a file, in CHOLMOD's ordering; the default is
# cube:64. DATA must have the recordings. The last rows are one core's time here, shared among the
# plan's threads, over the predicted time: they are no measurement of a GPU.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
(($#)) || set -- cube:64

quietly "$accsplit" import --db "$scratch/h200.db" \
    "${data:?must be set to find the recordings}"/recordings/h200.{train,splits,assumed-copies}.csv >/dev/null
helper=("$build"/lib*/accsplit/accsplit-analyse)

count() {
    cell "$scratch/counts.csv" planned "$1"
}

for matrix; do
    name=$(matrix_name "$matrix")
    "${helper[0]}" cholesky "$(matrix_file "$matrix")" "$name" "$scratch/analysis" /dev/null
    quietly "$build/bin/test.exec.counts" "$scratch/analysis" "$scratch/h200.db" >"$scratch/counts.csv"
    heading "$name, counted on the double"
    row "calls queued by the first factorization" "" "%d" "$(count first_calls)" 1
    row "calls queued by a later one" "under 2,000" "%d" "$(count calls)" "x < 2000"
    row "bytes over the link, over the factor's" "at most 1.25" "%.3f" "$(count link_share)" "x <= 1.25"
    row "threads of the update kernel that work" "over 50%" "%.0f%%" \
        "$(calculate "100 * $(count working_share)")" "x > 50"
    ends=$(count check_ends_seconds)
    per_cent="100 / $(count threads) / $(count predicted_seconds)"
    row "the check's parts before and after the GPU's work" "at most 10%" "%.1f%%" \
        "$(calculate "$ends * $per_cent")" "x <= 10"
    row "all of the check, if no panel were summed during that work or in a cache" "at most 10%" "%.1f%%" \
        "$(calculate "($ends + $(count check_panels_seconds)) * $per_cent")" "x <= 10"
done
