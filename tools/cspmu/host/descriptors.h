/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Keeping file descriptors for the files that we read and write. Each event takes one, and without
 * a reserve the failure would strike, and be blamed on, whatever is opened after them.
 */
#ifndef CSPMU_HOST_DESCRIPTORS_H
#define CSPMU_HOST_DESCRIPTORS_H

#include "common/util.h"

struct descriptor_reserve {
	int fds[8];
	size_t count;
};

/* Returns 0, or an errno with none held. */
int descriptors_reserve(struct descriptor_reserve *reserve);
void descriptors_release(struct descriptor_reserve *reserve);

/* Whether an errno means that they have run out, and if so, a sentence on it; else NULL. */
const char *descriptors_shortage(int error);
/* That sentence, or else strerror(). */
const char *descriptors_strerror(int error);

/* At the program's start: see that some are free, and that none can pass for a standard stream. */
int descriptors_check(void);

#endif
