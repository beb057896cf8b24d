/* SPDX-License-Identifier: GPL-2.0-only */
/* A whole calibration: each socket in turn loads each kind of memory. */
#ifndef CSPMU_CMD_CALIBRATE_CALIBRATION_H
#define CSPMU_CMD_CALIBRATE_CALIBRATION_H

#include "results.h"

/* A floor for the buffer, as firmware need not tell the kernel of a system cache. */
#define LEAST_BUFFER_BYTES (UINT64_C(256) << 20)

/**
 * struct calibration_options - how to run it
 * @size: the bytes of each buffer, or 0 to choose from the caches and the memory that is free
 * @ns: the least time for each load
 * @only_to_compare: load nothing unless there are formulas to compare
 */
struct calibration_options {
	uint64_t size;
	uint64_t ns;
	bool only_to_compare;
};

/* Fills in what it could, for calibration_free(). Fails if some socket's own DRAM was not loaded. */
int calibration_run(struct calibration *calibration, const struct calibration_options *options);

#endif
