#!/usr/bin/env bash
# A CHOLMOD that calls its own functions directly is reached too. The argument is the shared library.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
needs_device pool:1
archive=${1%.so}.a
[[ -f $archive ]] || { echo "skipped: there is no $archive" && exit 77; }

# It stands in for the shared library, with the same name and dependencies. The archive's code
# reaches SuiteSparse_config and the standard streams directly, and so gets copies of its own.
objdump -p "$1" >headers
name=$(awk '$1 == "SONAME" { print $2 }' headers)
mapfile -t needed < <(awk '$1 == "NEEDED" { print "-l:" $2 }' headers)
cat >streams.c <<'END'
#include <dlfcn.h>
#pragma GCC visibility push(hidden)
void *stdout, *stderr;
__attribute__((constructor)) static void copy_streams(void)
{
    stdout = *(void **)dlsym(RTLD_DEFAULT, "stdout");
    stderr = *(void **)dlsym(RTLD_DEFAULT, "stderr");
}
END
ok "$CC" -D_GNU_SOURCE -fPIC streams.c -shared -o "$name" -Wl,-soname,"$name",-Bsymbolic-functions \
    -Wl,--whole-archive "$archive" -Wl,--no-whole-archive \
    -l:libsuitesparseconfig.a -Wl,--exclude-libs,libsuitesparseconfig.a "${needed[@]}"
ok objdump -R "$name"
lacks out super_numeric
export LD_LIBRARY_PATH=$PWD
ok ldd "$BUILD/bin/test.cholmod_cases"
has out "$PWD/$name"

agrees test.cholmod_cases pool:1 later pivots
agrees test.cholmod_cases_wide pool:1 random
spied 'host + acc == 140'
