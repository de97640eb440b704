#!/usr/bin/env bash
# A profile keeps its device's traits, and one that was stored without them gets the right ones.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
kept=$SOURCE/tests/robust/released

traits_of() {
    accsplit export --profile "$1" | tail -n +2 | cut -d, -f17 | sort -u
}

pool=takes_cpus+shares_memory+lanes
gzip -dc "$kept/executor.db.gz" >a.db
same "$(traits_of pool)" $pool=1
same "$(traits_of host)" none
same "$(traits_of pool-imported)" $pool=1
sql "UPDATE profile SET device = 'pool:3' WHERE name = 'pool'"
same "$(traits_of pool)" $pool=3
accsplit export --profile pool >three.csv
sql "UPDATE profile SET device = 'cuda:1', gpu = 'NVIDIA A100 (PCIe) (108 SMs, 79 GiB)' WHERE name = 'pool'"
same "$(traits_of pool)" gpu+lanes=108
accsplit export --profile pool >a100.csv

gzip -dc "$kept/executor.csv.gz" >old.csv
for file in old.csv three.csv a100.csv "$data/h200.csv"; do
    ok accsplit import "$file"
done
same "$(traits_of old) $(traits_of three)" "$pool=1 $pool=3"
same "$(traits_of a100) $(traits_of h200)" 'gpu+lanes=108 gpu+lanes=128'

printf 'kernel,m,n,k,seconds\nacc_gemm,9,9,9,1e-5\n' >own.csv
ok accsplit import own.csv --base three
same "$(traits_of own)" $pool=3
refuses 1 'a100.csv, line 2: .*a profile of its own' accsplit import three.csv a100.csv
sed 's/lanes=108/lanes=0/' a100.csv >bad.csv
refuses 1 "line 2: 'gpu.lanes=0' are no device's traits" accsplit import bad.csv
sed '2s/^[a-z_]*/acc_fused/' a100.csv >later.csv
ok accsplit import later.csv
has err "1 samples.*'acc_fused'.*stored, but not used"

sql "UPDATE fitted SET floats = CAST('gpu+lanes=109' AS BLOB) WHERE part = 'traits'"
refuses 1 'damaged.*traits' accsplit export --profile a100
