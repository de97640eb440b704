#!/usr/bin/env bash
# Fortran analyses, plans, factors and solves, and its types lie as C's do.
# shellcheck source=tests/support/script.sh
source "$SOURCE/tests/support/script.sh"
command -v gfortran >/dev/null || { echo "skipped: needs gfortran" && exit 77; }
lib=$(dirname "$(find "$BUILD"/lib* -name libaccsplit.so | head -n 1)")
ok accsplit import "$data/h200.csv"

# With optimization, since a wrong intent shows only then.
fortran=(gfortran -std=f2008 -O2 -Wall -Wextra -Werror)
ok "${fortran[@]}" -c "$SOURCE"/adapters/fortran/accsplit{,_exec,_sparse}.f90
linked=(accsplit{,_exec,_sparse}.o -L"$lib" -laccsplit_exec -laccsplit "-Wl,--no-as-needed" -llapack -lblas "-Wl,-rpath,$lib")

# Each member of the modules' types for these headers, and then the size, as each language has it.
cat "$SOURCE"/adapters/fortran/accsplit{,_sparse}.f90 | awk '
    /^  type, bind\(c\), public ::/ { type = $NF; print "size", type; next }
    /^  end type/ { type = "" }
    type { sub(/.*:: */, ""); gsub(/\([0-9]+\)| *= *[a-z_0-9]+|,/, ""); for (i = 1; i <= NF; i++) print "member", type, $i }' >members
has members '^member accsplit_system permutation$'
awk 'BEGIN { print "#include <accsplit/analysis.h>\nint main(void) {" }
    { printf "printf(\"%s %%zu\\n\", %s);\n", $0, $3 ? "offsetof(" $2 ", " $3 ")" : "sizeof(" $2 ")" }
    END { print "}" }' members >layout.c
awk 'BEGIN { print "use iso_c_binding\nuse accsplit\nuse accsplit_sparse" }
    $1 == "size" { if (NR > 1) print "end block"; print "block\ntype(" $2 ") :: x" }
    { printf "print \"(a, 1x, i0)\", \"%s\", %s\n", $0, $3 ? "loc(x%" $3 ") - loc(x)" : "c_sizeof(x)" }
    END { print "end block\nend" }' members >layout.f90
ok cc -I"$SOURCE/include" layout.c -o layout_c
ok gfortran -ffree-line-length-none layout.f90 -o layout_fortran
ok diff <(./layout_c) <(./layout_fortran)

# A = L L^T in two supernodes, by a plan that the program holds.
cat >planned.f90 <<'END'
program planned
  use, intrinsic :: iso_c_binding
  use accsplit
  use accsplit_exec
  use accsplit_sparse
  implicit none
  integer(c_int32_t), target :: first(3) = [0, 1, 3], starts(3) = [0, 2, 4], rows(4) = [0, 2, 1, 2]
  real(c_double), target :: l(6), b(4, 2), x(3, 2)
  type(c_ptr) :: model, exec, plan, cholesky
  type(accsplit_structure) :: structure
  type(accsplit_plan_options) :: options
  type(accsplit_plan_summary) :: summary
  type(accsplit_factored) :: factored
  type(accsplit_system) :: system
  character(:), allocatable :: message

  if (accsplit_open(model) /= accsplit_ok) error stop 1
  if (accsplit_exec_open(exec, model, device="pool:1", threads=1) /= accsplit_ok) error stop 2
  structure = accsplit_structure(2, 4, c_loc(first), c_loc(starts), c_loc(first))
  if (accsplit_plan_make(model, structure, plan, message=message) == accsplit_ok) error stop 3
  if (index(message, "supernode 1") == 0) error stop 4
  structure%rows = c_loc(rows)
  options = accsplit_plan_options(accsplit_plan_cpu, threads=1)
  if (accsplit_cholesky_room(exec, options%device_bytes) /= accsplit_ok .or. options%threads /= 1) error stop 5
  if (accsplit_plan_make(model, structure, plan, options) /= accsplit_ok) error stop 6
  summary = accsplit_plan_summarize(plan)
  if (summary%supernodes /= 2 .or. nint(summary%factor_bytes) /= 48 .or. summary%type /= "d") error stop 7
  if (accsplit_plan_matches(plan, structure) == 0) error stop 8
  if (accsplit_plan_solve_seconds(plan, 99_c_int64_t) <= accsplit_plan_solve_seconds(plan, 1_c_int64_t)) error stop 9
  if (accsplit_cholesky_open(exec, plan, cholesky) /= accsplit_ok) error stop 10
  l = [4, 2, 9, 3, 0, 1]
  if (accsplit_cholesky_factor(cholesky, accsplit_factor(c_loc(l)), factored) /= accsplit_ok) error stop 11
  if (factored%bad_column /= 2) error stop 12
  l = [4, 2, 9, 3, 0, 18]
  if (accsplit_cholesky_factor(cholesky, accsplit_factor(c_loc(l)), factored) /= accsplit_ok) error stop 13
  if (factored%bad_column /= -1 .or. any(nint(l) /= [2, 1, 3, 1, 0, 4])) error stop 14

  b = reshape([10, 27, 62, 0, 6, 12, 23, 0], [4, 2])
  x = 0
  system = accsplit_system(2, c_loc(b), c_loc(x), ldb=4)
  if (accsplit_plan_solve(exec, plan, accsplit_factor(c_loc(l)), system) /= accsplit_ok) error stop 15
  if (any(abs(reshape(x, [6]) - [1, 2, 3, 1, 1, 1]) > 1d-14)) error stop 16
  system%substitution = accsplit_forward_only
  if (accsplit_plan_solve(c_null_ptr, plan, accsplit_factor(c_loc(l)), system) /= accsplit_ok) error stop 17
  if (any(abs(x(:, 1) - [5, 9, 12]) > 1d-14)) error stop 18
  system%ldx = 2
  if (accsplit_exec_solve(exec, structure, accsplit_factor(c_loc(l)), system, message) == accsplit_ok) error stop 19
  if (index(message, "leading dimensions") == 0) error stop 20
  call accsplit_cholesky_close(cholesky)
  call accsplit_plan_free(plan)
  call accsplit_exec_close(exec)
  call accsplit_close(model)
end program
END
ok "${fortran[@]}" planned.f90 "${linked[@]}" -o planned
ok ./planned

built ORDERINGS || exit 0
ok "${fortran[@]}" "$SOURCE/examples/convection.f90" "${linked[@]}" -o convection
ok ./convection
has out '^error [0-9.]+E-1[2-6]$'
