// SPDX-License-Identifier: GPL-2.0-only
/* Choosing what the page's timeline stacks. */
#include <math.h>
#include <string.h>

#include "counts/labels.h"
#include "counts/ranking.h"
#include "page/tracks.h"

#define NOTE_NO_SOURCES                                                                        \
	"This recording does not tell who caused the traffic; on a chip whose PMU can filter " \
	"by requester, \"cspmu record --by src\" does."

/* Return: the index of the track. */
static size_t add_row(struct tracks *tracks, enum track_role role, const char *name, int socket,
		      const struct metric_row *row)
{
	size_t index = role == TRACK_ROW ? tracks->count : tracks->recording->nr_rows;
	struct track *track;

	for (name = intern(name); index < tracks->count; index++) {
		track = &tracks->list[index];
		if (track->role == role && track->name == name && track->socket == socket)
			break;
	}
	if (index == tracks->count)
		*ARRAY_APPEND(tracks->list, tracks->count) = (struct track){ role, name, socket };
	track = &tracks->list[index];
	*ARRAY_APPEND(track->rows, track->nr_rows) = row;
	return index;
}

/* @stacked has an entry for each metric of the plan. */
static bool is_stacked(const struct metric_table *table, const bool *stacked, size_t index)
{
	return !table->rows[index].total &&
	       stacked[table->rows[index].metric - table->plan->metrics];
}

static void add_totals(struct tracks *tracks, const bool *stacked, const char *name)
{
	const struct metric_table *table = tracks->by_socket;

	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct metric_row *row = &table->rows[i];
		bool covers_metric = row->metric->apart || i + 1 == table->nr_rows ||
				     row[1].metric != row->metric;

		if (is_stacked(table, stacked, i))
			add_row(tracks, TRACK_TOTAL, name, row->socket, row);
		if (covers_metric && stacked[row->metric - table->plan->metrics])
			tracks->overall = add_row(tracks, TRACK_TOTAL, name, ALL_SOCKETS, row);
	}
}

static const struct plan_metric *find_metric(const struct metric_table *table, const char *name)
{
	for (size_t i = 0; i < table->nr_rows; i++)
		if (!strcmp(table->rows[i].metric->name, name))
			return table->rows[i].metric;
	return NULL;
}

/* The layers are the requesters if the plan knows them all, and else the directions or metrics. */
static void add_parts(struct tracks *tracks, bool *stacked, const char *name)
{
	const struct metric_table *table = tracks->by_source;
	const struct plan_metric *metrics = table->plan->metrics;
	const struct plan_metric *reads = find_metric(table, "dram_read");
	const struct plan_metric *writes = find_metric(table, "dram_write");
	bool by_source = true;

	for (size_t i = 0; i < table->nr_rows; i++)
		by_source &= !is_stacked(table, stacked, i) || table->rows[i].place.src;
	if (!by_source && !strcmp(name, DRAM_TOTAL)) {
		tracks->note = NOTE_NO_SOURCES;
		for (size_t i = 0; reads && writes && i < table->plan->nr_metrics; i++)
			stacked[i] = &metrics[i] == reads || &metrics[i] == writes;
	}
	for (size_t i = 0; i < table->nr_rows; i++) {
		const struct metric_row *row = &table->rows[i];

		if (is_stacked(table, stacked, i))
			add_row(tracks, TRACK_PART,
				by_source ? intern_printf("from %s", row->place.src) :
					    row->metric->name,
				row->socket, row);
	}
}

static void add_stack(struct tracks *tracks, const struct ranking *ranking)
{
	const struct recording *recording = tracks->recording;
	bool *stacked = xcalloc(recording->plan->nr_metrics, sizeof(*stacked));

	for (size_t i = 0; i < recording->nr_rows; i++)
		stacked[recording->rows[i].metric - recording->plan->metrics] |= ranking->chosen[i];
	tracks->by_socket = metric_table_new(recording->plan, BY_SOCKET);
	tracks->by_source = metric_table_new(recording->plan, BY_SRC);
	add_totals(tracks, stacked, ranking->name);
	add_parts(tracks, stacked, ranking->name);
	free(stacked);
}

/* Values that cannot be added are not stacked: the timeline has the first that --peak ranks by. */
static void add_single(struct tracks *tracks, const struct ranking *ranking)
{
	const struct recording *recording = tracks->recording;
	const struct metric_row *row = recording->rows;
	const char *name;

	for (size_t i = recording->nr_rows; i--;)
		row = ranking->chosen[i] ? &recording->rows[i] : row;
	name = intern_printf("%s (%s)", row->metric->name, label_place(recording, row));
	tracks->overall = add_row(tracks, TRACK_TOTAL, name, ALL_SOCKETS, row);
	add_row(tracks, TRACK_PART, name, ALL_SOCKETS, row);
}

void tracks_init(struct tracks *tracks, struct recording *recording)
{
	struct ranking ranking = ranking_choose(recording);

	*tracks = (struct tracks){ .recording = recording };
	for (const struct metric_row *row = recording->rows; tracks->count < recording->nr_rows;
	     row++)
		add_row(tracks, TRACK_ROW, row->metric->name, row->socket, row);
	if (ranking.adds)
		add_stack(tracks, &ranking);
	if (!tracks->overall)
		add_single(tracks, &ranking);
	free(ranking.chosen);
}

void tracks_free(struct tracks *tracks)
{
	for (size_t i = 0; i < tracks->count; i++)
		free(tracks->list[i].rows);
	free(tracks->list);
	metric_table_free(tracks->by_socket);
	metric_table_free(tracks->by_source);
}

void tracks_compute(struct tracks *tracks, const struct plan_count *counts)
{
	recording_compute(tracks->recording, counts);
	if (!tracks->by_socket)
		return;
	metric_table_compute(tracks->by_socket, counts);
	metric_table_compute(tracks->by_source, counts);
}

struct metric_row track_read(const struct track *track)
{
	struct metric_row sum = *track->rows[0];

	for (size_t i = 1; i < track->nr_rows; i++) {
		const struct metric_row *row = track->rows[i];

		sum.value += row->value;
		sum.bytes += row->bytes;
		sum.coverage = MIN(sum.coverage, row->coverage);
		sum.upper_bound |= row->upper_bound;
		sum.capacity = NAN;
	}
	return sum;
}

void track_write_labels(const struct tracks *tracks, const struct track *track,
			struct page_data *data)
{
	struct metric_row row = track_read(track);

	for (size_t i = 1; i < track->nr_rows; i++) {
		row.metric = row.metric->confirmed ? track->rows[i]->metric : row.metric;
		row.place.inferred |= track->rows[i]->place.inferred;
	}
	row.upper_bound = false;
	row.coverage = 1;
	data_text(data, "metric", track->name);
	data_text(data, "unit",
		  tracks->recording->raw ? "/s" : label_unit(tracks->recording, &row));
	data_number(data, "capacity", row.capacity);
	data_text(data, "note", label_note(&row));
}

static bool is_part_of(const struct track *part, const struct track *total)
{
	return part->role == TRACK_PART &&
	       (total->socket == ALL_SOCKETS || total->socket == part->socket);
}

static void write_part(const struct tracks *tracks, const struct track *total, size_t first,
		       bool *written, struct page_data *data)
{
	data_begin_object(data, NULL);
	data_text(data, "name", tracks->list[first].name);
	data_begin_array(data, "series");
	for (size_t i = first; i < tracks->count; i++) {
		if (!is_part_of(&tracks->list[i], total) ||
		    tracks->list[i].name != tracks->list[first].name)
			continue;
		data_number(data, NULL, i);
		written[i] = true;
	}
	data_end(data);
	data_end(data);
}

static void write_stack(const struct tracks *tracks, const struct track *total,
			struct page_data *data)
{
	bool *written = xcalloc(tracks->count, sizeof(*written));

	data_begin_object(data, NULL);
	data_text(data, "name", total->socket < 0 ? "all" : intern_printf("%d", total->socket));
	data_number(data, "total", total - tracks->list);
	data_begin_array(data, "parts");
	for (size_t i = 0; i < tracks->count; i++)
		if (is_part_of(&tracks->list[i], total) && !written[i])
			write_part(tracks, total, i, written, data);
	data_end(data);
	data_end(data);
	free(written);
}

static bool is_socket_total(const struct track *track)
{
	return track->role == TRACK_TOTAL && track->socket >= 0;
}

void tracks_write_stacks(const struct tracks *tracks, struct page_data *data)
{
	size_t sockets = 0;

	for (size_t i = 0; i < tracks->count; i++)
		sockets += is_socket_total(&tracks->list[i]);
	data_begin_array(data, "stacks");
	write_stack(tracks, &tracks->list[tracks->overall], data);
	for (size_t i = 0; sockets > 1 && i < tracks->count; i++)
		if (is_socket_total(&tracks->list[i]))
			write_stack(tracks, &tracks->list[i], data);
	data_end(data);
}
