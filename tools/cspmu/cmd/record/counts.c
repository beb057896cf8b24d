// SPDX-License-Identifier: GPL-2.0-only
/* A plan and its counts as the events, feature and samples of a recording. */
#include <stdlib.h>

#include "counts.h"
#include "perfdata/recording_write.h"

void counts_describe(struct writer *writer, const struct plan *plan, uint64_t interval_ns)
{
	char *text = plan_to_text(plan);

	for (size_t i = 0; i < plan->nr_events; i++) {
		const struct plan_event *event = &plan->events[i];

		recording_add_event(writer, plan->pmus[event->pmu].type, event->config.word,
				    event->text);
	}
	recording_describe(writer, interval_ns, plan->nr_meters, text);
	free(text);
}

static struct recorded_count to_recorded(const struct plan_count *count)
{
	return (struct recorded_count){ count->count, count->enabled_ns, count->running_ns };
}

static void put_region(struct writer *writer, const struct plan *plan, const struct region *region)
{
	struct recorded_region recorded = {
		.name = region->name,
		.calls = region->calls,
		.time_ns = region->time_ns,
		.left_open = region->left_open,
		.active = region->active,
		.counts = xcalloc(plan->nr_events, sizeof(*recorded.counts)),
		.stretches = xcalloc(region->nr_stretches, sizeof(*recorded.stretches)),
		.nr_stretches = region->nr_stretches,
	};

	for (size_t i = 0; i < plan->nr_events; i++)
		recorded.counts[i] = to_recorded(&region->counts[i]);
	for (size_t i = 0; i < region->nr_stretches; i++) {
		const struct region_stretch *stretch = &region->stretches[i];

		recorded.stretches[i] =
			(struct recorded_stretch){ stretch->start_ns, stretch->end_ns,
						   stretch->inside_ns, stretch->entries };
	}
	recording_put_region(writer, &recorded, plan->nr_events);
	free(recorded.counts);
	free(recorded.stretches);
}

int counts_write(struct writer *writer, const struct plan *plan, const struct session *session,
		 const struct session_interval *interval)
{
	if (recording_set_start(writer, interval->start_ns))
		return -1;
	for (size_t i = 0; i < plan->nr_meters; i++)
		if (recording_set_link(writer, i, plan->meters[i].place.link))
			return -1;
	for (size_t i = 0; i < interval->regions->count; i++)
		put_region(writer, plan, &interval->regions->list[i]);
	for (size_t i = 0; i < plan->nr_events; i++)
		recording_put_count(writer, i, interval->start_ns + interval->time_ns,
				    session_event_cpu(session, i),
				    to_recorded(&interval->counts[i]));
	return writer_commit(writer);
}
