#!/usr/bin/env bash
# diff, profile and doctor.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"

# The two halves of a recording differ by noise alone.
half() {
    awk -F, -v half="$1" '/^#|^update/ { next } /^kernel/ || seen[$1]++ % 2 == half' "$data/h200.csv"
}
half 0 | ok accsplit import - --profile even
half 1 | ok accsplit import - --profile odd
half 1 | awk -F, -v OFS=, '$1 == "cpu_gemm" { $9 *= 1.25 } $1 == "h2d" { $9 /= 2 }
    $1 == "acc_gemm" && $4 * $5 * $6 > 1e7 { $9 *= 2 } $1 != "d2h"' |
    ok accsplit import - --profile odd --db changed.db
ok accsplit diff even odd --format csv
holds "count(*) = 7 AND min(verdict = 'same') AND max(abs(change)) > 0 FROM out"
ok accsplit diff even odd --second-db changed.db --format csv
same "$(awk -F, 'NR > 1 && $7 != "same" { print $1, $7 }' out | xargs)" \
    'cpu_gemm slower acc_gemm slower h2d faster d2h only_first'
holds "abs(change - 0.25) < 0.1 FROM out WHERE kernel = 'cpu_gemm'"
holds "abs(small_change) < 0.15 AND 0.0 + large_change > 0.8 FROM out WHERE kernel = 'acc_gemm'"
sql "UPDATE profile SET driver = '580.1' WHERE name = 'odd'"
ok accsplit diff even odd
has out '^Driver +none -> 580.1'
# A node whose speed swung during a calibration can show only larger changes.
half 1 | awk -F, -v OFS=, '$1 == "cpu_gemm" { $9 *= (++count < 60 ? 2.5 : 1.25); print } NR == 1' |
    ok accsplit import - --profile swung --db swung.db
ok accsplit diff even swung --second-db swung.db --format csv
holds "verdict = 'same' AND 0.0 + change > 0.2 FROM out WHERE kernel = 'cpu_gemm'"
refuses 1 "no profile named 'third'" accsplit diff even third

name=$'=x\'"; DROP TABLE sample; --\e[2J'
ok accsplit profile rename odd "$name"
lacks err $'\e'
ok accsplit profile list --format csv
holds "count(*) = 2 AND sum(profile LIKE '''=x%') = 1 FROM out"
cp a.db before.db
refuses 1 "already has a profile named 'even'" accsplit profile rename "$name" even
refuses 1 'from 1 to 200 bytes' accsplit profile rename even ''
refuses 1 "no profile named 'odd'" accsplit profile remove even odd
refuses 2 'rename OLD NEW' accsplit profile rename even
refuses 1 'absent.db does not exist' accsplit profile remove even --db absent.db
cmp a.db before.db
ok accsplit profile remove "$name"
same "$(sql 'SELECT count(DISTINCT profile_id) FROM sample UNION SELECT count(DISTINCT profile_id) FROM fitted')" 1
mkdir a.db.d
cp changed.db "a.db.d/$(uname -n).db"
ok accsplit profile rename odd own
same "$(accsplit profile --format csv | cut -d, -f1 | xargs)" 'profile even own'

# finds CHECK PATTERN [OPTION...]: doctor has this problem, with a cure. No node has a cuda:99.
finds() {
    exits 1 accsplit doctor --strict --format csv --device cuda:99 "${@:3}"
    has out "^$1,problem,.*$2.*,.+"
}
record_node n1 x86
export ACCSPLIT_NODE_ROOT=n1 ACCSPLIT_DB=n1.db
ok accsplit doctor --device none --threads 1
has out '^ok +threads: 1 on'
has out '^note +profile: .*accsplit calibrate'
CUDA_VISIBLE_DEVICES=-1 finds gpu "CUDA_VISIBLE_DEVICES='-1' hides"
finds threads "$(($(nproc) + 1)) threads share" --threads $(($(nproc) + 1))
put n1/proc/self/cgroup 0::/job/step
put n1/sys/fs/cgroup/job/cpu.max '50000 100000'
put n1/sys/fs/cgroup/job/step/cpu.max 'max 100000'
finds quota 'allows 0.5 CPUs'
put n1/proc/self/cgroup '4:cpuset:/job\n3:cpu,cpuacct:/old'
put n1/sys/fs/cgroup/cpu/old/cpu.cfs_quota_us 25000
put n1/sys/fs/cgroup/cpu/old/cpu.cfs_period_us 100000
finds quota 'allows 0.25 CPUs'

# calibrate runs the same checks, and goes on.
ok accsplit calibrate --device none --threads 1 --budget 0.1
has err 'warning: the control group allows 0.25 CPUs.*Cure: '
ok accsplit doctor --device none --threads 1
has out '^ok +profile: .* fits this node'
sqlite3 n1.db "UPDATE profile SET driver = '570.1'"
finds profile 'is stale: driver was 570.1 and is now 580.65.06'

rm n1/dev/nvidia0
finds gpu 'hidden or forbidden'
put n1/sys/module/nvidia/version 470.82.01
finds driver '470.82.01 is too old'
rm n1/sys/module/nvidia/version
finds driver 'no driver is loaded'
ok accsplit doctor --device none --format csv
has out '^blas,'
if [[ $(uname -m) == x86_64 ]] && grep -q '^blas,.*OpenBLAS' out; then
    OPENBLAS_CORETYPE=Prescott finds blas "generic kernels.*avx2"
fi
