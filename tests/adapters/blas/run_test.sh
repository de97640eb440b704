#!/usr/bin/env bash
# accsplit run, on a plain caller and on the reference BLAS's own tests. The argument is the device.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
device=$1
needs_device "$device"

for share in 1 0.4; do
    exits 42 accsplit run --device "$device" --force $share -- test.gemm_caller
    has out '^0 wrong'
    lacks err 'not used'
done
# Of five times 81 calls, a child of a process that has started CUDA offloads none.
if [[ $device == cuda* ]]; then
    has err 'GEMM: 81 calls on the host, 0 on the accelerator and 324 shared'
else
    has err 'GEMM: 0 calls on the host, 0 on the pool and 405 shared'
fi

exits 42 accsplit run test.gemm_caller
has err 'GEMM: 405 calls on the host'
exits 42 accsplit run --observe -- test.gemm_caller
has err 'the GEMM calls are in .*accsplit-observed.csv'
same "$(grep -cE '^cpu_gemm,z,,(7,10|10,7),5,' accsplit-observed.csv)" 405
ok accsplit import accsplit-observed.csv --db observed.db
exits 42 accsplit run --device cuda:99 --force 1 -- test.gemm_caller
has err 'the accelerator was not used: .*(CUDA|driver|cuda:99)'
sed 's/,d,/,z,/' "$data/h200.csv" | ok accsplit import - --db z.db
exits 42 accsplit run --db z.db -- test.gemm_caller
has err 'the accelerator was not used: no call was predicted to be faster'

exits 3 accsplit run sh -c 'echo "$*"; exit 3' - --observe 'a b'
has out '^--observe a b$'
has err 'nothing was taken: no call reached .*GEMM'
exits 143 accsplit run -- sh -c 'kill $$'
refuses 127 'cannot run absent' accsplit run -- absent

reference=$(dirname "$(find "$BUILD"/reference-blas /usr/lib -name xblat3d -print -quit 2>/dev/null || true)")
[[ -x $reference/xblat3d ]] || fail "the reference BLAS tests are missing; install libblas-test"
export LD_LIBRARY_PATH=$reference${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
for type in s d c z; do
    # Its other routines do not pass through the shim.
    sed -E '/^[SDCZ]GEMM /!s/^([SDCZ][A-Z0-9]{3,5} +)T/\1F/' "$reference/${type}blat3.in" >fortran.in
    ok accsplit run --device "$device" --force 0.6 -- "$reference/xblat3$type" <fortran.in
    has "${type}blat3.out" 'GEMM +PASSED THE TESTS OF ERROR-EXITS'
    has "${type}blat3.out" 'GEMM +PASSED THE COMPUTATIONAL TESTS'
    has err 'and [0-9]{4,} shared'
    sed -E '/gemm /!s/^(cblas_[a-z0-9]+ +)T/\1F/' "$reference/${type}in3" >c.in
    ok accsplit run --device "$device" --force 0.6 -- "$reference/x${type}cblat3" <c.in
    has out 'gemm +PASSED THE TESTS OF ERROR-EXITS'
    has out 'gemm +PASSED THE COLUMN-MAJOR'
    has out 'gemm +PASSED THE ROW-MAJOR'
    has err 'and [0-9]{4,} shared'
done
