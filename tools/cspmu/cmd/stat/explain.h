/* SPDX-License-Identifier: GPL-2.0-only */
/* What a plan counts, as "cspmu stat --explain" shows it. */
#ifndef CMD_STAT_EXPLAIN_H
#define CMD_STAT_EXPLAIN_H

#include "common/rows.h"
#include "metrics/plan.h"

/* Each metric's formula, basis and events, and the perf command that counts the same. */
void plan_explain(FILE *out, enum rows_format format, const struct plan *plan);

#endif
