/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The machine under test: its PMUs, CPUs and module, and events and traffic on them. Whatever goes
 * wrong here fails the test. Nothing here uses the driver's models or libcspmu.
 */
#ifndef DRIVER_MACHINE_H
#define DRIVER_MACHINE_H

#include <linux/perf_event.h>

#include "common/util.h"
#include "lab.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define MAX_GROUP 130
#define NO_GROUP (-1)
/* The CPUs of the sockets, on a board with two. */
#define SOCKET_0 0x3
#define SOCKET_1 0xc

/* In the lab, what the board says a PMU is. On real hardware, the part of that which sysfs says. */
struct pmu {
	char name[LAB_NAME_SIZE];
	char label[LAB_NAME_SIZE];
	struct lab_pmu is;
	bool repeats; /* an earlier PMU is of the same kind */
};

struct reading {
	uint64_t count, enabled, running;
};

extern struct pmu pmus[];
extern size_t pmu_count;

/* machine.c */
bool in_lab(void);
void find_pmus(void);
bool stays_powered(const struct pmu *pmu);
bool is_model(const struct pmu *pmu, const char *model);
bool has_file(const struct pmu *pmu, const char *file);
const char *pmu_file(const struct pmu *pmu, const char *file);
int pmu_cpu(const struct pmu *pmu);
int try_choose_cpu(const struct pmu *pmu, const char *text);
void write_file(const char *path, const char *text);
bool file_contains(const char *path, const char *text);
void run_on(int cpu);
void set_online(uint32_t cpus, bool online);
void choose_cpu(const struct pmu *pmu, int cpu);
void set_driver(bool loaded);
void restore_machine(void);
uint64_t now_ns(void);

/* events.c */
struct perf_event_attr event_attr(const struct pmu *pmu, const char *terms);
int try_attr(struct perf_event_attr *attr, int pid, int cpu, int group);
int try_event(const struct pmu *pmu, int group, const char *terms);
int open_event(const struct pmu *pmu, int group, const char *format, ...) PRINTF_LIKE(3, 4);
int start_event(const struct pmu *pmu, const char *format, ...) PRINTF_LIKE(2, 3);
int start_group(const struct pmu *pmu, unsigned int size, int *fds);
void enable(int fd);
void disable(int fd);
void close_event(int fd);
void close_events(void);
struct reading read_event(int fd);
uint64_t count_of(int fd);
unsigned int read_group(int leader, struct reading *readings);

/* Terms that count, on any model, one for each unit that send_units() and unit_stream() send. */
const char *unit_event(const struct pmu *pmu);
/* The same with a setting, and so a counter, of its own for each @number up to 128. */
const char *distinct_event(const struct pmu *pmu, unsigned int number);
struct lab_traffic unit_traffic(void);
void send_units(const struct pmu *pmu, uint64_t count);
void send_units_after(const struct pmu *pmu, uint64_t count, unsigned int nth);
void send_paced(const struct pmu *pmu, uint64_t count);
int unit_stream(const struct pmu *pmu, uint64_t rate, uint64_t limit);
void send_traffic(const struct pmu *pmu, struct lab_traffic traffic, uint64_t count);
uint64_t accesses(const struct pmu *pmu);
void check_ran_throughout(int fd, uint64_t sent);

#endif
