#!/usr/bin/env bash
# The docs' queries and the examples, in the stock sqlite3 shell and in Python.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"
page=$SOURCE/docs/sql.md
extension=$(find "$INSTALLED"/lib* -name libaccsplit_sqlite.so)

ok accsplit import "$data/h200.csv"
ok accsplit calibrate --budget 0.1 --device none --threads 1 --profile here
export ACCSPLIT_PROFILE=h200

# Each view starts with the columns that the docs list.
views=0
while IFS='|' read -r _ view _ columns _; do
    view=${view//[\` ]/} columns=${columns//[\` ]/}
    [[ $(sql "SELECT group_concat(name) || ',' FROM pragma_table_info('$view')") == "$columns,"* ]] ||
        fail "the view $view does not have $columns"
    views=$((views + 1))
done < <(grep '| .profile, ' "$page")
same $views 5

awk '/^## The extension/ { kind = "loaded" } /^```$/ { file = "" } file { print >file }
     /^```sql/ { file = (kind ? kind : "plain") (++count) ".sql" }' "$page"
for query in plain*.sql; do
    ok sqlite3 -bail -readonly a.db ".read $query"
    [[ -s out ]] || fail "$(<"$query") gives no rows"
    same "$(python3 -c 'import sqlite3, sys
print(len(sqlite3.connect("a.db").execute(sys.stdin.read()).fetchall()))' <"$query")" "$(wc -l <out)"
done
for query in loaded*.sql; do
    ok sqlite3 -bail -readonly a.db ".load ${extension%.so}" ".read $query"
    has out '\|[0-9]\.[0-9]'
done

ok "$SOURCE/examples/crossover.sh" a.db
has out "^h200 +d +16 +$(sql "SELECT side FROM crossovers WHERE k = 16 AND mode = 'resident'") "
ok python3 "$SOURCE/examples/peak_rates.py" a.db
has out "^'h200' acc_gemm type d: $(awk -F, '$1 == "acc_gemm" && 2e-9 * $4 * $5 * $6 / $9 > best {
    best = 2e-9 * $4 * $5 * $6 / $9 } END { printf "%.0f", best }' "$data/h200.csv") Gflop/s"
