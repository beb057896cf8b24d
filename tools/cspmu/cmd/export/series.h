/* SPDX-License-Identifier: GPL-2.0-only */
/* A plan's metrics as Prometheus time series. */
#ifndef CSPMU_CMD_EXPORT_SERIES_H
#define CSPMU_CMD_EXPORT_SERIES_H

#include <stdio.h>

#include "measure/session.h"

struct exposition;

/* The plan must outlive it. */
struct exposition *exposition_new(const struct plan *plan);
void exposition_free(struct exposition *exposition);

/* Let each counter go on from its value in an earlier run's file. Call it as counting starts. */
void exposition_resume(struct exposition *exposition, FILE *previous);
/* Add an interval, and write every series in Prometheus's text format. */
void exposition_write(struct exposition *exposition, const struct session_interval *interval,
		      FILE *out);

#endif
