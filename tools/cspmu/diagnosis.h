/* SPDX-License-Identifier: GPL-2.0-only */
/* The line of "cspmu doctor" that other commands print when they cannot count. */
#ifndef CSPMU_DIAGNOSIS_H
#define CSPMU_DIAGNOSIS_H

/**
 * diagnose_failure() - say what is wrong with this machine, and the command that fixes it
 * @error: the errno of perf_event_open(), or 0 if no PMU, or none with metrics, was found
 *
 * Return: one line for note(), valid until the next call; never NULL.
 */
const char *diagnose_failure(int error);

/* As diagnose_failure(0), for a command that read @sysfs: NULL, "/sys" or a copy. */
const char *diagnose_no_pmu(const char *sysfs);

#endif
