! SPDX-License-Identifier: GPL-2.0-only OR MIT
!
! The region markers of libcspmu, for Fortran 2003 and later. A compiled module suits only the
! compiler that made it, so build this file with your program:
!
!     gfortran cspmu.f90 solver.f90 -lcspmu
!
! Trailing blanks are not part of a name. The optional stat is 0 on success, also when nothing is
! measuring, and -1 after an error such as an end without a begin.
module cspmu
  use, intrinsic :: iso_c_binding, only: c_char, c_int, c_null_char
  implicit none
  private
  public :: cspmu_region_begin, cspmu_region_end

  ! One more than CSPMU_MAX_REGION_NAME, so that the library still refuses a name that is cut to it.
  integer, parameter :: longest = 256

  interface
    integer(c_int) function c_begin(name) bind(c, name="cspmu_region_begin")
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: name(*)
    end function c_begin

    integer(c_int) function c_end(name) bind(c, name="cspmu_region_end")
      import :: c_char, c_int
      character(kind=c_char), intent(in) :: name(*)
    end function c_end
  end interface

contains

  ! "recursive" keeps the local variables on the stack, so that threads can call these at once.
  recursive subroutine cspmu_region_begin(name, stat)
    character(len=*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(kind=c_char) :: text(longest + 1)
    integer :: status

    call to_c(name, text)
    status = c_begin(text)
    if (present(stat)) stat = status
  end subroutine cspmu_region_begin

  recursive subroutine cspmu_region_end(name, stat)
    character(len=*), intent(in) :: name
    integer, intent(out), optional :: stat
    character(kind=c_char) :: text(longest + 1)
    integer :: status

    call to_c(name, text)
    status = c_end(text)
    if (present(stat)) stat = status
  end subroutine cspmu_region_end

  pure recursive subroutine to_c(name, text)
    character(len=*), intent(in) :: name
    character(kind=c_char), intent(out) :: text(longest + 1)
    integer :: i, length

    length = min(len_trim(name), longest)
    do i = 1, length
      text(i) = name(i:i)
    end do
    text(length + 1) = c_null_char
  end subroutine to_c

end module cspmu
