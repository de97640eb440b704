#!/usr/bin/env bash
# A job finds the site's profile whatever its shape, and only reads.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"
needs_cores 2
unset ACCSPLIT_DB
export ACCSPLIT_SITE_DB=$scratch/site/profiles.db

for threads in 1 2 16; do
    samples $threads | measured_on site/profiles.db "x86-$threads" n1 "$x86_key"
done
samples 2 | measured_on site/profiles.db arm g1 "$arm_key"
rm site/*.lock

# gets PROFILE PREFIX...
gets() {
    ok "${@:2}" accsplit show --format csv
    holds "group_concat(profile) = '$1' FROM out WHERE chosen = 'yes'"
}
read -r first second < <(python3 -c 'import os; print(*sorted(os.sched_getaffinity(0))[:2])')
record_node n7 x86
export ACCSPLIT_NODE_ROOT=n7
gets x86-1 taskset -c "$second"
gets x86-2 taskset -c "$first,$second"
gets x86-16 env OMP_NUM_THREADS=12
export OMP_NUM_THREADS=2
for visible in '' 0 3,1 GPU-8f6e; do
    gets x86-2 env CUDA_VISIBLE_DEVICES="$visible"
done

# A container hides the driver and has another name; this node also has its GPU in another slot.
record_node container x86
rm -r container/sys/module container/dev
mv container/sys/bus/pci/devices/0000:{17,ca}:00.0
gets x86-2 env ACCSPLIT_NODE_ROOT=container
record_node g9 arm
gets arm env ACCSPLIT_NODE_ROOT=g9
put g9/sys/bus/pci/devices/0000:17:00.0/device 0x20b0
refuses 1 'no profile for this node' env ACCSPLIT_NODE_ROOT=g9 accsplit estimate cpu 9 9 9

# With every kind of lock held by another process, and no right to write, a reader still reads.
# Root's right to write anywhere is a capability, which can be dropped.
reader=(timeout 20)
((EUID != 0)) || reader+=(setpriv --bounding-set=-dac_override --inh-caps=-dac_override)
cat >locked.py <<'END'
import fcntl, os, subprocess, sys
with open("site/profiles.db", "r+b") as file, open("site/profiles.db.lock", "w") as lock:
    fcntl.lockf(file, fcntl.LOCK_EX)
    fcntl.flock(file, fcntl.LOCK_EX)
    fcntl.flock(lock, fcntl.LOCK_EX)
    os.chmod("site/profiles.db", 0o444)
    os.chmod("site", 0o555)
    status = subprocess.call(sys.argv[1:])
    os.chmod("site", 0o755)
    os.chmod("site/profiles.db", 0o644)
sys.exit(status)
END
exits 1 python3 locked.py "${reader[@]}" touch site/new
gets x86-2 python3 locked.py "${reader[@]}"
ok python3 locked.py "${reader[@]}" accsplit partition "$data/bcsstk33.trace"
rm site/*.lock
gets x86-2 env
same "$(ls -A site)" profiles.db
[[ ! -e .local ]] || fail "a reader made the user's folder"
