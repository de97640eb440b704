#!/usr/bin/env bash
# The man page and the completion have every command and option that --help has.
# shellcheck source=tests/support/nodes.sh
source "$SOURCE/tests/support/nodes.sh"
# shellcheck source=/dev/null
source "$BUILD/accsplit.bash"

# offers WORD...: the completions of the last word.
offers() {
    COMP_WORDS=(accsplit "$@") COMP_CWORD=$#
    _accsplit 2>&1
    echo "${COMPREPLY[*]}"
}

ok accsplit --help
mapfile -t commands < <(awk '/^  [a-z]/ { print $1 }' out)
same "$(offers '')" "--help --version ${commands[*]}"
for command in "${commands[@]}"; do
    ok accsplit "$command" --help
    expected=$(sed -En 's/^  (-., |    )(--[a-z0-9-]+).*/\2/p' out | grep -Evx -- '--usage|--help' | sort | xargs)
    [[ $expected == --* ]] || fail "no options were found in the help of $command"
    same "$(offers "$command" -- | tr ' ' '\n' | grep -vx -- --help | sort | xargs)" "$expected"
    same "$(sed 's/\\-/-/g' "$BUILD/accsplit.1" | awk -v name="$command" '/^\.S[SH]/ { inside = $2 == name } inside' |
        sed -En 's/^(.fB-..fR, )?.fB(--[a-z0-9-]+).*/\2/p' | sort | xargs)" "$expected"
done

same "$(offers partition --mode r)" 'resident roundtrip'
same "$(offers show --format = j)" json
same "$(offers calibrate --device a)" 'auto all'
same "$(offers estimate cpu_w)" cpu_wake
same "$(offers profile re)" 'rename remove'
same "$(offers report -o '')" ''
# shellcheck disable=SC2016 # a name that must not be run
for name in plain '$(touch ran)'; do
    printf 'kernel,bytes,seconds\nh2d,8,1e-6\n' | ok accsplit import - --profile "$name" --db b.db
done
same "$(offers show --db b.db --profile '')" plain
same "$(offers profile remove --db = b.db p)" plain
[[ ! -e ran ]] || fail "a name was run"

command -v groff >/dev/null || { echo "skipped: needs groff" && exit 77; }
ok groff -man -ww -Tascii -P-cbou "$BUILD/accsplit.1"
same "$(<err)" ''
has out 'accsplit profile \[OPTION...\] rename OLD NEW'
