! SPDX-License-Identifier: GPL-2.0-only
! Fortran's blank-padded names, and the errors that stat= returns.
program names
  use cspmu
  implicit none
  character(len=300) :: padded = "two words"
  integer :: stat(5)

  call cspmu_region_begin(padded, stat(1))
  call cspmu_region_end("two words", stat(2))
  call cspmu_region_end("two words", stat(3))
  call cspmu_region_begin(repeat("x", 300), stat(4))
  call cspmu_region_begin("  ", stat(5))
  print "(5(i0, 1x))", stat
end program names
