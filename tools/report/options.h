/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line. */
#ifndef REPORT_OPTIONS_H
#define REPORT_OPTIONS_H

#include "request/request.h"

/* Return: -1 to go on, or else the exit status. Either way, options_clear() must follow. */
int options_parse(struct options *options, int argc, char **argv);
void options_clear(struct options *options);

#endif
