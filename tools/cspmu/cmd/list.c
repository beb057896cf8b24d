// SPDX-License-Identifier: GPL-2.0-only
/* cspmu list: the PMUs, their fields and their events. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "common/message.h"
#include "common/rows.h"
#include "common/usage.h"
#include "host/checks/diagnosis.h"
#include "host/source.h"
#include "host/sysfs.h"

#define VALUE_SIZE 4097
/* "config4:" and 32 ranges. */
#define BITS_SIZE 256

struct cap {
	char *name;
	char *value;
};

struct chosen {
	struct cspmu_pmu **pmus;
	size_t count;
};

struct listed {
	struct cspmu_pmu *pmu;
	char *cpumask;
	struct cap *caps;
	size_t cap_count;
};

/* Read a file that may be absent, in which case @value is NULL. */
static int read_optional(const struct cspmu_pmu *pmu, const char *file, char **value)
{
	struct cspmu_error error;
	char text[VALUE_SIZE];

	*value = NULL;
	if (cspmu_pmu_read(pmu, file, text, sizeof(text), &error) < 0)
		return error.code == CSPMU_ERROR_NO_NAME ? EXIT_DONE : fail_error(NULL, &error);
	*value = xstrdup(text);
	return EXIT_DONE;
}

static int read_caps(struct listed *listed)
{
	char **names = sysfs_list(cspmu_pmu_path(listed->pmu), "caps");
	int status = EXIT_DONE;

	for (char **name = names; *name; name++) {
		struct cap *cap = ARRAY_APPEND(listed->caps, listed->cap_count);
		char *file = xasprintf("caps/%s", *name);

		cap->name = xstrdup(*name);
		status |= read_optional(listed->pmu, file, &cap->value);
		free(file);
	}
	sysfs_list_free(names);
	return status;
}

static int read_pmu(struct listed *listed)
{
	struct cspmu_error error;

	if (cspmu_pmu_load(listed->pmu, &error))
		return fail_error(NULL, &error);
	if (!cspmu_pmu_path(listed->pmu))
		return EXIT_DONE;
	return read_optional(listed->pmu, "cpumask", &listed->cpumask) ?: read_caps(listed);
}

static void release(struct listed *listed)
{
	for (size_t i = 0; i < listed->cap_count; i++) {
		free(listed->caps[i].name);
		free(listed->caps[i].value);
	}
	free(listed->caps);
	free(listed->cpumask);
}

/* As sysfs writes them: "config1:0-7,32". */
static const char *format_bits(const struct cspmu_field *field, char text[BITS_SIZE])
{
	char *end = text + sprintf(text, "config%.0u", field->word);
	char separator = ':';

	for (unsigned int low = 0, high; low < 64; low = high + 1) {
		high = low;
		if (!(field->bits >> low & 1))
			continue;
		while (high < 63 && (field->bits >> (high + 1) & 1))
			high++;
		end += sprintf(end, "%c%u", separator, low);
		if (high > low)
			end += sprintf(end, "-%u", high);
		separator = ',';
	}
	return text;
}

static void put_member(struct rows *rows, const char *name, const char *text)
{
	rows_member(rows, name);
	rows_text(rows, text);
}

static void put_fields(struct rows *rows, const struct cspmu_pmu *pmu)
{
	const struct cspmu_field *field;
	char text[BITS_SIZE];

	rows_begin_array(rows);
	for (size_t i = 0; (field = cspmu_pmu_field(pmu, i)); i++) {
		rows_begin_object(rows);
		put_member(rows, "name", field->name);
		put_member(rows, "bits", format_bits(field, text));
		snprintf(text, sizeof(text), "0x%" PRIx64, field->max);
		put_member(rows, "max", text);
		put_member(rows, "help", field->help);
		rows_end(rows);
	}
	rows_end(rows);
}

static void put_events(struct rows *rows, const struct cspmu_pmu *pmu)
{
	const struct cspmu_named_event *event;

	rows_begin_array(rows);
	for (size_t i = 0; (event = cspmu_pmu_named_event(pmu, i)); i++) {
		rows_begin_object(rows);
		put_member(rows, "name", event->name);
		put_member(rows, "terms", event->terms);
		put_member(rows, "help", event->help);
		rows_end(rows);
	}
	rows_end(rows);
}

static void put_type(struct rows *rows, const struct cspmu_pmu *pmu)
{
	rows_index(rows, cspmu_pmu_type(pmu) == CSPMU_NO_TYPE ? -1 : (int64_t)cspmu_pmu_type(pmu));
}

static void print_json(const struct listed *listed)
{
	static const struct rows_column columns[] = {
		{ "pmu" },    { "type" },	  { "alias" },	 { "identifier" },
		{ "socket" }, { "root_complex" }, { "cpumask" }, { "help" },
		{ "caps" },   { "fields" },	  { "events" },
	};
	struct rows *rows = rows_new(stdout, ROWS_JSON, columns, ARRAY_SIZE(columns));
	const struct cspmu_pmu *pmu = listed->pmu;
	char identifier[16];

	snprintf(identifier, sizeof(identifier), "0x%" PRIx32, cspmu_pmu_identifier(pmu));
	rows_text(rows, cspmu_pmu_name(pmu));
	put_type(rows, pmu);
	rows_text(rows, cspmu_pmu_alias(pmu));
	rows_text(rows, cspmu_pmu_identifier(pmu) ? identifier : NULL);
	rows_index(rows, cspmu_pmu_socket(pmu));
	rows_index(rows, cspmu_pmu_root_complex(pmu));
	rows_text(rows, listed->cpumask);
	rows_text(rows, cspmu_pmu_help(pmu));
	rows_begin_object(rows);
	for (size_t i = 0; i < listed->cap_count; i++)
		put_member(rows, listed->caps[i].name, listed->caps[i].value);
	rows_end(rows);
	put_fields(rows, pmu);
	put_events(rows, pmu);
	rows_free(rows);
}

static const char *find_cap(const struct listed *listed, const char *name)
{
	for (size_t i = 0; i < listed->cap_count; i++)
		if (!strcmp(listed->caps[i].name, name))
			return listed->caps[i].value;
	return NULL;
}

static void print_pmus(const struct listed *listed, size_t count)
{
	static const struct rows_column columns[] = {
		{ NULL, "PMU", false },	  { NULL, "ALIAS", false }, { NULL, "TYPE", true },
		{ NULL, "SOCKET", true }, { NULL, "CPU", true },    { NULL, "COUNTERS", true },
		{ NULL, "WIDTH", true },
	};
	struct rows *rows = rows_new(stdout, ROWS_TABLE, columns, ARRAY_SIZE(columns));

	for (; count--; listed++) {
		const struct cspmu_pmu *pmu = listed->pmu;

		rows_text(rows, cspmu_pmu_name(pmu));
		rows_text(rows, cspmu_pmu_alias(pmu));
		put_type(rows, pmu);
		rows_index(rows, cspmu_pmu_socket(pmu));
		rows_text(rows, listed->cpumask);
		rows_text(rows, find_cap(listed, "counters"));
		rows_text(rows, find_cap(listed, "width"));
	}
	rows_free(rows);
}

static void print_fields(const struct cspmu_pmu *pmu)
{
	static const struct rows_column columns[] = { { NULL, "FIELD", false },
						      { NULL, "BITS", false },
						      { NULL, "RANGE", false },
						      { NULL, "MEANING", false } };
	struct rows *rows = rows_new(stdout, ROWS_TABLE, columns, ARRAY_SIZE(columns));
	const struct cspmu_field *field;
	char text[BITS_SIZE];

	for (size_t i = 0; (field = cspmu_pmu_field(pmu, i)); i++) {
		fputs(i ? "" : "\n", stdout);
		rows_text(rows, field->name);
		rows_text(rows, format_bits(field, text));
		snprintf(text, sizeof(text), "0-%s%" PRIx64, field->max > 9 ? "0x" : "",
			 field->max);
		rows_text(rows, text);
		rows_text(rows, field->help);
	}
	rows_free(rows);
	if (cspmu_pmu_role(pmu, CSPMU_ROLE_PORTS))
		printf("Also takes ports=0-%d.\n",
		       __builtin_popcountll(cspmu_pmu_role(pmu, CSPMU_ROLE_PORTS)->max) - 1);
	if (cspmu_pmu_role(pmu, CSPMU_ROLE_DEVICE))
		puts("Also takes bdf=BUS:DEVICE.FUNCTION.");
	if (cspmu_pmu_role(pmu, CSPMU_ROLE_WINDOW_BASE))
		puts("Also takes range=START+SIZE.");
}

static void print_events(const struct cspmu_pmu *pmu)
{
	static const struct rows_column columns[] = { { NULL, "EVENT", false },
						      { NULL, "TERMS", false },
						      { NULL, "MEANING", false } };
	struct rows *rows = rows_new(stdout, ROWS_TABLE, columns, ARRAY_SIZE(columns));
	const struct cspmu_named_event *event;

	for (size_t i = 0; (event = cspmu_pmu_named_event(pmu, i)); i++) {
		fputs(i ? "" : "\n", stdout);
		rows_text(rows, event->name);
		rows_text(rows, event->terms);
		rows_text(rows, event->help);
	}
	rows_free(rows);
}

/* Whether one description serves both. */
static bool are_alike(const struct cspmu_pmu *a, const struct cspmu_pmu *b)
{
	const struct cspmu_named_event *p, *q;
	const struct cspmu_field *f, *g;
	size_t i;

	for (i = 0; (f = cspmu_pmu_field(a, i)) && (g = cspmu_pmu_field(b, i)); i++)
		if (strcmp(f->name, g->name) || f->word != g->word || f->bits != g->bits)
			return false;
	if (f || cspmu_pmu_field(b, i))
		return false;
	for (i = 0; (p = cspmu_pmu_named_event(a, i)) && (q = cspmu_pmu_named_event(b, i)); i++)
		if (strcmp(p->name, q->name) || strcmp(p->terms, q->terms))
			return false;
	return !p && !cspmu_pmu_named_event(b, i) && cspmu_pmu_model(a) == cspmu_pmu_model(b) &&
	       cspmu_pmu_companion(a) == cspmu_pmu_companion(b);
}

static void print_heading(const struct cspmu_pmu *pmu)
{
	const struct cspmu_model *model = cspmu_pmu_model(pmu);

	if (model && cspmu_model_is_jetson(cspmu_pmu_identifier(pmu)))
		printf("a PMU of %s: only its vendor's driver knows its events\n",
		       cspmu_jetson.title);
	else if (model)
		printf("%s (%s): %s\n", model->name, cspmu_model_chip(model)->title, model->help);
	else if (cspmu_pmu_companion(pmu))
		printf("%s (not a CoreSight PMU): %s\n", cspmu_pmu_companion(pmu)->name,
		       cspmu_pmu_help(pmu));
	else
		puts("not a CoreSight PMU");
}

static void print_tables(const struct listed *listed, size_t count)
{
	for (size_t first = 0, end; first < count; first = end) {
		const struct cspmu_pmu *pmu = listed[first].pmu;
		const struct cspmu_model *mistake = cspmu_pmu_mistaken_for(pmu);

		for (end = first + 1; end < count && are_alike(pmu, listed[end].pmu);)
			end++;
		printf("%s== ", first ? "\n" : "");
		print_heading(pmu);
		putchar('\n');
		print_pmus(listed + first, end - first);
		if (mistake) {
			printf("\nThe running driver gives it the fields and events of %s, which are wrong for it.\n"
			       "Only cycles can be counted. See \"cspmu doctor\".\n",
			       cspmu_model_chip(mistake)->title);
			continue;
		}
		print_fields(pmu);
		print_events(pmu);
	}
}

static int by_name(const void *a, const void *b)
{
	return strverscmp(cspmu_pmu_name(*(struct cspmu_pmu *const *)a),
			  cspmu_pmu_name(*(struct cspmu_pmu *const *)b));
}

/* In the order of their names, and each once. */
static int list_pmus(const struct chosen *chosen, bool json)
{
	struct listed *listed = xcalloc(chosen->count + 1, sizeof(*listed));
	int status = EXIT_DONE;
	size_t count = 0;

	if (chosen->count)
		qsort(chosen->pmus, chosen->count, sizeof(*chosen->pmus), by_name);
	for (size_t i = 0; i < chosen->count; i++) {
		if (i && chosen->pmus[i] == chosen->pmus[i - 1])
			continue;
		listed[count] = (struct listed){ .pmu = chosen->pmus[i] };
		if (read_pmu(&listed[count])) {
			release(&listed[count]);
			status = EXIT_FAILED;
		} else {
			count++;
		}
	}
	if (!json)
		print_tables(listed, count);
	for (size_t i = 0; i < count; i++) {
		if (json)
			print_json(&listed[i]);
		release(&listed[i]);
	}
	free(listed);
	return status;
}

static int choose(const struct source *source, struct cspmu_set *set, const char *pattern,
		  struct chosen *chosen)
{
	size_t room = cspmu_set_count(set) + 1;
	struct cspmu_pmu **pmus = xcalloc(room, sizeof(*pmus));
	struct cspmu_error error;
	int count = cspmu_set_match(set, pattern, pmus, room, &error);

	for (int i = 0; i < count; i++)
		*ARRAY_APPEND(chosen->pmus, chosen->count) = pmus[i];
	free(pmus);
	return count < 0 ? source_fail(source, set, NULL, pattern, &error) : EXIT_DONE;
}

static int list(const struct source *source, char **patterns, bool all, bool json)
{
	struct chosen chosen = {};
	struct cspmu_set *set;
	int status = source_open(source, &set);

	if (status)
		return status;
	for (size_t i = 0; !*patterns && i < cspmu_set_count(set); i++)
		if (all || cspmu_pmu_is_coresight(cspmu_set_pmu(set, i)))
			*ARRAY_APPEND(chosen.pmus, chosen.count) = cspmu_set_pmu(set, i);
	if (!*patterns && !all)
		status = source_need_coresight(source, set);
	for (; *patterns; patterns++)
		status |= choose(source, set, *patterns, &chosen);
	status |= list_pmus(&chosen, json);
	free(chosen.pmus);
	cspmu_set_free(set);
	return status;
}

static int list_main(int argc, char **argv)
{
	static const struct option options[] = {
		BOARD_OPTION,
		SYSFS_OPTION,
		{ "all", no_argument, NULL, 'a' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{},
	};
	struct source source = {};
	bool all = false, json = false;
	int option;

	while ((option = getopt_long(argc, argv, ":ah", options, NULL)) != -1) {
		if (option == 'a') {
			all = true;
		} else if (option == 'j') {
			json = true;
		} else if (option == 'h') {
			printf("Usage: cspmu list [OPTION...] [PMU...]\n"
			       "Show the CoreSight PMUs, or those that match, with their fields and events.\n"
			       "\n"
			       "  -a, --all         include PMUs of other kinds\n");
			print_source_help();
			printf("      --json        print one JSON object for each PMU\n"
			       "  -h, --help        show this help\n");
			return EXIT_DONE;
		} else if (!source_option(&source, option, optarg)) {
			return fail_option(option, argv);
		}
	}
	return list(&source, argv + optind, all, json);
}

COMMAND(list, 10, list_main, "show the PMUs with their fields and events");
