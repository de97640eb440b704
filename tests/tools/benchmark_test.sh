#!/usr/bin/env bash
# The benchmarks' driver, on commands that print known numbers.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
compare=$SOURCE/scripts/benchmark-compare.sh

# The nth run of this takes n seconds, by its own account.
# shellcheck disable=SC2016 # the driver expands it
growing='echo >>runs.txt; echo "round seconds: $(wc -l <runs.txt)"'
NUMBER=1 ROUNDS=9 ok "$compare" "growing=$growing" 'steady=echo 2,7'
has out '\| 2\.50 × \(1\.00 to 4\.00; growing 5 over steady 2\) \|'
refuses 1 'it broke' "$compare" a=true 'b=echo it broke >&2; false | cat'
NUMBER=1 refuses 1 "'b' has no runs, or one without a finite number 1" "$compare" 'a=echo 1' 'b=echo nan'
refuses 1 'is not NAME=COMMAND' "$compare" a=true 'echo a=1'

cat >verdicts.sh <<'END'
source "$SOURCE/scripts/benchmark-common.sh"
printf '%s\n' 'slow 0 9' 'fast 0 2' 'ours 0 1' 'slow 0 9' 'fast 0 3' 'ours 0 1' 'slow 0 1' 'fast 0 4' 'ours 0 1' >"$scratch/runs"
for limits in 2 2.5 3.5 5 '1 4' '1 1.5'; do ratio_row figure slow,fast/1 ours/1 $limits; done
END
ok bash verdicts.sh
only out '3\.00 × \(2\.00 to 4\.00; fast 3 over ours 1\)'
same "$(awk -F' *[|] *' '{ printf "%s;", $5 }' out)" \
    'met;met, within the noise;**missed**, within the noise;**missed**;met;**missed**;'
