// SPDX-License-Identifier: GPL-2.0-only
/* Opening and reading events by their sysfs names, and sending traffic for them to count. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "harness.h"

#define MAX_FDS 1024
#define TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

static bool is_event[MAX_FDS];

static __u64 *word_named(struct perf_event_attr *attr, const char *name)
{
	if (!strncmp(name, "config1", 7))
		return &attr->config1;
	return !strncmp(name, "config2", 7) ? &attr->config2 : &attr->config;
}

static void add_term(const struct pmu *pmu, struct perf_event_attr *attr, char *term)
{
	const char *name = strsep(&term, "="), *format;
	char file[LAB_NAME_SIZE];
	uint64_t value = 1;

	snprintf(file, sizeof(file), "events/%s", name);
	if (term) {
		value = strtoull(term, NULL, 0);
	} else if (has_file(pmu, file)) {
		value = strtoull(pmu_file(pmu, file) + strlen("event="), NULL, 0);
		name = "event";
	}
	if (!strncmp(name, "config", 6)) {
		*word_named(attr, name) |= value;
		return;
	}
	snprintf(file, sizeof(file), "format/%s", name);
	format = pmu_file(pmu, file);
	*word_named(attr, format) |= value << strtoul(format + strcspn(format, ":") + 1, NULL, 10);
}

struct perf_event_attr event_attr(const struct pmu *pmu, const char *terms)
{
	struct perf_event_attr attr = { .size = sizeof(attr), .read_format = TIMES };
	char copy[256], *rest = copy, *term;

	attr.type = strtoul(pmu_file(pmu, "type"), NULL, 10);
	snprintf(copy, sizeof(copy), "%s", terms);
	while ((term = strsep(&rest, ",")))
		if (*term)
			add_term(pmu, &attr, term);
	return attr;
}

/* Return: a descriptor or a negative error. */
int try_attr(struct perf_event_attr *attr, int pid, int cpu, int group)
{
	int fd = syscall(SYS_perf_event_open, attr, pid, cpu, group, PERF_FLAG_FD_CLOEXEC);

	if (fd < 0)
		return -errno;
	CHECK(fd < MAX_FDS);
	is_event[fd] = true;
	return fd;
}

/* A leader starts disabled, and reads its whole group. */
int try_event(const struct pmu *pmu, int group, const char *terms)
{
	struct perf_event_attr attr = event_attr(pmu, terms);

	attr.disabled = group == NO_GROUP;
	if (group == NO_GROUP)
		attr.read_format |= PERF_FORMAT_GROUP;
	return try_attr(&attr, -1, pmu_cpu(pmu), group);
}

static int must_open(const struct pmu *pmu, int group, const char *format, va_list args)
{
	char terms[256];
	int fd;

	vsnprintf(terms, sizeof(terms), format, args);
	fd = try_event(pmu, group, terms);
	if (fd < 0)
		FAIL("cannot open %s/%s/: %s", pmu->name, terms, strerror(-fd));
	return fd;
}

int open_event(const struct pmu *pmu, int group, const char *format, ...)
{
	va_list args;
	int fd;

	va_start(args, format);
	fd = must_open(pmu, group, format, args);
	va_end(args);
	return fd;
}

int start_event(const struct pmu *pmu, const char *format, ...)
{
	va_list args;
	int fd;

	va_start(args, format);
	fd = must_open(pmu, NO_GROUP, format, args);
	va_end(args);
	enable(fd);
	return fd;
}

/* A running group of unit events, each on its own counter. @fds may be NULL. Return: the leader. */
int start_group(const struct pmu *pmu, unsigned int size, int *fds)
{
	int leader = NO_GROUP;

	for (unsigned int i = 0; i < size; i++) {
		int fd = open_event(pmu, leader, "%s", distinct_event(pmu, i));

		leader = i ? leader : fd;
		if (fds)
			fds[i] = fd;
	}
	enable(leader);
	return leader;
}

void enable(int fd)
{
	CHECK(ioctl(fd, PERF_EVENT_IOC_ENABLE, 0) == 0);
}

void disable(int fd)
{
	CHECK(ioctl(fd, PERF_EVENT_IOC_DISABLE, 0) == 0);
}

void close_event(int fd)
{
	is_event[fd] = false;
	CHECK(close(fd) == 0);
}

void close_events(void)
{
	for (int fd = 0; fd < MAX_FDS; fd++)
		if (is_event[fd])
			close_event(fd);
}

/* Works on a member too, which is a group of one to read(). Return: the size of the group. */
unsigned int read_group(int leader, struct reading *readings)
{
	uint64_t words[3 + MAX_GROUP];
	ssize_t count = read(leader, words, sizeof(words)) / (ssize_t)sizeof(*words);

	CHECK(count >= 3);
	if (count == 3) {
		*readings = (struct reading){ words[0], words[1], words[2] };
		return 1;
	}
	for (ssize_t i = 3; i < count; i++)
		readings[i - 3] = (struct reading){ words[i], words[1], words[2] };
	return count - 3;
}

struct reading read_event(int fd)
{
	struct reading readings[MAX_GROUP];

	read_group(fd, readings);
	return readings[0];
}

uint64_t count_of(int fd)
{
	return read_event(fd).count;
}

/* Each counts reads of local memory. A test that runs on real hardware gets code 1. */
const char *unit_event(const struct pmu *pmu)
{
	static const struct {
		const char *model, *event;
	} events[] = {
		{ "scf", "cmem_rd_access" }, { "grace-pcie", "rd_req_loc" },
		{ "c2c", "rd_req_loc" },     { "cnvlink", "rd_req_loc" },
		{ "ucf", "mem_access_rd" },  { "pcie", "rd_req" },
		{ "pcie-target", "rd_req" }, { "ampere", "rd_rda_sent" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (is_model(pmu, events[i].model))
			return events[i].event;
	return "event=1";
}

/*
 * The lab gives bits 20 to 27 of a code no meaning. The PCIe target's codes are too short for that, so
 * its 16 variants differ in ports 4 to 7, to which no unit traffic goes.
 */
const char *distinct_event(const struct pmu *pmu, unsigned int number)
{
	static char terms[64];

	if (is_model(pmu, "pcie-target"))
		snprintf(terms, sizeof(terms), "%s,dst_rp_mask=%u", unit_event(pmu),
			 0xff ^ (number % 16) << 4);
	else
		snprintf(terms, sizeof(terms), "%s,config=%u", unit_event(pmu), number << 20);
	return terms;
}

/* A polled counter's stream is paced too: on a busy host the timer can be late by any amount. */
struct lab_traffic unit_traffic(void)
{
	return (struct lab_traffic){ .size = 64, .pace = LAB_PACE_ALWAYS };
}

void send_traffic(const struct pmu *pmu, struct lab_traffic traffic, uint64_t count)
{
	traffic.size = traffic.size ?: 64;
	CHECK(lab_send(pmu->name, &traffic, count) == 0);
}

void send_units(const struct pmu *pmu, uint64_t count)
{
	send_traffic(pmu, unit_traffic(), count);
}

/* Right after the driver's @nth register access from now. */
void send_units_after(const struct pmu *pmu, uint64_t count, unsigned int nth)
{
	struct lab_traffic traffic = unit_traffic();

	CHECK(lab_send_after(pmu->name, &traffic, count, nth, LAB_ANY_REGISTER) == 0);
}

int unit_stream(const struct pmu *pmu, uint64_t rate, uint64_t limit)
{
	struct lab_traffic traffic = unit_traffic();
	int stream = lab_start(pmu->name, &traffic, rate, limit);

	CHECK(stream >= 0);
	return stream;
}

/* More than a counter holds: as fast as the driver collects the wraps, and with no read. */
void send_paced(const struct pmu *pmu, uint64_t count)
{
	CHECK_EQUAL(lab_finish(unit_stream(pmu, 100 * count, count)), count);
}

uint64_t accesses(const struct pmu *pmu)
{
	struct lab_stats stats;

	CHECK(lab_get_stats(pmu->name, &stats) == 0);
	return stats.accesses;
}

void check_ran_throughout(int fd, uint64_t sent)
{
	struct reading reading = read_event(fd);

	CHECK(sent > 0);
	CHECK_EQUAL(reading.count, sent);
	CHECK_EQUAL(reading.running, reading.enabled);
}
