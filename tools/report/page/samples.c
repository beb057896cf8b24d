// SPDX-License-Identifier: GPL-2.0-only
/* Gathering the profile by step and region, and thinning it until it fits the page. */
#include <math.h>
#include <string.h>

#include "page/samples.h"
#include "stacks/profile.h"

#define LONGEST_NAME 300
/* The least that one stack of one list takes: two digits and two commas. */
#define ENTRY_BYTES 4
/* The whole run may have as many entries as this share of the steps, and so may all regions. */
#define STEPS_FOR_WHOLE 8
#define GOLDEN_RATIO 1.6180339887498949

/* @rank is its place in a walk of the tree that visits each node just before all that it calls. */
struct node {
	const char *name;
	u32 parent, rank;
};

struct entry {
	u32 rank, node;
	u64 count;
};

/* The samples of a step, a region or the run, in order of rank. */
struct list {
	struct entry *entries;
	size_t count;
	u64 samples;
};

/**
 * struct gathered - the profile
 * @nodes: the tree
 * @nr_nodes: entries in @nodes
 * @by_name: from a parent and a name to the child
 * @by_stack: from a command and a stack to its node
 * @by_list: from a list and a node to the index of its entry, plus 1
 * @lists: those of the steps, then of the regions, then of the whole run
 * @nr_steps: how many steps there are
 * @nr_lists: entries in @lists
 * @has_callers: the samples have call chains
 */
struct gathered {
	struct node *nodes;
	size_t nr_nodes;
	struct table by_name, by_stack, by_list;
	struct list *lists;
	size_t nr_steps, nr_lists;
	bool has_callers;
};

struct sampling {
	struct gathered *all;
	struct profiler *profiler;
	const struct steps *steps;
	const struct regions *regions;
	u64 start_ns;
};

/* The root is nobody's child, so no table holds the index 0, which would mean none. */
static u32 child_named(struct gathered *all, u32 parent, const char *name)
{
	uintptr_t node = (uintptr_t)table_get(&all->by_name, parent, (uintptr_t)name);

	if (node)
		return node;
	table_put(&all->by_name, parent, (uintptr_t)name, (void *)all->nr_nodes);
	*ARRAY_APPEND(all->nodes, all->nr_nodes) = (struct node){ name, parent };
	return all->nr_nodes - 1;
}

static u32 node_of(struct gathered *all, const char *comm, const struct stack *stack)
{
	uintptr_t node = (uintptr_t)table_get(&all->by_stack, (uintptr_t)comm, (uintptr_t)stack);

	if (node)
		return node;
	node = stack ? child_named(all, node_of(all, comm, stack->caller),
				   frame_label(stack->frame)) :
		       child_named(all, 0, comm);
	table_put(&all->by_stack, (uintptr_t)comm, (uintptr_t)stack, (void *)node);
	return node;
}

static int by_rank(const void *left, const void *right)
{
	return COMPARE(((const struct entry *)left)->rank, ((const struct entry *)right)->rank);
}

static void sort_lists(struct gathered *all)
{
	u32 *below = xcalloc(all->nr_nodes, sizeof(*below));
	u32 *ranked = xcalloc(all->nr_nodes, sizeof(*ranked));

	for (size_t i = all->nr_nodes; --i;)
		below[all->nodes[i].parent] += below[i] + 1;
	for (size_t i = 1; i < all->nr_nodes; i++) {
		u32 parent = all->nodes[i].parent;

		all->nodes[i].rank = all->nodes[parent].rank + 1 + ranked[parent];
		ranked[parent] += below[i] + 1;
	}
	for (struct list *list = all->lists; list < all->lists + all->nr_lists; list++) {
		for (size_t i = 0; i < list->count; i++)
			list->entries[i].rank = all->nodes[list->entries[i].node].rank;
		SORT(list->entries, list->count, by_rank);
	}
	free(below);
	free(ranked);
}

static void count_in(struct gathered *all, size_t index, u32 node)
{
	struct list *list = &all->lists[index];
	uintptr_t entry = (uintptr_t)table_get(&all->by_list, index, node);

	if (!entry) {
		ARRAY_APPEND(list->entries, list->count)->node = node;
		entry = list->count;
		table_put(&all->by_list, index, node, (void *)entry);
	}
	list->entries[entry - 1].count++;
	list->samples++;
}

/* A step has the samples after its beginning, up to and including its end. */
static int add_sample(void *context, const struct sample *sample)
{
	const struct sampling *sampling = context;
	const struct steps *steps = sampling->steps;
	struct gathered *all = sampling->all;
	u64 ns = sample->time - sampling->start_ns;
	const struct stack *stack;
	const char *comm;
	u32 node;

	if (ns <= steps->edges[0] || ns > steps->edges[steps->count])
		return 0;
	stack = profiler_stack(sampling->profiler, sample, &comm);
	if (!stack)
		return 0;
	node = node_of(all, comm, stack);
	count_in(all, last_not_above(steps->edges, steps->count, ns - 1), node);
	for (size_t i = 0; i < sampling->regions->count; i++) {
		const struct region *region = &sampling->regions->list[i];

		if (stretches_contain(region->stretches, region->nr_stretches, sample->time))
			count_in(all, steps->count + i, node);
	}
	count_in(all, all->nr_lists - 1, node);
	return 0;
}

/*
 * Keeps @kept evenly spaced samples of @list, in @out if that is not NULL. The stacks below a frame
 * are adjacent, so each frame's count is off by less than one kept sample. @offset, from 0 to 1,
 * differs from list to list, so that these errors cancel over many. Return: how many stacks are left.
 */
static size_t keep_evenly(const struct list *list, u64 kept, double offset, struct entry *out)
{
	u64 seen = 0, taken = 0;
	size_t count = 0;

	for (const struct entry *entry = list->entries; entry < list->entries + list->count;
	     entry++) {
		u64 due;

		seen += entry->count;
		due = floor((double)seen / list->samples * kept + offset);
		if (due == taken)
			continue;
		if (out)
			out[count] = (struct entry){ .node = entry->node, .count = due - taken };
		taken = due;
		count++;
	}
	return count;
}

/* Return: a copy of the list @index that has at most @most stacks. */
static struct list thin_list(const struct gathered *all, size_t index, size_t most)
{
	const struct list *list = &all->lists[index];
	struct list thin = { xcalloc(MIN(list->count, most), sizeof(*thin.entries)), list->count,
			     list->samples };
	double offset = fmod(index * GOLDEN_RATIO, 1);
	u64 kept = most;

	if (list->count <= most) {
		for (size_t i = 0; i < list->count; i++)
			thin.entries[i] = list->entries[i];
		return thin;
	}
	/* A busy stack takes one entry however many of its samples are kept. */
	while (2 * kept < list->samples && keep_evenly(list, 2 * kept, offset, NULL) <= most)
		kept *= 2;
	thin.count = keep_evenly(list, kept, offset, thin.entries);
	return thin;
}

/* Writes the nodes that @numbers marks, and their callers, and gives them their numbers in it. */
static void write_tree(struct page_data *data, const struct gathered *all, u32 *numbers)
{
	struct node *kept = NULL;
	struct table names = {};
	size_t count = 0;

	for (size_t i = all->nr_nodes; --i;)
		numbers[all->nodes[i].parent] |= numbers[i];
	for (size_t i = 0; i < all->nr_nodes; i++) {
		if (i && !numbers[i])
			continue;
		numbers[i] = count;
		*ARRAY_APPEND(kept, count) = all->nodes[i];
	}
	data_begin_array(data, "names");
	for (size_t i = 0; i < count; i++) {
		const char *name = kept[i].name;

		if (table_get(&names, (uintptr_t)name, 0))
			continue;
		table_put(&names, (uintptr_t)name, 0, (void *)(names.count + 1));
		data_text(data, NULL,
			  strlen(name) > LONGEST_NAME ?
				  intern_printf("%.*s...", LONGEST_NAME, name) :
				  name);
	}
	data_end(data);
	data_begin_array(data, "frames");
	for (size_t i = 0; i < count; i++)
		data_number(data, NULL,
			    (uintptr_t)table_get(&names, (uintptr_t)kept[i].name, 0) - 1);
	data_end(data);
	data_begin_array(data, "parents");
	for (size_t i = 0; i < count; i++)
		data_number(data, NULL, numbers[kept[i].parent]);
	data_end(data);
	table_clear(&names, NULL);
	free(kept);
}

static void write_lists(struct page_data *data, const char *name, const struct list *lists,
			size_t count, const u32 *numbers)
{
	data_begin_array(data, name);
	for (const struct list *list = lists; list < lists + count; list++) {
		data_begin_array(data, NULL);
		data_number(data, NULL, list->samples);
		for (size_t i = 0; i < list->count; i++) {
			data_number(data, NULL, numbers[list->entries[i].node]);
			data_number(data, NULL, list->entries[i].count);
		}
		data_end(data);
	}
	data_end(data);
}

/* A step may have @most stacks. */
static void write_profile(struct page_data *data, const struct gathered *all, size_t most)
{
	size_t nr_regions = all->nr_lists - all->nr_steps - 1;
	size_t for_whole = most * MAX(all->nr_steps / STEPS_FOR_WHOLE, 1);
	struct list *lists = xcalloc(all->nr_lists, sizeof(*lists));
	u32 *numbers = xcalloc(all->nr_nodes, sizeof(*numbers));

	for (size_t i = 0; i < all->nr_lists; i++) {
		lists[i] = thin_list(all, i,
				     i < all->nr_steps	   ? most :
				     i + 1 < all->nr_lists ? MAX(for_whole / nr_regions, most) :
							     for_whole);
		for (size_t j = 0; j < lists[i].count; j++)
			numbers[lists[i].entries[j].node] = 1;
	}
	data_begin_object(data, NULL);
	data_number(data, "hasCallers", all->has_callers);
	write_tree(data, all, numbers);
	write_lists(data, "steps", lists, all->nr_steps, numbers);
	write_lists(data, "regions", lists + all->nr_steps, nr_regions, numbers);
	write_lists(data, "whole", lists + all->nr_lists - 1, 1, numbers);
	data_end(data);
	for (size_t i = 0; i < all->nr_lists; i++)
		free(lists[i].entries);
	free(lists);
	free(numbers);
}

/* The size depends on the names and depths of the stacks that are kept, so it is found by trial. */
static void write_to_fit(struct page_data *data, const struct gathered *all, size_t bytes)
{
	size_t entries = 0, most = 1;

	for (size_t i = 0; i < all->nr_lists; i++) {
		entries += all->lists[i].count;
		most = MAX(most, all->lists[i].count);
	}
	if (entries > bytes / ENTRY_BYTES)
		most = MAX(bytes / ENTRY_BYTES / all->nr_lists, 1);
	for (bool fits = false; !fits;) {
		struct page_data trial;

		data_init(&trial);
		write_profile(&trial, all, most);
		fits = data_size(&trial) <= bytes || most == 1;
		if (fits)
			data_insert(data, "profile", &trial);
		else
			most = MAX(most * fmin((double)bytes / trial.size, 0.7), 1);
		data_free(&trial);
	}
}

int samples_write(struct page_data *data, struct report *report, const struct recording *recording,
		  const struct steps *steps, const struct regions *regions, size_t bytes)
{
	struct gathered all = { .nr_steps = steps->count,
				.nr_lists = steps->count + regions->count + 1 };
	struct profiler *profiler = profiler_new(report);
	const struct event *event = profiler ? profiler_event(profiler) : NULL;
	int result;

	if (!profiler)
		return -1;
	all.has_callers = event && event->sample_type & PERF_SAMPLE_CALLCHAIN;
	all.lists = xcalloc(all.nr_lists, sizeof(*all.lists));
	ARRAY_APPEND(all.nodes, all.nr_nodes)->name = intern("all");
	result = perfdata_samples(
		report->data, add_sample,
		&(struct sampling){ &all, profiler, steps, regions, recording->start_ns });
	profiler_free(profiler);
	table_clear(&all.by_name, NULL);
	table_clear(&all.by_stack, NULL);
	table_clear(&all.by_list, NULL);
	sort_lists(&all);
	if (!result)
		write_to_fit(data, &all, bytes);
	for (size_t i = 0; i < all.nr_lists; i++)
		free(all.lists[i].entries);
	free(all.lists);
	free(all.nodes);
	return result;
}
