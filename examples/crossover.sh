#!/usr/bin/env bash
# Prints, for each profile and k, the size from which offloading pays.
#
#   examples/crossover.sh DATABASE
set -euo pipefail
sqlite3 -readonly -header -column "${1:?name a database}" "
    SELECT profile, type, k,
           max(iif(mode = 'resident', side, NULL)) AS resident,
           max(iif(mode = 'roundtrip', side, NULL)) AS roundtrip
    FROM crossovers GROUP BY profile, type, k"
