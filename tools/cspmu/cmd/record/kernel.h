/* SPDX-License-Identifier: GPL-2.0-only */
/* Where the kernel and its modules are, if the user may know. */
#ifndef CSPMU_CMD_RECORD_KERNEL_H
#define CSPMU_CMD_RECORD_KERNEL_H

#include "perfdata/writer.h"

/*
 * Add the kernel's build id, and a map for it and for each module. False if the kernel
 * hides its addresses from the user; the recording must then hold none of them.
 */
bool kernel_describe(struct writer *writer);

#endif
