#!/usr/bin/env bash
# Without a profile, accsplit run makes a provisional one, and the program gains at once.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"
needs_cores 2
export ACCSPLIT_FIRST_USE_SECONDS=0.1 CUDA_VISIBLE_DEVICES=''
profiles() {
    sql 'SELECT group_concat(threads) FROM profiles'
}

# Not when observing, with a named profile, or when told not to.
ok accsplit run --observe true
ok accsplit run --profile named true
ACCSPLIT_PROFILE=named ok accsplit run true
ACCSPLIT_FIRST_USE_SECONDS=0 ok accsplit run true
[[ ! -e $ACCSPLIT_DB ]] || fail "a profile was made"
ACCSPLIT_FIRST_USE_SECONDS=soon refuses 2 "ACCSPLIT_FIRST_USE_SECONDS .* not 'soon'" accsplit run true

# Where nothing can be stored, no time is spent, and the program still runs.
touch file
exits 3 accsplit run --db file/a.db sh -c 'exit 3'
has err 'no profile of this node, and the program runs all the same: .*file/a.db'
lacks err calibrating
exits 3 env -u HOME -u ACCSPLIT_DB accsplit run sh -c 'exit 3'
lacks err calibrating
(ulimit -v 300000 && exits 3 accsplit run sh -c 'exit 3')
has err 'runs all the same: the limit on virtual memory'

OMP_NUM_THREADS=1 ok accsplit run test.cholmod_poisson 16 1
has <(head -n 1 err) 'no profile of this node, so calibrating for about 0.1 s'
has err "stored the provisional profile"
has err 'CHOLMOD: took .*1 factorization in .* on 1 thread'
only out '^(analysis|factorization|solve|residual)'
same "$(profiles)" 1
OMP_NUM_THREADS=1 ok accsplit run true
lacks err calibrating

# More threads replace it, and fewer do not.
ok accsplit run --threads 2 true
has err 'is for fewer threads, so calibrating'
OMP_NUM_THREADS=1 ok accsplit run true
lacks err 'calibrating|using profile'
same "$(profiles)" 2
ok accsplit doctor
has out 'is provisional'

# One from calibrate wins, whatever its threads.
ok accsplit calibrate --device none --threads 1 --budget 0.1
ok accsplit run --threads 2 true
lacks err calibrating
same "$(profiles)" 1

# One of a node's ranks calibrates, and each has the profile when its program starts.
ranks=()
for rank in 0 1 2; do
    OMP_NUM_THREADS=1 MPI_LOCALRANKID=$rank MPI_LOCALNRANKS=3 \
        accsplit run --db job.db test.cholmod_poisson 16 1 >/dev/null 2>"rank$rank" &
    ranks+=($!)
done
for rank in "${ranks[@]}"; do ok wait "$rank"; done
cat rank? >err
same "$(grep -c 'so calibrating' err) $(grep -c 'CHOLMOD: took' err)" '1 3'

# On a node that seems to have a GPU, a profile from --device none does not keep later runs off it.
# This one does not open, which is tried once and then given as the reason.
record_node node x86
export ACCSPLIT_NODE_ROOT=$PWD/node ACCSPLIT_DB=gpu.db OMP_NUM_THREADS=1 CUDA_VISIBLE_DEVICES=GPU-0
ok accsplit run --device none true
ok accsplit run true
has err 'the provisional profile has no GPU, so calibrating'
ok accsplit run test.cholmod_poisson 16 1
lacks err calibrating
has err "this node's GPU was not used, as profile .* has none: .*(CUDA|driver)"
