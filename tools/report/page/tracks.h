/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The figures that the page follows over time: each row of a recording, and the parts and totals
 * that its timeline stacks. The timeline shows what --peak ranks by, which is DRAM traffic if the
 * recording has that.
 */
#ifndef REPORT_PAGE_TRACKS_H
#define REPORT_PAGE_TRACKS_H

#include "counts/series.h"
#include "page/data.h"

#define ALL_SOCKETS (-2)

enum track_role {
	/* The row of the recording that has the same index. */
	TRACK_ROW,
	/* One layer of one socket's stack. No two layers count the same traffic. */
	TRACK_PART,
	/* All layers of one socket, or of ALL_SOCKETS. */
	TRACK_TOTAL,
};

/* The sum of some rows. @name is pooled. */
struct track {
	enum track_role role;
	const char *name;
	int socket;
	const struct metric_row **rows;
	size_t nr_rows;
};

/**
 * struct tracks - all of a recording's
 * @recording: the recording
 * @list: the rows first
 * @count: entries in @list
 * @overall: the index of what the timeline shows for the whole machine
 * @note: why the timeline does not tell who caused the traffic, or NULL
 * @by_socket: the table that totals come from, or NULL
 * @by_source: and parts
 */
struct tracks {
	struct recording *recording;
	struct track *list;
	size_t count, overall;
	const char *note;
	struct metric_table *by_socket, *by_source;
};

void tracks_init(struct tracks *tracks, struct recording *recording);
void tracks_free(struct tracks *tracks);

/* Computes every track, and the recording's rows, from the counts of any span. */
void tracks_compute(struct tracks *tracks, const struct plan_count *counts);
/* Return: the track's figures from the latest tracks_compute(), with its first row's labels. */
struct metric_row track_read(const struct track *track);
/* Writes the members metric, unit, capacity and note, which has the doubts about all its values. */
void track_write_labels(const struct tracks *tracks, const struct track *track,
			struct page_data *data);

/*
 * Writes the member "stacks": [{name, total, parts: [{name, series: [...]}]}], for the whole
 * machine and then for each socket if there are several. The numbers are indexes of tracks.
 */
void tracks_write_stacks(const struct tracks *tracks, struct page_data *data);

#endif
