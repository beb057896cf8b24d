/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The perf.data reader. It needs only zstd, so it can be fuzzed alone.
 *
 * perfdata_open() makes the first pass: it checks and counts all the records, and collects the
 * events, the features and the records that describe threads and maps. The file can then be walked
 * any number of times, in file order, through a buffer of fixed size. A pipe is first copied to an
 * unnamed temporary file, so it behaves like any other input.
 *
 * A function that fails has printed the reason. All strings come from the string pool.
 */
#ifndef PERFDATA_PERFDATA_H
#define PERFDATA_PERFDATA_H

#include "build_id.h"
#include "cursor.h"
#include "format.h"
#include "sample.h"

/**
 * struct event - one recorded event: its attribute in this machine's byte order, and its name
 * @index: its place in &struct perfdata.events
 * @name: as recorded, or else made from the attribute
 * @type: the PMU's type
 * @config: config, config1, config2 and config3
 * @sample_period: or the frequency, with ATTR_FREQ
 * @sample_type: PERF_SAMPLE_*
 * @implied: further PERF_SAMPLE_* fields, which the reader takes from the raw data
 * @read_format: PERF_FORMAT_*
 * @flags: ATTR_*
 * @branch_sample_type: PERF_SAMPLE_BRANCH_*
 * @regs_user: the mask of sampled user registers
 * @regs_intr: the mask of registers sampled at the interrupt
 * @clockid: with ATTR_USE_CLOCKID
 * @max_stack: the most addresses in a call chain, or 0 for the kernel's default
 * @head_size: the bytes that the one-word fields at the start of a sample take
 * @time_at: where the time is among those
 * @id_at: and the id
 * @ids: the ids of its counters
 * @nr_ids: entries in @ids
 * @samples: how many sample records it has
 * @off_cpu_samples: how many of those look like the samples of "perf record --off-cpu"
 * @off_cpu: it is the event of those
 * @decoded: made by perfdata_add_event()
 */
struct event {
	size_t index;
	const char *name;
	u32 type;
	u64 config[4];
	u64 sample_period, sample_type, implied, read_format, flags, branch_sample_type;
	u64 regs_user, regs_intr;
	s32 clockid;
	u16 max_stack;
	u8 head_size, time_at, id_at;
	u64 *ids;
	size_t nr_ids;
	u64 samples, off_cpu_samples;
	bool off_cpu, decoded;
};

struct pmu_cap {
	const char *name, *value;
};

/* A PMU named by the mappings (@type is -1 otherwise), the capabilities or the hybrid topology. */
struct pmu_info {
	const char *name;
	s64 type;
	const char *cpus;
	struct pmu_cap *caps;
	size_t nr_caps;
};

/* Where a mapped file was stored. What the recording does not say is 0. */
struct inode {
	u32 major, minor;
	u64 number;
	u32 generation;
};

struct file_build_id {
	const char *path;
	bool kernel;
	struct build_id id;
};

struct numa_node {
	u32 node;
	u64 total_kb;
	const char *cpus;
};

struct event_group {
	const char *name;
	u32 leader, members;
};

/* The recording machine. What the file does not say is NULL or 0. */
struct environment {
	const char *hostname, *os_release, *version, *arch, *cpu_description, *cpuid;
	u32 cpus_available, cpus_online, cacheline_size;
	u64 memory_kb;
	const char **command;
	size_t nr_command;
	/* The socket of each CPU, or -1. */
	s32 *sockets;
	size_t nr_sockets;
	struct numa_node *nodes;
	size_t nr_nodes;
	struct pmu_info **pmus;
	size_t nr_pmus;
	struct event_group *groups;
	size_t nr_groups;
	struct file_build_id *build_ids;
	size_t nr_build_ids;
	/* One moment on both the wall clock and the recording's. */
	u64 wall_clock_ns, recording_clock_ns;
};

/**
 * struct record - one record, valid during the call that passes it
 * @type: PERF_RECORD_* or RECORD_*
 * @misc: PERF_RECORD_MISC_*
 * @body: all that follows the 8-byte header; copy the cursor to read it
 * @index: how many records precede it
 * @offset: where it starts in the file, or where the compressed record that holds it does
 * @payload_offset: for RECORD_AUXTRACE, where its trace starts: see perfdata_read()
 * @payload_size: the bytes of that trace that the file holds, fewer than stated if it was cut
 */
struct record {
	u32 type;
	u16 misc;
	struct cursor body;
	u64 index;
	u64 offset;
	u64 payload_offset, payload_size;
};

/* A record that changes threads, maps or cgroups: MMAP, MMAP2, COMM, FORK, KSYMBOL and the like. */
struct change {
	u64 when;
	u32 type;
	u16 misc;
	s32 pid, tid;
	/* A map's file, a thread's name, a kernel symbol or a cgroup's path. */
	const char *name;
	union {
		struct {
			u64 start, size, pgoff;
			u32 prot, flags;
			struct build_id build_id;
			struct inode inode;
			/* A kernel symbol has ceased to exist. */
			bool removed;
		} map;
		struct {
			s32 pid, tid;
		} parent;
		struct {
			u64 device, inode;
		} cgroup_namespace;
		u64 cgroup_id;
		/* The start of whichever of those it has. */
		u64 first_word;
	};
};

/*
 * A change as the reader keeps it. Short processes map the same few files again and again, so
 * changes that differ only in these members share a @model, in which those are 0.
 */
struct packed_change {
	u64 when;
	s32 pid, tid;
	u64 first_word;
	const struct change *model;
};

static inline struct change change_unpack(const struct packed_change *packed)
{
	struct change change = *packed->model;

	change.when = packed->when;
	change.pid = packed->pid;
	change.tid = packed->tid;
	change.first_word = packed->first_word;
	return change;
}

struct record_count {
	u32 type;
	u64 count;
};

/* A time on the recording's clock during which -D or --control had counting switched off. */
struct pause {
	u64 start;
	/* TIME_NONE if it lasted to the end. */
	u64 end;
};

struct reader;

/**
 * struct perfdata - an open recording; read-only outside the reader
 * @path: its name, for messages
 * @swap: the writer had the other byte order
 * @pipe: it is in the pipe format
 * @simpleperf: simpleperf wrote it
 * @timed: its records have time stamps, so &struct sample.when is a time
 * @cut: it ends early; a warning has said where
 * @events: its events
 * @nr_events: entries in @events
 * @env: the recording machine
 * @changes: in order of time
 * @nr_changes: entries in @changes
 * @counts: how many records there are of each type, in order of type
 * @nr_counts: entries in @counts
 * @samples: how many sample records there are
 * @lost: how many records and samples the kernel reported lost
 * @first_time: the earliest time of a sample record, or TIME_NONE
 * @last_time: the latest, or 0
 * @counting_start: in a file from "cspmu record", when it began to count; else 0
 * @has_regions: "cspmu record" stored regions in it
 * @pauses: in order of time; they do not overlap
 * @nr_pauses: entries in @pauses
 * @written_ns: when the file was last written, on the wall clock
 * @reader: private
 */
struct perfdata {
	const char *path;
	bool swap, pipe, simpleperf, timed, cut, has_regions;
	struct event **events;
	size_t nr_events;
	struct environment env;
	struct packed_change *changes;
	size_t nr_changes;
	struct record_count *counts;
	size_t nr_counts;
	u64 samples, lost;
	u64 first_time, last_time;
	u64 counting_start, written_ns;
	struct pause *pauses;
	size_t nr_pauses;
	struct reader *reader;
};

/**
 * perfdata_open() - open a recording and check all of it
 * @path: a file, a named pipe, a directory from ``perf record --threads``, or "-"
 *
 * A file that was cut, or whose writer was killed (data size 0), is read up to its last whole
 * record, with a warning. Attribute, feature and build-id records count in files as in pipes.
 *
 * Return: the recording, or NULL if it is unreadable or damaged.
 */
struct perfdata *perfdata_open(const char *path);
void perfdata_close(struct perfdata *data);

/* Return: whether @path is a regular file that starts as a recording does. */
bool perfdata_is_recording(const char *path);

/* A callback returns 0 to go on; anything else ends the walk, which returns it. */
typedef int record_fn(void *context, const struct record *record);
typedef int sample_fn(void *context, const struct sample *sample);

/* Passes every record to @fn in file order, those inside compressed records too. -1: damaged. */
int perfdata_walk(struct perfdata *data, record_fn *fn, void *context);

/*
 * Passes every sample record to @fn in file order, which is not the order of time. As in perf, a
 * record with PERF_SAMPLE_READ becomes one sample for each counter that has advanced, with the
 * advance as its period, and samples taken in a virtual machine are left out. -1: damaged.
 */
int perfdata_samples(struct perfdata *data, sample_fn *fn, void *context);

/*
 * The same in slices of a few MB, for threads that share the work: the slices from 0 on are the
 * whole file, in order. Different slices can be walked at the same time. A file whose records
 * depend on earlier ones, such as a compressed one, is a single slice.
 */
size_t perfdata_slices(const struct perfdata *data);
int perfdata_slice_samples(struct perfdata *data, size_t slice, sample_fn *fn, void *context);

/* Warns of all that makes a report of the samples incomplete. */
void perfdata_caveats(const struct perfdata *data);

/* Return: how many records of that type there are. */
u64 perfdata_count(const struct perfdata *data, u32 type);

/**
 * perfdata_record_id() - find out where and when the kernel wrote a record other than a sample
 * @data: the recording
 * @record: one of its records
 * @id: receives event, id, pid, tid, cpu, time and when, as far as they were recorded
 *
 * Return: the bytes that these take at the end of the record's body, or -1 if it is too short.
 */
int perfdata_record_id(const struct perfdata *data, const struct record *record, struct sample *id);

/* Reads @size bytes at @offset of the file, such as a trace. Thread-safe. Return: 0 or -1. */
int perfdata_read(const struct perfdata *data, u64 offset, void *buffer, size_t size);

/* Prints that the file is damaged at @offset, and how. Return: -1. */
int perfdata_damaged(const struct perfdata *data, u64 offset, const char *format, ...)
	PRINTF_LIKE(3, 4);

/*
 * Points @bytes, unless it is NULL, at a feature, known or not, from the header or from a record.
 * Return: whether the feature is present.
 */
bool perfdata_feature(const struct perfdata *data, unsigned int feature, struct cursor *bytes);

/* Return: where a feature that is present lies in the file, for messages. */
u64 perfdata_feature_offset(const struct perfdata *data, unsigned int feature);

/* Return: the event that owns the counter @id, or NULL. */
struct event *perfdata_event_by_id(const struct perfdata *data, u64 id);

/* Adds an event for decoded samples. @sample_type says which of their fields mean something. */
struct event *perfdata_add_event(struct perfdata *data, const char *name, u64 sample_type);

/* Return: the PMU with that name, or that type, or NULL. */
const struct pmu_info *perfdata_pmu(const struct perfdata *data, const char *name);
const struct pmu_info *perfdata_pmu_by_type(const struct perfdata *data, u32 type);

/* Return: the value of a capability, or NULL if there is none or @pmu is NULL. */
const char *pmu_cap(const struct pmu_info *pmu, const char *name);

/* Return: the socket of @cpu, or -1. */
static inline s32 perfdata_socket(const struct perfdata *data, s32 cpu)
{
	return cpu >= 0 && (size_t)cpu < data->env.nr_sockets ? data->env.sockets[cpu] : -1;
}

/* Return: a time of the recording in nanoseconds since 1970, or 0 if the file does not tell. */
static inline u64 perfdata_unix_ns(const struct perfdata *data, u64 time)
{
	const struct environment *env = &data->env;

	return env->wall_clock_ns ? env->wall_clock_ns + (time - env->recording_clock_ns) : 0;
}

/* Return: perf's name for a record type or a feature, or NULL for an unknown one. */
const char *record_name(u32 type);
const char *feature_name(unsigned int feature);

#endif
