/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the reader share with each other. */
#ifndef REPORT_PERFDATA_READER_H
#define REPORT_PERFDATA_READER_H

#include "perfdata/perfdata.h"

#define RECORD_HEADER_SIZE 8
/* The size of a record is a 16-bit number. */
#define RECORD_LIMIT 65536

/* A file of records. There is one, and for a directory one more for each recording thread. */
struct part {
	int fd;
	u64 size;
	/* Where the records lie. @end exceeds @size in a file that was cut. */
	u64 start, end;
	/* Nothing says how long the records are, so they end with the file. */
	bool open_ended;
	/* Where the last walk found that whole records end. */
	u64 whole;
	bool cut;
};

struct feature {
	bool present;
	u64 offset, size;
	/* NULL until it is read. */
	u8 *bytes;
};

struct reader {
	struct part *parts;
	size_t nr_parts;
	bool big_endian;
	/* Its writer never came back to complete the header. */
	bool unfinished;
	bool features_cut;
	struct feature features[FEATURE_COUNT];
	struct table events_by_id;
	/* Events from the file; decoded ones follow them. */
	size_t nr_recorded;
	struct table pmus_by_name;
	/* The pairs of process and thread ids in the changes, once they are needed. */
	struct table threads;
	u64 strays, guest_samples, unlisted_maps;
};

/* Room to unpack the arrays of the largest possible sample. */
struct sample_space {
	struct branch branches[RECORD_LIMIT / 24];
	u64 callchain[RECORD_LIMIT / 8];
};

/* The counters in a sample with PERF_SAMPLE_READ. */
struct readings {
	struct cursor values;
	size_t count;
};

static inline struct cursor cursor_over(const struct perfdata *data, const u8 *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .end = bytes + size, .swap = data->swap };
}

/* input.c */
int input_open(struct perfdata *data, const char *path);
int part_read(const struct perfdata *data, const struct part *part, u64 offset, void *buffer,
	      size_t size);
void progress_show(const char *path, u64 done, u64 total);
void progress_end(void);

/* file_header.c */
bool is_magic(const u8 *bytes);
int file_header_read(struct perfdata *data);

/* events.c */
struct event *event_parse(struct perfdata *data, struct cursor attr);
void event_add_id(struct perfdata *data, struct event *event, u64 id);
void events_name(struct perfdata *data);

/* features.c */
int features_parse(struct perfdata *data);
bool build_id_parse(struct perfdata *data, u16 misc, struct cursor body);
void environment_free(struct environment *env);

/* off_cpu.c */
void off_cpu_survey(const struct perfdata *data, struct event *event, const struct sample *sample);
void off_cpu_recognise(struct event *event);
bool off_cpu_unpack(const struct perfdata *data, struct sample *sample, struct sample_space *space);

/* parse.c */
int sample_event(const struct perfdata *data, const struct record *record, struct event **event);
int sample_check(struct perfdata *data, struct event *event, const struct record *record);

/* survey.c */
int survey(struct perfdata *data);

#endif
