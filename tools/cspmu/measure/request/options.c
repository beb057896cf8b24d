// SPDX-License-Identifier: GPL-2.0-only
/* Taking the options that say what to measure, and when. */
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/units.h"
#include "common/usage.h"
#include "measure/control.h"
#include "request.h"

#define SEPARATORS ", \t\r\n"
#define SHORTEST_INTERVAL_NS (100 * NS_PER_US)

struct word {
	const char *name;
	unsigned int bit;
};

static const struct word targets[] = {
	{ "mem", CSPMU_MEM },
	{ "dma", CSPMU_DMA },
	{ "mmio", CSPMU_MMIO },
	{ "link", CSPMU_LINK },
	{},
};

static const struct word keys[] = {
	{ "socket", BY_SOCKET }, { "pmu", BY_PMU }, { "port", BY_PORT }, { "device", BY_DEVICE },
	{ "dev", BY_DEVICE },	 { "src", BY_SRC }, { "dst", BY_DST },	 {},
};

/* What people try in place of a target. */
static const struct {
	struct word words[5];
	const char *advice;
} guesses[] = {
	{ { { "pcie", 1 }, { "pci", 1 }, { "io", 1 } },
	  "use dma for what devices read and write, or mmio for what is sent to them" },
	{ { { "dram", 1 }, { "memory", 1 }, { "ddr", 1 }, { "cache", 1 } }, "use mem" },
	{ { { "gpu", 1 }, { "c2c", 1 }, { "nvlink", 1 }, { "cnvlink", 1 } },
	  "use link for what a GPU reads and writes, or mem for the CPUs' use of its memory" },
};

/* The bit of the word that @text starts with, or 0. */
static unsigned int find_word(const char *text, const struct word *word)
{
	size_t length = strcspn(text, SEPARATORS);

	while (word->name &&
	       (strlen(word->name) != length || strncasecmp(word->name, text, length)))
		word++;
	return word->bit;
}

/* Add the bits of a list of words. Returns NULL, or where the list lacks one of @words. */
static const char *parse_words(const char *text, const struct word *words, unsigned int *bits)
{
	text += strspn(text, SEPARATORS);
	do {
		unsigned int bit = find_word(text, words);

		if (!bit)
			return text;
		*bits |= bit;
		text += strcspn(text, SEPARATORS);
		text += strspn(text, SEPARATORS);
	} while (*text);
	return NULL;
}

const char *request_target_name(unsigned int bit)
{
	const struct word *word = targets;

	while (word->name && word->bit != bit)
		word++;
	return word->name;
}

static int take_targets(const char *text, unsigned int *bits)
{
	const char *wrong = parse_words(text, targets, bits);

	if (!wrong)
		return EXIT_DONE;
	for (size_t i = 0; i < ARRAY_SIZE(guesses); i++)
		if (find_word(wrong, guesses[i].words))
			return fail_usage("\"%.*s\" is no target: %s",
					  (int)strcspn(wrong, SEPARATORS), wrong,
					  guesses[i].advice);
	return fail_usage(
		"\"%s\" is not mem, dma, mmio or link; an event follows -e, and a command follows --",
		text);
}

static int add_patterns(struct request *request, const char *text)
{
	size_t before = request->nr_patterns;

	while (*(text += strspn(text, SEPARATORS))) {
		size_t length = strcspn(text, SEPARATORS);

		*ARRAY_APPEND(request->patterns, request->nr_patterns) = xstrndup(text, length);
		text += length;
	}
	return request->nr_patterns > before ? EXIT_DONE : fail_usage("-M needs a metric's name");
}

static int set_once(const char **member, const char *value, const char *option)
{
	if (*member)
		return fail_usage("%s can be given only once", option);
	*member = value;
	return EXIT_DONE;
}

static bool is_bar(const char *text)
{
	text += strspn(text, SEPARATORS + 1);
	return *text >= '0' && *text <= '5' && !text[1 + strspn(text + 1, SEPARATORS + 1)];
}

static int take_interval(const char *text, uint64_t *ns)
{
	if (!parse_duration(text, NS_PER_MS, ns))
		return fail_duration("-I", text, "milliseconds");
	if (*ns < SHORTEST_INTERVAL_NS)
		return fail_usage(
			"-I %s is too short: the least is 100us, and a bare number is milliseconds",
			text);
	return EXIT_DONE;
}

static int take_duration(const char *text, uint64_t *ns)
{
	if (!parse_duration(text, NS_PER_S, ns))
		return fail_duration("--duration", text, "seconds");
	return *ns ? EXIT_DONE :
		     fail_usage("--duration must be more than 0; leave it out for no limit");
}

/* One or more ranges such as "10-20,1s-2s", as perf record takes them. */
static int take_ranges(const char *text, struct session_timing *timing)
{
	for (const char *next = text;; next++) {
		size_t count = timing->nr_switches, length = strcspn(next, count % 2 ? "," : "-");
		char *time = xstrndup(next, length);
		uint64_t *ns = ARRAY_APPEND(timing->switches_ns, timing->nr_switches);
		bool valid = parse_duration(time, NS_PER_MS, ns) && (!count || *ns > ns[-1]);

		free(time);
		next += length;
		if (!valid || (!*next && count % 2 == 0))
			return fail_usage(
				"-D takes a time, -1, or rising ranges of time such as 1s-2s,5s-6s, not \"%s\"",
				text);
		if (!*next)
			return EXIT_DONE;
	}
}

static int take_delay(const char *text, struct session_timing *timing)
{
	char *end;

	timing->nr_switches = 0;
	timing->disabled = strtol(text, &end, 10) == -1 && !end[strspn(end, SEPARATORS + 1)];
	if (timing->disabled)
		return EXIT_DONE;
	if (strchr(text, '-'))
		return take_ranges(text, timing);
	if (!parse_duration(text, NS_PER_MS,
			    ARRAY_APPEND(timing->switches_ns, timing->nr_switches)))
		return fail_duration("-D", text, "milliseconds");
	return EXIT_DONE;
}

static int take_count(const char *text, uint64_t *count)
{
	if (parse_count(text, count) && *count)
		return EXIT_DONE;
	return fail_usage("--interval-count takes a number from 1 up, not \"%s\"", text);
}

int request_option(struct request *request, int option, char **argv)
{
	char *argument = optarg;

	switch (option) {
	case REQUEST_WORD:
		return take_targets(argument, &request->targets);
	case REQUEST_BY:
		if (!parse_words(argument, keys, &request->by))
			return EXIT_DONE;
		return fail_usage("--by takes socket, pmu, port, device, src and dst, not \"%s\"",
				  argument);
	case REQUEST_BAR:
		if (is_bar(argument))
			return set_once(&request->bar, argument, "--bar");
		return fail_usage("--bar takes a number from 0 to 5, not \"%s\"", argument);
	case REQUEST_RANGE:
		return set_once(&request->range, argument, "--range");
	case 'M':
		return add_patterns(request, argument);
	case 'e':
		*ARRAY_APPEND(request->events, request->nr_events) = argument;
		return EXIT_DONE;
	case REQUEST_DEV:
		*ARRAY_APPEND(request->devices, request->nr_devices) = argument;
		return EXIT_DONE;
	case REQUEST_ALL:
		request->all = true;
		return EXIT_DONE;
	case REQUEST_BANDWIDTH:
		request->bandwidth_only = true;
		return EXIT_DONE;
	case REQUEST_PORT_MAP:
		request->port_map = argument;
		return EXIT_DONE;
	case REQUEST_SYSFS:
		request->sysfs = argument;
		return EXIT_DONE;
	case 'I':
		return take_interval(argument, &request->timing.interval_ns);
	case REQUEST_DURATION:
		return take_duration(argument, &request->timing.duration_ns);
	case REQUEST_INTERVAL_COUNT:
		return take_count(argument, &request->timing.intervals);
	case 'D':
		return take_delay(argument, &request->timing);
	case REQUEST_CONTROL:
		if (control_is_valid(argument))
			return set_once(&request->timing.control, argument, "--control");
		return fail_usage("--control takes fifo:CTL[,ACK] or fd:CTL[,ACK], not \"%s\"",
				  argument);
	case REQUEST_CAPACITY:
		return set_once(&request->capacity, argument, "--capacity");
	case 'h':
		request->help = true;
		return EXIT_DONE;
	case 'a': /* perf's habit; these PMUs always see the whole machine */
		return EXIT_DONE;
	default:
		return fail_option(option, argv);
	}
}
