/* SPDX-License-Identifier: GPL-2.0-only */
/* What a calibration found: the rates that were reached, and how the formulas fared. */
#ifndef CSPMU_CMD_CALIBRATE_RESULTS_H
#define CSPMU_CMD_CALIBRATE_RESULTS_H

#include "common/rows.h"
#include "load.h"

/* Whose memory a socket's CPUs load. */
enum memory_kind {
	MEMORY_DRAM,
	MEMORY_REMOTE,
	MEMORY_GPU,
	MEMORY_KINDS,
};

/* As the models spell a metric's destination. */
extern const char *const memory_names[MEMORY_KINDS];

/**
 * struct load_row - one load
 * @socket: the socket whose CPUs ran it
 * @memory: the memory that it loaded
 * @memory_socket: the socket which has that memory
 * @kind: reads or a copy
 * @cpus: how many CPUs took part
 * @socket_cpus: how many the socket has online
 * @buffer: the bytes of its buffer
 * @cached: the buffer is so small that caches may have served much of it
 * @partial: it had to leave out a node of that memory
 * @result: what it moved
 * @others_rate: the most bytes a second that any formula showed in that memory just before; or 0
 * @rated: the firmware's figure for the socket's DRAM, if that is what it loaded; or 0
 */
struct load_row {
	int socket;
	enum memory_kind memory;
	int memory_socket;
	enum load_kind kind;
	size_t cpus;
	size_t socket_cpus;
	uint64_t buffer;
	bool cached;
	bool partial;
	struct load_result result;
	double others_rate;
	uint64_t rated;
};

enum verdict {
	VERDICT_AGREES,
	VERDICT_DIFFERS,
	VERDICT_UNDECIDED,
};

/**
 * struct formula_row - one formula beside one load
 * @metric: the metric's name, from its model
 * @socket: the socket that it was counted on
 * @load: index in calibration.loads
 * @moved: the bytes that the load moved, in the metric's direction
 * @counted: the bytes that the formula gives, or NAN if its events were not counted
 * @coverage: for how much of the time they were, from 0 to 1
 * @idle: the metric in bytes a second just before the load, which is others' traffic; or NAN
 * @verdict: whether @counted is near enough to @moved
 */
struct formula_row {
	const char *metric;
	int socket;
	size_t load;
	uint64_t moved;
	double counted;
	double coverage;
	double idle;
	enum verdict verdict;
};

struct calibration {
	struct load_row *loads;
	size_t nr_loads;
	struct formula_row *formulas;
	size_t nr_formulas;
};

/* Bytes a second, read and written together. */
double load_rate(const struct load_row *load);
size_t count_verdicts(const struct calibration *calibration, enum verdict verdict);
void calibration_print(FILE *out, enum rows_format format, const struct calibration *calibration);
void calibration_free(struct calibration *calibration);

#endif
