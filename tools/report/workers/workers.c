// SPDX-License-Identifier: GPL-2.0-only
/* Running one function on several threads. */
#include "workers/workers.h"

#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#include "common/util.h"

size_t workers_count(size_t most)
{
	cpu_set_t cpus;

	if (!sched_getaffinity(0, sizeof(cpus), &cpus))
		most = MIN(most, (size_t)CPU_COUNT(&cpus));
	return MAX(most, 1);
}

void workers_run(void *(*work)(void *worker), void *workers, size_t count, size_t size)
{
	pthread_t *threads = xcalloc(count, sizeof(*threads));
	size_t started = 1;

	while (started < count &&
	       !pthread_create(&threads[started], NULL, work, (char *)workers + started * size))
		started++;
	work(workers);
	for (size_t i = 1; i < started; i++)
		pthread_join(threads[i], NULL);
	free(threads);
}
