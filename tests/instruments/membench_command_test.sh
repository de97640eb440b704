#!/usr/bin/env bash
# accsplit membench on the host: its defaults, its outputs, what it refuses, and the ceiling in show.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
export CUDA_VISIBLE_DEVICES=
unset SLURM_PROCID PMI_RANK PMIX_RANK OMPI_COMM_WORLD_RANK
tiny=(accsplit membench --device none --reserve 0.001 --tests copy --dtypes uint64 --pools all)

refuses 2 'overlap' accsplit membench --chunks 0:0.5,0.25:0.5
refuses 2 'outside the reservation' accsplit membench --chunks 0:0.5,900000:1
refuses 2 'outside the reservation' accsplit membench --chunks 0.5:0.5 --reserve 0.75
refuses 2 'would not visit every element' accsplit membench --tests random-read --prime 2
refuses 2 "--tests takes a list of .*not 'reed'" accsplit membench --tests read,reed
refuses 2 'manual pool' accsplit membench --blocks 2 --pools all
refuses 2 'takes 1 or more' accsplit membench --blocks 0
refuses 2 'a pool has no memory' accsplit membench --device pool:1
refuses 1 'cannot use cuda:3' accsplit membench --device 3
[[ ! -e a.db && ! -e benchmark_result ]] || fail "a refused run wrote a file"

# No options and no profile, in a job that may use 16 MiB.
mkdir -p node/proc/self node/sys/fs/cgroup/job
echo 'MemAvailable: 64000000 kB' >node/proc/meminfo
echo '0::/job' >node/proc/self/cgroup
echo $((16 << 20)) >node/sys/fs/cgroup/job/memory.max
ok env ACCSPLIT_NODE_ROOT="$PWD/node" accsplit membench
has err "host's memory is tested"
has err 'reserving 0.003906 GiB for 4 chunks; the prime is [0-9]{7}'
has err 'STREAM-style copy [0-9.]+ GB/s; best read'
has out '^host +write +concurrent +multi +int32 '
listed() { sql "SELECT group_concat(x) FROM (SELECT DISTINCT $1 AS x FROM membench WHERE test != 'reference' ORDER BY 1)"; }
same "$(listed test) $(listed mode) $(listed pool) $(listed dtype) $(listed streams)" \
    'copy,read,write concurrent,sequential multi,single int32,int8,uint64 8'
same "$(sql 'SELECT count(*), count(chunk), count(start), min(gbytes_per_second) > 0 FROM membench')" '163|145|145|1'
same "$(wc -l <benchmark_result)" 164
refuses 2 'more than 0.95 of the free' env ACCSPLIT_NODE_ROOT="$PWD/node" accsplit membench --reserve 0.02

ok accsplit membench --device host --chunks 0.001:0.0005,0:0.001 --tests random-copy --prime 7919 \
    --modes distributed --dtypes int128 --blocks 3 --block-threads 2 --launches 4 --repeats 2 \
    --dump-chunks --raw --output 'my results'
has err 'chunk 1: start 0 GiB, size 0.000999'
has out $'^host\trandom-copy\tdistributed\tmanual\tint128\t1\t\t\t[0-9.]+\t6\t2\t'$((4 * 393 * 4096))$'\t'
cmp out 'my results'
same "$(sql "SELECT count(*), min(stride), min(launches) FROM membench WHERE test = 'random-copy'")" '2|7919|4'
ok "${tiny[@]}" --format csv
holds "count(*) = 10 AND max(abs(1e-9 * bytes / seconds / gbytes_per_second - 1)) < 1e-6 FROM out"

# One place that cannot be written keeps the results from none of the others.
rows=$(sql 'SELECT count(*) FROM membench')
exits 1 "${tiny[@]}" --output no/such/folder
has err 'cannot write no/such/folder'
has out '^host +copy'
exits 1 "${tiny[@]}" --output a.db
has err 'a.db is a database'
same "$(sql 'SELECT count(*) FROM membench')" $((rows + 20))
echo 'not a database' >other.db
exits 1 "${tiny[@]}" --db other.db --output kept
same "$(wc -l <kept) $(cat other.db)" '11 not a database'

# A recorded profile, marked as this node's, stands in for a calibration.
export ACCSPLIT_DB=$PWD/b.db ACCSPLIT_PROFILE=node
ok accsplit import "$data/h200.csv"
ok accsplit show
lacks out 'Ceiling'
key=$(sqlite3 a.db "SELECT hardware_key FROM membench WHERE test = 'random-copy' LIMIT 1")
sql "UPDATE profile SET hardware_key = '$key', device = 'cuda:0', gpu = 'some GPU', node = '$(uname -n)'"
ok accsplit show
has out "Ceiling +host: not measured; run 'accsplit membench --device none'"
ok env SLURM_PROCID=0 "${tiny[@]}"
best=$(sqlite3 "b.db.d/$(uname -n).db" "SELECT printf('%.1f', max(gbytes_per_second)) FROM membench WHERE chunk IS NULL")
ok accsplit show
has out "Ceiling +host: scatter [0-9.]+ GB/s is [0-9]+% of membench's $best GB/s"
has out 'Ceiling +GPU: not measured'
ok "${tiny[@]}"
sql "UPDATE membench_result SET gpu = 'some GPU', threads = NULL, seconds = size / 4e12"
ok accsplit show
has out "Ceiling +GPU: scatter [0-9.]+ GB/s is [0-9]+% of membench's 4000.0 GB/s"
