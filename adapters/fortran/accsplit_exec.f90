! accsplit's executor for Fortran. accsplit_exec.h describes each call. Matrix indices count from 0.
!
! Compile accsplit.f90 and then this file with the solver, and link libaccsplit_exec and
! libaccsplit. Each function returns the status, and after a failure `message` has the cause.
module accsplit_exec
  use, intrinsic :: iso_c_binding
  use accsplit
  implicit none
  private

  public :: accsplit_exec_open, accsplit_exec_start, accsplit_exec_close, accsplit_exec_register, &
            accsplit_exec_submit, accsplit_exec_fetch, accsplit_exec_finish, accsplit_exec_clear, &
            accsplit_exec_options, accsplit_exec_report

  integer(c_int), parameter, public :: accsplit_panel_l = 0, accsplit_panel_u = 1
  integer(c_int), parameter, public :: accsplit_form_lu = 0, accsplit_form_cholesky = 1, &
                                       accsplit_form_ldlt = 2, accsplit_form_ldlh = 3

  type, bind(c), public :: accsplit_panel
    integer(c_int) :: kind = accsplit_panel_l, first = 0, width = 0, count = 0
    type(c_ptr) :: indices = c_null_ptr, values = c_null_ptr
    integer(c_int) :: ld = 0
    type(c_ptr) :: first_rows = c_null_ptr, reserved(2) = c_null_ptr
  end type

  type, bind(c), public :: accsplit_task
    type(accsplit_update) :: update
    type(c_ptr) :: rows = c_null_ptr, cols = c_null_ptr, l = c_null_ptr, u = c_null_ptr
    integer(c_int) :: ldl = 0, ldu = 0, form = accsplit_form_lu, mode = accsplit_resident
    integer(c_int) :: next_l_blocks = 0, next_u_blocks = 0
    real(c_double) :: host_busy_seconds = 0
    type(c_ptr) :: split = c_null_ptr
    integer(c_int) :: from_leading = 0
    integer(c_size_t) :: buffer_bytes = 0
    real(c_double) :: reserved(4) = 0
  end type

  type, bind(c), public :: accsplit_exec_totals
    integer(c_int64_t) :: updates, offloaded, overflowed, shadows
    real(c_double) :: host_flops, acc_flops, predicted_seconds, predicted_host_only_seconds
    real(c_double) :: cpu_scale, acc_scale
    integer(c_size_t) :: device_bytes, peak_device_bytes
    integer(c_int) :: threads
    type(c_ptr) :: device, no_device
    real(c_double) :: reserved(8)
  end type

  type, bind(c) :: settings_type
    type(c_ptr) :: model = c_null_ptr, device = c_null_ptr
    character(kind=c_char) :: type = c_null_char
    integer(c_int) :: threads = 0
    integer(c_size_t) :: device_bytes = 0
    type(c_ptr) :: pool_cpus = c_null_ptr
    type(c_funptr) :: gemm = c_null_funptr, other_routines(3) = c_null_funptr
    type(c_ptr) :: caller = c_null_ptr
    type(c_funptr) :: run_team = c_null_funptr
    type(c_ptr) :: reserved(4) = c_null_ptr
  end type

  abstract interface
    integer(c_int) function plain_call(exec, error) bind(c)
      import
      type(c_ptr), value :: exec
      type(accsplit_error), intent(inout) :: error
    end function
  end interface

  procedure(plain_call), bind(c, name="accsplit_exec_start") :: start_in_c
  procedure(plain_call), bind(c, name="accsplit_exec_finish") :: finish_in_c
  procedure(plain_call), bind(c, name="accsplit_exec_clear") :: clear_in_c

  interface
    integer(c_int) function open_in_c(settings, exec, error) bind(c, name="accsplit_exec_open")
      import
      type(settings_type), intent(in) :: settings
      type(c_ptr), intent(out) :: exec
      type(accsplit_error), intent(inout) :: error
    end function

    integer(c_int) function register_in_c(exec, panel, error) bind(c, name="accsplit_exec_register")
      import
      type(c_ptr), value :: exec
      type(accsplit_panel), intent(in) :: panel
      type(accsplit_error), intent(inout) :: error
    end function

    integer(c_int) function submit_in_c(exec, task, made, error) bind(c, name="accsplit_exec_submit")
      import
      type(c_ptr), value :: exec
      type(accsplit_task), intent(in) :: task
      type(accsplit_split), intent(out) :: made
      type(accsplit_error), intent(inout) :: error
    end function

    integer(c_int) function fetch_in_c(exec, kind, index, error) bind(c, name="accsplit_exec_fetch")
      import
      type(c_ptr), value :: exec
      integer(c_int), value :: kind, index
      type(accsplit_error), intent(inout) :: error
    end function

    subroutine accsplit_exec_close(exec) bind(c)
      import
      type(c_ptr), value :: exec
    end subroutine

    subroutine accsplit_exec_options(exec, options) bind(c)
      import
      type(c_ptr), value :: exec
      type(accsplit_options), intent(inout) :: options
    end subroutine

    subroutine accsplit_exec_report(exec, totals) bind(c)
      import
      type(c_ptr), value :: exec
      type(accsplit_exec_totals), intent(out) :: totals
    end subroutine
  end interface

contains

  ! `gemm` is the c_funloc of the GEMM of this type, for a BLAS that is linked statically.
  integer(c_int) function accsplit_exec_open(exec, model, device, type, threads, device_bytes, &
                                             gemm, message) result(status)
    type(c_ptr), intent(out) :: exec
    type(c_ptr), intent(in), optional :: model
    character(*), intent(in), optional :: device
    character, intent(in), optional :: type
    integer, intent(in), optional :: threads
    integer(c_size_t), intent(in), optional :: device_bytes
    type(c_funptr), intent(in), optional :: gemm
    character(:), allocatable, intent(out), optional :: message
    character(kind=c_char, len=:), allocatable, target :: device_text
    type(settings_type) :: settings
    type(accsplit_error) :: error

    if (present(model)) settings%model = model
    if (present(device)) then
      device_text = trim(device)//c_null_char
      settings%device = c_loc(device_text)
    end if
    if (present(type)) settings%type = type
    if (present(threads)) settings%threads = threads
    if (present(device_bytes)) settings%device_bytes = device_bytes
    if (present(gemm)) settings%gemm = gemm
    status = open_in_c(settings, exec, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_exec_start(exec, message) result(status)
    type(c_ptr), intent(in) :: exec
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = start_in_c(exec, error)
    if (present(message)) message = accsplit_message(error)
  end function

  ! The panel's values need the target attribute, since later calls change them.
  integer(c_int) function accsplit_exec_register(exec, panel, message) result(status)
    type(c_ptr), intent(in) :: exec
    type(accsplit_panel), intent(in) :: panel
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = register_in_c(exec, panel, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_exec_submit(exec, task, made, message) result(status)
    type(c_ptr), intent(in) :: exec
    type(accsplit_task), intent(in) :: task
    type(accsplit_split), intent(out), optional :: made
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_split) :: split
    type(accsplit_error) :: error

    status = submit_in_c(exec, task, split, error)
    if (present(made)) made = split
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_exec_fetch(exec, kind, index, message) result(status)
    type(c_ptr), intent(in) :: exec
    integer(c_int), intent(in) :: kind, index
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = fetch_in_c(exec, kind, index, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_exec_finish(exec, message) result(status)
    type(c_ptr), intent(in) :: exec
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = finish_in_c(exec, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_exec_clear(exec, message) result(status)
    type(c_ptr), intent(in) :: exec
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_error) :: error

    status = clear_in_c(exec, error)
    if (present(message)) message = accsplit_message(error)
  end function
end module
