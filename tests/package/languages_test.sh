#!/usr/bin/env bash
# The headers from C++ and the module from Fortran give the same split as the command.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
{ command -v gfortran && command -v c++; } >/dev/null || { echo "skipped: needs gfortran and c++" && exit 77; }
lib=$(dirname "$(find "$BUILD"/lib* -name libaccsplit.so | head -n 1)")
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

# A 4 x 4 matrix of two supernodes, less the product of a column and a row. The pool takes two columns.
cat >executor.f90 <<'END'
program executor
  use, intrinsic :: iso_c_binding
  use accsplit
  use accsplit_exec
  implicit none
  type(c_ptr) :: exec
  integer(c_int32_t), target :: rows(4) = [0, 1, 2, 3], ends(2) = [2, 4]
  real(c_double), target :: a(4, 4) = 0, l(4) = [1, 2, 3, 4], u(4) = [5, 6, 7, 8]
  type(accsplit_split), target :: asked = accsplit_split(1, 0, 0, 0, 0, 0, 0), made
  type(accsplit_panel) :: panel
  type(accsplit_task) :: task
  type(accsplit_exec_totals) :: totals
  character(:), allocatable :: message

  if (accsplit_exec_open(exec, type="x", message=message) == accsplit_ok) error stop 1
  if (message /= "the type must be s, d, c or z") error stop 2
  if (accsplit_exec_open(exec, device="pool:1 ", threads=1, device_bytes=2_c_size_t**24) /= accsplit_ok) error stop 3
  if (accsplit_exec_start(exec) /= accsplit_ok) error stop 4
  panel = accsplit_panel(accsplit_panel_l, 0, 2, 4, c_loc(rows), c_loc(a))
  if (accsplit_exec_register(exec, panel) /= accsplit_ok) error stop 5
  if (accsplit_exec_register(exec, panel) == accsplit_ok) error stop 6
  if (accsplit_exec_register(exec, accsplit_panel(accsplit_panel_l, 2, 2, 2, c_loc(rows(3)), c_loc(a(3, 3)), 4)) /= 0) error stop 7
  if (accsplit_exec_register(exec, accsplit_panel(accsplit_panel_u, 0, 2, 2, c_loc(rows(3)), c_loc(a(1, 3)), 4)) /= 0) error stop 8
  task = accsplit_task(accsplit_update(accsplit_blocks_of(ends), accsplit_blocks_of(ends), 1), &
                       c_loc(rows), c_loc(rows), c_loc(l), c_loc(u), 4, 1, split=c_loc(asked))
  if (accsplit_exec_submit(exec, task, made) /= accsplit_ok) error stop 9
  if (accsplit_exec_fetch(exec, accsplit_panel_l, 3) /= accsplit_ok) error stop 10
  if (nint(a(4, 4)) /= -32) error stop 11
  if (accsplit_exec_finish(exec) /= accsplit_ok) error stop 12
  if (any(nint(a + spread(l, 2, 4)*spread(u, 1, 4)) /= 0)) error stop 13
  if (accsplit_exec_clear(exec) /= accsplit_ok) error stop 14
  call accsplit_exec_report(exec, totals)
  print "(*(i0, :, 1x))", made%acc_cols, totals%shadows, nint(totals%acc_flops), totals%threads, &
    c_sizeof(panel), c_sizeof(task), c_sizeof(totals)
  call accsplit_exec_close(exec)
end program
END
cat >sizes.cpp <<'END'
#include <accsplit_exec.h>
int main() { printf("%zu %zu %zu", sizeof(accsplit_panel), sizeof(accsplit_task), sizeof(accsplit_exec_totals)); }
END
ok c++ -std=c++11 -Wall -Wextra -Werror -pedantic -I"$SOURCE/include" sizes.cpp -o sizes
ok gfortran -std=f2008 -Wall -Wextra -Werror "$SOURCE"/adapters/fortran/accsplit{,_exec}.f90 executor.f90 -L"$lib" \
    -laccsplit_exec -laccsplit -Wl,--no-as-needed -lblas -Wl,-rpath,"$lib" -o executor
same "$(./executor)" "2 2 16 1 $(./sizes)"
