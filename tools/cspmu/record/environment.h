/* SPDX-License-Identifier: GPL-2.0-only */
/* The features that describe this machine and its PMUs. */
#ifndef RECORD_ENVIRONMENT_H
#define RECORD_ENVIRONMENT_H

#include "writer.h"

/* @sysfs is "/sys" or its copy, and @argv what followed "cspmu". What is unreadable is left out. */
void environment_describe(struct writer *writer, const char *sysfs, char *const *argv);

/* Read the first line of a file, without its end, into @line. */
bool read_first_line(char *line, size_t size, const char *format, ...) PRINTF_LIKE(3, 4);

#endif
