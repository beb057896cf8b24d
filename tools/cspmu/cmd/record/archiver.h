/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The cspmu-report that adds symbols to a recording, since cspmu loads no library for ELF files.
 * It sleeps beside the recorder, and copies the symbols of binaries that may not outlast the run.
 */
#ifndef CSPMU_CMD_RECORD_ARCHIVER_H
#define CSPMU_CMD_RECORD_ARCHIVER_H

#include "perfdata/build_id.h"

struct archiver;

/* @level is a word that "cspmu report --archive" takes. NULL, with errno set, if it does not start. */
struct archiver *archiver_start(const char *level);
/* Without archiver_store() before this, nothing is written. */
void archiver_free(struct archiver *archiver);

/* The process @pid has mapped the code of what it calls @path. @archiver may be NULL. */
void archiver_offer(struct archiver *archiver, s32 pid, const char *path,
		    const struct build_id *id);

/* Have the symbols added to the finished recording @fd. Returns whether that was done. */
bool archiver_store(struct archiver *archiver, int fd);

#endif
