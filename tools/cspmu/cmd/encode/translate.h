/* SPDX-License-Identifier: GPL-2.0-only */
/* What encode and decode share: their options, and a run over their inputs. */
#ifndef CSPMU_CMD_ENCODE_TRANSLATE_H
#define CSPMU_CMD_ENCODE_TRANSLATE_H

#include "lines.h"
#include "show.h"
#include "host/source.h"

struct translation {
	struct source source;
	struct cspmu_set *set;
	struct cspmu_list *list;
	struct show show;
};

/**
 * struct translator - one of the two commands
 * @help: its help, up to the options
 * @format: how it prints by default
 * @joins: all its arguments make one input, unless they are event strings
 * @handle: takes a struct translation and one input
 */
struct translator {
	const char *help;
	enum show_format format;
	bool joins;
	line_handler *handle;
};

int translate(const struct translator *translator, int argc, char **argv);
/* A line_handler for event strings. */
int translate_event(void *data, const char *place, const char *text);

#endif
