#!/usr/bin/env bash
# The headers from C++ and the module from Fortran give the same split as the command.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
{ command -v gfortran && command -v c++; } >/dev/null || { echo "skipped: needs gfortran and c++" && exit 77; }
lib=$(dirname "$(find "$BUILD" -name libaccsplit.so | head -n 1)")
ok accsplit import "$data/h200.csv"
expected=$(echo '100 2 300 200 2 300 200' | accsplit partition - --mode roundtrip --fixed 0.3 --from leading --triangular --steps --format csv |
    awk -F, 'NR == 2 { printf "%d %d", $6, 1e9 * $9 }')

cat >caller.cpp <<'END'
#include <accsplit.h>
#include <accsplit/acc_aux.h>
int main()
{
    accsplit_model *model = nullptr;
    const int32_t ends[] = {300, 500};
    accsplit_update update{{ends, 2, 0}, {ends, 2, 0}, 100};
    accsplit_options options{};
    accsplit_split split{};
    options.mode = ACCSPLIT_ROUNDTRIP;
    options.triangular = 1;
    LookUpTableInit(0);
    if (accsplit_open(nullptr, &model, nullptr) || accsplit_split_fixed(model, &update, &options, 0.3, &split))
        return 1;
    printf("%d %d", split.acc_cols, static_cast<int>(1e9 * split.seconds));
}
END
ok c++ -std=c++11 -Wall -Wextra -Werror -pedantic -I"$SOURCE/include" caller.cpp -L"$lib" -laccsplit -laccsplit_superlu -Wl,-rpath,"$lib" -o cpp
same "$(./cpp)" "$expected"

cat >caller.f90 <<'END'
program caller
  use, intrinsic :: iso_c_binding
  use accsplit
  implicit none
  type(c_ptr) :: model
  integer(c_int32_t), target :: ends(2) = [300, 500]
  type(accsplit_update) :: update
  type(accsplit_options) :: options
  type(accsplit_split) :: split, tuned
  character(:), allocatable :: message

  if (accsplit_open(model, profile="absent  ", message=message) == accsplit_ok) error stop 1
  if (index(message, "no profile named 'absent'") == 0) error stop 2
  if (accsplit_open(model, db="a.db", type="d") /= accsplit_ok) error stop 3
  if (abs(accsplit_acc_gemm_seconds(model, 500, 400, 9) + accsplit_acc_scatter_seconds(model, 500, 400) &
          - accsplit_acc_seconds(model, 500, 400, 9)) > 1e-9) error stop 4
  if (accsplit_cpu_seconds(model, 500, 400, 9) < accsplit_async_seconds(model)) error stop 5
  if (accsplit_receive_seconds(model, 10_c_size_t**8) > accsplit_send_seconds(model, 10_c_size_t**8)) error stop 6
  update = accsplit_update(accsplit_blocks_of(ends), accsplit_blocks_of(ends), 100)
  options = accsplit_options(mode=accsplit_roundtrip, triangular=1)
  if (accsplit_split_tuned(model, update, options, tuned) /= accsplit_ok) error stop 7
  if (accsplit_split_at(model, update, options, 0, split) /= accsplit_ok) error stop 8
  if (split%seconds < tuned%seconds) error stop 9
  if (accsplit_split_fixed(model, update, options, 0.3d0, split) /= accsplit_ok) error stop 10
  print "(i0, 1x, i0)", split%acc_cols, int(1d9*split%seconds)
  call accsplit_close(model)
end program
END
ok gfortran -std=f2008 -Wall -Wextra -Werror "$SOURCE/adapters/fortran/accsplit.f90" caller.f90 -L"$lib" -laccsplit -Wl,-rpath,"$lib" -o fortran
same "$(./fortran)" "$expected"
