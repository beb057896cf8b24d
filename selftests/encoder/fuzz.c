// SPDX-License-Identifier: GPL-2.0-only
/*
 * libFuzzer target. Whatever the input, a message points inside it, and the plain string of each
 * event encodes to the same attribute.
 */
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "cspmu.h"

#define MAX_BOARDS 8

static struct cspmu_set *boards[MAX_BOARDS];
static struct cspmu_list *list, *again;

static void require(bool condition)
{
	if (!condition)
		abort();
}

static void check_message(const struct cspmu_error *error, const char *text)
{
	require(error->code && *error->message);
	require(error->offset + error->length <= strlen(text) + 1);
}

static void check_round_trip(struct cspmu_set *set, const struct cspmu_event *event)
{
	static char plain[2 * CSPMU_MAX_INPUT];
	struct perf_event_attr first, second;
	const struct cspmu_event *copy;

	require(!cspmu_event_attr(event, &first, sizeof(first), NULL));
	if (cspmu_event_format(event, plain, sizeof(plain), NULL) > CSPMU_MAX_INPUT)
		return;
	require(!cspmu_encode(set, plain, again, NULL) && cspmu_list_count(again) == 1);
	copy = cspmu_list_event(again, 0);
	require(cspmu_event_pmu(copy) == cspmu_event_pmu(event));
	require(!cspmu_event_attr(copy, &second, sizeof(second), NULL));
	require(!memcmp((char *)&first, (char *)&second, sizeof(first)));
	require(!strcmp(cspmu_event_name(copy) ?: "", cspmu_event_name(event) ?: ""));
}

static void try_board(struct cspmu_set *set, const char *text, bool worded)
{
	struct cspmu_error error;

	/* Wording an error is slow, so only one board does it for each input. */
	if (cspmu_encode(set, text, list, worded ? &error : NULL) && worded)
		check_message(&error, text);
	for (size_t i = 0; cspmu_list_warning(list, i); i++)
		check_message(cspmu_list_warning(list, i), text);
	for (size_t i = 0; i < cspmu_list_count(list); i++)
		check_round_trip(set, cspmu_list_event(list, i));
	cspmu_set_match(set, text, NULL, 0, NULL);
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
	char *text = strndup(data, size);

	list = list ?: cspmu_list_new();
	again = again ?: cspmu_list_new();
	for (size_t i = 0; i < MAX_BOARDS && cspmu_board_name(i); i++) {
		boards[i] = boards[i] ?: cspmu_set_open_board(cspmu_board_name(i), NULL);
		try_board(boards[i], text, size % 3 == i % 3);
	}
	free(text);
	return 0;
}
