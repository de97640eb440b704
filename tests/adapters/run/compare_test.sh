#!/usr/bin/env bash
# accsplit run --compare runs a program both ways in turns, each time as it was started.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
needs_cores 2
ok accsplit import "$data/h200.csv"

cat >program <<'END'
#!/bin/sh
echo output
echo "${LD_PRELOAD:+with}${LD_PRELOAD:-without}" | cut -d/ -f1 >>ways
echo "$(nproc) $(cat)" >>"given${LD_PRELOAD:+_with}"
[ -n "$LD_PRELOAD" ] || sleep 0.4
END
chmod +x program
ok accsplit run --compare --rounds 3 --device pool:1 ./program < <(echo input)
same "$(cat out)" output
same "$(head -n 1 ways) $(grep -cx with ways) $(grep -cx without ways)" 'with 4 3'
same "$(sort -u given)" "$(nproc) input"
same "$(sort -u given_with)" "$(($(nproc) - 1)) input"
# The sleep is in the time without accsplit, and the ratio is the right way up.
has err 'took [0-9.]+ s with accsplit and (0\.[4-9]|[1-9])[0-9.]* s without, in the median of 3 rounds'
has err 'ran [1-9][0-9.]* times as fast with accsplit \([0-9.]+ to [0-9.]+, at 75% confidence\)'

# Adapters that the environment has already stand aside too: they would say that they miss this GPU.
ok cc "$SOURCE/tests/adapters/run/product.c" -lblas -o product
(eval "$(accsplit env --device cuda:99)" && ACCSPLIT_FORCE=1 ok accsplit run --compare --rounds 2 ./product </dev/null)
lacks err 'CUDA|driver|cuda:99'

exits 4 accsplit run --compare sh -c 'echo >>runs; exit 4' </dev/null
has err 'nothing is compared, because the program exited with 4$'
same "$(wc -l <runs)" 1
# shellcheck disable=SC2016 # for the inner shell
exits 1 accsplit run --compare sh -c '[ -n "$LD_PRELOAD" ]' </dev/null
has err 'exited with 1 in round 1, without accsplit'
lacks err 'times as fast'

refuses 2 'rounds goes with --compare' accsplit run --rounds 3 true
refuses 2 'not with --observe' accsplit run --compare --observe true
MPI_LOCALRANKID=0 MPI_LOCALNRANKS=2 refuses 2 'before the launcher' accsplit run --compare true
ok accsplit run --help
has <(tr -s ' \n' ' ' <out) 'runs several times'
