// SPDX-License-Identifier: GPL-2.0-only
/* The threads that read and copy, each pinned to a CPU with its own part of the buffer. */
#include <errno.h>
#include <limits.h>
#include <linux/mempolicy.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "load.h"

/* How much a thread moves between two looks at the clock. */
#define STEP_BYTES ((size_t)256 << 10)
#define SMALLEST_PAGE 4096
#define STACK_BYTES ((size_t)256 << 10)
#define LONG_BITS (sizeof(long) * CHAR_BIT)

/* 128 bits is the width of the vector units of every Arm server that has these PMUs. */
typedef uint64_t vector __attribute__((vector_size(16), may_alias));

/**
 * struct worker - one thread
 * @load: what it is part of
 * @place: its CPU and node
 * @thread: its handle
 * @buffer: its part, of load.part bytes
 * @steps: how many times it has moved STEP_BYTES
 * @end_ns: when it ended
 * @cpu_ns: for how long it had its CPU
 * @checksum: of what it read, so that the compiler must keep the reads
 */
struct worker {
	struct load *load;
	struct load_place place;
	pthread_t thread;
	char *buffer;
	uint64_t steps;
	uint64_t end_ns;
	uint64_t cpu_ns;
	uint64_t checksum;
};

/**
 * struct load - the threads and their orders
 * @workers: the threads
 * @nr_workers: how many
 * @part: the bytes of each one's buffer
 * @gate: locked while the threads are being made, so that they start together
 * @kind: what to do
 * @start_ns: when the gate opened
 * @ns: for how long to go on
 */
struct load {
	struct worker *workers;
	size_t nr_workers;
	size_t part;
	pthread_rwlock_t gate;
	enum load_kind kind;
	uint64_t start_ns;
	uint64_t ns;
};

static uint64_t read_step(const char *step)
{
	const vector *next = (const vector *)step, *end = (const vector *)(step + STEP_BYTES);
	vector a = {}, b = {}, c = {}, d = {};

	for (; next < end; next += 4) {
		a ^= next[0];
		b ^= next[1];
		c ^= next[2];
		d ^= next[3];
	}
	a ^= b ^ c ^ d;
	return a[0] ^ a[1];
}

static void *move(void *argument)
{
	struct worker *worker = argument;
	struct load *load = worker->load;
	size_t span = load->kind == LOAD_COPY ? load->part / 2 : load->part;
	uint64_t steps = 0, checksum = 0, cpu_ns, now;

	pthread_rwlock_rdlock(&load->gate);
	pthread_rwlock_unlock(&load->gate);
	cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	do {
		char *step = worker->buffer + steps++ * STEP_BYTES % span;

		if (load->kind == LOAD_COPY)
			memcpy(step + span, step, STEP_BYTES);
		else
			checksum += read_step(step);
		now = clock_ns(CLOCK_MONOTONIC);
	} while (steps * STEP_BYTES < span || now - load->start_ns < load->ns);
	worker->cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - cpu_ns;
	worker->end_ns = now;
	worker->steps = steps;
	worker->checksum = checksum;
	return NULL;
}

/* No two pages are alike, or the kernel could merge them and a cache would hold them all. */
static void *fill(void *argument)
{
	const struct worker *worker = argument;

	for (size_t at = 0; at < worker->load->part; at += SMALLEST_PAGE)
		*(char **)(worker->buffer + at) = worker->buffer + at;
	return NULL;
}

static int start_thread(struct worker *worker, void *(*work)(void *))
{
	size_t size = CPU_ALLOC_SIZE(worker->place.cpu + 1);
	cpu_set_t *cpus = xcalloc(size, 1);
	pthread_attr_t attr;
	int error;

	CPU_SET_S(worker->place.cpu, size, cpus);
	pthread_attr_init(&attr);
	pthread_attr_setstacksize(&attr, STACK_BYTES);
	error = pthread_attr_setaffinity_np(&attr, size, cpus);
	error = error ?: pthread_create(&worker->thread, &attr, work, worker);
	pthread_attr_destroy(&attr);
	free(cpus);
	if (error)
		return fail("cannot start a thread on CPU %d: %s", worker->place.cpu,
			    strerror(error));
	return EXIT_DONE;
}

static int run_threads(struct load *load, void *(*work)(void *))
{
	size_t started = 0;

	pthread_rwlock_wrlock(&load->gate);
	while (started < load->nr_workers && !start_thread(&load->workers[started], work))
		started++;
	load->start_ns = clock_ns(CLOCK_MONOTONIC);
	pthread_rwlock_unlock(&load->gate);
	for (size_t i = 0; i < started; i++)
		pthread_join(load->workers[i].thread, NULL);
	return started == load->nr_workers ? EXIT_DONE : EXIT_FAILED;
}

static int bind_to_node(void *buffer, size_t size, int node)
{
	size_t words = node / LONG_BITS + 1;
	unsigned long *nodes = xcalloc(words, sizeof(*nodes));
	int status = EXIT_DONE;

	nodes[node / LONG_BITS] = 1UL << node % LONG_BITS;
	if (syscall(SYS_mbind, buffer, size, MPOL_BIND, nodes, words * LONG_BITS + 1, 0))
		status = fail("cannot put the buffer on NUMA node %d: %m", node);
	free(nodes);
	return status;
}

static int allocate(struct worker *worker, size_t size)
{
	void *buffer = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (buffer == MAP_FAILED)
		return fail("cannot allocate the buffer: %m; give a smaller --size");
	worker->buffer = buffer;
	/* Huge pages keep the walks of page tables out of the traffic. Without them it still works. */
	madvise(buffer, size, MADV_HUGEPAGE);
	return worker->place.node < 0 ? EXIT_DONE : bind_to_node(buffer, size, worker->place.node);
}

struct load *load_new(const struct load_place *places, size_t count, uint64_t size)
{
	struct load *load = xcalloc(1, sizeof(*load));
	int status = EXIT_DONE;

	load->workers = xcalloc(count, sizeof(*load->workers));
	load->nr_workers = count;
	load->part = MAX(size / count / (2 * STEP_BYTES), 1) * 2 * STEP_BYTES;
	pthread_rwlock_init(&load->gate, NULL);
	for (size_t i = 0; !status && i < count; i++) {
		load->workers[i] = (struct worker){ .load = load, .place = places[i] };
		status = allocate(&load->workers[i], load->part);
	}
	if (!status && !run_threads(load, fill))
		return load;
	load_free(load);
	return NULL;
}

void load_free(struct load *load)
{
	for (size_t i = 0; i < load->nr_workers; i++)
		if (load->workers[i].buffer)
			munmap(load->workers[i].buffer, load->part);
	pthread_rwlock_destroy(&load->gate);
	free(load->workers);
	free(load);
}

uint64_t load_size(const struct load *load)
{
	return load->part * load->nr_workers;
}

int load_run(struct load *load, enum load_kind kind, uint64_t ns, struct load_result *result)
{
	uint64_t cpu_ns = 0, elapsed_ns = 0;

	load->kind = kind;
	load->ns = ns;
	*result = (struct load_result){ .ns = 1 };
	if (run_threads(load, move))
		return EXIT_FAILED;
	for (size_t i = 0; i < load->nr_workers; i++) {
		const struct worker *worker = &load->workers[i];

		result->read += worker->steps * STEP_BYTES;
		result->ns = MAX(result->ns, worker->end_ns - load->start_ns);
		elapsed_ns += worker->end_ns - load->start_ns;
		cpu_ns += worker->cpu_ns;
	}
	result->written = kind == LOAD_COPY ? result->read : 0;
	result->running_share = MIN((double)cpu_ns / MAX(elapsed_ns, 1), 1);
	return EXIT_DONE;
}
