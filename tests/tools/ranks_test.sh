#!/usr/bin/env bash
# Calibrating with lists, as the ranks of a job, and with an interruption.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"
needs_cores 2
export CUDA_VISIBLE_DEVICES=

refuses 2 "whole numbers .* not ''" accsplit calibrate --threads 1,,2
refuses 2 "unknown device 'gpu'" accsplit calibrate --device none,gpu
refuses 2 'one device and one thread count' accsplit calibrate --resume --threads 1,2
ok accsplit calibrate --budget 0.2 --device all --threads 2,1,2 --profile w
same "$(sql 'SELECT profile, threads FROM profiles' | xargs)" 'w-none-2t|2 w-none-1t|1'
# Each GPU is tried, and one that fails does not stop what follows.
exits 1 env CUDA_VISIBLE_DEVICES=98,99 accsplit calibrate --budget 0.1 --device all,none --threads 1 --profile g
has err 'cannot use cuda:0'
has err 'cannot use cuda:1'
has err 'only 1 of the 3 profiles'
same "$(sql "SELECT profile FROM profiles WHERE profile LIKE 'g%'")" g-none
rm a.db

# as_task NODE TASK OPTION...: a task of a step with two on its first node and one on its second.
as_task() {
    exec env ACCSPLIT_NODE_ROOT="n$1" SLURM_JOB_ID=$$ SLURM_STEP_ID=0 SLURM_NODEID="$1" \
        SLURM_LOCALID="$2" SLURM_STEP_TASKS_PER_NODE=2,1 accsplit calibrate --device none "${@:3}"
}
record_node n0 x86
record_node n1 x86

# The first task waits for the second. They divide the cores, and store one profile.
as_task 0 0 --budget 0.1 >first 2>&1 &
first=$!
(as_task 1 0 --budget 0.1) >out 2>err
[[ ! -e a.db.d/n0.db ]] || fail "a task did not wait for its neighbour"
(as_task 0 1 --budget 0.1) >out 2>err
wait $first
same "$(sqlite3 a.db.d/n0.db 'SELECT node, threads FROM profiles')" "n0|$(($(nproc) / 2))"
same "$(sqlite3 a.db.d/n1.db 'SELECT node, threads FROM profiles')" "n1|$(nproc)"
[[ ! -e a.db ]] || fail "a task wrote the shared file"

OMP_PROC_BIND=true as_task 0 1 --budget 0.1 >out 2>err &
(OMP_PROC_BIND=true as_task 0 0 --budget 0.1) >first 2>&1
wait $!
lacks first 'warning: .*CPUs'
same "$(sqlite3 a.db.d/n0.db 'SELECT DISTINCT threads FROM profiles')" "$(($(nproc) / 2))"

# A task that fails does not leave the other waiting.
as_task 0 1 --for absent.trace 2>err &
status=0
(as_task 0 0) 2>first || status=$?
! wait $! || fail "a missing trace went unnoticed"
same $status 1
has first 'another rank on this node has ended'

# interrupt SIGNAL COMMAND...: once the command is measuring.
interrupt() {
    local status=0
    rm -f err
    "${@:2}" >out 2>err &
    until grep -qs '% type' err; do
        kill -0 $! || fail "it ended before it measured"
        sleep 0.05
    done
    kill "-$1" $!
    wait $! || status=$?
    same $status 1
    has err "interrupted with [0-9.]+ s left.*stored as 'cut'.*--resume"
}
interrupt TERM accsplit calibrate --device none --threads 1 --budget 20 --profile cut
same "$(sql 'SELECT unspent_seconds BETWEEN 5 AND 20 FROM profile')" 1
ok accsplit partition "$data/bcsstk33.trace" --threads 1
before=$(sql 'SELECT count(*) FROM samples')

# Resuming has the time that was left, not the default minute.
sql 'UPDATE profile SET unspent_seconds = 15'
interrupt INT accsplit calibrate --resume --profile cut
same "$(sql 'SELECT unspent_seconds BETWEEN 1 AND 15 FROM profile')" 1
sql 'UPDATE profile SET unspent_seconds = 0.3'
ok accsplit calibrate --resume --threads 1
same "$(sql "SELECT count(*), unspent_seconds IS NULL, (SELECT count(*) > $before FROM samples) FROM profile")" '1|1|1'
refuses 1 "'cut' was not interrupted" accsplit calibrate --resume --threads 1
