// SPDX-License-Identifier: GPL-2.0-only
/* A table of symbols: one name for each address, chosen as perf chooses, and quick to search. */
#include "symbols/internal.h"

#define PAGE 4096

void symtab_add(struct symtab *symtab, u64 start, u64 size, const char *name, u8 type, u8 binding)
{
	*ARRAY_APPEND(symtab->candidates, symtab->nr_candidates) = (struct candidate){
		.start = start,
		.end = start + MIN(size, UINT64_MAX - start),
		.name = name,
		.order = symtab->nr_added++,
		.type = type,
		.binding = binding,
	};
}

static int by_start(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->order, b->order);
}

/* A size counts most, then a type, then a strong binding, then a global one. */
static int rank(const struct candidate *c)
{
	return (c->end > c->start) << 3 | (c->type != STT_NOTYPE) << 2 |
	       (c->binding != STB_WEAK) << 1 | (c->binding == STB_GLOBAL);
}

/* Among equals, fewer leading underscores win, and then the longer name. */
static bool is_better(const struct candidate *challenger, const struct candidate *holder)
{
	const char *a, *b;

	if (rank(challenger) != rank(holder) || !strcmp(challenger->name, holder->name))
		return rank(challenger) > rank(holder);
	a = demangle(challenger->name);
	b = demangle(holder->name);
	return (COMPARE(strspn(b, "_"), strspn(a, "_")) ?: COMPARE(strlen(a), strlen(b))) > 0;
}

/* Sorts the candidates, gives each an end, and keeps one for each start. */
void symtab_settle(struct symtab *symtab)
{
	struct candidate *all = symtab->candidates;
	size_t count = symtab->nr_candidates, kept = 0;

	SORT(all, count, by_start);
	for (size_t i = 0; i < count; i++) {
		if (all[i].end == all[i].start)
			all[i].end = i + 1 < count ? all[i + 1].start :
						     roundup(all[i].start, PAGE) + PAGE;
		if (!kept || all[kept - 1].start != all[i].start)
			all[kept++] = all[i];
		else if (is_better(&all[i], &all[kept - 1]))
			all[kept - 1] = all[i];
	}
	symtab->nr_candidates = kept;
}

static void add_span(struct symtab *symtab, u64 start, struct symbol *owner)
{
	if (symtab->nr_spans && symtab->starts[symtab->nr_spans - 1] == start)
		symtab->nr_spans--;
	symtab->starts[symtab->nr_spans] = start;
	symtab->owners[symtab->nr_spans++] = owner;
}

/* Where symbols overlap, the one that starts last wins; when it ends, an outer one shows again. */
static void cut_spans(struct symtab *symtab, size_t count)
{
	struct symbol **open = xcalloc(count, sizeof(*open));
	size_t depth = 0;

	symtab->starts = xcalloc(2 * count, sizeof(*symtab->starts));
	symtab->owners = xcalloc(2 * count, sizeof(*symtab->owners));
	for (size_t i = 0; i <= count; i++) {
		while (depth && (i == count || open[depth - 1]->end <= symtab->symbols[i].start)) {
			u64 end = open[depth - 1]->end;

			while (depth && open[depth - 1]->end <= end)
				depth--;
			add_span(symtab, end, depth ? open[depth - 1] : NULL);
		}
		if (i < count) {
			open[depth++] = &symtab->symbols[i];
			add_span(symtab, symtab->symbols[i].start, &symtab->symbols[i]);
		}
	}
	free(open);
}

/* Return: the first span from @span on that has no owner yet. @next links those that have one. */
static size_t next_free_span(size_t *next, size_t span)
{
	while (next[span] != span)
		span = next[span] = next[next[span]];
	return span;
}

/* A JIT compiler reuses memory, so where its symbols overlap, the one that it listed last wins. */
static void cut_spans_by_age(struct symtab *symtab, size_t count)
{
	u64 *starts = xcalloc(2 * count, sizeof(*starts));
	size_t *next = xcalloc(2 * count, sizeof(*next)), spans;

	for (size_t i = 0; i < count; i++) {
		starts[2 * i] = symtab->symbols[i].start;
		starts[2 * i + 1] = symtab->symbols[i].end;
	}
	spans = sort_distinct(starts, 2 * count);
	symtab->starts = starts;
	symtab->nr_spans = spans;
	symtab->owners = xcalloc(spans, sizeof(*symtab->owners));
	for (size_t i = 0; i < spans; i++)
		next[i] = i;
	for (size_t i = count; i--;) {
		struct symbol *symbol = &symtab->symbols[i];
		size_t span = last_not_above(starts, spans, symbol->start);

		while (span = next_free_span(next, span), starts[span] < symbol->end) {
			symtab->owners[span] = symbol;
			next[span] = span + 1;
		}
	}
	free(next);
}

static void fill_buckets(struct symtab *symtab)
{
	u64 base = symtab->starts[0], extent = symtab->starts[symtab->nr_spans - 1] - base;
	size_t span = 0;

	while (extent >> symtab->shift > 2 * symtab->nr_spans)
		symtab->shift++;
	symtab->nr_buckets = (extent >> symtab->shift) + 1;
	symtab->buckets = xcalloc(symtab->nr_buckets + 1, sizeof(*symtab->buckets));
	for (u64 bucket = 0; bucket < symtab->nr_buckets; bucket++) {
		while (span + 1 < symtab->nr_spans &&
		       symtab->starts[span + 1] - base <= bucket << symtab->shift)
			span++;
		symtab->buckets[bucket] = span;
	}
	symtab->buckets[symtab->nr_buckets] = symtab->nr_spans - 1;
}

/* Turns the candidates into symbols. No more can be added. */
void symtab_index(struct symtab *symtab, struct dso *dso)
{
	size_t count = 0;

	if (dso->kind != DSO_JIT)
		symtab_settle(symtab);
	symtab->symbols = xcalloc(symtab->nr_candidates, sizeof(*symtab->symbols));
	for (size_t i = 0; i < symtab->nr_candidates; i++) {
		const struct candidate *c = &symtab->candidates[i];

		if (c->end > c->start)
			symtab->symbols[count++] = (struct symbol){
				.start = c->start,
				.end = c->end,
				.raw_name = c->name,
				.dso = dso,
				.is_data = c->type == STT_OBJECT,
			};
	}
	free(symtab->candidates);
	symtab->candidates = NULL;
	symtab->nr_candidates = 0;
	symtab->nr_symbols = count;
	if (!count)
		return;
	(dso->kind == DSO_JIT ? cut_spans_by_age : cut_spans)(symtab, count);
	fill_buckets(symtab);
}

void symtab_clear(struct symtab *symtab)
{
	free(symtab->candidates);
	free(symtab->symbols);
	free(symtab->starts);
	free(symtab->owners);
	free(symtab->buckets);
	*symtab = (struct symtab){ 0 };
}
