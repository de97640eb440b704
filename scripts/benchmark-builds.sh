#!/usr/bin/env bash
# This build's times over those of another, which must have the tests too.
#
#   scripts/benchmark-builds.sh OTHER_BUILD [PART...]
#
# A part is `library`, for estimates and splits, or a matrix as for benchmark-cholmod.sh. One CHOLMOD
# program factors it under each build's `accsplit run`, with that build's own calibration.
# DEVICE=none leaves the accelerator out, and benchmark-common.sh has the other settings.
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
declare -A folders=([this]=$build [other]=$(realpath "${1:?name the other build folder}"))
declare -A databases=([this]=$ACCSPLIT_DB [other]=$keep/other.db)
shift
(($#)) || set -- library cube:32 cube:48 square:700
most=1.03

# The nanoseconds of an estimate, and of splits of 16 and of 256 blocks a side.
library_nanoseconds() {
    ACCSPLIT_DB=$2 "$1" speed | sed -n 's/.*(\([0-9]*\) ns against.*/\1/p'
}
export -f library_nanoseconds

library() {
    local which number=0 name counts
    for which in this other; do
        rm -f "$scratch/$which.db"
        "${folders[$which]}/bin/accsplit" import --db "$scratch/$which.db" "$root/examples/data/h200.csv" >/dev/null
        way $which library_nanoseconds "${folders[$which]}/bin/accsplit-bench" "$scratch/$which.db"
    done
    take_turns
    for name in estimate split16 split256; do
        number=$((number + 1))
        ratio_row "$name: nanoseconds" this/$number other/$number '' $most
        command -v valgrind >/dev/null || continue
        counts=()
        for which in this other; do
            counts+=("$(bench=${folders[$which]}/bin/accsplit-bench ACCSPLIT_DB=$scratch/$which.db instructions $name ours)")
        done
        row "$name: instructions" "at most $most" "%.2f × (${counts[0]} over ${counts[1]})" \
            "$(calculate "${counts[0]} / ${counts[1]}")" "x <= $most"
    done
}

matrix() {
    local file which profile
    local -A devices=([host]=none)
    [[ $device == none ]] || devices[node]=$device
    file=$(ordered "$1")
    for profile in "${!devices[@]}"; do
        for which in this other; do
            accsplit=${folders[$which]}/bin/accsplit ACCSPLIT_DB=${databases[$which]} calibrated "$profile"
            way $which "${folders[$which]}/bin/accsplit" run --only cholmod --db "${databases[$which]}" \
                --profile "$profile" --device "${devices[$profile]}" -- "$timer" factor "$file" 3
        done
        take_turns
        ratio_row "$(matrix_name "$1"), device ${devices[$profile]}: first" this/1 other/1 '' $most
        ratio_row "$(matrix_name "$1"), device ${devices[$profile]}: repeated" this/2 other/2 '' $most
    done
}

for part; do
    case $part in
    library) library ;;
    *) matrix "$part" ;;
    esac
done
