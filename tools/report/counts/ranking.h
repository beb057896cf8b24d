/* SPDX-License-Identifier: GPL-2.0-only */
/* The one figure that says how busy a recording was at some time. */
#ifndef REPORT_COUNTS_RANKING_H
#define REPORT_COUNTS_RANKING_H

#include "counts/series.h"

/**
 * struct ranking - which rows make up the figure
 * @recording: the recording
 * @chosen: for each of its rows, whether it counts
 * @adds: they are bandwidths of different traffic, and are added; otherwise the highest counts
 * @name: such as "dram_total" or "dma_read+dma_write"; NULL if no rows compare
 */
struct ranking {
	const struct recording *recording;
	bool *chosen;
	bool adds;
	const char *name;
};

/* Free &struct ranking.chosen afterwards. */
struct ranking ranking_choose(const struct recording *recording);

/*
 * Return: the figure from the present values of the recording's rows, labelled with what its parts
 * above zero share. Its metric is put in @metric. Its value is 0 if it has no such part.
 */
struct metric_row ranking_row(const struct ranking *ranking, struct plan_metric *metric);

#endif
