// SPDX-License-Identifier: GPL-2.0-only
/* Reading the argument of -g. */
#include "request/graph_options.h"

#include <limits.h>
#include <string.h>

#include "common/containers.h"

#define DEFAULT_THRESHOLD 0.5

static const char *const styles[] = { [GRAPH_NONE] = "none",
				      [GRAPH_TREE] = "graph",
				      [GRAPH_FRACTAL] = "fractal",
				      [GRAPH_FLAT] = "flat",
				      [GRAPH_FOLDED] = "folded" };
static const char *const orders[] = { [ORDER_CALLER] = "caller", [ORDER_CALLEE] = "callee" };
static const char *const values[] = {
	[GRAPH_PERCENT] = "percent", [GRAPH_PERIOD] = "period", [GRAPH_COUNT] = "count"
};

/* Return: whether @word is one of the @count @names; if so, its @index. */
static bool find_word(const char *word, const char *const *names, size_t count, size_t *index)
{
	for (*index = 0; *index < count; ++*index)
		if (names[*index] && !strcmp(names[*index], word))
			return true;
	return false;
}

/* The first number is the threshold, and the second the limit. */
static bool set_number(struct graph_options *graph, const char *word, int earlier)
{
	char *end;
	double number = strtod(word, &end);

	if (end == word || end[*end == '%'] || !(number >= 0) || earlier > 1 ||
	    number > (earlier ? UINT_MAX : 100))
		return false;
	if (earlier)
		graph->limit = number;
	else
		graph->threshold = number;
	return true;
}

bool graph_options_parse(struct graph_options *graph, const char *text)
{
	static const char separators[] = ", \t\r\n";
	int numbers = 0;

	*graph = (struct graph_options){ .style = GRAPH_TREE, .threshold = DEFAULT_THRESHOLD };
	for (text += strspn(text, separators); *text; text += strspn(text, separators)) {
		const char *word = intern_n(text, strcspn(text, separators));
		size_t index;

		if (find_word(word, styles, ARRAY_SIZE(styles), &index))
			graph->style = index;
		else if (find_word(word, orders, ARRAY_SIZE(orders), &index))
			graph->order = index;
		else if (find_word(word, values, ARRAY_SIZE(values), &index))
			graph->value = index;
		else if (strcmp(word, "function") && !set_number(graph, word, numbers++))
			return false;
		text += strlen(word);
	}
	return true;
}
