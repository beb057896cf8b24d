/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The most that each socket's DRAM, and each link, can carry. A figure comes from --capacity, else
 * from the capacity file, else from the firmware. Where none has one, there is none.
 */
#ifndef CSPMU_HOST_CAPACITY_H
#define CSPMU_HOST_CAPACITY_H

#include "capacity-file.h"
#include "topology.h"

/**
 * capacities_find() - gather every figure that is known, the best source first
 * @capacities: the result, for capacities_free(), also after a failure
 * @topology: the machine, with its PMUs
 * @option: the value of --capacity, which is a rate or the path of a capacity file; or NULL
 * @path: the capacity file to read unless @option names another; or NULL
 *
 * A fault in @path is only a warning, as users cannot mend that file. Then only @option counts.
 *
 * Return: an exit status, after printing what is wrong with @option.
 */
int capacities_find(struct capacities *capacities, const struct topology *topology,
		    const char *option, const char *path);

/* Give a finished plan its capacities. @option is --capacity, or NULL. Returns an exit status. */
int capacity_add_to_plan(struct plan *plan, const struct topology *topology, const char *option);

#endif
