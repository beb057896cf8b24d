// SPDX-License-Identifier: GPL-2.0-only
/* The key "parent": the innermost function of a sample's call chain that matches a pattern. */
#include <inttypes.h>
#include <regex.h>

#include "common/message.h"
#include "hist/key.h"

struct parents {
	regex_t pattern;
	const char *other;
	/* For each reason, the samples that matched nothing in a chain that may be incomplete. */
	u64 doubtful[CHAIN_CUTS];
};

/* Return: NULL after a message if @pattern is no extended regular expression. */
struct parents *parents_new(struct report *report, const char *pattern)
{
	struct parents *parents = xcalloc(1, sizeof(*parents));
	int error = regcomp(&parents->pattern, pattern, REG_EXTENDED | REG_NOSUB);
	char why[128];

	if (error) {
		regerror(error, &parents->pattern, why, sizeof(why));
		report->misused =
			fail_usage("--parent %s is not a regular expression: %s", pattern, why);
		free(parents);
		return NULL;
	}
	parents->other = intern("[other]");
	return parents;
}

bool parents_match(const struct parents *parents, struct symbol *symbol)
{
	return !regexec(&parents->pattern, symbol_name(symbol), 0, NULL, 0);
}

void parents_warn(const struct parents *parents)
{
	for (int cut = CUT_NONE + 1; parents && cut < CHAIN_CUTS; cut++)
		if (parents->doubtful[cut])
			warning("%" PRIu64
				" samples under [other] may have a parent, because their call chains end early: %s",
				parents->doubtful[cut], chain_cut_reason(cut));
}

void parents_free(struct parents *parents)
{
	if (!parents)
		return;
	regfree(&parents->pattern);
	free(parents);
}

/* Return: the frame's name if it matches, else "[other]". */
static const char *as_parent(struct column *column, const struct frame *frame)
{
	const struct parents *parents = column->shared->parents;
	const char *name = table_get(&column->memo, (uintptr_t)frame->function, 0);

	if (name)
		return name;
	name = frame->at.symbol && !regexec(&parents->pattern, frame->name, 0, NULL, 0) ?
		       frame->name :
		       parents->other;
	table_put(&column->memo, (uintptr_t)frame->function, 0, (void *)name);
	return name;
}

struct value identify_parent(const struct sample_context *context, struct column *column)
{
	struct parents *parents = column->shared->parents;
	const char *name = parents->other;

	for (const struct stack *at = context->stack; at && name == parents->other; at = at->caller)
		name = as_parent(column, at->frame);
	if (name == parents->other && context->stack)
		parents->doubtful[context->stack->cut] += context->sample->count;
	return (struct value){ (uintptr_t)name, 0 };
}
