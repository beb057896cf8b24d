// SPDX-License-Identifier: GPL-2.0-only
/*
 * The path that every sample takes: resolve, filter, find the row, add.
 *
 * With thousands of processes and rows, each of those steps waits for memory. So samples are taken
 * in batches, one step at a time, which lets the CPU wait for several of them at once.
 */
#include "hist/internal.h"

static void find_map(const struct hist *hist, struct sample_context *context, enum place place,
		     u8 cpumode, u64 address)
{
	machine_locate_map(hist->report->machine, context->thread, cpumode, address,
			   context->sample->when, &context->at[place]);
}

static void find_symbol(const struct hist *hist, struct location *at, bool wanted)
{
	if (wanted || location_needs_symbol(at))
		machine_add_symbol(hist->report->machine, at);
}

/* Resolves an address as far as the keys need it. */
static inline void resolve(const struct hist *hist, struct sample_context *context,
			   enum place place, u8 cpumode, u64 address)
{
	if (!(hist->maps & 1U << place))
		return;
	find_map(hist, context, place, cpumode, address);
	find_symbol(hist, &context->at[place], hist->symbols & 1U << place);
}

static const struct cell *remembered_cell(const struct sample_context *context,
					  struct column *column, struct value value)
{
	struct cell *cell = table_get(&column->cells, value.a, value.b);

	if (cell)
		return cell;
	cell = xcalloc(1, sizeof(*cell));
	*cell = column->key->describe(context, column, value);
	if (cell->text)
		cell->text = intern(cell->text);
	table_put(&column->cells, value.a, value.b, cell);
	return cell;
}

/* A caller's row has the values of the row that was @sampled, except for the keys about code. */
static bool is_inherited(const struct column *column, const struct row *sampled)
{
	return sampled && !(column->key->flags & KEY_CALLERS);
}

static NEVER_NULL struct row *row_new(struct hist *hist, const struct tally *tally,
				      const struct sample_context *context,
				      const struct value *values, const struct row *sampled)
{
	struct row *row =
		arena_get(&hist->arena, sizeof(*row) + hist->nr_columns * sizeof(*values));

	row->cells = arena_get(&hist->arena, hist->nr_columns * sizeof(*row->cells));
	for (size_t i = 0; i < hist->nr_columns; i++) {
		struct column *column = &hist->columns[i];
		const struct key *key = column->key;

		row->values[i] = values[i];
		if (!(tally->served >> i & 1))
			continue;
		if (is_inherited(column, sampled))
			row->cells[i] = sampled->cells[i];
		else if (key->flags & KEY_BY_TEXT)
			row->cells[i] =
				*remembered_cell(context, column, key->identify(context, column));
		else
			row->cells[i] = key->describe(context, column, values[i]);
	}
	return row;
}

static void grow(struct tally *tally)
{
	size_t capacity = MAX(tally->capacity * 2, 16);
	struct row_slot *slots = xcalloc(capacity, sizeof(*slots));

	for (size_t i = 0; i < tally->capacity; i++) {
		size_t at = tally->slots[i].hash;

		if (!tally->slots[i].row)
			continue;
		while (slots[at & (capacity - 1)].row)
			at++;
		slots[at & (capacity - 1)] = tally->slots[i];
	}
	free(tally->slots);
	tally->slots = slots;
	tally->capacity = capacity;
}

static inline bool same_values(const struct value *a, const struct value *b, size_t count)
{
	u64 difference = 0;

	for (size_t i = 0; i < count; i++)
		difference |= (a[i].a ^ b[i].a) | (a[i].b ^ b[i].b);
	return !difference;
}

/* Fills in the @values of a sample. Return: their hash. */
static inline u64 identify(struct hist *hist, const struct tally *tally,
			   const struct sample_context *context, struct value *values,
			   const struct row *sampled)
{
	u64 hash = 0;

	for (size_t i = 0; i < hist->nr_columns; i++) {
		struct column *column = &hist->columns[i];
		struct value value = { 0, 0 };

		if (is_inherited(column, sampled)) {
			value = sampled->values[i];
		} else if (tally->served >> i & 1) {
			value = column->key->identify(context, column);
			if (column->key->flags & KEY_BY_TEXT)
				value = (struct value){
					(uintptr_t)remembered_cell(context, column, value)->text, 0
				};
		}
		values[i] = value;
		hash = hash_mix(hash, value.a + hash_mix(0, value.b));
	}
	return hash;
}

static struct row *find_row(struct hist *hist, struct tally *tally,
			    const struct sample_context *context, const struct value *values,
			    u64 hash, const struct row *sampled)
{
	if (tally->count * 2 >= tally->capacity)
		grow(tally);
	for (size_t at = hash;; at++) {
		struct row_slot *slot = &tally->slots[at & (tally->capacity - 1)];

		if (!slot->row) {
			slot->hash = hash;
			slot->row = row_new(hist, tally, context, values, sampled);
			tally->count++;
			return slot->row;
		}
		if (slot->hash == hash && same_values(slot->row->values, values, hist->nr_columns))
			return slot->row;
	}
}

struct row *row_of_frame(struct hist *hist, struct tally *tally, const struct row *sampled,
			 const struct frame *frame)
{
	struct value values[COLUMN_LIMIT] = {};
	struct sample_context context;

	context.report = hist->report;
	context.at[AT_IP] = frame->at;
	return find_row(hist, tally, &context, values,
			identify(hist, tally, &context, values, sampled), sampled);
}

static struct tally *tally_of(const struct hist *hist, const struct sample *sample)
{
	return &hist->tallies[sample->event->index];
}

/* As in perf, each branch has a period of 1, and the keys for code describe its target. */
static void count_branches(struct hist *hist, struct sample_context *context)
{
	const struct sample *sample = context->sample;
	struct tally *tally = tally_of(hist, sample);
	struct value values[COLUMN_LIMIT] = {};

	if (hist->ipc)
		ipc_add(hist->ipc, context);
	resolve(hist, context, AT_DATA, sample->cpumode, sample->addr);
	for (size_t i = 0; i < sample->nr_branches; i++) {
		struct row *row;

		context->branch = &sample->branches[i];
		resolve(hist, context, AT_FROM, CPUMODE_ANY, context->branch->from);
		resolve(hist, context, AT_TO, CPUMODE_ANY, context->branch->to);
		resolve(hist, context, AT_IP, CPUMODE_ANY, context->branch->to);
		row = find_row(hist, tally, context, values,
			       identify(hist, tally, context, values, NULL), NULL);
		row->samples += sample->count;
		row->period += sample->count;
	}
}

static void find_thread(const struct hist *hist, struct sample_context *context,
			const struct sample *sample)
{
	context->report = hist->report;
	context->sample = sample;
	context->thread =
		machine_thread(hist->report->machine, sample->pid, sample->tid, sample->when);
	__builtin_prefetch(context->thread->identities);
	__builtin_prefetch(context->thread->space);
}

static void resolve_batch(struct hist *hist)
{
	struct pending *end = hist->batch + hist->nr_pending, *each;

	for (each = hist->batch; each < end; each++)
		machine_prefetch_thread(hist->report->machine, each->sample.tid);
	for (each = hist->batch; each < end; each++)
		find_thread(hist, &each->context, &each->sample);
	for (each = hist->batch; each < end; each++)
		__builtin_prefetch(each->context.thread->space->newest);
	for (each = hist->batch; hist->maps & 1U << AT_IP && each < end; each++)
		find_map(hist, &each->context, AT_IP, each->sample.cpumode, each->sample.ip);
	for (each = hist->batch; hist->maps & 1U << AT_IP && each < end; each++)
		find_symbol(hist, &each->context.at[AT_IP], hist->symbols & 1U << AT_IP);
	for (each = hist->batch; hist->maps & 1U << AT_DATA && each < end; each++)
		resolve(hist, &each->context, AT_DATA, each->sample.cpumode, each->sample.addr);
}

static const struct row_slot *first_slot(const struct hist *hist, const struct pending *pending)
{
	static const struct row_slot none;
	const struct tally *tally = tally_of(hist, &pending->sample);

	return tally->capacity ? &tally->slots[pending->hash & (tally->capacity - 1)] : &none;
}

static void flush(struct hist *hist)
{
	resolve_batch(hist);
	for (size_t i = 0; i < hist->nr_pending; i++) {
		struct pending *each = &hist->batch[i];

		each->hash = identify(hist, tally_of(hist, &each->sample), &each->context,
				      &hist->values[i * hist->nr_columns], NULL);
		__builtin_prefetch(first_slot(hist, each));
	}
	for (size_t i = 0; i < hist->nr_pending; i++) {
		const struct row *row = first_slot(hist, &hist->batch[i])->row;

		if (row) {
			__builtin_prefetch(row);
			__builtin_prefetch(&row->values[hist->nr_columns - 1].b);
		}
	}
	for (size_t i = 0; i < hist->nr_pending; i++) {
		const struct pending *each = &hist->batch[i];
		const struct sample *sample = &each->sample;
		struct tally *tally = tally_of(hist, sample);
		struct row *row = find_row(hist, tally, &each->context,
					   &hist->values[i * hist->nr_columns], each->hash, NULL);
		u64 period =
			hist->weighted ? sample->count * MAX(sample->weight, 1) : sample->period;

		row->samples += sample->count;
		row->period += period;
		if (hist->with_callers)
			callers_count(hist, tally, row,
				      event_has_stacks(tally->event) ? each->context.stack : NULL,
				      sample->count, period);
	}
	hist->nr_pending = 0;
}

void hist_finish(struct hist *hist)
{
	flush(hist);
	if (hist->with_callers && !hist->finished) {
		callers_distribute(hist);
		stacks_warn(hist->stacks);
	}
	hist->finished = true;
}

void hist_add(struct hist *hist, const struct sample *sample)
{
	const struct tally *tally = tally_of(hist, sample);
	struct pending *pending = &hist->batch[hist->nr_pending];

	if (tally->ignored)
		return;
	hist->offered++;
	if (hist->report->options->filter.kinds && !report_keeps(hist->report, sample))
		return;
	if (hist->stacks || tally->by_branch)
		find_thread(hist, &pending->context, sample);
	if (hist->stacks)
		pending->context.stack = stacks_find(hist->stacks, sample, pending->context.thread);
	if (tally->by_branch) {
		count_branches(hist, &pending->context);
		return;
	}
	pending->sample = *sample;
	/* Raw data does not outlast this call. */
	if (++hist->nr_pending == BATCH_SIZE || hist->shared.tracepoints)
		flush(hist);
}
