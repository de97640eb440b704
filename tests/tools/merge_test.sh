#!/usr/bin/env bash
# Merging the files of several nodes.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"

samples 16 | measured_on a.db.d/n1.db site n1 "$x86_key"
samples 16 cpu_gemm 1.1 | measured_on a.db.d/n2.db site n2 "$x86_key"
samples 16 h2d 2 | measured_on a.db.d/n3.db site n3 "$x86_key"
samples 16 cpu_gemm 3 | measured_on a.db.d/n4.db site n4 "$arm_key"
sqlite3 a.db.d/n3.db "UPDATE profile SET link = 'half its lanes'"
for node in n1 n2; do
    sqlite3 a.db.d/$node.db "CREATE TABLE test_result (name TEXT PRIMARY KEY, \"odd name\" REAL);
                             INSERT INTO test_result VALUES ('$node', 1), ('both', 2)"
done
sha256sum a.db.d/*.db >sums

ok accsplit merge a.db.d
has err 'added 4 profiles from 4 files'
has err 'added 3 rows of results'
has out '^ +1 +1 +16 +Test GPU .*Arm'
has out '^ +2 +3 +16 +Test GPU .*Test CPU'
has out 'n3 +site@n3 +cuda:0 +h2d +2.0× +yes'
lacks out 'n[124] +site'
sha256sum --quiet -c sums
same "$(sql 'SELECT count(*), sum("odd name") FROM test_result')" '3|4.0'
silent sql 'PRAGMA foreign_key_check'

# Each node keeps its own samples and fit.
for pair in n1:site n3:site@n3; do
    for command in export 'estimate h2d 100000' 'show --section crossovers'; do
        read -ra words <<<"$command"
        ok accsplit "${words[@]}" --profile "${pair#*:}"
        has out '[0-9]'
        mv out merged
        ok accsplit "${words[@]}" --db "a.db.d/${pair%:*}.db" --profile site
        cmp merged out
    done
done

# Merging again, even the result into itself, changes nothing.
cp a.db before.db
ok accsplit merge a.db.d/*.db a.db --format csv --slower 1.05
has err 'added 0 profiles from 5 files.*8 were there already'
holds "count(*) = 4 AND group_concat(iif(slow = 'yes', node, NULL)) = 'n2,n3' FROM out"
cmp a.db before.db

# Only a node's newest profile counts.
samples 16 | measured_on 'new [1].db' site n3 "$x86_key"
ok accsplit merge 'new [1].db'
has out 'No node takes 1.3 times'
same "$(sql "SELECT profile FROM profiles WHERE node = 'n3' ORDER BY created" | xargs)" 'site@n3 site@n3~1'

# One bad file stops the merge, and is named.
cp a.db.d/n2.db flipped.db
sqlite3 flipped.db "UPDATE fitted SET floats = zeroblob(length(floats)) WHERE part = 'h2d.table'"
head -c 20000 a.db.d/n2.db >cut.db
cp a.db.d/n2.db astray.db # whose rows can all be copied, but which has a page in no table
sqlite3 astray.db "CREATE TABLE lost (x); PRAGMA writable_schema = ON; DELETE FROM sqlite_master WHERE name = 'lost'"
mkdir none
touch empty.db
refuses 1 'nothing was merged: flipped.db is damaged' accsplit merge --db b.db a.db.d/n1.db flipped.db
refuses 1 'cut.db is damaged' accsplit merge --db b.db a.db.d/n1.db cut.db
refuses 1 'astray.db is damaged.*integrity' accsplit merge --db b.db a.db.d/n1.db astray.db
refuses 1 'sums is not an SQLite database' accsplit merge --db b.db a.db.d/n1.db sums
refuses 1 'cannot read absent.db' accsplit merge --db b.db absent.db
refuses 1 'empty.db .*is empty' accsplit merge --db b.db empty.db
refuses 1 'none has no .db files' accsplit merge --db b.db none
[[ ! -e b.db && ! -e b.db.new ]] || fail "a failed merge left a file"
