// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding where the hardware started and stopped. The recorder copies out whatever has gathered in
 * a ring buffer, as one AUXTRACE record; only the kernel's AUX records, the marks, tell where in
 * that the stream of packets breaks. No byte of the file becomes part of two fragments.
 */
#include "trace/recording.h"

/* The recorder pads each buffer to a multiple of this. */
#define PADDING 8

struct cutter {
	struct trace *trace;
	struct fragment *mark, *end;
	/* The last mark that was used. */
	const struct fragment *previous;
};

static int by_place(const void *left, const void *right)
{
	const struct fragment *a = left, *b = right;

	return COMPARE(a->queue, b->queue)		 ?:
		       COMPARE(a->position, b->position) ?:
							   COMPARE(a->index, b->index);
}

static void sort(struct fragment *list, size_t count, const struct fragment *first_buffer)
{
	bool per_thread = first_buffer->cpu == -1;
	s32 usual = per_thread ? first_buffer->tid : first_buffer->cpu;

	for (size_t i = 0; i < count; i++) {
		list[i].queue = per_thread ? list[i].tid : list[i].cpu;
		if (list[i].queue == -1)
			list[i].queue = usual;
	}
	SORT(list, count, by_place);
}

static void advance(struct fragment *fragment, u64 size)
{
	fragment->position += size;
	fragment->offset += size;
	fragment->size -= size;
}

/* The kernel announced these bytes, but the file does not have them. */
static void lose(struct cutter *cutter, u64 size)
{
	if (!cutter->trace->overwritten)
		trace_count_bytes(cutter->trace, cutter->mark->cpu, 0, size);
	advance(cutter->mark, size);
	if (!cutter->mark->size)
		cutter->mark++;
}

static struct fragment *take(struct trace *trace, struct fragment *buffer, u64 size)
{
	struct fragment *fragment = ARRAY_APPEND(trace->fragments, trace->nr_fragments);

	*fragment = *buffer;
	fragment->size = size;
	trace->size += size;
	advance(buffer, size);
	return fragment;
}

static void take_marked(struct cutter *cutter, struct fragment *buffer)
{
	struct fragment *mark = cutter->mark;
	struct fragment *fragment = take(cutter->trace, buffer, MIN(mark->size, buffer->size));

	fragment->time = mark->time;
	fragment->cpu = mark->cpu == -1 ? buffer->cpu : mark->cpu;
	fragment->tid = mark->tid == -1 ? buffer->tid : mark->tid;
	fragment->framing = mark->framing;
	fragment->partial = mark->partial && fragment->size == mark->size;
	cutter->previous = mark;
	advance(mark, fragment->size);
	if (!mark->size)
		cutter->mark++;
}

/* The mark was lost, unless snapshots overlap here and these bytes have been seen before. */
static void take_unmarked(struct cutter *cutter, struct fragment *buffer, u64 size)
{
	const struct fragment *like = cutter->previous;

	if (cutter->trace->overwritten) {
		advance(buffer, size);
		return;
	}
	if (cutter->mark < cutter->end && cutter->mark->queue == buffer->queue)
		like = cutter->mark;
	take(cutter->trace, buffer, size)->framing =
		like && like->queue == buffer->queue ? like->framing : FRAMING_UNKNOWN;
}

static void cut_buffer(struct cutter *cutter, struct fragment *buffer)
{
	while (cutter->mark < cutter->end && cutter->mark->queue < buffer->queue)
		lose(cutter, cutter->mark->size);

	while (buffer->size) {
		const struct fragment *mark = cutter->mark;
		bool marked = mark < cutter->end && mark->queue == buffer->queue;

		if (buffer->size < PADDING &&
		    !(marked && mark->position == buffer->position && mark->size <= buffer->size))
			break;
		if (!marked)
			take_unmarked(cutter, buffer, buffer->size);
		else if (mark->position < buffer->position)
			lose(cutter, MIN(mark->size, buffer->position - mark->position));
		else if (mark->position > buffer->position)
			take_unmarked(cutter, buffer,
				      MIN(buffer->size, mark->position - buffer->position));
		else
			take_marked(cutter, buffer);
	}
}

/* Otherwise the padding could pass for a short fragment at the start of the next buffer. */
static void drop_padding(struct fragment *buffer, const struct fragment *next)
{
	u64 distance = next->position - buffer->position;

	if (next->queue == buffer->queue && distance < buffer->size &&
	    buffer->size - distance < PADDING)
		buffer->size = distance;
}

void trace_cut(struct trace *trace, struct fragment *buffers, size_t nr_buffers,
	       struct fragment *marks, size_t nr_marks)
{
	struct cutter cutter = { trace, marks, nr_marks ? marks + nr_marks : marks, NULL };

	if (nr_buffers) {
		sort(marks, nr_marks, buffers);
		sort(buffers, nr_buffers, buffers);
	}
	for (size_t i = 0; i < nr_buffers; i++) {
		if (i + 1 < nr_buffers)
			drop_padding(&buffers[i], &buffers[i + 1]);
		cut_buffer(&cutter, &buffers[i]);
	}
	while (cutter.mark < cutter.end)
		lose(&cutter, cutter.mark->size);
}
