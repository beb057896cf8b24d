/* SPDX-License-Identifier: GPL-2.0-only */
/* The Prometheus labels of a row of metrics. */
#ifndef CSPMU_CMD_EXPORT_LABELS_H
#define CSPMU_CMD_EXPORT_LABELS_H

#include "metrics/table.h"

/* Such as: pmu="nvidia_scf_pmu_0",socket="0". @by is that of the row's table. Free the result. */
char *prometheus_labels(const struct metric_row *row, unsigned int by);

#endif
