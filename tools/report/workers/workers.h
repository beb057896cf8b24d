/* SPDX-License-Identifier: GPL-2.0-only */
/* Running one function on several threads. */
#ifndef REPORT_WORKERS_WORKERS_H
#define REPORT_WORKERS_WORKERS_H

#include <stddef.h>

/* Return: how many threads to use: one for each CPU that may be used, from 1 up to @most. */
size_t workers_count(size_t most);

/*
 * Calls @work on each of the @count elements of @workers, which have @size bytes, and waits for them
 * all. The first runs on the caller's thread. The workers must take their jobs from a common queue,
 * because one for which the system refuses a thread is never called.
 */
void workers_run(void *(*work)(void *worker), void *workers, size_t count, size_t size);

#endif
