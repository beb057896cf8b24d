// SPDX-License-Identifier: GPL-2.0-only
/*
 * Filling a histogram with a recording's sample records.
 *
 * The usual keys and filters look only at a sample's command and code. Then several threads sum the
 * samples that agree in those, and the histogram gets one sample for each sum. The threads change
 * nothing that they share, except that one may have to read a binary's symbols.
 */
#include <stdatomic.h>

#include "hist/internal.h"
#include "perfdata/progress.h"
#include "workers/workers.h"

/* Each thread has its own sums, and with more the time is that of the steps on one thread. */
#define MOST_WORKERS 4

/* Samples that no key or filter tells apart, and what is needed of the first to stand for all. */
struct sum {
	u64 samples, period;
	u64 ip, when;
	s32 pid, tid;
	u8 cpumode;
};

/* The sums of one event and command, by symbol or else by binary and offset. */
struct command_sums {
	const struct event *event;
	struct table by_code;
};

/* A sample on its way to a sum. As in count.c, batches let the CPU wait for several at once. */
struct addend {
	struct sum alone;
	struct command_sums *command;
	struct location at;
	u64 code, offset;
	struct sum *sum;
};

struct summing {
	struct hist *hist;
	unsigned int detail;
	size_t nr_slices;
	atomic_size_t next_slice;
	atomic_bool failed;
};

struct summer {
	struct summing *summing;
	bool shows_progress;
	struct arena arena;
	/* Each &struct command_sums, by its event and command. */
	struct table commands;
	/* Those of the previous sample: samples come in runs from one thread. */
	const struct thread *thread;
	const char *comm;
	struct command_sums *command;
	size_t nr_addends;
	struct addend batch[BATCH_SIZE];
};

static struct command_sums *find_command(struct summer *summer, const struct event *event,
					 bool by_ids, u64 command)
{
	u64 key = event->index << 1 | by_ids;
	struct command_sums *sums = table_get(&summer->commands, key, command);

	if (!sums) {
		sums = arena_get(&summer->arena, sizeof(*sums));
		sums->event = event;
		table_put(&summer->commands, key, command, sums);
	}
	return sums;
}

/* Return: where the sample is summed. @thread receives one that has its maps, or NULL. */
static struct command_sums *command_of(struct summer *summer, const struct sample *sample,
				       const struct thread **thread)
{
	const struct machine *machine = summer->summing->hist->report->machine;
	const char *comm;

	if (!summer->thread || !thread_is(summer->thread, sample->tid, sample->when))
		summer->thread = machine_find_thread(machine, sample->tid, sample->when);
	*thread = summer->thread;
	/* No record has told of this thread or of its process, so its ids stand for its name. */
	if (!*thread || ((*thread)->pid == -1 && sample->pid != -1)) {
		*thread = machine_find_thread(machine, sample->pid, sample->when);
		return find_command(summer, sample->event, true,
				    (u64)sample->pid << 32 | (u32)sample->tid);
	}
	comm = summer->summing->detail & HIST_COMMAND ? thread_comm(*thread, sample->when) : NULL;
	if (!summer->command || comm != summer->comm || sample->event != summer->command->event)
		summer->command = find_command(summer, sample->event, false, (uintptr_t)comm);
	summer->comm = comm;
	return summer->command;
}

static void find_code(const struct summing *summing, struct addend *addend)
{
	unsigned int detail = summing->detail;
	struct location *at = &addend->at;

	if (detail & HIST_SYMBOL || (detail & HIST_BINARY && location_needs_symbol(at)))
		machine_add_symbol(summing->hist->report->machine, at);
	addend->code = at->symbol ? (uintptr_t)at->symbol :
		       at->map	  ? (uintptr_t)at->map->dso :
				    (u64)at->level;
	addend->offset =
		detail & HIST_ADDRESS || (detail & HIST_SYMBOL && !at->symbol) ? at->offset : 0;
}

static struct sum *find_sum(struct summer *summer, const struct addend *addend)
{
	struct table *sums = &addend->command->by_code;
	struct sum *sum = table_get(sums, addend->code, addend->offset);

	if (sum)
		return sum;
	sum = arena_get(&summer->arena, sizeof(*sum));
	*sum = addend->alone;
	sum->samples = sum->period = 0;
	table_put(sums, addend->code, addend->offset, sum);
	return sum;
}

static void sum_batch(struct summer *summer)
{
	struct addend *end = summer->batch + summer->nr_addends, *each;

	for (each = summer->batch; each < end; each++)
		find_code(summer->summing, each);
	for (each = summer->batch; each < end; each++)
		table_prefetch(&each->command->by_code, each->code, each->offset);
	for (each = summer->batch; each < end; each++) {
		each->sum = find_sum(summer, each);
		__builtin_prefetch(each->sum);
	}
	for (each = summer->batch; each < end; each++) {
		each->sum->samples += each->alone.samples;
		each->sum->period += each->alone.period;
	}
	summer->nr_addends = 0;
}

static int sum_sample(void *context, const struct sample *sample)
{
	struct summer *summer = context;
	const struct hist *hist = summer->summing->hist;
	struct addend *addend = &summer->batch[summer->nr_addends];
	const struct thread *thread;

	if (hist->tallies[sample->event->index].ignored)
		return 0;
	addend->alone = (struct sum){ sample->count, sample->period, sample->ip,     sample->when,
				      sample->pid,   sample->tid,    sample->cpumode };
	addend->command = command_of(summer, sample, &thread);
	machine_locate_map(hist->report->machine, thread, sample->cpumode, sample->ip, sample->when,
			   &addend->at);
	if (++summer->nr_addends == BATCH_SIZE)
		sum_batch(summer);
	return 0;
}

static void *sum_slices(void *context)
{
	struct summer *summer = context;
	struct summing *summing = summer->summing;
	struct perfdata *data = summing->hist->report->data;
	size_t slice;

	while (!summing->failed && (slice = summing->next_slice++) < summing->nr_slices) {
		if (summer->shows_progress)
			progress_show(data->path, slice, summing->nr_slices);
		if (perfdata_slice_samples(data, slice, sum_sample, summer))
			summing->failed = true;
	}
	sum_batch(summer);
	return NULL;
}

static void add_sums(struct hist *hist, const struct command_sums *command)
{
	struct sample sample = SAMPLE_INIT(command->event);

	for (size_t i = 0; i < command->by_code.capacity; i++) {
		const struct sum *sum = command->by_code.slots[i].value;

		if (!sum)
			continue;
		sample.count = sum->samples;
		sample.period = sum->period;
		sample.ip = sum->ip;
		sample.when = sum->when;
		sample.pid = sum->pid;
		sample.tid = sum->tid;
		sample.cpumode = sum->cpumode;
		hist_add(hist, &sample);
	}
}

static void hand_over(struct summer *summer)
{
	for (size_t i = 0; i < summer->commands.capacity; i++) {
		struct command_sums *command = summer->commands.slots[i].value;

		if (!command)
			continue;
		add_sums(summer->summing->hist, command);
		table_clear(&command->by_code, NULL);
	}
	table_clear(&summer->commands, NULL);
	arena_clear(&summer->arena);
}

static int sum_and_add(struct hist *hist)
{
	struct summing summing = { .hist = hist,
				   .detail = hist_detail(hist),
				   .nr_slices = perfdata_slices(hist->report->data) };
	size_t count = workers_count(MIN(summing.nr_slices, MOST_WORKERS));
	struct summer summers[MOST_WORKERS];

	for (size_t i = 0; i < count; i++)
		summers[i] = (struct summer){ .summing = &summing, .shows_progress = !i };
	workers_run(sum_slices, summers, count, sizeof(*summers));
	progress_end();
	for (size_t i = 0; i < count; i++)
		hand_over(&summers[i]);
	return summing.failed ? -1 : 0;
}

static bool can_sum(const struct hist *hist)
{
	const unsigned int filters = 1 << FILTER_COMM | 1 << FILTER_DSO | 1 << FILTER_SYMBOL;

	for (size_t i = 0; i < hist->nr_columns; i++)
		if (!(hist->columns[i].key->flags & KEY_SUMMED))
			return false;
	for (size_t i = 0; i < hist->nr_tallies; i++)
		if (!hist->tallies[i].ignored && hist->tallies[i].by_branch)
			return false;
	return !hist->weighted && !hist->stacks &&
	       !(hist->report->options->filter.kinds & ~filters);
}

static int add_sample(void *hist, const struct sample *sample)
{
	hist_add(hist, sample);
	return 0;
}

int hist_add_recorded(struct hist *hist)
{
	return can_sum(hist) ? sum_and_add(hist) :
			       perfdata_samples(hist->report->data, add_sample, hist);
}
