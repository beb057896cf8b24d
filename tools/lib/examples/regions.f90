! SPDX-License-Identifier: GPL-2.0-only OR MIT
!
! Marking the phases of a Fortran program.
!
!     gfortran -O2 $(pkg-config --variable=includedir libcspmu)/cspmu.f90 regions.f90 \
!         $(pkg-config --libs libcspmu) -o regions
!     cspmu stat mem --regions -- ./regions [ELEMENTS]
program regions
  use cspmu
  implicit none
  double precision, allocatable :: x(:)
  double precision :: total = 0
  character(len=20) :: argument = "50000000"
  integer :: elements, step

  if (command_argument_count() > 0) call get_command_argument(1, argument)
  read (argument, *) elements
  allocate (x(elements))

  call cspmu_region_begin("setup")
  x = 1
  call cspmu_region_end("setup")

  do step = 1, 10
    call cspmu_region_begin("solve")
    total = total + sum(x)
    call cspmu_region_end("solve")
  end do
  print "(i0)", nint(total, selected_int_kind(18))
end program regions
