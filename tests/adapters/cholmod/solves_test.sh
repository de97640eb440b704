#!/usr/bin/env bash
# Solves give what CHOLMOD gives, and the adapter takes just those that it should.
# shellcheck source=tests/adapters/cholmod/common.sh
source "$SOURCE/tests/adapters/cholmod/common.sh"

needs_device pool:1

solves_agree test.cholmod_cases
solves_agree test.cholmod_cases_wide

# Unless it is forced, it takes the solves with a large factor.
ok accsplit run --device none -- test.cholmod_poisson 20
has err 'CHOLMOD: took .*[^0-9]1 solve in'
ok accsplit run --device none -- test.cholmod_poisson 8
! grep -q 'CHOLMOD: .*solve' err || fail "a small solve was looked at"

# One that is left is counted once, though cholmod_solve comes back as cholmod_solve2.
ok accsplit run --device pool:1 --force 1 -- test.cholmod_cases record solved changed
has err 'CHOLMOD: took .* 60 solves in'
has err 'left 12 solves to the original: the factor is incomplete'
