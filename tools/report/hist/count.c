// SPDX-License-Identifier: GPL-2.0-only
/* The path that every sample takes: resolve, filter, find the row, add. */
#include "hist/internal.h"

static void locate(const struct hist *hist, struct probe *probe, enum place place, u8 cpumode,
		   u64 address, bool with_symbol)
{
	struct machine *machine = hist->report->machine;
	u64 when = probe->sample->when;
	struct location *at = &probe->at[place];

	if (!with_symbol)
		machine_locate_map(machine, probe->thread, cpumode, address, when, at);
	/* Only its symbols tell how far the kernel reaches. */
	if (with_symbol || (!at->map && at->level == 'k'))
		machine_locate(machine, probe->thread, cpumode, address, when, at);
}

/* Resolves an address as far as the keys need it. */
static inline void resolve(const struct hist *hist, struct probe *probe, enum place place,
			   u8 cpumode, u64 address)
{
	if (hist->maps & 1U << place)
		locate(hist, probe, place, cpumode, address, hist->symbols & 1U << place);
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

static void count(struct hist *hist, struct tally *tally, const struct probe *probe, u64 period)
{
	struct value values[COLUMN_LIMIT];
	struct row_slot *slot;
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

	if (tally->count * 2 >= tally->capacity)
		grow(tally);
	for (size_t at = hash;; at++) {
		slot = &tally->slots[at & (tally->capacity - 1)];
		if (!slot->row) {
			*slot = (struct row_slot){ hash, row_new(hist, tally, probe, values) };
			tally->count++;
			break;
		}
		if (slot->hash == hash && same_values(slot->row->values, values, hist->nr_columns))
			break;
	}
	slot->row->samples += probe->sample->count;
	slot->row->period += period;
}

/* As in perf, each branch has a period of 1, and the keys for code describe its target. */
static void count_branches(struct hist *hist, struct tally *tally, struct probe *probe)
{
	const struct sample *sample = probe->sample;

	if (hist->ipc)
		ipc_add(hist->ipc, probe);
	for (size_t i = 0; i < sample->nr_branches; i++) {
		probe->branch = &sample->branches[i];
		resolve(hist, probe, AT_FROM, CPUMODE_ANY, probe->branch->from);
		resolve(hist, probe, AT_TO, CPUMODE_ANY, probe->branch->to);
		resolve(hist, probe, AT_IP, CPUMODE_ANY, probe->branch->to);
		count(hist, tally, probe, sample->count);
	}
}

static bool passes(const struct hist *hist, struct probe *probe)
{
	const struct filter *filter = &hist->report->options->filter;
	const struct sample *sample = probe->sample;

	if (!filter_sample(filter, hist->report->data, sample, probe->thread))
		return false;
	if (!filter_uses(filter, FILTER_DSO) && !filter_uses(filter, FILTER_SYMBOL))
		return true;
	locate(hist, probe, AT_IP, sample->cpumode, sample->ip, filter_uses(filter, FILTER_SYMBOL));
	return filter_location(filter, &probe->at[AT_IP]);
}

void hist_add(struct hist *hist, const struct sample *sample)
{
	struct tally *tally = &hist->tallies[sample->event->index];
	struct probe probe;

	if (tally->ignored)
		return;
	hist->offered++;
	probe.report = hist->report;
	probe.sample = sample;
	probe.branch = NULL;
	probe.thread =
		machine_thread(hist->report->machine, sample->pid, sample->tid, sample->when);
	if (hist->report->options->filter.kinds && !passes(hist, &probe))
		return;

	resolve(hist, &probe, AT_DATA, sample->cpumode, sample->addr);
	if (tally->by_branch) {
		count_branches(hist, tally, &probe);
		return;
	}
	resolve(hist, &probe, AT_IP, sample->cpumode, sample->ip);
	count(hist, tally, &probe,
	      hist->weighted ? sample->count * MAX(sample->weight, 1) : sample->period);
}
