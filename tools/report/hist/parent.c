// SPDX-License-Identifier: GPL-2.0-only
/* The key "parent": the innermost function of a sample's call chain that matches a pattern. */
#include <inttypes.h>
#include <regex.h>

#include "callchain/callchain.h"
#include "common/message.h"
#include "hist/key.h"

struct parents {
	regex_t pattern;
	const char *other;
	struct callchains *callchains;
	/* For each reason, the samples that matched nothing in a chain that may be incomplete. */
	u64 doubtful[CHAIN_CUTS];
};

/* Return: NULL after a message if @pattern is no extended regular expression, or after damage. */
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
	parents->callchains = callchains_new(report->data, report->machine);
	if (parents->callchains)
		return parents;
	parents_free(parents);
	return NULL;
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
	callchains_free(parents->callchains);
	free(parents);
}

/* Return: the symbol's name if it matches, else "[other]". */
static const char *as_parent(struct column *column, struct symbol *symbol)
{
	const struct parents *parents = column->shared->parents;
	const char *name = table_get(&column->memo, (uintptr_t)symbol, 0);

	if (name)
		return name;
	name = parents_match(parents, symbol) ? symbol_name(symbol) : parents->other;
	table_put(&column->memo, (uintptr_t)symbol, 0, (void *)name);
	return name;
}

struct value identify_parent(const struct probe *probe, struct column *column)
{
	struct parents *parents = column->shared->parents;
	const struct sample *sample = probe->sample;
	const struct chain *chain = callchain_of(parents->callchains, sample, probe->thread);
	const char *name = parents->other;

	for (size_t i = 0; name == parents->other && i < chain->count; i++) {
		struct location at;

		machine_locate(probe->report->machine, probe->thread, chain->calls[i].cpumode,
			       chain->calls[i].address, sample->when, &at);
		if (at.symbol)
			name = as_parent(column, at.symbol);
	}
	if (name == parents->other)
		parents->doubtful[chain->cut] += sample->count;
	return (struct value){ (uintptr_t)name, 0 };
}
