#!/usr/bin/env bash
# Includes point one way: a folder includes only itself and those before it in this list.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
layers=(include base model partition db formats device exec analysis calibrate evaluate instruments adapters tools)

# Prints each include in the tree at $1 that points to a later folder, or to the tests.
wrong_includes() {
    local i later
    for i in "${!layers[@]}"; do
        later=$(IFS='|' && echo "${layers[*]:i+1}|tests")
        [[ -d $1/${layers[i]} ]] || continue
        grep -rnE "^ *# *include [\"<](\.\./|(${later#|})/)" "$1/${layers[i]}" || (($? == 1)) || return
    done
}

ok wrong_includes "$SOURCE"
[[ ! -s out ]] || fail "these includes point the wrong way: $(cat out)"

# Only device/, and the file that reads a device's name, know a GPU or a pool by its kind.
kind_tests() {
    (cd "$1" && grep -rlE --include='*.[ch]' 'DEVICE_(CUDA|POOL)' "${@:2}") | grep -vE '^(device/|base/device_name\.)' || true
}

same "$(kind_tests "$SOURCE" "${layers[@]}")" ''

mkdir -p planted/model
echo 'bool is_pool = name.kind == DEVICE_POOL;' >planted/model/price.c
same "$(kind_tests planted model)" model/price.c
echo '#include "db/sql.h"' >planted/model/table.c
ok wrong_includes planted
grep -q db/sql.h out || fail "a wrong include was not found"
