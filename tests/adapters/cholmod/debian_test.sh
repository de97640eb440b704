#!/usr/bin/env bash
# Programs on the system's CHOLMOD see the same with the adapter preloaded. The argument is the device.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"
device=$1
needs_device "$device"

agrees test.cholmod_cases "$device" "${groups[@]}" turns threads children
agrees test.cholmod_cases_wide "$device" random direct pivots
with "$device" 1 test.cholmod_cases_wide compare random random
spied 'acc == 140 && host == 0'

ok test.cholmod_cases record memory accsplit-memory
for where in none "$device"; do
    PRELOAD="$FAILING_MALLOC $ADAPTER" with "$where" 0.7 test.cholmod_cases compare memory accsplit-memory
    has out '^[0-9]{2,} allocations failed'
done

# An accelerator that breaks is given up, and the host does that factorization again.
SPY_FAILING_RUN=5 with "$device" 1 test.cholmod_cases_wide compare random random
spied 'acc == 5 && host == 136'
same "$(grep -c 'on the host from now on, because the spy broke' err)" 1
with cuda:99 1 test.cholmod_cases_wide compare random random
spied 'acc == 0 && host == 140'
has err 'CUDA|driver|cuda:99'

# The spy aborts if a plan takes more than there is room for.
SPY_ROOM=400000 with "$device" 1 test.cholmod_cases_wide compare random random
spied 'acc > 0 && acc + host == 140'
