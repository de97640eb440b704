#!/usr/bin/env bash
# Times any shell commands in shuffled turns, and gives the first one's time over each other's.
#
#   scripts/benchmark-compare.sh NAME=COMMAND NAME=COMMAND...
#
# NUMBER=N compares the Nth number that they print instead. benchmark-common.sh has the other settings.
database=${ACCSPLIT_DB:-}
# shellcheck source=scripts/benchmark-common.sh
source "$(dirname "$0")/benchmark-common.sh"
: "${2:?give two or more of NAME=COMMAND}"
ACCSPLIT_DB=$database

ways=("$@")
take_turns
for other in "${@:2}"; do
    ratio_row "${1%%=*} over ${other%%=*}" "${1%%=*}/${NUMBER:-0}" "${other%%=*}/${NUMBER:-0}"
done
