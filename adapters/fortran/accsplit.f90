! accsplit for Fortran: loading, estimates, splits and plans. accsplit.h and accsplit/plan.h
! describe each call.
!
! Compile this file with the solver, since module files differ between compilers, and link
! libaccsplit.
module accsplit
  use, intrinsic :: iso_c_binding
  implicit none
  private

  public :: accsplit_open, accsplit_close, accsplit_blocks_of, accsplit_cpu_seconds, &
            accsplit_acc_seconds, accsplit_acc_gemm_seconds, accsplit_acc_scatter_seconds, &
            accsplit_send_seconds, accsplit_receive_seconds, accsplit_async_seconds, &
            accsplit_split_tuned, accsplit_split_fixed, accsplit_split_at, accsplit_message, &
            accsplit_plan_make, accsplit_plan_free, accsplit_plan_matches, &
            accsplit_plan_summarize, accsplit_plan_solve_seconds

  integer(c_int), parameter, public :: accsplit_ok = 0
  integer(c_int), parameter, public :: accsplit_resident = 0, accsplit_roundtrip = 1
  integer(c_int), parameter, public :: accsplit_leading = 0, accsplit_trailing = 1
  integer(c_int), parameter, public :: accsplit_plan_best = 0, accsplit_plan_cpu = 1, &
                                       accsplit_plan_acc = 2, accsplit_plan_cholmod = 3, &
                                       accsplit_plan_ssids = 4, accsplit_plan_forced = 5

  type, bind(c), public :: accsplit_blocks
    type(c_ptr) :: ends = c_null_ptr
    integer(c_int) :: count = 0, stride = 0
  end type

  type, bind(c), public :: accsplit_update
    type(accsplit_blocks) :: l, u
    integer(c_int) :: k = 0
  end type

  type, bind(c), public :: accsplit_options
    integer(c_int) :: mode = accsplit_resident, end = accsplit_leading
    real(c_double) :: host_busy_seconds = 0, acc_queued_seconds = 0, async_seconds = 0
    integer(c_size_t) :: buffer_bytes = 0
    integer(c_int) :: host_only_blocks = 0, triangular = 0
    real(c_double) :: cpu_scale = 0, acc_scale = 0, reserved(4) = 0
  end type

  type, bind(c), public :: accsplit_split
    integer(c_int) :: acc_blocks, acc_cols, host_threads, reason
    real(c_double) :: cpu_seconds, acc_seconds, seconds
  end type

  type, bind(c), public :: accsplit_structure
    integer(c_int64_t) :: supernodes = 0
    integer(c_int) :: index_bytes = 0
    type(c_ptr) :: first_columns = c_null_ptr, row_starts = c_null_ptr, rows = c_null_ptr
    integer(c_int) :: unsymmetric = 0
    type(c_ptr) :: reserved(1) = c_null_ptr
  end type

  type, bind(c), public :: accsplit_plan_options
    integer(c_int) :: policy = accsplit_plan_best, threads = 0
    integer(c_size_t) :: device_bytes = 0
    integer(c_int) :: factorizations = 0
    type(c_ptr) :: sides = c_null_ptr
    real(c_double) :: reserved(8) = 0
  end type

  type, bind(c), public :: accsplit_plan_device
    real(c_double) :: busy_seconds, link_seconds, flops, sent_bytes, received_bytes
    integer(c_size_t) :: peak_bytes, pinned_bytes
    real(c_double) :: start_up_seconds, calls, reserved(3)
  end type

  type, bind(c), public :: accsplit_plan_summary
    real(c_double) :: seconds, host_only_seconds, bound_seconds, in_order_seconds
    real(c_double) :: host_busy_seconds, flops, factor_bytes
    character(kind=c_char) :: type
    integer(c_int) :: threads, devices
    integer(c_int64_t) :: supernodes, steps
    type(accsplit_plan_device) :: device(8)
    type(c_ptr) :: why_host, derived
    real(c_double) :: reserved(8)
  end type

  type, bind(c) :: selection_type
    type(c_ptr) :: db = c_null_ptr, profile = c_null_ptr, device = c_null_ptr
    integer(c_int) :: threads = 0
    character(kind=c_char) :: type = c_null_char
    type(c_ptr) :: reserved(4) = c_null_ptr
  end type

  type, bind(c), public :: accsplit_error
    integer(c_int) :: status = accsplit_ok
    character(kind=c_char) :: message(1020) = c_null_char
  end type

  abstract interface
    real(c_double) function product_estimate(model, m, n, k) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int), value :: m, n, k
    end function

    real(c_double) function transfer_estimate(model, bytes) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_size_t), value :: bytes
    end function
  end interface

  procedure(product_estimate), bind(c, name="accsplit_cpu_seconds") :: accsplit_cpu_seconds
  procedure(product_estimate), bind(c, name="accsplit_acc_seconds") :: accsplit_acc_seconds
  procedure(product_estimate), bind(c, name="accsplit_acc_gemm_seconds") :: accsplit_acc_gemm_seconds
  procedure(transfer_estimate), bind(c, name="accsplit_send_seconds") :: accsplit_send_seconds
  procedure(transfer_estimate), bind(c, name="accsplit_receive_seconds") :: accsplit_receive_seconds

  interface
    integer(c_int) function open_in_c(selection, model, error) bind(c, name="accsplit_open")
      import
      type(selection_type), intent(in) :: selection
      type(c_ptr), intent(out) :: model
      type(accsplit_error), intent(inout) :: error
    end function

    subroutine accsplit_close(model) bind(c)
      import
      type(c_ptr), value :: model
    end subroutine

    real(c_double) function accsplit_acc_scatter_seconds(model, m, n) bind(c)
      import
      type(c_ptr), value :: model
      integer(c_int), value :: m, n
    end function

    real(c_double) function accsplit_async_seconds(model) bind(c)
      import
      type(c_ptr), value :: model
    end function

    integer(c_int) function accsplit_split_tuned(model, update, options, split) bind(c)
      import
      type(c_ptr), value :: model
      type(accsplit_update), intent(in) :: update
      type(accsplit_options), intent(in) :: options
      type(accsplit_split), intent(out) :: split
    end function

    integer(c_int) function accsplit_split_fixed(model, update, options, cpu_share, split) bind(c)
      import
      type(c_ptr), value :: model
      type(accsplit_update), intent(in) :: update
      type(accsplit_options), intent(in) :: options
      real(c_double), value :: cpu_share
      type(accsplit_split), intent(out) :: split
    end function

    integer(c_int) function accsplit_split_at(model, update, options, acc_blocks, split) bind(c)
      import
      type(c_ptr), value :: model
      type(accsplit_update), intent(in) :: update
      type(accsplit_options), intent(in) :: options
      integer(c_int), value :: acc_blocks
      type(accsplit_split), intent(out) :: split
    end function

    integer(c_int) function plan_make_in_c(model, structure, options, plan, error) &
      bind(c, name="accsplit_plan_make")
      import
      type(c_ptr), value :: model
      type(accsplit_structure), intent(in) :: structure
      type(accsplit_plan_options), intent(in) :: options
      type(c_ptr), intent(out) :: plan
      type(accsplit_error), intent(inout) :: error
    end function

    subroutine accsplit_plan_free(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_int) function accsplit_plan_matches(plan, structure) bind(c)
      import
      type(c_ptr), value :: plan
      type(accsplit_structure), intent(in) :: structure
    end function

    type(c_ptr) function summarize_in_c(plan) bind(c, name="accsplit_plan_summarize")
      import
      type(c_ptr), value :: plan
    end function

    real(c_double) function accsplit_plan_solve_seconds(plan, columns) bind(c)
      import
      type(c_ptr), value :: plan
      integer(c_int64_t), value :: columns
    end function
  end interface

contains

  ! Returns the status. After a failure, `message` has the cause and the cure.
  integer(c_int) function accsplit_open(model, db, profile, device, threads, type, message)
    type(c_ptr), intent(out) :: model
    character(*), intent(in), optional :: db, profile, device
    integer, intent(in), optional :: threads
    character, intent(in), optional :: type
    character(:), allocatable, intent(out), optional :: message
    character(kind=c_char, len=:), allocatable, target :: db_text, profile_text, device_text
    type(selection_type) :: selection
    type(accsplit_error) :: error

    if (present(db)) call terminate(db, db_text, selection%db)
    if (present(profile)) call terminate(profile, profile_text, selection%profile)
    if (present(device)) call terminate(device, device_text, selection%device)
    if (present(threads)) selection%threads = threads
    if (present(type)) selection%type = type
    accsplit_open = open_in_c(selection, model, error)
    if (present(message)) message = accsplit_message(error)
  end function

  integer(c_int) function accsplit_plan_make(model, structure, plan, options, message) result(status)
    type(c_ptr), intent(in) :: model
    type(accsplit_structure), intent(in) :: structure
    type(c_ptr), intent(out) :: plan
    type(accsplit_plan_options), intent(in), optional :: options
    character(:), allocatable, intent(out), optional :: message
    type(accsplit_plan_options) :: chosen
    type(accsplit_error) :: error

    if (present(options)) chosen = options
    status = plan_make_in_c(model, structure, chosen, plan, error)
    if (present(message)) message = accsplit_message(error)
  end function

  ! A copy of the summary of a plan that was made.
  type(accsplit_plan_summary) function accsplit_plan_summarize(plan) result(copy)
    type(c_ptr), intent(in) :: plan
    type(accsplit_plan_summary), pointer :: summary

    call c_f_pointer(summarize_in_c(plan), summary)
    copy = summary
  end function

  function accsplit_message(error) result(text)
    type(accsplit_error), intent(in) :: error
    character(:), allocatable :: text
    integer :: length

    length = findloc(error%message, c_null_char, 1) - 1
    text = transfer(error%message(1:length), repeat(" ", length))
  end function

  subroutine terminate(text, copy, address)
    character(*), intent(in) :: text
    character(kind=c_char, len=:), allocatable, target, intent(out) :: copy
    type(c_ptr), intent(out) :: address

    copy = trim(text)//c_null_char
    address = c_loc(copy)
  end subroutine

  ! `ends` holds running totals. It must be contiguous, have the target attribute, and outlive the
  ! result.
  type(accsplit_blocks) function accsplit_blocks_of(ends)
    integer(c_int32_t), intent(in), target :: ends(:)

    accsplit_blocks_of = accsplit_blocks()
    if (size(ends) > 0) accsplit_blocks_of = accsplit_blocks(c_loc(ends(1)), size(ends), 0)
  end function
end module
