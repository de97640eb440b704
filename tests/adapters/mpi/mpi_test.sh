#!/usr/bin/env bash
# Four ranks under a real launcher, which is the first argument.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"
mpirun=(timeout 120 "$1")
# Open MPI's settings, in its versions 4 and 5: any user, more ranks than cores, and no network.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1 \
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader \
    OMPI_MCA_oob_tcp_if_include=lo OMPI_MCA_plm=isolated

samples 2 | measured_on a.db narrow n1 "$x86_key"
samples 16 cpu_gemm 0.5 | measured_on a.db wide n1 "$x86_key"
samples 2 cpu_gemm 3 | measured_on a.db arm g1 "$arm_key"
record_node n1 x86
record_node n2 x86
record_node g1 arm
mkdir unknown

# job NODE:THREADS...: only the first rank is told where the file is.
job() {
    local ranks=() db=a.db rank
    for rank; do
        ranks+=(: -n 1 env "ACCSPLIT_DB=$db" "ACCSPLIT_NODE_ROOT=${rank%:*}" "OMP_NUM_THREADS=${rank#*:}" test.mpi_rank)
        db=absent.db
    done
    ok "${mpirun[@]}" "${ranks[@]:1}"
}
answer() {
    echo "$1 $(accsplit estimate cpu 300 500 70 --profile "$1" --format csv 2>/dev/null |
        awk -F, 'NR == 2 { print $4 } END { if (NR != 2) print "no estimate" }')"
}
job n1:2 g1:2 n2:16 n2:2
same "$(sort out | xargs)" "0 $(answer narrow) 1 $(answer arm) 2 $(answer wide) 3 $(answer narrow)"
job unknown:2 g1:2 unknown:2 n1:16
same "$(grep -c '^[02] failed: a.db has no profile for this node' out)" 2
has out "^1 $(answer arm)"
has out "^3 $(answer wide)"

# The node writes a file of its own, which a reader finds before any merge.
ok "${mpirun[@]}" -n 4 accsplit calibrate --db job.db --budget 0.2 --device none --threads 1 --profile job
same "$(echo job.db*)" job.db.d
same "$(sqlite3 "job.db.d/$(uname -n).db" 'SELECT profile, threads FROM profiles')" 'job|1'
same "$(grep -c '^Written' out)" 1
ok accsplit estimate cpu 100 100 100 --db job.db --threads 1
