// SPDX-License-Identifier: GPL-2.0-only
/* --folded: a line for each stack, as flame graph tools read it. */
#include "stacks/profile.h"

#include <inttypes.h>

#include "common/message.h"
#include "common/text.h"

struct line {
	char *text;
	u64 samples;
};

/* The format cannot quote, so a semicolon in a name becomes a colon. */
static void put_name(FILE *out, struct table *escaped, const char *name)
{
	char *text = table_get(escaped, (uintptr_t)name, 0);

	if (!text) {
		text = text_escape(TEXT_TERMINAL, name);
		for (char *at = text; (at = strchr(at, ';'));)
			*at = ':';
		table_put(escaped, (uintptr_t)name, 0, text);
	}
	fputs(text, out);
}

static void put_frames(FILE *out, struct table *escaped, const struct stack *stack)
{
	if (stack->caller)
		put_frames(out, escaped, stack->caller);
	fputc(';', out);
	put_name(out, escaped, stack->frame->name);
}

static int by_text(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return strcmp(a->text, b->text);
}

void profile_print_folded(const struct profile *profile, const char *root)
{
	struct line *lines = xcalloc(profile->nr_counts, sizeof(*lines));
	size_t count = profile->nr_counts, size;
	struct table escaped = { 0 };
	char *text, *next;
	FILE *out = xopen_memstream(&text, &size);

	for (size_t i = 0; i < count; i++) {
		put_name(out, &escaped, profile->counts[i].comm);
		put_frames(out, &escaped, profile->counts[i].stack);
		fputc('\0', out);
	}
	xclose_memstream(out);
	next = text;
	for (size_t i = 0; i < count; i++, next += strlen(next) + 1)
		lines[i] = (struct line){ next, profile->counts[i].samples };
	SORT(lines, count, by_text);
	for (size_t i = 0; i < count; i++) {
		/* Two functions can have one name. */
		if (i + 1 < count && !by_text(&lines[i], &lines[i + 1])) {
			lines[i + 1].samples += lines[i].samples;
			continue;
		}
		if (root) {
			put_name(stdout, &escaped, root);
			putchar(';');
		}
		printf("%s %" PRIu64 "\n", lines[i].text, lines[i].samples);
	}
	table_clear(&escaped, free);
	free(text);
	free(lines);
}

struct folding {
	struct profiler *profiler;
	struct profile profile;
};

static int add_sample(void *context, const struct sample *sample)
{
	struct folding *folding = context;

	profiler_add(folding->profiler, &folding->profile, sample);
	return 0;
}

static int fold(struct report *report, struct folding *folding)
{
	const struct event *event = profiler_event(folding->profiler);
	const char *path = report->data->path;

	if (!event)
		return report_lacks_samples(report);
	if (!event_has_stacks(event))
		note("%s was recorded without -g, so its stacks have no callers", path);
	perfdata_caveats(report->data);
	if (perfdata_samples(report->data, add_sample, folding))
		return -1;
	if (!folding->profile.samples) {
		fail("no sample in %s passes the filters", path);
		return -1;
	}
	profile_print_folded(&folding->profile, NULL);
	return 0;
}

int folded_report(struct report *report)
{
	struct folding folding = { .profiler = profiler_new(report) };
	int result = folding.profiler ? fold(report, &folding) : -1;

	profile_clear(&folding.profile);
	profiler_free(folding.profiler);
	return result;
}
