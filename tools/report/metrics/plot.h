/* SPDX-License-Identifier: GPL-2.0-only */
/* Plots of a recording's rows over time, as SVG within HTML. */
#ifndef REPORT_METRICS_PLOT_H
#define REPORT_METRICS_PLOT_H

#include "peaks.h"
#include "statistics.h"

/* The style sheet colours the classes c0 to c6, and "all" for a total. */
#define PLOT_COLOURS 7

/* Writes a <figure> for each metric, with the peaks marked. Return: 0, or -1 after a message. */
int plots_write(FILE *out, struct recording *recording, const struct statistics *statistics,
		const struct peaks *peaks);

/* Writes @text between two pieces of markup, so that it stays text. */
void html_text(FILE *out, const char *before, const char *text, const char *after);

#endif
