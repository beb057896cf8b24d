/* SPDX-License-Identifier: GPL-2.0-only */
/* Printing encoded events, for encode and decode. */
#ifndef CSPMU_CMD_ENCODE_SHOW_H
#define CSPMU_CMD_ENCODE_SHOW_H

#include "common/rows.h"
#include "cspmu.h"

enum show_format {
	SHOW_TABLE,
	SHOW_JSON,
	SHOW_C,
	SHOW_PERF,
};

/* Start with only @format set. */
struct show {
	enum show_format format;
	size_t events;
	size_t groups;
	unsigned int words;
	struct rows *rows;
};

/* These give an exit status. */
int show_event(struct show *show, const struct cspmu_event *event);
int show_list(struct show *show, const struct cspmu_list *list);

void show_finish(struct show *show);

#endif
