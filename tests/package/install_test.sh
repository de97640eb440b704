#!/usr/bin/env bash
# The installed package, after it has been moved: the command, find_package and pkg-config.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"

ok cmake --install "$BUILD" --prefix first
mv first prefix
lib=$(dirname "$(find "$PWD/prefix" -name libaccsplit.so)")
export PKG_CONFIG_PATH=$lib/pkgconfig
ok prefix/bin/accsplit import "$data/h200.csv"
if built CUDA; then
    refuses 1 'cannot use cuda:99' prefix/bin/accsplit calibrate --device cuda:99
    lacks err 'built without CUDA|does not load'
fi

ok cmake -S "$SOURCE/examples" -B example -DCMAKE_PREFIX_PATH="$PWD/prefix"
ok cmake --build example
ok example/split
has out '^offload 4 of 4 blocks'
same "$(example/split_static)" "$(cat out)"
ok objdump -p example/split_static
has out 'NEEDED +libsqlite3'
lacks out 'NEEDED.*accsplit'
ok nm -A -g --defined-only "$lib/libaccsplit.a"
only out ' accsplit_[a-z_]+$'
same "$(objdump -p "$lib/libaccsplit.so" | awk '$1 == "SONAME" { print $2 }')" libaccsplit.so.0

# compile PROGRAM PACKAGE SOURCE
compile() {
    local flags
    read -ra flags <<<"$(pkg-config --cflags --libs "$2")"
    ok "${CC:-cc}" -std=c11 -Wall -Wextra -Werror -pedantic "$3" -o "$1" "${flags[@]}" -Wl,-rpath,"$lib"
}
compile split accsplit "$SOURCE/examples/split.c"
ok ./split
has out '^offload 4 of 4 blocks'

ok example/sparse_lu
same "$(<out)" 'x = 1 2 3 4 5'
ok example/block_lu 14 none
has out '^residual .*e-1[5-7]$'
ok example/block_lu 24 pool:1
has out ' [1-9][0-9]*% of it on pool:1$'
has out '^residual .*e-1[5-7]$'

cat >drop_in.c <<'END'
#include <accsplit/acc_aux.h>
#include <stdio.h>
int main(void)
{
    Ublock_info_t u[] = {{.full_u_cols = 256}, {.full_u_cols = 512}};
    Remain_info_t l[] = {{.FullRow = 256}, {.FullRow = 512}};
    LookUpTableInit(0);
    printf("%zu %d\n", sizeof(int_t), (int)tuned_partition(2, u, l, 2, 0, 512, 256));
}
END
compile narrow accsplit_superlu drop_in.c
compile wide accsplit_superlu64 drop_in.c
same "$(./narrow) $(./wide)" '4 2 8 2'

# The library needs SQLite and libm alone, exports only its own names, and never prints or exits.
objdump -p "$lib/libaccsplit.so" | grep NEEDED >needed
only needed ' (lib(c|m|sqlite3)\.|ld-)'
ok nm -D --defined-only "$lib/libaccsplit.so"
only out ' accsplit_'
ok nm -D --undefined-only "$lib/libaccsplit.so"
has out ' sqlite3_open'
lacks out ' (_?exit|abort|stderr|stdout|printf|puts)(@|$)'

# The main job from each package, with nothing that points into the build or the sources.
ok cpack --config "$BUILD/CPackConfig.cmake" -B packages -G "TGZ$(command -v dpkg-deb >/dev/null && echo ';DEB')"
packages=(packages/*.tar.gz)
if command -v dpkg-deb >/dev/null; then packages+=(packages/*.deb); fi
for package in "${packages[@]}"; do
    rm -rf unpacked node.db && mkdir unpacked
    if [[ $package == *.deb ]]; then dpkg-deb -x "$package" unpacked; else tar -xf "$package" -C unpacked; fi
    command=$(find unpacked -path '*/bin/accsplit')
    if built MATRICES; then
        ok bash "$SOURCE/tests/package/runs_cholmod.sh" "$command" node.db "$BUILD/bin/test.cholmod_poisson"
    else
        ok "$command" calibrate --db node.db --device none --budget 0.3
    fi
    ok "$command" partition --db node.db "$(find unpacked -name bcsstk33.trace)"
    has out '^tuned +[0-9]'
    ok find unpacked -type f \( -name '*.so*' -o -perm -100 \) ! -path '*/share/*' -exec objdump -p {} +
    has out 'PATH.*ORIGIN'
    lacks out "PATH.*($BUILD|$SOURCE)"
done
