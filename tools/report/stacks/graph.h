/* SPDX-License-Identifier: GPL-2.0-only */
/* Drawing stacks as a call graph, in the ways that -g offers. */
#ifndef REPORT_STACKS_GRAPH_H
#define REPORT_STACKS_GRAPH_H

#include "stacks/stacks.h"

/* Samples that went one way. @frames is what graph_frames() gave, or a tail of that. */
struct graph_path {
	const struct frame *const *frames;
	u64 samples, period;
};

/*
 * Return: the frames of @stack in the order in which they are drawn, and then NULL; to be freed.
 * @outermost, unless it is NULL, is added as a caller of them all.
 */
const struct frame **graph_frames(const struct options *options, const struct stack *stack,
				  const struct frame *outermost);

/* Draws the @count @paths, unless all are below the threshold. The period @total is 100%. */
void graph_print(FILE *out, const struct options *options, const struct graph_path *paths,
		 size_t count, u64 total);

/* Gives them as one cell: an array of objects with the members frames, samples and period. */
void graph_put_json(struct rows *rows, const struct options *options,
		    const struct graph_path *paths, size_t count, u64 total);

#endif
