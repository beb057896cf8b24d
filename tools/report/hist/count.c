// SPDX-License-Identifier: GPL-2.0-only
/*
 * The path that every sample takes: resolve, filter, find the row, add.
 *
 * With thousands of processes and rows, each of those steps waits for memory. So samples are taken
 * in batches, one step at a time, which lets the CPU wait for several of them at once.
 */
#include "hist/internal.h"

static void find_map(const struct hist *hist, struct probe *probe, enum place place, u8 cpumode,
		     u64 address)
{
	machine_locate_map(hist->report->machine, probe->thread, cpumode, address,
			   probe->sample->when, &probe->at[place]);
}

static void find_symbol(const struct hist *hist, struct location *at, bool wanted)
{
	/* Only its symbols tell how far the kernel reaches. */
	if (wanted || (!at->map && at->level == 'k'))
		machine_add_symbol(hist->report->machine, at);
}

/* Resolves an address as far as the keys need it. */
static inline void resolve(const struct hist *hist, struct probe *probe, enum place place,
			   u8 cpumode, u64 address)
{
	if (!(hist->maps & 1U << place))
		return;
	find_map(hist, probe, place, cpumode, address);
	find_symbol(hist, &probe->at[place], hist->symbols & 1U << place);
}

static const struct cell *remembered_cell(const struct probe *probe, struct column *column,
					  struct value value)
{
	struct cell *cell = table_get(&column->cells, value.a, value.b);

	if (cell)
		return cell;
	cell = xcalloc(1, sizeof(*cell));
	*cell = column->key->describe(probe, column, value);
	if (cell->text)
		cell->text = intern(cell->text);
	table_put(&column->cells, value.a, value.b, cell);
	return cell;
}

static NEVER_NULL struct row *row_new(struct hist *hist, const struct tally *tally,
				      const struct probe *probe, const struct value *values)
{
	struct row *row = xcalloc(1, sizeof(*row) + hist->nr_columns * sizeof(*values));

	row->cells = xcalloc(hist->nr_columns, sizeof(*row->cells));
	for (size_t i = 0; i < hist->nr_columns; i++) {
		struct column *column = &hist->columns[i];
		const struct key *key = column->key;

		row->values[i] = values[i];
		if (!(tally->served >> i & 1))
			continue;
		if (key->flags & KEY_BY_TEXT)
			row->cells[i] =
				*remembered_cell(probe, column, key->identify(probe, column));
		else
			row->cells[i] = key->describe(probe, column, values[i]);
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
static u64 identify(struct hist *hist, const struct tally *tally, const struct probe *probe,
		    struct value *values)
{
	u64 hash = 0;

	for (size_t i = 0; i < hist->nr_columns; i++) {
		struct column *column = &hist->columns[i];
		struct value value = { 0, 0 };

		if (tally->served >> i & 1) {
			value = column->key->identify(probe, column);
			if (column->key->flags & KEY_BY_TEXT)
				value = (struct value){
					(uintptr_t)remembered_cell(probe, column, value)->text, 0
				};
		}
		values[i] = value;
		hash = hash_mix(hash, value.a + hash_mix(0, value.b));
	}
	return hash;
}

static struct row *find_row(struct hist *hist, struct tally *tally, const struct probe *probe,
			    const struct value *values, u64 hash)
{
	if (tally->count * 2 >= tally->capacity)
		grow(tally);
	for (size_t at = hash;; at++) {
		struct row_slot *slot = &tally->slots[at & (tally->capacity - 1)];

		if (!slot->row) {
			slot->hash = hash;
			slot->row = row_new(hist, tally, probe, values);
			tally->count++;
			return slot->row;
		}
		if (slot->hash == hash && same_values(slot->row->values, values, hist->nr_columns))
			return slot->row;
	}
}

static struct tally *tally_of(const struct hist *hist, const struct sample *sample)
{
	return &hist->tallies[sample->event->index];
}

/* As in perf, each branch has a period of 1, and the keys for code describe its target. */
static void count_branches(struct hist *hist, struct probe *probe)
{
	const struct sample *sample = probe->sample;
	struct tally *tally = tally_of(hist, sample);
	struct value values[COLUMN_LIMIT];

	if (hist->ipc)
		ipc_add(hist->ipc, probe);
	resolve(hist, probe, AT_DATA, sample->cpumode, sample->addr);
	for (size_t i = 0; i < sample->nr_branches; i++) {
		struct row *row;

		probe->branch = &sample->branches[i];
		resolve(hist, probe, AT_FROM, CPUMODE_ANY, probe->branch->from);
		resolve(hist, probe, AT_TO, CPUMODE_ANY, probe->branch->to);
		resolve(hist, probe, AT_IP, CPUMODE_ANY, probe->branch->to);
		row = find_row(hist, tally, probe, values, identify(hist, tally, probe, values));
		row->samples += sample->count;
		row->period += sample->count;
	}
}

static void find_thread(const struct hist *hist, struct probe *probe, const struct sample *sample)
{
	probe->report = hist->report;
	probe->sample = sample;
	probe->thread =
		machine_thread(hist->report->machine, sample->pid, sample->tid, sample->when);
	__builtin_prefetch(probe->thread->identities);
	__builtin_prefetch(probe->thread->space);
}

static void resolve_batch(struct hist *hist)
{
	struct pending *end = hist->batch + hist->nr_pending, *each;

	for (each = hist->batch; each < end; each++)
		machine_prefetch_thread(hist->report->machine, each->sample.tid);
	for (each = hist->batch; each < end; each++)
		find_thread(hist, &each->probe, &each->sample);
	for (each = hist->batch; each < end; each++)
		thread_prefetch_maps(each->probe.thread);
	for (each = hist->batch; hist->maps & 1U << AT_IP && each < end; each++)
		find_map(hist, &each->probe, AT_IP, each->sample.cpumode, each->sample.ip);
	for (each = hist->batch; hist->maps & 1U << AT_IP && each < end; each++)
		find_symbol(hist, &each->probe.at[AT_IP], hist->symbols & 1U << AT_IP);
	for (each = hist->batch; hist->maps & 1U << AT_DATA && each < end; each++)
		resolve(hist, &each->probe, AT_DATA, each->sample.cpumode, each->sample.addr);
}

static const struct row_slot *first_slot(const struct hist *hist, const struct pending *pending)
{
	static const struct row_slot none;
	const struct tally *tally = tally_of(hist, &pending->sample);

	return tally->capacity ? &tally->slots[pending->hash & (tally->capacity - 1)] : &none;
}

void hist_flush(struct hist *hist)
{
	resolve_batch(hist);
	for (size_t i = 0; i < hist->nr_pending; i++) {
		struct pending *each = &hist->batch[i];

		each->hash = identify(hist, tally_of(hist, &each->sample), &each->probe,
				      &hist->values[i * hist->nr_columns]);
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
		struct row *row = find_row(hist, tally_of(hist, sample), &each->probe,
					   &hist->values[i * hist->nr_columns], each->hash);

		row->samples += sample->count;
		row->period +=
			hist->weighted ? sample->count * MAX(sample->weight, 1) : sample->period;
	}
	hist->nr_pending = 0;
}

static bool passes(const struct hist *hist, const struct sample *sample)
{
	const struct filter *filter = &hist->report->options->filter;
	struct probe probe;

	find_thread(hist, &probe, sample);
	if (!filter_sample(filter, hist->report->data, sample, probe.thread))
		return false;
	if (!filter_uses(filter, FILTER_DSO) && !filter_uses(filter, FILTER_SYMBOL))
		return true;
	find_map(hist, &probe, AT_IP, sample->cpumode, sample->ip);
	find_symbol(hist, &probe.at[AT_IP], filter_uses(filter, FILTER_SYMBOL));
	return filter_location(filter, &probe.at[AT_IP]);
}

void hist_add(struct hist *hist, const struct sample *sample)
{
	const struct tally *tally = tally_of(hist, sample);
	struct probe probe;

	if (tally->ignored)
		return;
	hist->offered++;
	if (hist->report->options->filter.kinds && !passes(hist, sample))
		return;
	if (tally->by_branch) {
		find_thread(hist, &probe, sample);
		count_branches(hist, &probe);
		return;
	}
	hist->batch[hist->nr_pending++].sample = *sample;
	/* A call chain or raw data does not outlast this call. */
	if (hist->nr_pending == BATCH_SIZE || hist->shared.parents || hist->shared.tracepoints)
		hist_flush(hist);
}
