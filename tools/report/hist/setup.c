// SPDX-License-Identifier: GPL-2.0-only
/* Turning a list of sort keys into a histogram, and refusing what the recording cannot serve. */
#include <strings.h>

#include "common/message.h"
#include "hist/internal.h"

#define DEFAULT_KEYS "comm,dso,sym"
#define DEFAULT_BRANCH_KEYS "comm,dso_from,symbol_from,symbol_to,cycles"
#define DEFAULT_MEMORY_KEYS "local_weight,mem,sym,dso,symbol_daddr,dso_daddr,snoop,tlb,locked"
#define DEFAULT_PARENT "^sys_|^do_page_fault"

static bool has_samples(const struct event *event)
{
	return event->samples || event->decoded;
}

/* Like perf, count the branches of a recording that has them, unless something else is asked. */
static bool prefers_branches(const struct hist *hist, const struct event *event)
{
	return !hist->report->options->no_branch_stack && !hist->weighted && !hist->with_callers &&
	       !event->decoded && event->sample_type & PERF_SAMPLE_BRANCH_STACK &&
	       perfdata_feature(hist->report->data, FEATURE_BRANCH_STACK, NULL);
}

static const char *default_keys(const struct hist *hist)
{
	bool any = false, branches = true, tracepoints = true;

	if (hist->weighted)
		return DEFAULT_MEMORY_KEYS;
	for (size_t i = 0; i < hist->nr_tallies; i++) {
		const struct event *event = hist->tallies[i].event;

		if (hist->tallies[i].ignored || !has_samples(event))
			continue;
		any = true;
		branches &= prefers_branches(hist, event);
		tracepoints &= event->sample_type & PERF_SAMPLE_RAW &&
			       trace_field_key.need->met(hist->report, event);
	}
	return any && branches ? DEFAULT_BRANCH_KEYS : any && tracepoints ? "trace" : DEFAULT_KEYS;
}

static bool serves(const struct hist *hist, const struct column *column, const struct event *event)
{
	const struct need *need = column->key->need;

	if (!((event->sample_type | event->implied) & need->sample_type) ||
	    (need->met && !need->met(hist->report, event)))
		return false;
	return column->key != &trace_field_key ||
	       tracepoint_has_field(hist->shared.tracepoints, event, column->name);
}

static int refuse(const struct hist *hist, const struct column *column)
{
	const struct need *need = column->key->need;

	if (column->key == &trace_field_key) {
		fail_usage(
			"%s is neither a sort key nor a field of a tracepoint in %s (fields need "
			"\"perf record -e SYSTEM:TRACEPOINT\"); --help lists the keys",
			column->name, hist->report->data->path);
		hist->report->misused = true;
	} else {
		fail("the key %s needs %s, which the samples in %s lack; \"perf record %s\" provides them",
		     column->name, need->what, hist->report->data->path, need->option);
	}
	return -1;
}

/* Notes which events serve the newest column. Return: whether one that matters does. */
static bool mark_served(struct hist *hist)
{
	size_t index = hist->nr_columns - 1;
	bool any_samples = false, by_any = false, by_sampled = false;

	for (size_t i = 0; i < hist->nr_tallies; i++) {
		struct tally *tally = &hist->tallies[i];

		if (tally->ignored)
			continue;
		any_samples |= has_samples(tally->event);
		if (!serves(hist, &hist->columns[index], tally->event))
			continue;
		tally->served |= 1U << index;
		by_any = true;
		by_sampled |= has_samples(tally->event);
	}
	/* A recording without any event is better described as having no samples. */
	return any_samples ? by_sampled : by_any || hist->columns[index].key->name;
}

static int prepare(struct hist *hist, const struct key *key)
{
	struct shared *shared = &hist->shared;

	if (key->need == trace_field_key.need && !shared->tracepoints) {
		shared->tracepoints = tracepoints_new(hist->report);
		return shared->tracepoints ? 0 : -1;
	}
	if (key->flags & HIST_TYPE && !shared->types)
		shared->types = types_new();
	if (key->identify == identify_parent && !shared->parents) {
		shared->parents =
			parents_new(hist->report, hist->report->options->parent ?: DEFAULT_PARENT);
		return shared->parents ? 0 : -1;
	}
	if (key->flags & KEY_IPC && !hist->ipc)
		hist->ipc = ipc_new();
	return 0;
}

static int add_column(struct hist *hist, const char *name, bool required)
{
	const struct key *key = key_find(name) ?: &trace_field_key;
	struct column *column = &hist->columns[hist->nr_columns];

	/* perf takes these as keys; here they are in every row. */
	if (!strcasecmp(name, "overhead") || !strcasecmp(name, "period") ||
	    !strcasecmp(name, "sample"))
		return 0;
	for (size_t i = 0; i < hist->nr_columns; i++)
		if (hist->columns[i].name == name)
			return 0;
	if (hist->nr_columns == COLUMN_LIMIT) {
		hist->report->misused =
			fail_usage("there can be at most %d sort keys", COLUMN_LIMIT);
		return -1;
	}
	if (prepare(hist, key))
		return -1;
	*column = (struct column){ .key = key, .name = name, .shared = &hist->shared };
	hist->nr_columns++;
	if (!mark_served(hist) && required)
		return refuse(hist, column);

	hist->detail |= key->flags & KEY_DETAIL;
	hist->maps |= 1U << key->place;
	if (key->flags & HIST_SYMBOL)
		hist->symbols |= 1U << key->place;
	return 0;
}

static int add_columns(struct hist *hist, const char *keys, bool required)
{
	static const char separators[] = ", \t\r\n";

	for (keys += strspn(keys, separators); *keys; keys += strspn(keys, separators)) {
		size_t length = strcspn(keys, separators);

		if (add_column(hist, intern_n(keys, length), required))
			return -1;
		keys += length;
	}
	return 0;
}

static int choose_events(struct hist *hist)
{
	const struct options *options = hist->report->options;
	const struct perfdata *data = hist->report->data;
	const char *names = "";
	bool any = false;

	hist->nr_tallies = data->nr_events;
	hist->tallies = xcalloc(hist->nr_tallies, sizeof(*hist->tallies));
	for (size_t i = 0; i < hist->nr_tallies; i++) {
		const struct event *event = data->events[i];

		hist->tallies[i].event = event;
		/* Readings of a counter belong to no code, so they show only if -e names them. */
		hist->tallies[i].ignored = options->event ? !event_is_selected(options, event) :
							    event_is_counter(data, event);
		any |= !hist->tallies[i].ignored;
	}
	if (any || !options->event)
		return 0;
	for (size_t i = 0; i < MIN(data->nr_events, 20); i++)
		names = intern_printf("%s%s%s", names, i ? ", " : "", data->events[i]->name);
	fail("%s has no event %s; it has %s%s", data->path, options->event, names,
	     data->nr_events > 20 ? " and more" : "");
	return -1;
}

static void choose_units(struct hist *hist)
{
	hist->weighted |= !!(hist->detail & HIST_MEMORY);
	for (size_t i = 0; i < hist->nr_tallies; i++) {
		struct tally *tally = &hist->tallies[i];
		const struct event *event = tally->event;

		tally->by_branch = hist->detail & HIST_BRANCHES || prefers_branches(hist, event);
		if (!tally->by_branch || tally->ignored ||
		    event->sample_type & PERF_SAMPLE_BRANCH_STACK)
			continue;
		tally->ignored = true;
		if (event->samples)
			warning("%s has no branch records, and is left out", event->name);
	}
}

/* SPE cannot tell the level of an access to the other socket, so "mem" alone would hide it. */
static bool needs_remote(const struct hist *hist)
{
	bool mem = false, remote = false, spe = false;

	for (size_t i = 0; i < hist->nr_columns; i++) {
		mem |= hist->columns[i].key == key_find("mem");
		remote |= hist->columns[i].key == key_find("remote");
	}
	for (const struct tally *t = hist->tallies; t < hist->tallies + hist->nr_tallies; t++)
		spe |= !t->ignored && t->event->decoded &&
		       t->event->sample_type & PERF_SAMPLE_DATA_SRC;
	return mem && spe && !remote;
}

static int check_callers(const struct hist *hist)
{
	const struct perfdata *data = hist->report->data;
	bool any = false, with_stacks = false;

	if (hist->detail & HIST_BRANCHES) {
		hist->report->misused =
			fail_usage("-g and --children cannot be combined with a key for branches");
		return -1;
	}
	for (const struct tally *t = hist->tallies; t < hist->tallies + hist->nr_tallies; t++) {
		any |= !t->ignored && has_samples(t->event);
		with_stacks |= !t->ignored && t->event->samples && event_has_stacks(t->event);
	}
	if (with_stacks || !any)
		return 0;
	fail("-g and --children need call chains, which the samples in %s lack; \"%s -g\" provides them",
	     data->path,
	     event_is_counter(data, data->events[0]) ? "cspmu record --profile" : "perf record");
	return -1;
}

static int prepare_stacks(struct hist *hist)
{
	bool by_address = hist->report->options->children && hist->detail & HIST_ADDRESS;

	if (hist->with_callers && check_callers(hist))
		return -1;
	if (!hist->with_callers && !hist->shared.parents)
		return 0;
	hist->stacks = stacks_new(hist->report, !hist->with_callers ? FRAMES_BY_NAME :
						by_address	    ? FRAMES_BY_ADDRESS :
								      FRAMES_BY_SYMBOL);
	return hist->stacks ? 0 : -1;
}

struct hist *hist_new(struct report *report, const char *keys)
{
	struct hist *hist = xcalloc(1, sizeof(*hist));
	const struct options *options = report->options;

	hist->report = report;
	hist->weighted = options->mem_mode;
	hist->with_callers = options->children || options->graph.style != GRAPH_NONE;
	if (choose_events(hist) || filter_check(&options->filter, report->data) ||
	    add_columns(hist, keys ?: "", true) ||
	    (!hist->nr_columns && add_columns(hist, default_keys(hist), false)) ||
	    (needs_remote(hist) && add_columns(hist, "remote", true)) ||
	    (options->parent && !hist->shared.parents && add_columns(hist, "parent", true)) ||
	    prepare_stacks(hist)) {
		hist_free(hist);
		return NULL;
	}
	choose_units(hist);
	return hist;
}

bool hist_is_parent(const struct hist *hist, struct symbol *symbol)
{
	return parents_match(hist->shared.parents, symbol);
}

unsigned int hist_detail(const struct hist *hist)
{
	static const unsigned int of_filter[FILTER_KINDS] = {
		[FILTER_COMM] = HIST_COMMAND,  [FILTER_DSO] = HIST_BINARY,
		[FILTER_SYMBOL] = HIST_SYMBOL, [FILTER_TIME] = HIST_TIME,
		[FILTER_CPU] = HIST_CPU,       [FILTER_SOCKET] = HIST_CPU,
	};
	unsigned int detail = hist->detail;

	for (int kind = 0; kind < FILTER_KINDS; kind++)
		if (filter_uses(&hist->report->options->filter, kind))
			detail |= of_filter[kind];
	return detail;
}

const char *hist_key_name(const struct hist *hist, size_t index)
{
	return index < hist->nr_columns ? hist->columns[index].name : NULL;
}

void hist_free(struct hist *hist)
{
	if (!hist)
		return;
	for (struct tally *tally = hist->tallies; tally < hist->tallies + hist->nr_tallies;
	     tally++) {
		for (size_t i = 0; hist->with_callers && i < tally->capacity; i++)
			if (tally->slots[i].row && tally->slots[i].row->callers)
				free(tally->slots[i].row->callers->paths);
		free(tally->slots);
	}
	for (size_t i = 0; i < hist->nr_columns; i++) {
		table_clear(&hist->columns[i].memo, NULL);
		table_clear(&hist->columns[i].cells, free);
	}
	tracepoints_free(hist->shared.tracepoints);
	parents_free(hist->shared.parents);
	types_free(hist->shared.types);
	ipc_free(hist->ipc);
	callers_clear(hist);
	stacks_free(hist->stacks);
	arena_clear(&hist->arena);
	free(hist->tallies);
	free(hist);
}
