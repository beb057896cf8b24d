// SPDX-License-Identifier: GPL-2.0-only
/* Taking the options that say what to measure, and when. */
#include <stdlib.h>
#include <string.h>

#include "command.h"
#include "common/message.h"
#include "common/units.h"
#include "target.h"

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

/* Add the bits of a list of words. False if the list is empty or has another word. */
static bool parse_words(const char *text, const struct word *words, unsigned int *bits)
{
	text += strspn(text, SEPARATORS);
	do {
		size_t length = strcspn(text, SEPARATORS);
		const struct word *word = words;

		while (word->name &&
		       (strlen(word->name) != length || strncasecmp(word->name, text, length)))
			word++;
		if (!word->name)
			return false;
		*bits |= word->bit;
		text += length + strspn(text + length, SEPARATORS);
	} while (*text);
	return true;
}

static int add_patterns(struct target *target, const char *text)
{
	size_t before = target->nr_patterns;

	while (*(text += strspn(text, SEPARATORS))) {
		size_t length = strcspn(text, SEPARATORS);

		*ARRAY_APPEND(target->patterns, target->nr_patterns) = xstrndup(text, length);
		text += length;
	}
	return target->nr_patterns > before ? EXIT_DONE : fail_usage("-M needs a metric's name");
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
		return fail_usage("-I takes a time such as 1s, 250ms or 250, not \"%s\"", text);
	if (*ns < SHORTEST_INTERVAL_NS)
		return fail_usage(
			"-I %s is too short: the least is 100us, and a bare number is milliseconds",
			text);
	return EXIT_DONE;
}

static int take_duration(const char *text, uint64_t *ns)
{
	if (parse_duration(text, NS_PER_S, ns) && *ns)
		return EXIT_DONE;
	return fail_usage("--duration takes a time such as 10s, not \"%s\"", text);
}

static int take_count(const char *text, uint64_t *count)
{
	char *end;

	*count = strtoull(text, &end, 10);
	if (*count && !strchr(text, '-') && !end[strspn(end, " \t\r\n")])
		return EXIT_DONE;
	return fail_usage("--interval-count takes a number from 1 up, not \"%s\"", text);
}

int target_option(struct target *target, int option, char **argv)
{
	char *argument = optarg;

	switch (option) {
	case TARGET_WORD:
		if (parse_words(argument, targets, &target->targets))
			return EXIT_DONE;
		return fail_usage(
			"\"%s\" is not mem, dma, mmio or link; an event follows -e, and a command follows --",
			argument);
	case TARGET_BY:
		if (parse_words(argument, keys, &target->by))
			return EXIT_DONE;
		return fail_usage("--by takes socket, pmu, port, device, src and dst, not \"%s\"",
				  argument);
	case TARGET_BAR:
		if (is_bar(argument))
			return set_once(&target->bar, argument, "--bar");
		return fail_usage("--bar takes a number from 0 to 5, not \"%s\"", argument);
	case TARGET_RANGE:
		return set_once(&target->range, argument, "--range");
	case 'M':
		return add_patterns(target, argument);
	case 'e':
		*ARRAY_APPEND(target->events, target->nr_events) = argument;
		return EXIT_DONE;
	case TARGET_DEV:
		*ARRAY_APPEND(target->devices, target->nr_devices) = argument;
		return EXIT_DONE;
	case TARGET_ALL:
		target->all = true;
		return EXIT_DONE;
	case TARGET_BANDWIDTH:
		target->bandwidth_only = true;
		return EXIT_DONE;
	case TARGET_PORT_MAP:
		target->port_map = argument;
		return EXIT_DONE;
	case TARGET_SYSFS:
		target->sysfs = argument;
		return EXIT_DONE;
	case 'I':
		return take_interval(argument, &target->timing.interval_ns);
	case TARGET_DURATION:
		return take_duration(argument, &target->timing.duration_ns);
	case TARGET_INTERVAL_COUNT:
		return take_count(argument, &target->timing.intervals);
	case 'h':
		target->help = true;
		return EXIT_DONE;
	case 'a': /* perf's habit; these PMUs always see the whole machine */
		return EXIT_DONE;
	default:
		return fail_option(option, argv);
	}
}
