// SPDX-License-Identifier: GPL-2.0-only
/* Sharing out a trace's fragments among threads. */
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdlib.h>

#include "trace/decoder/worker.h"
#include "workers/workers.h"

#define CHUNK (4096 * FRAME_SIZE)
/* Beyond this, threads wait for the lock more than they decode. */
#define MOST_WORKERS 32

/* Raw trace starts with a synchronisation packet, and formatted trace with an id. */
static bool is_raw(const struct fragment *fragment, const u8 *start)
{
	static const u8 zeroes[5];

	if (fragment->framing != FRAMING_UNKNOWN)
		return fragment->framing == FRAMING_RAW;
	return fragment->size >= sizeof(zeroes) && !memcmp(start, zeroes, sizeof(zeroes));
}

static struct stream *open_raw(struct decoding_worker *worker)
{
	const struct trace_metadata *metadata = &worker->job->trace->metadata;
	s32 cpu = metadata->nr_units == 1 ? metadata->units->cpu : worker->fragment->cpu;

	return stream_open(worker, metadata_unit(metadata, cpu) ?: metadata->units, cpu);
}

static int decode_fragment(struct decoding_worker *worker, u8 *chunk)
{
	const struct fragment *fragment = worker->fragment;
	struct frame_splitter frames = { .worker = worker, .id = -1 };
	struct decoding_job *job = worker->job;
	struct stream *raw = NULL;

	for (u64 done = 0; done < fragment->size; done += CHUNK) {
		size_t size = MIN(fragment->size - done, CHUNK);

		if (perfdata_read(job->trace->report->data, fragment->offset + done, chunk, size))
			return -1;
		if (!done && is_raw(fragment, chunk))
			raw = open_raw(worker);
		if (raw)
			stream_write(raw, chunk, size);
		else
			frames_write(&frames, chunk, size);

		pthread_mutex_lock(&job->lock);
		trace_count_bytes(job->trace, -1, 0, frames.strays);
		trace_progress(job->trace, size);
		pthread_mutex_unlock(&job->lock);
		frames.strays = 0;
	}
	streams_close(worker);
	return 0;
}

static const struct fragment *next_fragment(struct decoding_job *job, bool failed)
{
	const struct fragment *fragment = NULL;

	pthread_mutex_lock(&job->lock);
	job->failed |= failed;
	if (!job->failed && job->next_fragment < job->trace->nr_fragments)
		fragment = &job->trace->fragments[job->next_fragment++];
	pthread_mutex_unlock(&job->lock);
	return fragment;
}

static void *work(void *context)
{
	struct decoding_worker *worker = context;
	u8 *chunk = xcalloc(CHUNK, 1);
	bool failed = false;

	while ((worker->fragment = next_fragment(worker->job, failed)))
		failed = decode_fragment(worker, chunk);
	tally_flush(worker);
	free(chunk);
	return NULL;
}

int coresight_decode(struct trace *trace, const struct run_grouping *grouping, runs_fn *fn,
		     void *context)
{
	struct decoding_job job = { trace, *grouping, fn, context,
				    .lock = PTHREAD_MUTEX_INITIALIZER };
	const struct perfdata *data = trace->report->data;
	size_t count = workers_count(MIN(MOST_WORKERS, trace->nr_fragments));
	struct decoding_worker *workers = xcalloc(count, sizeof(*workers));

	for (size_t i = 0; i < data->nr_changes; i++)
		if (data->changes[i].tid > 0)
			table_put(&job.known_tids, data->changes[i].tid, 0, &job);
	job.kcore = kcore_open(data);
	trace->tried = true;
	/* OpenCSD's one log of errors is not thread-safe. */
	ocsd_def_errlog_init(OCSD_ERR_SEV_NONE, 0);

	for (size_t i = 0; i < count; i++)
		workers[i].job = &job;
	workers_run(work, workers, count, sizeof(*workers));

	for (size_t i = 0; i < count; i++) {
		trace->produced += workers[i].instructions;
		code_count_gaps(&workers[i]);
		streams_free(&workers[i]);
		free(workers[i].tally.slots);
		table_clear(&workers[i].parents, NULL);
	}
	free(workers);
	table_clear(&job.known_tids, NULL);
	elf_end(job.kcore);
	return job.failed ? -1 : 0;
}
