// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The letters after an event or a group. Here alone, letter case matters. */
#include <linux/perf_event.h>

#include "internal.h"

#define MAX_PRECISE 3

/* In the order of the bits below. perf itself acts on the last six, which set no attribute. */
static const char letters[] = "ukhGHIDeWPSbRX";

enum {
	USER = 1 << 0,
	KERNEL = 1 << 1,
	HYPERVISOR = 1 << 2,
	GUEST = 1 << 3,
	HOST = 1 << 4,
	NOT_IDLE = 1 << 5,
	PINNED = 1 << 6,
	EXCLUSIVE = 1 << 7,
	WEAK = 1 << 8,

	LEVELS = USER | KERNEL | HYPERVISOR,
	SIDES = GUEST | HOST,
	OF_LEADER = PINNED | EXCLUSIVE,
};

/* Naming every member of a set is the same as naming none. */
static void simplify(struct modifiers *modifiers)
{
	if ((modifiers->letters & LEVELS) == LEVELS)
		modifiers->letters &= ~LEVELS;
	if ((modifiers->letters & SIDES) == SIDES)
		modifiers->letters &= ~SIDES;
}

static int add_letter(struct context *context, struct substring place, bool of_group,
		      struct modifiers *modifiers)
{
	const char *letter = strchr(letters, *place.text);
	unsigned int bit = letter ? 1U << (letter - letters) : 0;

	if (bit == WEAK && !of_group)
		return cspmu__fail(context, place, CSPMU_ERROR_SYNTAX,
				   "the modifier W is for a group, as in {...}:W");
	if (letter ? modifiers->letters & bit : modifiers->precise++ == MAX_PRECISE)
		return cspmu__fail(context, place, CSPMU_ERROR_SYNTAX,
				   "the modifier %c is given too often", *place.text);
	modifiers->letters |= bit;
	return 0;
}

/* Take the modifiers that come next, if any. */
int cspmu__take_modifiers(struct context *context, struct substring *rest, bool of_group,
			  struct modifiers *modifiers)
{
	struct substring word = cspmu__take_name(rest, NAME_PLAIN);

	*modifiers = (struct modifiers){};
	for (size_t i = 0; i < word.length; i++)
		if (word.text[i] != 'p' && !strchr(letters, word.text[i]))
			return cspmu__fail(
				context, word, CSPMU_ERROR_SYNTAX,
				"\"%.*s\" is not made of modifiers (%sp); is a comma or a slash missing before it?",
				SHOWN(word), letters);
	for (size_t i = 0; i < word.length; i++)
		if (add_letter(context, (struct substring){ word.text + i, 1 }, of_group,
			       modifiers))
			return -1;
	simplify(modifiers);
	return 0;
}

void cspmu__inherit_modifiers(struct modifiers *member, struct modifiers group, bool leads)
{
	member->letters |= group.letters & ~(leads ? WEAK : WEAK | OF_LEADER);
	member->precise += group.precise;
	simplify(member);
}

int cspmu__check_modifiers(struct context *context, struct substring place,
			   const struct cspmu_event *event, bool leads)
{
	unsigned int excluding = event->modifiers.letters & (LEVELS | SIDES | NOT_IDLE);

	if (event->modifiers.precise > MAX_PRECISE)
		return cspmu__fail(context, place, CSPMU_ERROR_SYNTAX,
				   "the modifier p is given too often");
	if (!leads && (event->modifiers.letters & OF_LEADER))
		return cspmu__fail(context, event->place, CSPMU_ERROR_CONFLICT,
				   "only a whole group can be pinned or exclusive; write {...}:D");
	if (excluding && event->pmu->model)
		return cspmu__fail(
			context, place, CSPMU_ERROR_CONFLICT,
			"%s counts outside the CPUs and cannot tell what they were running; drop the modifier %c",
			event->pmu->name, letters[__builtin_ctz(excluding)]);
	return 0;
}

void cspmu__modifiers_to_attr(struct modifiers modifiers, struct perf_event_attr *attr)
{
	unsigned int set = modifiers.letters;

	attr->exclude_user = (set & LEVELS) && !(set & USER);
	attr->exclude_kernel = (set & LEVELS) && !(set & KERNEL);
	attr->exclude_hv = (set & LEVELS) && !(set & HYPERVISOR);
	attr->exclude_guest = (set & SIDES) == HOST;
	attr->exclude_host = (set & SIDES) == GUEST;
	attr->exclude_idle = !!(set & NOT_IDLE);
	attr->pinned = !!(set & PINNED);
	attr->exclusive = !!(set & EXCLUSIVE);
	attr->precise_ip = modifiers.precise;
}

/* @text has MODIFIERS_SIZE bytes. */
void cspmu__format_modifiers(struct modifiers modifiers, char *text)
{
	for (size_t i = 0; letters[i]; i++)
		if (modifiers.letters & 1U << i)
			*text++ = letters[i];
	while (modifiers.precise--)
		*text++ = 'p';
	*text = '\0';
}
