#!/usr/bin/env bash
# A plan's predicted time over its measured one. The matrices take turns, so a drift meets them all.
#
#   scripts/benchmark-predictions.sh [MATRIX...]
#
# A matrix is cube:N, square:N, a name in DATA or a file; the default is four grids and four from
# DATA. DEVICE=none plans for the host alone, and benchmark-common.sh has the other settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
# shellcheck disable=SC2046 # they are words
(($#)) || set -- $(usual_matrices)
profile=node
[[ $device != none ]] || profile=host

predicted_and_measured() {
    local rows
    rows=$("$@" --run --policy planned --rounds 1 --format csv)
    cell - planned seconds <<<"$rows"
    cell - planned measured_seconds <<<"$rows"
}
export -f predicted_and_measured cell

calibrated $profile
for matrix; do
    way "$(matrix_name "$matrix")" predicted_and_measured "$accsplit" plan "$(matrix_file "$matrix")" \
        --profile $profile --device "$device"
done
take_turns
ratios=()
for matrix; do
    name=$(matrix_name "$matrix")
    ratio_row "$name, device $device: predicted over measured" "$name/1" "$name/2" 0.9 1.1
    ratios+=("$ratio")
done
error=$(printf '%s\n' "${ratios[@]}" | awk '{ print 100 * ($1 > 1 ? $1 - 1 : 1 - $1) }' | sort -g |
    awk '{ e[NR] = $1 } END { print (e[int((NR + 1) / 2)] + e[int(NR / 2) + 1]) / 2 }')
row "median error of $#" "at most 10%" "%.1f%%" "$error" "x <= 10"
row "their lean, as the geometric mean" "0.95 to 1.05" "%.2f ×" "$(geometric_mean "${ratios[@]}")" "x >= 0.95 && x <= 1.05"
