// SPDX-License-Identifier: GPL-2.0-only
/* Printing encoded events as a table, JSON, C initialisers or strings for perf. */
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdlib.h>

#include "common/message.h"
#include "common/text.h"
#include "show.h"
#include "host/source.h"

/* config, config1 and config2 are always shown. */
#define USUAL_WORDS 3
/* A table is held in memory until it is printed. */
#define TABLE_ROWS 1000

static const char *const word_names[CSPMU_WORDS][2] = {
	{ "config", "CONFIG" },	  { "config1", "CONFIG1" }, { "config2", "CONFIG2" },
	{ "config3", "CONFIG3" }, { "config4", "CONFIG4" },
};

/* An event with its plain string, and its place in a group. */
struct item {
	const struct cspmu_event *event;
	char *plain;
	bool grouped, opens, closes;
};

static unsigned int words_of(const struct cspmu_event *event)
{
	const struct cspmu_pmu *pmu = cspmu_event_pmu(event);
	unsigned int words = USUAL_WORDS;

	for (size_t i = 0; cspmu_pmu_field(pmu, i); i++)
		words = MAX(words, cspmu_pmu_field(pmu, i)->word + 1);
	for (unsigned int word = words; word < CSPMU_WORDS; word++)
		if (cspmu_event_config(event, word))
			words = word + 1;
	return words;
}

static void start_rows(struct show *show, unsigned int words)
{
	struct rows_column columns[CSPMU_WORDS + 6], *column = columns;

	rows_free(show->rows);
	show->words = words;
	*column++ = (struct rows_column){ "pmu", "PMU", false };
	*column++ = (struct rows_column){ "type", "TYPE", true };
	for (unsigned int word = 0; word < words; word++)
		*column++ = (struct rows_column){ word_names[word][0], word_names[word][1], true };
	*column++ = (struct rows_column){ "event", "EVENT", false };
	*column++ = (struct rows_column){ "name", NULL, false };
	*column++ = (struct rows_column){ "group", NULL, false };
	*column++ = (struct rows_column){ "input", NULL, false };
	show->rows = rows_new(stdout, show->format == SHOW_JSON ? ROWS_JSON : ROWS_TABLE, columns,
			      column - columns);
}

/* In a table, the lines of a group read as perf would take them. */
static void event_cell(struct show *show, const struct item *item)
{
	char *text;

	if (show->format == SHOW_JSON || !item->grouped) {
		rows_text(show->rows, item->plain);
		return;
	}
	text = xasprintf("%c%s%c", item->opens ? '{' : ' ', item->plain, item->closes ? '}' : ',');
	rows_text(show->rows, text);
	free(text);
}

static void print_row(struct show *show, const struct item *item)
{
	const struct cspmu_pmu *pmu = cspmu_event_pmu(item->event);
	unsigned int words = words_of(item->event);
	char hex[24];

	if (show->format == SHOW_JSON ? words != show->words : words > show->words)
		start_rows(show, words);
	else if (show->events % TABLE_ROWS == 0)
		rows_flush(show->rows);
	rows_text(show->rows, cspmu_pmu_name(pmu));
	if (cspmu_pmu_type(pmu) == CSPMU_NO_TYPE)
		rows_null(show->rows);
	else
		rows_u64(show->rows, cspmu_pmu_type(pmu));
	for (unsigned int word = 0; word < show->words; word++) {
		snprintf(hex, sizeof(hex), "0x%" PRIx64, cspmu_event_config(item->event, word));
		rows_text(show->rows, hex);
	}
	event_cell(show, item);
	rows_text(show->rows, cspmu_event_name(item->event));
	if (item->grouped)
		rows_u64(show->rows, show->groups);
	else
		rows_null(show->rows);
	rows_text(show->rows, cspmu_event_text(item->event));
}

static void print_flags(const struct perf_event_attr *attr)
{
#define FLAG(name)                \
	{                         \
#name, attr->name \
	}
	const struct {
		const char *name;
		unsigned int value;
	} flags[] = {
		FLAG(pinned),	      FLAG(exclusive),	  FLAG(exclude_user),
		FLAG(exclude_kernel), FLAG(exclude_hv),	  FLAG(exclude_idle),
		FLAG(precise_ip),     FLAG(exclude_host), FLAG(exclude_guest),
	};
#undef FLAG

	for (size_t i = 0; i < ARRAY_SIZE(flags); i++)
		if (flags[i].value)
			printf("\t.%s = %u,\n", flags[i].name, flags[i].value);
}

static int print_c(const struct show *show, const struct item *item)
{
	/* Room for the words that this system's header may lack. */
	struct perf_event_attr attr[2];
	struct cspmu_error error;

	if (cspmu_event_attr(item->event, attr, sizeof(attr), &error))
		return fail_error(NULL, &error);
	/* A block comment could be closed by a name that ends in an asterisk. */
	fputs(show->events ? ",\n{\n\t// \"" : "{\n\t// \"", stdout);
	text_write(stdout, TEXT_TERMINAL, item->plain);
	printf("\"%s\n", !item->grouped ? "" :
			 item->opens	? ", leading a group" :
					  ", in that group");
	if (attr->type == CSPMU_NO_TYPE)
		puts("\t.type = 0xffffffff, // unknown offline: read the PMU's \"type\" in sysfs");
	else
		printf("\t.type = %u,\n", attr->type);
	puts("\t.size = sizeof(struct perf_event_attr),");
	for (unsigned int word = 0; word < CSPMU_WORDS; word++)
		if (word < USUAL_WORDS || cspmu_event_config(item->event, word))
			printf("\t.%s = 0x%" PRIx64 ",\n", word_names[word][0],
			       cspmu_event_config(item->event, word));
	print_flags(attr);
	putchar('}');
	return EXIT_DONE;
}

static void print_perf(const struct item *item, bool last)
{
	if (item->opens)
		putchar('{');
	text_write(stdout, TEXT_TERMINAL, item->plain);
	if (item->closes)
		putchar('}');
	putchar(last ? '\n' : ',');
}

static int show_item(struct show *show, struct item item, bool last)
{
	int status = EXIT_DONE;

	item.plain = event_string(item.event);
	if (!item.plain)
		return EXIT_FAILED;
	if (show->format == SHOW_C)
		status = print_c(show, &item);
	else if (show->format == SHOW_PERF)
		print_perf(&item, last);
	else
		print_row(show, &item);
	show->events += !status;
	show->groups += item.closes;
	free(item.plain);
	return status;
}

int show_event(struct show *show, const struct cspmu_event *event)
{
	return show_item(show, (struct item){ .event = event }, true);
}

int show_list(struct show *show, const struct cspmu_list *list)
{
	size_t count = cspmu_list_count(list);
	struct cspmu_error error;

	/* Find a damaged file first, so that no list is printed in part. */
	for (size_t i = 0; i < count; i++)
		if (cspmu_pmu_load(cspmu_event_pmu(cspmu_list_event(list, i)), &error))
			return fail_error(NULL, &error);
	for (size_t i = 0; i < count; i++) {
		bool follows = cspmu_list_leader(list, i) != i;
		bool followed = cspmu_list_leader(list, i + 1) != i + 1;
		struct item item = { .event = cspmu_list_event(list, i),
				     .grouped = follows || followed,
				     .opens = followed && !follows,
				     .closes = follows && !followed };

		if (show_item(show, item, i + 1 == count))
			return EXIT_FAILED;
	}
	return EXIT_DONE;
}

void show_finish(struct show *show)
{
	rows_free(show->rows);
	if (show->format == SHOW_C && show->events)
		putchar('\n');
}
