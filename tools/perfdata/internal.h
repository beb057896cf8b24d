/* SPDX-License-Identifier: GPL-2.0-only */
/* What the files of the reader share with each other. */
#ifndef PERFDATA_INTERNAL_H
#define PERFDATA_INTERNAL_H

#include "bytes.h"
#include "perfdata.h"
#include "progress.h"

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

/* Some whole records of a part, which can be walked without the others. */
struct slice {
	struct part *part;
	u64 start, end;
	/* That of its first record. */
	u64 index;
};

/* Where the records of an extension start, and how many of its bytes they hold together. */
struct extension {
	enum extension_kind kind;
	u64 offset, size;
	/* While it is incomplete, where its next record must be; else 0. */
	u64 next;
};

struct reader {
	struct part *parts;
	size_t nr_parts;
	struct slice *slices;
	size_t nr_slices;
	/* The extensions that describe binaries. */
	struct extension *stored;
	size_t nr_stored;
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
	/* The one copy of each &struct packed_change.model, by a hash of it. */
	struct table change_models;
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
void off_cpu_count(const struct perfdata *data, struct event *event, const struct sample *sample);
void off_cpu_recognise(struct event *event);
bool off_cpu_unpack(const struct perfdata *data, struct sample *sample, struct sample_space *space);

/* parse.c */
void sample_lay_out(struct event *event);
int sample_event_by_id(const struct perfdata *data, const struct record *record,
		       struct event **event);
int sample_parse(const struct perfdata *data, const struct record *record, struct sample *sample);
int sample_check(struct perfdata *data, struct event *event, const struct record *record);

/* Finds the event of a sample; NULL if its id is unknown. Return: 0, or -1 if it is damaged. */
static inline int sample_event(const struct perfdata *data, const struct record *record,
			       struct event **event)
{
	if (data->reader->nr_recorded != 1)
		return sample_event_by_id(data, record, event);
	*event = data->events[0];
	return 0;
}

/* extension.c */
int extension_feed(const struct perfdata *data, const struct record *record,
		   struct extension *extension);
int extension_read(const struct perfdata *data, const struct extension *extension, size_t size,
		   struct bytes *out);

/* walk.c */
int walk_and_slice(struct perfdata *data, record_fn *fn, void *context);
int walk_slice(struct perfdata *data, size_t slice, record_fn *fn, void *context);

/* changes.c. A record that is too short sets the overrun of @c, which is at its body. */
void change_keep(struct perfdata *data, const struct record *record, struct cursor *c);
void changes_sort(struct perfdata *data);

/* first_pass.c */
int first_pass(struct perfdata *data);

#endif
