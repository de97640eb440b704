#!/usr/bin/env bash
# The CUDA module finds the toolkit by itself, and is compiled for the GPUs that the toolkit knows.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

ok cmake --install "$BUILD/device/cuda" --prefix prefix
installed=$(find prefix -name libaccsplit_cuda.so)
ok readelf --program-headers "$BASH"
loader=$(sed -n 's/.*interpreter: \(.*\)]/\1/p' out)
for file in "$MODULE" "$PWD/$installed"; do
    ok env -u LD_LIBRARY_PATH "$loader" --inhibit-cache --list "$file"
    has out 'libcudart\.so[.0-9]* => /'
    has out 'libcublas\.so[.0-9]* => /'
    lacks out 'not found|stubs'
done

cat >list.cmake <<'END'
include($ENV{SOURCE}/cmake/CudaArchitectures.cmake)
accsplit_cuda_architectures(list ${version})
execute_process(COMMAND echo ${list})
END
architectures() {
    cmake -Dversion="$1" -P list.cmake
}
same "$(architectures 12.6.85)" '60-real 70-real 75 80-real 90'
same "$(architectures 12.8.61)" '60-real 70-real 75 80-real 90 100-real 120-real'
same "$(architectures 13.0.88)" '75 80-real 90 100-real 120-real'
ok "$NVCC" --list-gpu-code
for architecture in $(architectures "$TOOLKIT_VERSION"); do
    has out "^sm_${architecture%-real}\$"
done
