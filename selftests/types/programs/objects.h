/* SPDX-License-Identifier: GPL-2.0-only */
/* How a test program says where its objects are, and of which type. */
#ifndef OBJECTS_H
#define OBJECTS_H

#ifdef __cplusplus
extern "C" {
#endif

/* Prints a line for the test. An object lasts until another takes its place, or its frame ends. */
void announce(const void *address, const char *type, long size, long count);
/* Return: zeroed memory that has been announced. */
void *allocate(const char *type, long size, long count);
/* The compiler cannot see that this does nothing. */
void escape(const void *address);

/* The length of the arrays: enough for a vector loop and its tail. */
extern long length;

#ifdef __cplusplus
}
#endif

#define NEW(type, count) ((type *)allocate(#type, sizeof(type), count))
#define LOCAL(type, address, count) announce(address, #type, sizeof(type), count)
#define APART __attribute__((noinline))

#endif
