// SPDX-License-Identifier: GPL-2.0-only
/*
 * The instructions behind an address. Each thread caches pages, so that it seldom needs the lock.
 * It cannot cache whole maps, because a later map may cover any page of an earlier one.
 */
#include "trace/decoder/worker.h"

#define PAGE_BYTES 4096
#define LONGEST_INSTRUCTION 4

void code_view_move(struct code_view *view, const struct perfdata *data, u64 when)
{
	size_t low = 0, high = data->nr_changes;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (data->changes[middle].when <= when)
			low = middle + 1;
		else
			high = middle;
	}
	view->when = when;
	view->epoch = low;
}

/* A time stamp is older than the code that follows it, so a map may be newer than the estimate. */
static void find_map(struct machine *machine, struct code_page *page, u64 address)
{
	const struct code_view *view = &page->view;
	const u64 moments[] = { view->when, view->latest, TIME_NONE };

	for (size_t i = 0; i < ARRAY_SIZE(moments) && !page->map; i++) {
		const struct thread *thread = machine_thread(machine, -1, view->tid, moments[i]);

		page->when = moments[i];
		page->identity = thread_identity(thread, page->when);
		page->cpumode = PERF_RECORD_MISC_USER;
		page->map = machine_map(machine, thread, page->cpumode, address, page->when);
		if (page->map || view->guest)
			continue;
		page->cpumode = PERF_RECORD_MISC_KERNEL;
		page->map = machine_map(machine, thread, page->cpumode, address, page->when);
	}
}

static void count_gaps(struct trace *trace, struct code_page *page)
{
	if (page->gaps)
		trace_count_gaps(trace, page->map ? page->map->dso : NULL, page->gaps);
	page->gaps = 0;
}

/*
 * The kernel patches its branches as it boots, and a module's are filled in as it is loaded. So a
 * module's file never shows what ran, and vmlinux is used only if the user has said where it is.
 */
static bool shows_what_ran(const struct search_paths *paths, struct dso *dso)
{
	if (dso->kind == DSO_KERNEL)
		return paths->vmlinux || paths->symfs || paths->buildid_dir || !dso_machine(dso);
	return dso->kind != DSO_MODULE || !dso_machine(dso);
}

static const u8 *contents(const struct decoding_job *job, const struct code_page *page, u64 address,
			  u64 *size)
{
	struct dso *dso = page->map->dso;
	const u8 *bytes = NULL;

	if (page->cpumode == PERF_RECORD_MISC_KERNEL)
		bytes = kcore_bytes(job->kcore, address, size);
	if (bytes || !shows_what_ran(&job->trace->report->options->paths, dso))
		return bytes;
	bytes = dso_bytes(dso, map_offset(page->map, address), size);
	job->trace->unpatched |= bytes && dso->kind == DSO_KERNEL;
	return bytes;
}

static void load(struct decoding_job *job, struct code_page *page, const struct code_view *view,
		 u64 address)
{
	u64 start = address & -(u64)PAGE_BYTES, size = 0;

	pthread_mutex_lock(&job->lock);
	count_gaps(job->trace, page);
	/* Without contents, nothing is known about the addresses around this one. */
	*page = (struct code_page){ .start = address, .end = address + 1, .view = *view };
	find_map(job->trace->report->machine, page, address);
	if (page->map) {
		const struct map *map = page->map;
		u64 end = MIN(map->end - 1, start + (PAGE_BYTES - 1)) + 1;

		start = MAX(start, map->start);
		page->bytes = contents(job, page, start, &size);
		if (!page->bytes || size <= address - start) {
			start = address;
			page->bytes = contents(job, page, start, &size);
		}
		if (page->bytes) {
			page->start = start;
			page->end = start + MIN(size, end - start);
		}
	}
	pthread_mutex_unlock(&job->lock);
}

struct code_page *code_page(struct decoding_worker *worker, const struct code_view *view,
			    u64 address)
{
	struct code_page *page =
		&worker->pages[hash_mix(view->tid, address / PAGE_BYTES) % CACHED_PAGES];

	if (address < page->start || address >= page->end || page->view.tid != view->tid ||
	    page->view.guest != view->guest || page->view.epoch != view->epoch ||
	    page->view.latest_epoch != view->latest_epoch)
		load(worker->job, page, view, address);
	return page;
}

size_t code_read(struct decoding_worker *worker, const struct code_view *view, u64 address,
		 u8 *buffer, size_t size)
{
	size_t done = 0;

	/* Reading ahead into the next page could warn about a binary that never ran. */
	while (done < MIN(size, LONGEST_INSTRUCTION)) {
		const struct code_page *page = code_page(worker, view, address + done);
		size_t part = MIN(size - done, page->end - (address + done));

		if (!page->bytes)
			break;
		memcpy(buffer + done, page->bytes + (address + done - page->start), part);
		done += part;
	}
	return done;
}

void code_count_gaps(struct decoding_worker *worker)
{
	for (size_t i = 0; i < CACHED_PAGES; i++)
		count_gaps(worker->job->trace, &worker->pages[i]);
}
