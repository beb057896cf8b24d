/* SPDX-License-Identifier: GPL-2.0-only */
/* The argument of -g: how to draw call graphs. */
#ifndef REPORT_REQUEST_GRAPH_OPTIONS_H
#define REPORT_REQUEST_GRAPH_OPTIONS_H

#include <stdbool.h>

#define GRAPH_SYNTAX                                                                  \
	"a list of graph|fractal|flat|folded|none, a threshold in percent, a limit, " \
	"caller|callee and percent|period|count"

enum graph_style {
	GRAPH_NONE,
	/* A tree, with shares of all samples. */
	GRAPH_TREE,
	/* A tree, with shares of the branch above. */
	GRAPH_FRACTAL,
	/* Each stack by itself, a line for each frame. */
	GRAPH_FLAT,
	/* Each stack on one line. */
	GRAPH_FOLDED,
};

enum graph_order {
	/* ORDER_CALLER with --children, and otherwise ORDER_CALLEE. */
	ORDER_DEFAULT,
	/* From the outermost caller inwards. */
	ORDER_CALLER,
	/* From the sampled function outwards. */
	ORDER_CALLEE,
};

enum graph_value {
	GRAPH_PERCENT,
	GRAPH_PERIOD,
	GRAPH_COUNT,
};

/**
 * struct graph_options - how to draw call graphs
 * @style: their form
 * @order: their direction
 * @value: the figure beside a branch
 * @threshold: branches below this percentage are left out
 * @limit: the most stacks, or branches from one frame, to show; 0 for all
 */
struct graph_options {
	enum graph_style style;
	enum graph_order order;
	enum graph_value value;
	double threshold;
	unsigned int limit;
};

/* Return: whether @text, which may be empty, is a list as perf takes it. */
bool graph_options_parse(struct graph_options *graph, const char *text);

#endif
