! Solves a convection-diffusion problem on a square grid by LU, from a matrix in compressed columns.
program convection
  use, intrinsic :: iso_c_binding
  use accsplit
  use accsplit_exec
  use accsplit_sparse
  implicit none
  integer, parameter :: side = 60, n = side**2, steps(5) = [-side, -1, 0, 1, side]
  real(c_double), parameter :: stencil(5) = [-1.3d0, -1.2d0, 4.1d0, -0.8d0, -0.7d0]
  integer(c_int32_t), target :: starts(0:n) = 0, rows(5*n), pivot_rows(n)
  real(c_double), target :: values(5*n), x(0:n - 1) = 0
  real(c_double), allocatable, target :: lu(:)
  type(c_ptr) :: model, exec
  type(accsplit_matrix), target :: a
  type(accsplit_analysis), pointer :: analysis
  type(accsplit_factor) :: factor
  type(accsplit_factored) :: factored
  character(:), allocatable :: message
  integer :: i, j, k

  ! x starts as the sums of the rows, so that the solution is all ones.
  do j = 0, n - 1
    starts(j + 1) = starts(j)
    do k = 1, 5
      i = j + steps(k)
      if (i < 0 .or. i >= n .or. abs(mod(i, side) - mod(j, side)) > 1) cycle
      starts(j + 1) = starts(j + 1) + 1
      rows(starts(j + 1)) = i
      values(starts(j + 1)) = stencil(k)
      x(i) = x(i) + stencil(k)
    end do
  end do
  a = accsplit_matrix(n, starts=c_loc(starts), rows=c_loc(rows), values=c_loc(values))

  call check(accsplit_open(model, message=message))
  call check(accsplit_exec_open(exec, model, message=message))
  call check(accsplit_analyse(exec, a, analysis, accsplit_analysis_options(unsymmetric=1), message))
  a%permutation = analysis%permutation
  allocate (lu(2*analysis%stored_entries))
  factor = accsplit_factor(c_loc(lu), matrix=c_loc(a), pivot_rows=c_loc(pivot_rows))
  call check(accsplit_exec_factor(exec, analysis%structure, factor, factored, message))
  if (factored%bad_column >= 0) error stop "no pivot was found"
  call check(accsplit_exec_solve(exec, analysis%structure, factor, &
                                 accsplit_system(1, c_loc(x), c_loc(x), permutation=a%permutation), message))
  print "(a, es8.1)", "error", maxval(abs(x - 1))

  deallocate (lu)
  call accsplit_analysis_free(analysis)
  call accsplit_exec_close(exec)
  call accsplit_close(model)

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status

    if (status == accsplit_ok) return
    print "(a)", message
    error stop
  end subroutine
end program
