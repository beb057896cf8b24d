// SPDX-License-Identifier: GPL-2.0-only
/* Counting stacks, for a whole recording or for stretches of its time. */
#include "stacks/profile.h"

#include "common/message.h"
#include "stacks/graph.h"

struct profiler {
	struct report *report;
	const struct event *event;
	struct stacks *stacks;
};

static const struct event *choose_event(const struct report *report)
{
	const struct perfdata *data = report->data;
	const struct event *chosen = NULL;

	for (size_t i = 0; i < data->nr_events; i++) {
		const struct event *event = data->events[i];

		if (!event->samples || !(event->sample_type & PERF_SAMPLE_IP) ||
		    event_is_counter(data, event) || !event_is_selected(report->options, event))
			continue;
		if (chosen)
			note("the stacks are those of %s; -e %s gives that event's", chosen->name,
			     event->name);
		chosen = chosen ?: event;
	}
	return chosen;
}

struct profiler *profiler_new(struct report *report)
{
	struct profiler *profiler;
	struct stacks *stacks;

	if (filter_check(&report->options->filter, report->data))
		return NULL;
	stacks = stacks_new(report, FRAMES_BY_NAME);
	if (!stacks)
		return NULL;
	profiler = xcalloc(1, sizeof(*profiler));
	*profiler = (struct profiler){ report, choose_event(report), stacks };
	return profiler;
}

void profiler_free(struct profiler *profiler)
{
	if (!profiler)
		return;
	stacks_warn(profiler->stacks);
	stacks_free(profiler->stacks);
	free(profiler);
}

const struct event *profiler_event(const struct profiler *profiler)
{
	return profiler->event;
}

const struct stack *profiler_stack(struct profiler *profiler, const struct sample *sample,
				   const char **comm)
{
	const struct report *report = profiler->report;
	const struct thread *thread;

	if (sample->event != profiler->event || !report_keeps(report, sample))
		return NULL;
	thread = machine_thread(report->machine, sample->pid, sample->tid, sample->when);
	*comm = thread_comm(thread, sample->when);
	return stacks_find(profiler->stacks, sample, thread);
}

static void count_stack(struct profile *profile, const char *comm, const struct stack *stack,
			const struct sample *sample)
{
	uintptr_t number = (uintptr_t)table_get(&profile->index, (uintptr_t)comm, (uintptr_t)stack);
	struct stack_count *count;

	if (!number) {
		*ARRAY_APPEND(profile->counts, profile->nr_counts) =
			(struct stack_count){ .comm = comm, .stack = stack };
		number = profile->nr_counts;
		table_put(&profile->index, (uintptr_t)comm, (uintptr_t)stack, (void *)number);
	}
	count = &profile->counts[number - 1];
	count->samples += sample->count;
	count->period += sample->period;
	profile->samples += sample->count;
	profile->period += sample->period;
	profile->incomplete += stack->cut ? sample->count : 0;
}

void profiler_add(struct profiler *profiler, struct profile *profile, const struct sample *sample)
{
	const char *comm;
	const struct stack *stack = profiler_stack(profiler, sample, &comm);

	if (stack)
		count_stack(profile, comm, stack, sample);
}

void profile_clear(struct profile *profile)
{
	free(profile->counts);
	table_clear(&profile->index, NULL);
	*profile = (struct profile){ 0 };
}

void profile_print_graph(const struct profile *profile, const struct options *options)
{
	struct graph_path *paths = xcalloc(profile->nr_counts, sizeof(*paths));
	const struct frame ***lists = xcalloc(profile->nr_counts, sizeof(*lists));
	struct table commands = { 0 };

	for (size_t i = 0; i < profile->nr_counts; i++) {
		const struct stack_count *count = &profile->counts[i];
		struct frame *command = table_get(&commands, (uintptr_t)count->comm, 0);

		if (!command) {
			command = xcalloc(1, sizeof(*command));
			*command = (struct frame){ .name = count->comm, .function = command };
			table_put(&commands, (uintptr_t)count->comm, 0, command);
		}
		lists[i] = graph_frames(options, count->stack, command);
		paths[i] = (struct graph_path){ lists[i], count->samples, count->period };
	}
	graph_print(stdout, options, paths, profile->nr_counts, profile->period);
	for (size_t i = 0; i < profile->nr_counts; i++)
		free(lists[i]);
	table_clear(&commands, free);
	free(lists);
	free(paths);
}
