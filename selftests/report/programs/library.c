// SPDX-License-Identifier: GPL-2.0-only
/* A second binary to take samples of. */

int sys_open_door(int door)
{
	return door * 7 + 1;
}

int sys_close_door(int door)
{
	return door / 3 - sys_open_door(door);
}
