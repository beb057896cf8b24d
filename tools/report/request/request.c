// SPDX-License-Identifier: GPL-2.0-only
/* Opening a recording for a report, and telling which of its events are meant. */
#include "request/request.h"

#include "common/message.h"
#include "perfdata/recording.h"

int report_open(struct report *report, const struct options *options, const char *path)
{
	*report = (struct report){ .options = options, .data = perfdata_open(path) };
	if (!report->data)
		return -1;
	report->machine = machine_new(report->data, &options->paths);
	return 0;
}

void report_close(struct report *report)
{
	machine_free(report->machine);
	if (report->data)
		perfdata_close(report->data);
}

bool report_keeps(const struct report *report, const struct sample *sample)
{
	const struct filter *filter = &report->options->filter;
	const struct thread *thread;
	struct location at;

	if (!filter->kinds)
		return true;
	thread = machine_thread(report->machine, sample->pid, sample->tid, sample->when);
	if (!filter_sample(filter, report->data, sample, thread))
		return false;
	if (!filter_uses(filter, FILTER_DSO) && !filter_uses(filter, FILTER_SYMBOL))
		return true;
	machine_locate_map(report->machine, thread, sample->cpumode, sample->ip, sample->when, &at);
	if (filter_uses(filter, FILTER_SYMBOL) || location_needs_symbol(&at))
		machine_add_symbol(report->machine, &at);
	return filter_location(filter, &at);
}

int report_lacks_samples(const struct report *report)
{
	const struct perfdata *data = report->data;
	const char *event = report->options->event;

	if (!event && data->nr_events && event_is_counter(data, data->events[0]))
		fail("%s has counts but no samples of code; \"cspmu record --profile\" takes them",
		     data->path);
	else
		fail("%s has no samples%s%s", data->path, event ? " of " : "", event ?: "");
	return -1;
}

bool event_is_selected(const struct options *options, const struct event *event)
{
	size_t length = options->event ? strlen(options->event) : 0;

	return !length || (!strncmp(event->name, options->event, length) &&
			   (!event->name[length] || event->name[length] == ':'));
}

bool event_is_counter(const struct perfdata *data, const struct event *event)
{
	return event->sample_type & PERF_SAMPLE_RAW &&
	       perfdata_feature(data, RECORDING_FEATURE, NULL);
}
