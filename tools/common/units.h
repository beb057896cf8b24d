/* SPDX-License-Identifier: GPL-2.0-only */
/* Clocks, and durations and counts as people type them. */
#ifndef COMMON_UNITS_H
#define COMMON_UNITS_H

#include <time.h>

#include "util.h"

uint64_t clock_ns(clockid_t clock);
bool parse_duration(const char *text, uint64_t bare_unit_ns, uint64_t *ns);
int fail_duration(const char *option, const char *text, const char *bare_unit);
bool parse_count(const char *text, uint64_t *count);

#endif
