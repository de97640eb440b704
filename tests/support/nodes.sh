# shellcheck shell=bash
# Recorded nodes and small profiles, for the tests of whole clusters.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
unset CUDA_VISIBLE_DEVICES

# put FILE TEXT
put() {
    mkdir -p "$(dirname "$1")"
    printf '%b\n' "$2" >"$1"
}

# record_node FOLDER x86|arm: the /proc, /sys and /dev of a node with one GPU, named as its folder.
record_node() {
    if [[ $2 == arm ]]; then
        put "$1/proc/cpuinfo" 'processor\t: 0\nFeatures\t: fp asimd sve\nCPU implementer\t: 0x41\nCPU part\t: 0xd4f'
    else
        put "$1/proc/cpuinfo" 'processor\t: 0\nmodel name\t: Test CPU\nflags\t\t: sse2 avx2 fma'
    fi
    put "$1/proc/sys/kernel/hostname" "$1"
    put "$1/sys/devices/system/cpu/online" 0-63
    put "$1/sys/bus/pci/devices/0000:17:00.0/vendor" 0x10de
    put "$1/sys/bus/pci/devices/0000:17:00.0/class" 0x030200
    put "$1/sys/bus/pci/devices/0000:17:00.0/device" 0x2335
    put "$1/sys/module/nvidia/version" 580.65.06
    put "$1/dev/nvidia0" ''
}

# shellcheck disable=SC2034 # for the scripts that source this one
x86_key='Test CPU; 64 CPUs; 10de:2335' arm_key='Arm implementer 0x41 part 0xd4f; 64 CPUs; 10de:2335'

# samples THREADS [KERNEL FACTOR]: a part of the recording, with one kernel's times multiplied.
samples() {
    awk -F, -v OFS=, -v threads="$1" -v kernel="${2:-}" -v factor="${3:-1}" '
        /^#|^update/ || (/gemm/ && NR % 5) { next }
        $3 == 16 { $3 = threads }
        $1 == kernel { $9 *= factor }
        { print }' "$data/h200.csv"
}

# measured_on DATABASE PROFILE NODE KEY: stores the samples on standard input as that node's.
measured_on() {
    ok accsplit import - --db "$1" --profile "$2"
    sqlite3 "$1" "UPDATE profile SET node = '$3', hardware_key = '$4', device = 'cuda:0',
                  gpu = 'Test GPU', driver = '580.65.06' WHERE device = 'imported'"
}
