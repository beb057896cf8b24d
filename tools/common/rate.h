/* SPDX-License-Identifier: GPL-2.0-only */
/* Bytes a second, as people type them. */
#ifndef COMMON_RATE_H
#define COMMON_RATE_H

#include "util.h"

/* Read "384GB/s", "0.4 TB/s", "358GiB/s" or "384e9". Returns NULL, or what is wrong with it. */
const char *parse_rate(const char *text, uint64_t *rate);

/* The rest is for a rate within a line, whose parts any of these characters may separate. */
#define RATE_SEPARATORS " \t\r\n,;:=|\"'"

/* Step over a number and its unit. Returns NULL, or what is wrong. */
const char *rate_take(const char **text, uint64_t *rate);
/* Step over a unit such as "GB/s", "GiB" or "G". Gives its bytes, or 0 if there is none. */
double rate_take_unit(const char **text);
/* Step over the first of @words, in any case, that @text starts with. NULL ends @words. */
bool take_any_word(const char **text, const char *const *words);
#define TAKE_WORD(text, ...) take_any_word(text, (const char *const[]){ __VA_ARGS__, NULL })

#endif
