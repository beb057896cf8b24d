// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding where the hardware started and stopped. The recorder copies out whatever has gathered in
 * a ring buffer, as one AUXTRACE record; only the kernel's AUX records tell where in
 * that the stream of packets breaks. No byte of the file becomes part of two fragments.
 */
#include "trace/recording.h"

/* The recorder pads each buffer to a multiple of this. */
#define PADDING 8

struct buffer_cutter {
	struct trace *trace;
	struct fragment *aux, *end;
	/* The last AUX record that was used. */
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
static void lose(struct buffer_cutter *cutter, u64 size)
{
	if (!cutter->trace->overwritten)
		trace_count_bytes(cutter->trace, cutter->aux->cpu, 0, size);
	advance(cutter->aux, size);
	if (!cutter->aux->size)
		cutter->aux++;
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

static void take_announced(struct buffer_cutter *cutter, struct fragment *buffer)
{
	struct fragment *aux = cutter->aux;
	struct fragment *fragment = take(cutter->trace, buffer, MIN(aux->size, buffer->size));

	fragment->time = aux->time;
	fragment->cpu = aux->cpu == -1 ? buffer->cpu : aux->cpu;
	fragment->tid = aux->tid == -1 ? buffer->tid : aux->tid;
	fragment->framing = aux->framing;
	fragment->partial = aux->partial && fragment->size == aux->size;
	cutter->previous = aux;
	advance(aux, fragment->size);
	if (!aux->size)
		cutter->aux++;
}

/* The AUX record was lost, unless snapshots overlap here and these bytes have been seen before. */
static void take_unannounced(struct buffer_cutter *cutter, struct fragment *buffer, u64 size)
{
	const struct fragment *neighbour = cutter->previous;

	if (cutter->trace->overwritten) {
		advance(buffer, size);
		return;
	}
	if (cutter->aux < cutter->end && cutter->aux->queue == buffer->queue)
		neighbour = cutter->aux;
	take(cutter->trace, buffer, size)->framing =
		neighbour && neighbour->queue == buffer->queue ? neighbour->framing :
								 FRAMING_UNKNOWN;
}

static void cut_buffer(struct buffer_cutter *cutter, struct fragment *buffer)
{
	while (cutter->aux < cutter->end && cutter->aux->queue < buffer->queue)
		lose(cutter, cutter->aux->size);

	while (buffer->size) {
		const struct fragment *aux = cutter->aux;
		bool announced = aux < cutter->end && aux->queue == buffer->queue;

		if (buffer->size < PADDING &&
		    !(announced && aux->position == buffer->position && aux->size <= buffer->size))
			break;
		if (!announced)
			take_unannounced(cutter, buffer, buffer->size);
		else if (aux->position < buffer->position)
			lose(cutter, MIN(aux->size, buffer->position - aux->position));
		else if (aux->position > buffer->position)
			take_unannounced(cutter, buffer,
					 MIN(buffer->size, aux->position - buffer->position));
		else
			take_announced(cutter, buffer);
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
	       struct fragment *aux_records, size_t nr_aux_records)
{
	struct buffer_cutter cutter = { trace, aux_records,
					nr_aux_records ? aux_records + nr_aux_records : aux_records,
					NULL };

	if (nr_buffers) {
		sort(aux_records, nr_aux_records, buffers);
		sort(buffers, nr_buffers, buffers);
	}
	for (size_t i = 0; i < nr_buffers; i++) {
		if (i + 1 < nr_buffers)
			drop_padding(&buffers[i], &buffers[i + 1]);
		cut_buffer(&cutter, &buffers[i]);
	}
	while (cutter.aux < cutter.end)
		lose(&cutter, cutter.aux->size);
}
