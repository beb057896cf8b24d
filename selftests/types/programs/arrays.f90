! SPDX-License-Identifier: GPL-2.0-only
! Fortran's kinds of array. The test takes the layout of the derived type from this line:
! struct cell { integer(kind=4) id; real(kind=8) density; real(kind=8) flux[3]; };
module kernels
  use iso_c_binding
  implicit none

  type cell
    integer :: id
    real(8) :: density, flux(3)
  end type

  type grid
    integer :: steps
    real(8), allocatable :: pressure(:, :)
    type(cell), allocatable :: cells(:)
  end type

  real(4), allocatable, target :: shared(:)
  integer(c_long), bind(c) :: length

  interface
    subroutine announce(address, name, bytes, count) bind(c)
      import
      type(c_ptr), value :: address
      character(kind=c_char) :: name(*)
      integer(c_long), value :: bytes, count
    end subroutine
  end interface

contains

  subroutine explicit_shape(n, a, b, c)
    integer :: n, i
    real(8) :: a(n), b(n)
    real(4) :: c(*)
    do i = 1, n
      a(i) = b(i) + 3 * c(i)
    end do
  end subroutine

  subroutine stencil(n, m, new, old)
    integer :: n, m, i, j
    real(8) :: new(n, m), old(n, m)
    do j = 2, m - 1
      do i = 2, n - 1
        new(i, j) = old(i - 1, j) + old(i + 1, j) + old(i, j - 1) + old(i, j + 1)
      end do
    end do
  end subroutine

  subroutine assumed_shape(a, b, order)
    real(8) :: a(:), b(:, :)
    integer :: order(:), i
    do i = 1, size(a)
      a(i) = a(i) + b(order(i), 2)
    end do
  end subroutine

  subroutine whole_arrays(a, b)
    real(8), allocatable :: a(:)
    real(8), contiguous :: b(:, :)
    a(:) = 2 * a + b(:, 1)
  end subroutine

  subroutine module_array(n)
    integer :: n, i
    do i = 1, n
      shared(i) = shared(i) + i
    end do
  end subroutine

  subroutine derived_type(n, cells)
    integer :: n, i
    type(cell) :: cells(n)
    do i = 1, n
      cells(i)%id = i
      cells(i)%density = cells(i)%flux(2) + 1
    end do
  end subroutine

  subroutine components(g)
    type(grid) :: g
    integer :: i
    do i = 1, size(g%cells)
      g%pressure(i, 2) = g%pressure(i, 1) + g%cells(i)%density
    end do
  end subroutine
end module

program arrays
  use kernels
  implicit none
  real(8), allocatable, target :: a(:), b(:, :)
  integer, allocatable, target :: order(:)
  type(grid), target :: g
  integer :: n, i

  n = int(length)
  allocate(a(n), b(n, 4), order(n), shared(n), g%pressure(n, 4), g%cells(n))
  call announce(c_loc(a), "real(kind=8)" // c_null_char, 8_c_long, length)
  call announce(c_loc(b), "real(kind=8)" // c_null_char, 8_c_long, 4 * length)
  call announce(c_loc(g%pressure), "real(kind=8)" // c_null_char, 8_c_long, 4 * length)
  call announce(c_loc(shared), "real(kind=4)" // c_null_char, 4_c_long, length)
  call announce(c_loc(order), "integer(kind=4)" // c_null_char, 4_c_long, length)
  call announce(c_loc(g%cells(1)%id), "struct cell" // c_null_char, 40_c_long, length)
  do i = 1, n
    order(i) = n + 1 - i
    b(i, :) = i
  end do
  call module_array(n)
  call explicit_shape(n, a, b, shared)
  call stencil(n, 4, g%pressure, b)
  call assumed_shape(a, b, order)
  call whole_arrays(a, b)
  call derived_type(n, g%cells)
  call components(g)
  if (a(n) + g%pressure(2, 2) < -1d300) stop 1
end program
