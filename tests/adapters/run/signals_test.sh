#!/usr/bin/env bash
# Each signal reaches a program under accsplit run once, whoever it was sent to.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
ok cc -D_GNU_SOURCE "$SOURCE/tests/adapters/run/counter.c" -o counter
mkdir folder
export TMPDIR=$PWD/folder

eventually() {
    local _
    for _ in {1..3000}; do
        "$@" && return
        sleep 0.01
    done
    fail "'$*' never came true"
}

has_lines() {
    (($(wc -l <out) >= $1))
}

# start [ARGUMENT]: the command leads a group of its own.
start() {
    : >out
    setsid accsplit run ./counter "$@" >out 2>err &
    command=$!
    eventually has_lines 1
}

# counts TARGETS: sends each signal, and then ends the program through the command, which passes
# the signals on in order.
counts() {
    local signal lines=1 expected=() status=0
    for signal in HUP USR1 USR2 ALRM TERM XCPU RTMIN; do
        kill -s $signal -- "$@"
        expected+=("$(kill -l $signal)")
        eventually has_lines $((++lines))
    done
    sleep 0.3
    kill -s WINCH $command
    wait $command || status=$?
    same $status 5
    same "$(tail -n +2 out | paste -sd ' ')" "${expected[*]}"
    has err 'nothing was taken'
}

start
counts $command
start
counts -$command
start in-its-own-group
counts -$command
# As a batch system does it, to each process of the job.
start
mapfile -t children < <(pgrep -P $command)
counts "${children[@]}" $command

has_ended() {
    [[ ! -e /proc/$1 || $(ps -o state= -p "$1") == Z ]]
}

start
mapfile -t children < <(pgrep -P $command)
same "${#children[@]}" 2
kill -s KILL $command
for child in "${children[@]}"; do
    eventually has_ended "$child"
done
silent ls -A folder
