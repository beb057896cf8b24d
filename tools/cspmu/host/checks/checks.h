/* SPDX-License-Identifier: GPL-2.0-only */
/* The questions that doctor asks of a machine, and their answers. */
#ifndef CSPMU_HOST_CHECKS_CHECKS_H
#define CSPMU_HOST_CHECKS_CHECKS_H

#include <stdio.h>

#include "host.h"

#define SEND_REPORT "sudo cspmu doctor --report, and attach that file to a bug report"

/**
 * enum severity - how bad a finding is
 * @FINDING_OK: nothing is wrong
 * @FINDING_WARNING: counting works, but not all of it
 * @FINDING_PROBLEM: cspmu cannot count
 */
enum severity {
	FINDING_OK,
	FINDING_WARNING,
	FINDING_PROBLEM,
};

/**
 * struct finding - the answer of one check
 * @check: what was asked, such as "firmware"
 * @severity: how bad it is
 * @code: the case, for scripts; "ok" if nothing is wrong
 * @message: one line
 * @fix: what to do, or NULL
 */
struct finding {
	const char *check;
	enum severity severity;
	const char *code;
	char *message;
	char *fix;
};

struct findings {
	struct finding *items;
	size_t count;
};

void found_ok(struct findings *findings, const char *check, const char *format, ...)
	PRINTF_LIKE(3, 4);
void found_fault(struct findings *findings, const char *check, enum severity severity,
		 const char *code, const char *fix, const char *format, ...) PRINTF_LIKE(6, 7);
/* The first of the worst findings, or NULL if nothing is wrong. */
const struct finding *findings_worst(const struct findings *findings);
void findings_print(FILE *out, const struct findings *findings);
void findings_print_json(FILE *out, const struct findings *findings);
void findings_free(struct findings *findings);

/* The machine, its firmware, the driver and the PMUs, as far as the first problem. */
void check_pmus(const struct host *host, struct findings *findings);
/* Each of these gives false if it makes the later ones pointless. */
bool check_hardware(const struct host *host, struct findings *findings);
bool check_driver(const struct host *host, struct findings *findings);

/* Whether the kernel's driver could stand in for ours. */
void check_fallback(const struct host *host, struct findings *findings);

/* Tests for host_count(): the driver takes it for another chip's; it is a Jetson's. */
bool is_mistaken(const struct cspmu_pmu *pmu);
bool is_jetson_pmu(const struct cspmu_pmu *pmu);

/* The command that takes the devices from the kernel's driver and gives them to ours; free it. */
char *driver_switch_command(const struct host *host);

/* @error is what perf_event_open() said, 0 if it worked, or -1 if it was not tried. */
void check_permission(const struct host *host, int error, struct findings *findings);
/*
 * The administrator's command that lets this user measure; free it. With @live it names the running
 * program. @paranoid is perf_event_paranoid.
 */
char *allow_command(bool live, long paranoid);

/* The capacity, and whether this user can place devices. Faults in their files are also printed. */
void check_setup(const struct host *host, struct findings *findings);

#endif
