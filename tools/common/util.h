/* SPDX-License-Identifier: GPL-2.0-only */
/* Small macros, and allocation that ends the command when memory runs out. */
#ifndef COMMON_UTIL_H
#define COMMON_UTIL_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/param.h> /* MIN() and MAX() */

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#endif

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define UNUSED __attribute__((unused))
#define NEVER_NULL __attribute__((returns_nonnull))

__attribute__((noreturn)) void out_of_memory(void);
void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *array, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xstrndup(const char *text, size_t length) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1, 2) NEVER_NULL;
char *xvasprintf(const char *format, va_list args) PRINTF_LIKE(1, 0) NEVER_NULL;
/* Add to the end of the allocated string *@text, which may move. NULL counts as empty. */
void xappend(char **text, const char *format, ...) PRINTF_LIKE(2, 3);
FILE *xopen_memstream(char **text, size_t *size) NEVER_NULL;
void xclose_memstream(FILE *stream);

bool starts_with(const char *text, const char *prefix);

void *array_grow(void *array, size_t count, size_t size) NEVER_NULL;

/*
 * Add a zeroed element to an array that only this macro has grown, and give its address. The array
 * may move.
 */
#define ARRAY_APPEND(array, count) \
	((array) = array_grow(array, count, sizeof(*(array))), &(array)[(count)++])

#endif
