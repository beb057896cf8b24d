// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The result of encoding. A list keeps its memory, so that encoding again allocates nothing. */
#include <stdlib.h>

#include "internal.h"

struct cspmu_list *cspmu_list_new(void)
{
	struct cspmu_list *list = malloc(sizeof(*list) + MAX_WARNINGS * sizeof(*list->warnings));

	if (list)
		*list = (struct cspmu_list){ .warnings = (struct cspmu_error *)(list + 1) };
	return list;
}

void cspmu_list_free(struct cspmu_list *list)
{
	if (!list)
		return;
	free(list->events);
	free(list->strings);
	free(list);
}

/* Empty the list, and make room for the strings of an input. Fails only for memory. */
int cspmu__list_reset(struct cspmu_list *list, size_t input_length)
{
	/* Each event is kept once, and so is its label, which is a part of it. */
	size_t room = 2 * (input_length + 1);

	list->count = 0;
	list->warning_count = 0;
	list->strings_used = 0;
	if (room <= list->strings_room)
		return 0;
	free(list->strings);
	list->strings = malloc(room);
	list->strings_room = list->strings ? room : 0;
	return list->strings ? 0 : -1;
}

char *cspmu__list_keep(struct cspmu_list *list, struct substring text)
{
	char *copy = memcpy(list->strings + list->strings_used, text.text, text.length);

	copy[text.length] = '\0';
	list->strings_used += text.length + 1;
	return copy;
}

/* Room for one more event in the context's list, for what was typed at @place. */
struct cspmu_event *cspmu__list_add(struct context *context, struct substring place)
{
	struct cspmu_list *list = context->list;

	if (list->count == CSPMU_MAX_EVENTS) {
		cspmu__fail(context, place, CSPMU_ERROR_LIMIT,
			    "the string expands to more than the limit of %d events",
			    CSPMU_MAX_EVENTS);
		return NULL;
	}
	if (list->count == list->room) {
		size_t room = list->room ? 2 * list->room : 4;
		struct cspmu_event *events = reallocarray(list->events, room, sizeof(*events));

		if (!events) {
			cspmu__fail_memory(context);
			return NULL;
		}
		list->events = events;
		list->room = room;
	}
	return &list->events[list->count++];
}

size_t cspmu_list_count(const struct cspmu_list *list)
{
	return list->count;
}

const struct cspmu_event *cspmu_list_event(const struct cspmu_list *list, size_t index)
{
	return index < list->count ? &list->events[index] : NULL;
}

size_t cspmu_list_leader(const struct cspmu_list *list, size_t index)
{
	return index < list->count ? list->events[index].leader : index;
}

const struct cspmu_error *cspmu_list_warning(const struct cspmu_list *list, size_t index)
{
	return index < list->warning_count ? &list->warnings[index] : NULL;
}
