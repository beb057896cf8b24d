// SPDX-License-Identifier: GPL-2.0-only
/* Reading the filter options, and applying them to samples. */
#include <ctype.h>
#include <errno.h>

#include "common/message.h"
#include "request/filter.h"

#define BLANKS " \t\r\n"

static const struct {
	const char *option, *example;
	/* What the samples must have, and how to record it. */
	u64 sample_type;
	const char *what, *remedy;
} kinds[FILTER_KINDS] = {
	[FILTER_COMM] = { "--comms", "bash,sshd", PERF_SAMPLE_TID, "thread ids", "-e EVENT" },
	[FILTER_DSO] = { "--dsos", "libc.so.6", PERF_SAMPLE_IP, "addresses", "-e EVENT" },
	[FILTER_SYMBOL] = { "--symbols", "main,memcpy", PERF_SAMPLE_IP, "addresses", "-e EVENT" },
	[FILTER_PID] = { "--pid", "412,413", PERF_SAMPLE_TID, "thread ids", "-e EVENT" },
	[FILTER_TID] = { "--tid", "412,413", PERF_SAMPLE_TID, "thread ids", "-e EVENT" },
	[FILTER_CPU] = { "--cpu", "0-3,8", PERF_SAMPLE_CPU, "CPU numbers", "--sample-cpu" },
	[FILTER_SOCKET] = { "--socket-filter", "0", PERF_SAMPLE_CPU,
			    "CPU numbers and the CPU topology", "--sample-cpu" },
	[FILTER_TIME] = { "--time", "1042.5,1043.25 (seconds, as the report prints them)",
			  PERF_SAMPLE_TIME, "time stamps", "-T" },
};

/* In &struct filter.names: a name of --symbols that has been cut before its parameters. */
#define WITHOUT_PARAMETERS FILTER_KINDS

static const char *skip_blanks(const char *text)
{
	return text + strspn(text, BLANKS);
}

static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

/* A comma between brackets is part of a name, as in "map<int, int>::find". */
static size_t name_length(const char *text)
{
	size_t length = 0;

	for (int depth = 0; text[length] && (text[length] != ',' || depth > 0); length++)
		depth += !!strchr("<(", text[length]) - !!strchr(">)", text[length]);
	return length;
}

static void add_name(struct filter *filter, enum filter_kind kind, const char *text, size_t length)
{
	const char *name;

	for (; length && isspace((u8)*text); length--)
		text++;
	while (length && isspace((u8)text[length - 1]))
		length--;
	name = intern_n(text, length);
	table_put(&filter->names, (uintptr_t)name, kind, (void *)name);
}

/* Brackets need not pair up ("operator<"), so every reading of the list is entered. */
static bool add_names(struct filter *filter, enum filter_kind kind, const char *text)
{
	if (!text[strspn(text, BLANKS ",")])
		return false;
	for (const char *item = text; *item; item += *item == ',') {
		add_name(filter, kind, item, name_length(item));
		add_name(filter, kind, item, strcspn(item, ","));
		/* Some builds of perf show parameters, which only our names of overloads have. */
		if (kind == FILTER_SYMBOL)
			add_name(filter, WITHOUT_PARAMETERS, item,
				 MIN(strcspn(item, "("), name_length(item)));
		item += strcspn(item, ",");
	}
	return true;
}

static bool read_number(const char **text, u64 *number)
{
	const char *start = skip_blanks(*text);
	char *end;

	errno = 0;
	*number = strtoull(start, &end, 10);
	*text = end;
	return is_digit(*start) && !errno;
}

static bool add_range(struct filter *filter, enum filter_kind kind, struct range range)
{
	*ARRAY_APPEND(filter->ranges[kind], filter->nr_ranges[kind]) = range;
	return range.first <= range.last;
}

/* "1,4-7" */
static bool add_numbers(struct filter *filter, enum filter_kind kind, const char *text)
{
	do {
		struct range range;

		if (!read_number(&text, &range.first))
			return false;
		range.last = range.first;
		text = skip_blanks(text);
		if (*text == '-' && (text++, !read_number(&text, &range.last)))
			return false;
		if (!add_range(filter, kind, range))
			return false;
		text += strspn(text, BLANKS ",");
	} while (*text);
	return true;
}

/* Leaves @ns as it is if no number is there. A double would lose the last digits. */
static bool read_seconds(const char **text, u64 *ns)
{
	u64 seconds, unit = NS_PER_S;

	if (!is_digit(**text))
		return true;
	if (!read_number(text, &seconds) || seconds >= UINT64_MAX / NS_PER_S)
		return false;
	*ns = seconds * NS_PER_S;
	if (**text == '.')
		for ((*text)++; is_digit(**text); (*text)++)
			*ns += (**text - '0') * (unit /= 10);
	return true;
}

/* "START,STOP", where either may be left out; blanks separate several. */
static bool add_times(struct filter *filter, const char *text)
{
	do {
		struct range range = { 0, TIME_NONE - 1 };

		text = skip_blanks(text);
		if (!read_seconds(&text, &range.first))
			return false;
		text = skip_blanks(text);
		if (*text != ',')
			return false;
		text = skip_blanks(text + 1);
		if (!read_seconds(&text, &range.last) || !add_range(filter, FILTER_TIME, range))
			return false;
	} while (*skip_blanks(text));
	return true;
}

int filter_add(struct filter *filter, enum filter_kind kind, const char *text)
{
	bool valid = kind <= FILTER_SYMBOL ? add_names(filter, kind, text) :
		     kind == FILTER_TIME   ? add_times(filter, text) :
					     add_numbers(filter, kind, text);

	filter->kinds |= 1U << kind;
	if (!valid)
		fail("%s cannot be \"%s\"; it takes, for example, %s", kinds[kind].option, text,
		     kinds[kind].example);
	return valid ? 0 : -1;
}

void filter_clear(struct filter *filter)
{
	table_clear(&filter->names, NULL);
	for (int kind = 0; kind < FILTER_KINDS; kind++)
		free(filter->ranges[kind]);
	*filter = (struct filter){ 0 };
}

int filter_check(const struct filter *filter, const struct perfdata *data)
{
	u64 recorded = 0;

	for (size_t i = 0; i < data->nr_events; i++)
		recorded |= data->events[i]->sample_type | data->events[i]->implied;
	for (int kind = 0; kind < FILTER_KINDS; kind++) {
		if (!filter_uses(filter, kind) || (recorded & kinds[kind].sample_type &&
						   (kind != FILTER_SOCKET || data->env.nr_sockets)))
			continue;
		fail("%s needs %s, which the samples in %s lack; \"perf record %s\" provides them",
		     kinds[kind].option, kinds[kind].what, data->path, kinds[kind].remedy);
		return -1;
	}
	return 0;
}

static bool has_name(const struct filter *filter, enum filter_kind kind, const char *name)
{
	return table_get(&filter->names, (uintptr_t)name, kind);
}

static bool allows(const struct filter *filter, enum filter_kind kind, u64 value)
{
	for (size_t i = 0; i < filter->nr_ranges[kind]; i++)
		if (value >= filter->ranges[kind][i].first && value <= filter->ranges[kind][i].last)
			return true;
	return !filter->nr_ranges[kind];
}

/*
 * Reports of counts give the seconds since the start. perf, and the key "time", give those of the
 * recording's clock, which is what a span means if it names a moment beyond the recording's length.
 */
struct range filter_time_range(const struct filter *filter, size_t index,
			       const struct perfdata *data)
{
	struct range range = filter->ranges[FILTER_TIME][index];
	u64 origin = data->counting_start, named = range.first ?: range.last;

	if (named >= origin && named > data->last_time - MIN(origin, data->last_time))
		return range;
	range.first += origin;
	range.last += MIN(origin, TIME_NONE - 1 - range.last);
	return range;
}

static bool allows_time(const struct filter *filter, const struct perfdata *data, u64 time)
{
	for (size_t i = 0; i < filter->nr_ranges[FILTER_TIME]; i++) {
		struct range range = filter_time_range(filter, i, data);

		if (time >= range.first && time <= range.last)
			return true;
	}
	return !filter->nr_ranges[FILTER_TIME];
}

bool filter_sample(const struct filter *filter, const struct perfdata *data,
		   const struct sample *sample, const struct thread *thread)
{
	if (filter_uses(filter, FILTER_COMM) &&
	    !(thread && has_name(filter, FILTER_COMM, thread_comm(thread, sample->when))))
		return false;
	return allows(filter, FILTER_PID, thread ? thread->pid : sample->pid) &&
	       allows(filter, FILTER_TID, sample->tid) && allows(filter, FILTER_CPU, sample->cpu) &&
	       allows(filter, FILTER_SOCKET, perfdata_socket(data, sample->cpu)) &&
	       allows_time(filter, data, sample->time);
}

/* A name without parameters stands for all overloads, and one with them for only that one. */
static bool has_symbol(const struct filter *filter, struct symbol *symbol)
{
	return has_name(filter, FILTER_SYMBOL, symbol_name(symbol)) ||
	       has_name(filter, FILTER_SYMBOL, symbol_plain_name(symbol)) ||
	       has_name(filter, WITHOUT_PARAMETERS, symbol_name(symbol));
}

bool filter_location(const struct filter *filter, const struct location *location)
{
	const struct dso *dso = location->map ? location->map->dso : NULL;

	if (filter_uses(filter, FILTER_DSO) && !(dso && (has_name(filter, FILTER_DSO, dso->name) ||
							 has_name(filter, FILTER_DSO, dso->path))))
		return false;
	return !filter_uses(filter, FILTER_SYMBOL) ||
	       (location->symbol && has_symbol(filter, location->symbol));
}
