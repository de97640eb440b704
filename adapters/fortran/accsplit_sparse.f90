! accsplit's analysis, factorizations and solves for Fortran. accsplit/analysis.h,
! accsplit/cholesky.h and accsplit/solve.h describe each call. Matrix indices count from 0.
!
! Compile this file after accsplit.f90 and accsplit_exec.f90. Each function returns the status, and
! after a failure `message` has the cause. Arrays that are given by c_loc need the target attribute.
module accsplit_sparse
  use, intrinsic :: iso_c_binding
  use accsplit
  implicit none
  private

  public :: accsplit_analyse, accsplit_analysis_free, accsplit_exec_factor, accsplit_exec_solve, &
            accsplit_cholesky_room, accsplit_cholesky_open, accsplit_cholesky_factor, &
            accsplit_cholesky_close, accsplit_plan_solve

  integer(c_int), parameter, public :: accsplit_lower = 0, accsplit_upper = 1
  integer(c_int), parameter, public :: accsplit_ordering_best = 0, &
                                       accsplit_ordering_minimum_degree = 1, &
                                       accsplit_ordering_dissection = 2, accsplit_ordering_given = 3
  integer(c_int), parameter, public :: accsplit_no_transpose = 0, accsplit_transpose = 1, &
                                       accsplit_conjugate_transpose = 2
  integer(c_int), parameter, public :: accsplit_forward_and_back = 0, accsplit_forward_only = 1, &
                                       accsplit_back_only = 2

  type, bind(c), public :: accsplit_matrix
    integer(c_int64_t) :: order = 0
    integer(c_int) :: index_bytes = 0, triangle = accsplit_lower
    type(c_ptr) :: starts = c_null_ptr, rows = c_null_ptr, values = c_null_ptr
    type(c_ptr) :: counts = c_null_ptr, imaginary = c_null_ptr, permutation = c_null_ptr
    real(c_double) :: shift = 0
    type(c_ptr) :: reserved(4) = c_null_ptr
  end type

  type, bind(c), public :: accsplit_analysis_options
    integer(c_int) :: ordering = accsplit_ordering_best, unsymmetric = 0
    integer(c_int) :: factorizations = 0, solves = 0
    real(c_double) :: reserved(6) = 0
  end type

  type, bind(c), public :: accsplit_analysis
    integer(c_int64_t) :: order
    type(c_ptr) :: permutation, long_permutation
    type(accsplit_structure) :: structure
    integer(c_int) :: ordering, levels
    real(c_double) :: factor_entries, flops
    integer(c_int64_t) :: stored_entries
    real(c_double) :: predicted_seconds, seconds, reserved(8)
  end type

  ! What a factor's `fill` is given: a bind(c) subroutine of the context, by value, and this.
  type, bind(c), public :: accsplit_fill
    integer(c_int) :: supernode, first_column, columns
    type(c_ptr) :: values
    integer(c_int) :: height
    type(c_ptr) :: rows, positions
    integer(c_int) :: thread
  end type

  type, bind(c), public :: accsplit_factor
    type(c_ptr) :: values = c_null_ptr, value_starts = c_null_ptr
    integer(c_int) :: index_bytes = 0
    type(c_funptr) :: fill = c_null_funptr
    type(c_ptr) :: context = c_null_ptr, matrix = c_null_ptr, pivot_rows = c_null_ptr
    real(c_double) :: most_multiplier = 0
    type(c_ptr) :: reserved(1) = c_null_ptr
  end type

  type, bind(c), public :: accsplit_factored
    integer(c_int64_t) :: bad_column
    real(c_double) :: seconds, host_busy_seconds
    real(c_float) :: check_error, check_tolerance
    real(c_double) :: acc_busy_seconds
    real(c_double) :: largest_multiplier, largest_exchanged_multiplier, least_pivot, largest_pivot
  end type

  type, bind(c), public :: accsplit_system
    integer(c_int64_t) :: columns = 0
    type(c_ptr) :: b = c_null_ptr, x = c_null_ptr
    integer(c_int64_t) :: ldb = 0, ldx = 0
    integer(c_int) :: transpose = accsplit_no_transpose, substitution = accsplit_forward_and_back
    type(c_ptr) :: permutation = c_null_ptr
    integer(c_int) :: index_bytes = 0
    type(c_ptr) :: reserved(4) = c_null_ptr
  end type

  interface
    integer(c_int) function analyse_in_c(exec, matrix, options, analysis, error) &
      bind(c, name="accsplit_analyse")
      import
      type(c_ptr), value :: exec
      type(accsplit_matrix), intent(in) :: matrix
      type(accsplit_analysis_options), intent(in) :: options
      type(c_ptr), intent(out) :: analysis
      type(accsplit_error), intent(inout) :: error
    end function

    subroutine analysis_free_in_c(analysis) bind(c, name="accsplit_analysis_free")
      import
      type(c_ptr), value :: analysis
    end subroutine

    integer(c_int) function exec_factor_in_c(exec, structure, factor, factored, error) &
      bind(c, name="accsplit_exec_factor")
      import
      type(c_ptr), value :: exec
      type(accsplit_structure), intent(in) :: structure
      type(accsplit_factor) :: factor
      type(accsplit_factored), intent(out) :: factored
      type(accsplit_error), intent(inout) :: error
    end function

    integer(c_int) function exec_solve_in_c(exec, structure, factor, system, error) &
      bind(c, name="accsplit_exec_solve")
      import
      type(c_ptr), value :: exec
      type(accsplit_structure), intent(in) :: structure
      type(accsplit_factor), intent(in) :: factor
      type(accsplit_system) :: system
      type(accsplit_error), intent(inout) :: error
    end function

    integer(c_int) function room_in_c(exec, device_bytes, error) &
      bind(c, name="accsplit_cholesky_room")
      import
      type(c_ptr), value :: exec
      integer(c_size_t), intent(out) :: device_bytes
      type(accsplit_error), intent(inout) :: error
    end function

    integer(c_int) function cholesky_open_in_c(exec, plan, cholesky, error) &
      bind(c, name="accsplit_cholesky_open")
      import
      type(c_ptr), value :: exec, plan
      type(c_ptr), intent(out) :: cholesky
      type(accsplit_error), intent(inout) :: error
    end function

    integer(c_int) function cholesky_factor_in_c(cholesky, factor, factored, error) &
      bind(c, name="accsplit_cholesky_factor")
      import
      type(c_ptr), value :: cholesky
      type(accsplit_factor) :: factor
      type(accsplit_factored), intent(out) :: factored
      type(accsplit_error), intent(inout) :: error
    end function

    subroutine accsplit_cholesky_close(cholesky) bind(c)
      import
      type(c_ptr), value :: cholesky
    end subroutine

    integer(c_int) function plan_solve_in_c(exec, plan, factor, system, error) &
      bind(c, name="accsplit_plan_solve")
      import
      type(c_ptr), value :: exec, plan
      type(accsplit_factor), intent(in) :: factor
      type(accsplit_system) :: system
      type(accsplit_error), intent(inout) :: error
    end function
  end interface

  ! A factor or a system that is written through has no intent, here and above. With intent(in), an
  ! optimizing gfortran takes the arrays that it points to for unchanged.

contains

  integer(c_int) function accsplit_analyse(exec, matrix, analysis, options, message) result(status)
    type(c_ptr), intent(in) :: exec
    type(accsplit_matrix), intent(in) :: matrix
    type(accsplit_analysis), pointer, intent(out) :: analysis
    type(accsplit_analysis_options), intent(in), optional :: options
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_analysis_options) :: chosen
    type(c_ptr) :: address
    type(accsplit_error) :: error

    if (present(options)) chosen = options
    status = analyse_in_c(exec, matrix, chosen, address, error)
    nullify (analysis)
    if (status == accsplit_ok) call c_f_pointer(address, analysis)
    if (present(message)) message = accsplit_message(error)
  end function

  subroutine accsplit_analysis_free(analysis)
    type(accsplit_analysis), pointer, intent(inout) :: analysis

    if (associated(analysis)) call analysis_free_in_c(c_loc(analysis))
    nullify (analysis)
  end subroutine

  integer(c_int) function accsplit_exec_factor(exec, structure, factor, factored, message) &
    result(status)
    type(c_ptr), intent(in) :: exec
    type(accsplit_structure), intent(in) :: structure
    type(accsplit_factor) :: factor
    type(accsplit_factored), intent(out) :: factored
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = exec_factor_in_c(exec, structure, factor, factored, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_exec_solve(exec, structure, factor, system, message) &
    result(status)
    type(c_ptr), intent(in) :: exec
    type(accsplit_structure), intent(in) :: structure
    type(accsplit_factor), intent(in) :: factor
    type(accsplit_system) :: system
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = exec_solve_in_c(exec, structure, factor, system, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_cholesky_room(exec, device_bytes, message) result(status)
    type(c_ptr), intent(in) :: exec
    integer(c_size_t), intent(out) :: device_bytes
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = room_in_c(exec, device_bytes, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_cholesky_open(exec, plan, cholesky, message) result(status)
    type(c_ptr), intent(in) :: exec, plan
    type(c_ptr), intent(out) :: cholesky
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = cholesky_open_in_c(exec, plan, cholesky, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_cholesky_factor(cholesky, factor, factored, message) &
    result(status)
    type(c_ptr), intent(in) :: cholesky
    type(accsplit_factor) :: factor
    type(accsplit_factored), intent(out) :: factored
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = cholesky_factor_in_c(cholesky, factor, factored, error)
    if (present(message)) message = accsplit_message(error)
  end function

  ! With c_null_ptr for `exec`, it runs on the calling thread.
  integer(c_int) function accsplit_plan_solve(exec, plan, factor, system, message) result(status)
    type(c_ptr), intent(in) :: exec, plan
    type(accsplit_factor), intent(in) :: factor
    type(accsplit_system) :: system
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = plan_solve_in_c(exec, plan, factor, system, error)
    if (present(message)) message = accsplit_message(error)
  end function
end module
