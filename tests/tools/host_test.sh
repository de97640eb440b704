#!/usr/bin/env bash
# Calibrating a node whose GPU cannot be used.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
trace=$data/bcsstk33.trace
export CUDA_VISIBLE_DEVICES=

refuses 1 'cannot use cuda:0' accsplit calibrate --device cuda:0
[[ ! -e a.db ]] || fail "a failed calibration wrote a file"
ok accsplit calibrate --budget 1 --profile host
has err 'no usable GPU, so only the host is calibrated: .*(driver|CUDA)'
has err '^accsplit: +[0-9]+% type d'
lacks err $'\r'
has out 'Peak GEMM +type d: host [0-9]'
has out "Written +[0-9]+ samples to $ACCSPLIT_DB"
same "$(sql "SELECT count(DISTINCT kernel) FROM samples WHERE kernel IN ('cpu_gemm', 'cpu_block_gemm', 'cpu_scatter', 'cpu_wake', 'update_resident', 'update_roundtrip')")" 6

ok accsplit partition "$trace" --steps --format csv
has err 'all host.*(driver|CUDA)'
holds "sum(acc_blocks) = 0 AND min(0.0 + seconds) > 0 FROM out"
ok accsplit replay "$trace" --budget 0.5 --policy tuned,cpu --format csv
holds "count(*) = 2 AND min(0.0 + seconds) > 0 FROM out"
ok accsplit show
has out 'host .* yes +yes'
has out 'cpu_scatter +256\+ rows +[a-z]'

# Refining adds to the profile; calibrating again keeps it.
before=$(sql 'SELECT count(*) FROM samples')
ok accsplit calibrate --budget 0.5 --refine --for "$trace"
same "$(sql "SELECT count(DISTINCT profile) || (count(*) > $before) FROM samples")" 11
ok script -qec 'accsplit calibrate --budget 0.5 --profile host --threads 1' /dev/null
has out $'\r''\[#* *\] +[0-9]+%'
same "$(sql 'SELECT group_concat(profile) FROM (SELECT profile FROM profiles ORDER BY created)')" 'host~1,host'

sql "UPDATE profile SET blas = 'another BLAS'"
ok accsplit estimate cpu 100 100 100
has err "is stale: blas was 'another BLAS'"
refuses 1 'cannot add to profile' accsplit calibrate --refine

# A profile of a far faster machine does not pass.
accsplit export --profile host | awk -F, -v OFS=, 'NR > 1 { $9 /= 50 } 1' | ok accsplit import - --profile fast
exits 1 accsplit validate --profile fast --budget 0.5 --format csv
has err 'no longer describes this node'
holds "count(*) >= 3 AND min(holds = 'no') AND min(0.0 + pastix_median) > 0 FROM out"

# Nor does one of a far slower machine.
accsplit export --profile host | awk -F, -v OFS=, 'NR > 1 { $9 *= 1e4 } 1' | ok accsplit import - --profile slow
exits 1 accsplit validate --profile slow --budget 0.5 --format csv
holds "count(*) >= 3 AND min(holds = 'no') FROM out"
