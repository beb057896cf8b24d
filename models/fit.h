/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Whether events fit on a PMU together. The driver, the encoder and the planner all ask here, so they
 * cannot disagree.
 */
#ifndef CSPMU_MODELS_FIT_H
#define CSPMU_MODELS_FIT_H

#include "model.h"

/**
 * struct cspmu_resources - what one PMU has to give out
 * @counters: event counters
 * @cycle_counter: whether it has a cycle counter as well
 * @windows: address windows
 */
struct cspmu_resources {
	unsigned int counters;
	bool cycle_counter;
	unsigned int windows;
};

/**
 * struct cspmu_claims - what some events need in order to run together; zeroed, it has none
 * @events: event counters
 * @cycles: the cycle counter
 * @shared: the shared filter, if @events is not 0
 * @window: the distinct address windows, in no particular place
 */
struct cspmu_claims {
	unsigned int events;
	bool cycles;
	__u64 shared;
	struct {
		__u64 base, mask;
		unsigned int users;
	} window[CSPMU_MODEL_WINDOWS];
};

/**
 * enum cspmu_shortage - why one more event does not fit
 * @CSPMU_FITS: it does
 * @CSPMU_SHORT_OF_CYCLE_COUNTER: the cycle counter is taken, or there is none
 * @CSPMU_SHORT_OF_COUNTERS: every event counter is taken
 * @CSPMU_SHORT_OF_SHARED_FILTER: the other events need another value in the shared filter
 * @CSPMU_SHORT_OF_WINDOWS: every address window is taken, or there are none
 */
enum cspmu_shortage {
	CSPMU_FITS,
	CSPMU_SHORT_OF_CYCLE_COUNTER,
	CSPMU_SHORT_OF_COUNTERS,
	CSPMU_SHORT_OF_SHARED_FILTER,
	CSPMU_SHORT_OF_WINDOWS,
};

enum cspmu_shortage cspmu_claim(const struct cspmu_resources *resources,
				struct cspmu_claims *claims, const struct cspmu_setting *setting);
void cspmu_unclaim(struct cspmu_claims *claims, const struct cspmu_setting *setting);

#endif
