// SPDX-License-Identifier: GPL-2.0-only
/*
 * Drawing call graphs. No tree is built: the paths are divided by their next frame on the way down,
 * so a branch below the threshold costs nothing more.
 */
#include "stacks/graph.h"

#include <inttypes.h>

#include "common/text.h"

#define MARGIN "          "

/* A path, as far as it is still to be drawn, in the list of its branch. */
struct strand {
	struct graph_path path;
	struct strand *next;
};

/* The paths that agree up to and including @frame. */
struct limb {
	const struct frame *frame;
	struct strand *strands;
	u64 samples, period;
};

struct drawing {
	FILE *out;
	const struct graph_options *graph;
	u64 total;
};

const struct frame **graph_frames(const struct options *options, const struct stack *stack,
				  const struct frame *outermost)
{
	enum graph_order order = options->graph.order;
	bool inwards = order == ORDER_CALLER || (order == ORDER_DEFAULT && options->children);
	size_t count = stack->depth + !!outermost;
	const struct frame **frames = xcalloc(count + 1, sizeof(*frames));

	for (size_t i = 0; i < count; i++, stack = stack ? stack->caller : NULL)
		frames[inwards ? count - 1 - i : i] = stack ? stack->frame : outermost;
	return frames;
}

static double percent_of(u64 period, u64 whole)
{
	return 100.0 * period / MAX(whole, 1);
}

/* Return: the characters that were written. */
static int put_value(const struct drawing *drawing, u64 samples, u64 period, u64 whole)
{
	if (drawing->graph->value == GRAPH_PERCENT)
		return fprintf(drawing->out, "%.2f%%", percent_of(period, whole));
	return fprintf(drawing->out, "%" PRIu64,
		       drawing->graph->value == GRAPH_COUNT ? samples : period);
}

static void put_name(const struct drawing *drawing, const struct frame *frame)
{
	text_write(drawing->out, TEXT_TERMINAL, frame_label(frame));
}

static int heaviest_limb_first(const void *left, const void *right)
{
	const struct limb *a = left, *b = right;

	return COMPARE(b->period, a->period) ?: strcmp(a->frame->name, b->frame->name);
}

/* Uses up @parent. Return: the limbs that grow from it and are shown, in order and to be freed. */
static struct limb *divide(const struct drawing *drawing, const struct limb *parent, u64 whole,
			   size_t *count)
{
	struct table numbers = { 0 };
	struct limb *limbs = NULL;

	*count = 0;
	for (struct strand *strand = parent->strands, *next; strand; strand = next) {
		const struct frame *frame = *strand->path.frames++;
		uintptr_t number;
		struct limb *limb;

		next = strand->next;
		if (!frame)
			continue;
		number = (uintptr_t)table_get(&numbers, (uintptr_t)frame->function, 0);
		if (!number) {
			ARRAY_APPEND(limbs, *count)->frame = frame;
			number = *count;
			table_put(&numbers, (uintptr_t)frame->function, 0, (void *)number);
		}
		limb = &limbs[number - 1];
		strand->next = limb->strands;
		limb->strands = strand;
		limb->samples += strand->path.samples;
		limb->period += strand->path.period;
	}
	table_clear(&numbers, NULL);
	SORT(limbs, *count, heaviest_limb_first);
	if (drawing->graph->limit)
		*count = MIN(*count, drawing->graph->limit);
	while (*count && percent_of(limbs[*count - 1].period, whole) < drawing->graph->threshold)
		--*count;
	return limbs;
}

/* A limb that takes all its parent's samples goes straight down, with no figure of its own. */
static void draw_below(const struct drawing *drawing, struct limb parent, const char *margin)
{
	u64 whole = drawing->graph->style == GRAPH_FRACTAL ? parent.period : drawing->total;
	size_t count;
	struct limb *limbs = divide(drawing, &parent, whole, &count);

	while (parent.frame && count == 1 && limbs->samples == parent.samples) {
		fputs(margin, drawing->out);
		put_name(drawing, limbs->frame);
		fputc('\n', drawing->out);
		parent = *limbs;
		free(limbs);
		limbs = divide(drawing, &parent, whole, &count);
	}
	for (size_t i = 0; i < count; i++) {
		bool last = i + 1 == count;
		char *deeper;
		int width;

		fprintf(drawing->out, "%s%c--", margin, last ? '`' : '|');
		width = put_value(drawing, limbs[i].samples, limbs[i].period, whole);
		fputs("--", drawing->out);
		put_name(drawing, limbs[i].frame);
		fputc('\n', drawing->out);
		deeper = xasprintf("%s%c%*s", margin, last ? ' ' : '|', width + 4, "");
		draw_below(drawing, limbs[i], deeper);
		free(deeper);
	}
	free(limbs);
}

static void draw_tree(const struct drawing *drawing, const struct graph_path *paths, size_t count)
{
	struct strand *strands = xcalloc(count, sizeof(*strands));
	struct limb root = { 0 };

	for (size_t i = 0; i < count; i++) {
		strands[i] = (struct strand){ paths[i], root.strands };
		root.strands = &strands[i];
		root.samples += paths[i].samples;
		root.period += paths[i].period;
	}
	draw_below(drawing, root, MARGIN);
	free(strands);
}

static int by_frames(const void *left, const void *right)
{
	const struct frame *const *a = ((const struct graph_path *)left)->frames;
	const struct frame *const *b = ((const struct graph_path *)right)->frames;

	for (; *a && *b; a++, b++)
		if ((*a)->function != (*b)->function)
			return COMPARE((*a)->function->id, (*b)->function->id) ?:
				       strcmp((*a)->name, (*b)->name);
	return !!*a - !!*b;
}

static int heaviest_path_first(const void *left, const void *right)
{
	const struct graph_path *a = left, *b = right;

	return COMPARE(b->period, a->period) ?: by_frames(a, b);
}

/* Return: those of the @count distinct @paths that are shown, in order and to be freed. */
static struct graph_path *list_paths(const struct graph_options *graph,
				     const struct graph_path *paths, size_t *count, u64 total)
{
	struct graph_path *list = xcalloc(*count, sizeof(*list));
	size_t kept = 0;

	for (size_t i = 0; i < *count; i++)
		list[i] = paths[i];
	SORT(list, *count, by_frames);
	for (size_t i = 0; i < *count; i++) {
		if (i + 1 < *count && !by_frames(&list[i], &list[i + 1])) {
			list[i + 1].samples += list[i].samples;
			list[i + 1].period += list[i].period;
		} else if (percent_of(list[i].period, total) >= graph->threshold) {
			list[kept++] = list[i];
		}
	}
	SORT(list, kept, heaviest_path_first);
	*count = graph->limit ? MIN(kept, graph->limit) : kept;
	return list;
}

static void draw_list(const struct drawing *drawing, const struct graph_path *paths, size_t count)
{
	struct graph_path *list = list_paths(drawing->graph, paths, &count, drawing->total);
	bool flat = drawing->graph->style == GRAPH_FLAT;

	for (const struct graph_path *path = list; path < list + count; path++) {
		fputs(flat ? MARGIN : "", drawing->out);
		put_value(drawing, path->samples, path->period, drawing->total);
		for (const struct frame *const *frame = path->frames; *frame; frame++) {
			fputs(flat		    ? "\n    " MARGIN :
			      frame == path->frames ? " " :
						      ";",
			      drawing->out);
			put_name(drawing, *frame);
		}
		fputc('\n', drawing->out);
	}
	free(list);
}

void graph_print(FILE *out, const struct options *options, const struct graph_path *paths,
		 size_t count, u64 total)
{
	struct drawing drawing = { out, &options->graph, total };

	if (options->graph.style == GRAPH_FLAT || options->graph.style == GRAPH_FOLDED)
		draw_list(&drawing, paths, count);
	else
		draw_tree(&drawing, paths, count);
}

void graph_put_json(struct rows *rows, const struct options *options,
		    const struct graph_path *paths, size_t count, u64 total)
{
	struct graph_path *list = list_paths(&options->graph, paths, &count, total);

	rows_begin_array(rows);
	for (const struct graph_path *path = list; path < list + count; path++) {
		rows_begin_object(rows);
		rows_member(rows, "frames");
		rows_begin_array(rows);
		for (const struct frame *const *frame = path->frames; *frame; frame++)
			rows_text(rows, frame_label(*frame));
		rows_end(rows);
		rows_member(rows, "samples");
		rows_u64(rows, path->samples);
		rows_member(rows, "period");
		rows_u64(rows, path->period);
		rows_end(rows);
	}
	rows_end(rows);
	free(list);
}
