// SPDX-License-Identifier: GPL-2.0-only
/* Remembering what call frame information says of an instruction, since asking libdw is slow. */
#include "callchain/internal.h"

#define MOST_REMEMBERED 16384

void rules_free(void *rules)
{
	free(((struct rules *)rules)->frame);
	free(rules);
}

/* Return: whether the caller has another value in the register. */
static bool read_rule(struct rules *rules, int number, struct register_rule *rule)
{
	rule->number = number;
	if (dwarf_frame_register(rules->frame, number, rule->room, &rule->ops, &rule->count)) {
		rule->ops = NULL;
		return true;
	}
	/* Otherwise "undefined" means nothing: libdw says it of registers that are preserved. */
	rules->outermost |= number == rules->returns && !rule->count && rule->ops;
	return rule->count;
}

static struct rules *read_rules(Dwarf_Frame *frame, int registers)
{
	struct rules head = { .frame = frame }, *rules;
	int changed[DWARF_REGISTERS] = {};
	struct register_rule trial;

	if (frame) {
		head.returns = dwarf_frame_info(frame, NULL, NULL, &head.is_signal);
		if (head.returns < 0 || dwarf_frame_cfa(frame, &head.cfa, &head.nr_cfa))
			head.cfa = NULL;
	}
	for (int number = 0; frame && number < registers; number++)
		if (read_rule(&head, number, &trial))
			changed[head.count++] = number;
	/* A rule can point into itself, so each is read again where it stays. */
	rules = xcalloc(1, sizeof(*rules) + head.count * sizeof(*rules->changed));
	*rules = head;
	for (size_t i = 0; i < head.count; i++)
		read_rule(rules, changed[i], &rules->changed[i]);
	return rules;
}

const struct rules *rules_at(struct table *known, struct dso *dso, u64 offset, int registers)
{
	struct rules *rules = table_get(known, (uintptr_t)dso, offset);

	if (rules)
		return rules;
	if (known->count == MOST_REMEMBERED)
		table_clear(known, rules_free);
	rules = read_rules(dso_frame(dso, offset), registers);
	table_put(known, (uintptr_t)dso, offset, rules);
	return rules;
}
