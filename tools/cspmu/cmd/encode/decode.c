// SPDX-License-Identifier: GPL-2.0-only
/* cspmu decode: from the words of perf_event_attr to the shortest event string. */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "cmd/command.h"
#include "common/message.h"
#include "host/checks/diagnosis.h"
#include "translate.h"

#define SEPARATORS " \t\r\n,;"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* "PMU CONFIG CONFIG1...", in which any part may also be given by name, as in config1=0x3. */
struct given_words {
	struct translation *run;
	const char *place;
	const char *pmu;
	char *terms[CSPMU_WORDS];
};

/* Drop the spaces around each "=", so that a word is a whole part. */
static void close_up(char *text)
{
	char *out = text;

	for (const char *in = text; *in; in++) {
		if (*in == '=') {
			while (out > text && out[-1] == ' ')
				out--;
		} else if (*in == ' ' && out > text && out[-1] == '=') {
			continue;
		}
		*out++ = *in;
	}
	*out = '\0';
}

static int add_word(struct given_words *given, const char *part, unsigned int *next)
{
	const char *equals = strchr(part, '=');
	size_t stem = strlen("config");
	unsigned int word = *next;

	if (equals && !strncasecmp(part, "config", stem) && equals <= part + stem + 1)
		word = equals == part + stem ? 0 : part[stem] - '0';
	else if (equals)
		word = CSPMU_WORDS;
	if (word >= CSPMU_WORDS)
		return fail("%s\"%.100s\" is not one of the words config to config4", given->place,
			    part);
	if (given->terms[word])
		return fail("%sconfig%.0u is given twice", given->place, word);
	given->terms[word] = xasprintf("config%.0u=%s", word, equals ? equals + 1 : part);
	*next = word + 1;
	return EXIT_DONE;
}

static int parse_words(struct given_words *given, char *text)
{
	unsigned int next = 0;
	char *part, *rest;

	if (!strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)))
		text += strlen(BYTE_ORDER_MARK);
	close_up(text);
	for (part = strtok_r(text, SEPARATORS, &rest); part;
	     part = strtok_r(NULL, SEPARATORS, &rest)) {
		bool names_pmu = !strncasecmp(part, "type=", 5) || !strncasecmp(part, "pmu=", 4);

		if (!given->pmu && (names_pmu || !strchr(part, '=')))
			given->pmu = names_pmu ? strchr(part, '=') + 1 : part;
		else if (add_word(given, part, &next))
			return EXIT_FAILED;
	}
	if (!given->pmu || !next)
		return fail("%sgive a PMU or its type, then config, config1 and so on",
			    given->place);
	return EXIT_DONE;
}

/* Fill in, print and release @event. Words that would miscount are shown all the same. */
static int decode_into(const struct given_words *given, struct cspmu_event *event)
{
	struct perf_event_attr attr[2];
	struct cspmu_error error;
	int status = EXIT_DONE;

	for (size_t word = 0; !status && word < CSPMU_WORDS; word++) {
		if (given->terms[word] && cspmu_event_apply(event, given->terms[word], &error)) {
			show_error(given->place, given->terms[word], &error);
			status = EXIT_FAILED;
		}
	}
	if (!status && given->run->show.format != SHOW_C &&
	    cspmu_event_attr(event, attr, sizeof(attr), &error))
		warning("%s%s", given->place, error.message);
	status = status ?: show_event(&given->run->show, event);
	cspmu_event_free(event);
	return status;
}

static int decode_type(const struct given_words *given)
{
	struct translation *run = given->run;
	bool hex = !strncasecmp(given->pmu, "0x", 2);
	struct cspmu_event *event;
	struct cspmu_error error;
	char *end;
	unsigned long long type = strtoull(given->pmu, &end, hex ? 16 : 10);
	struct perf_event_attr attr = { .type = type };

	if (*end || type > UINT32_MAX)
		return fail("%s\"%.100s\" is not a PMU's name or 32-bit type", given->place,
			    given->pmu);
	event = cspmu_decode(run->set, &attr, sizeof(attr), &error);
	if (!event)
		return source_fail(&run->source, run->set, given->place, NULL, &error);
	return decode_into(given, event);
}

static int decode_name(const struct given_words *given)
{
	struct translation *run = given->run;
	size_t room = cspmu_set_count(run->set);
	struct cspmu_pmu **pmus = xcalloc(room + 1, sizeof(*pmus));
	struct cspmu_error error;
	int count = cspmu_set_match(run->set, given->pmu, pmus, room, &error);
	int status = EXIT_DONE;

	if (count < 0)
		status = source_fail(&run->source, run->set, given->place, given->pmu, &error);
	for (int i = 0; !status && i < count; i++) {
		struct cspmu_event *event = cspmu_event_new(pmus[i], &error);

		status = event ? decode_into(given, event) : fail_error(NULL, &error);
	}
	free(pmus);
	return status;
}

static int decode_line(void *data, const char *place, const char *line)
{
	struct given_words given = { .run = data, .place = place };
	char *text;
	int status;

	if (strchr(line, '/') || strlen(line) > CSPMU_MAX_INPUT)
		return translate_event(data, place, line);
	text = xstrdup(line);
	status = parse_words(&given, text);
	if (!status && given.pmu)
		status = *given.pmu >= '0' && *given.pmu <= '9' ? decode_type(&given) :
								  decode_name(&given);
	for (size_t word = 0; word < CSPMU_WORDS; word++)
		free(given.terms[word]);
	free(text);
	return status;
}

static const struct translator decoder = {
	.help = "Usage: cspmu decode [OPTION...] PMU CONFIG [CONFIG1 [CONFIG2...]]\n"
		"       cspmu decode [OPTION...] type=N config=0x... config1=0x...\n"
		"       cspmu decode [OPTION...] EVENT...\n"
		"Print the shortest event string, of names, for the words of a perf_event_attr.\n"
		"PMU is a name, a pattern or a type. An argument of - reads one of these a line.\n",
	.format = SHOW_PERF,
	.joins = true,
	.handle = decode_line,
};

static int decode_main(int argc, char **argv)
{
	return translate(&decoder, argc, argv);
}

COMMAND(decode, 30, decode_main, "turn config words back into an event");
