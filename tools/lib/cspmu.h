/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * libcspmu has two parts. The region markers name the phases of a program for "cspmu stat" and
 * "cspmu record". The encoder turns perf's event strings, or named fields, into perf_event_attr and
 * back. Neither ever prints or exits.
 *
 * The encoder has no global state. A set, and whatever was made from it, belongs to one thread at a
 * time. A function that takes a struct cspmu_error returns -1 or NULL on failure and fills it in;
 * the pointer may be NULL. The names of PMUs, fields and events match in either letter case.
 */
#ifndef CSPMU_H
#define CSPMU_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The longest name of a region, in bytes. */
#define CSPMU_MAX_REGION_NAME 255
/* The most names that one measurement can have. */
#define CSPMU_MAX_REGIONS 1024

/**
 * cspmu_region_begin() - enter a region
 * @name: the region's name, which is copied; letter case matters
 *
 * A region counts the whole machine's traffic while any thread or process of the job is inside it.
 * Regions may nest, repeat and overlap. Any thread may call the markers, but no signal handler.
 *
 * Return: 0, also when nothing is measuring; or -1, with errno EINVAL for a NULL or empty name,
 * ENAMETOOLONG, ENOSPC for one name too many, EMFILE or ENOMEM if the process lacks the resources,
 * or EPROTO if cspmu is from a release that this library cannot work with.
 */
int cspmu_region_begin(const char *name);

/**
 * cspmu_region_end() - leave a region that any thread of this process has entered
 * @name: the region's name
 *
 * Return: as cspmu_region_begin(), and errno is ENOENT if this process is not inside the region.
 */
int cspmu_region_end(const char *name);

/* The longest string that is parsed, in bytes. */
#define CSPMU_MAX_INPUT 65536
/* The most events that one string may expand to. */
#define CSPMU_MAX_EVENTS 65536
/* The number of config words: config, and config1 to config4. */
#define CSPMU_WORDS 5
/* The type of a PMU on an offline board, which no kernel has numbered. perf_event_open() refuses it. */
#define CSPMU_NO_TYPE UINT32_MAX

struct perf_event_attr;
/* The PMUs of one machine. */
struct cspmu_set;
/* One PMU. It lives as long as its set. */
struct cspmu_pmu;
/* One event on one PMU. */
struct cspmu_event;
/* The events that a string expands to. */
struct cspmu_list;

/**
 * enum cspmu_code - the kind of an error or warning; later releases may add more
 * @CSPMU_OK: no error
 * @CSPMU_ERROR_MEMORY: out of memory
 * @CSPMU_ERROR_SYSFS: a file is unreadable or damaged
 * @CSPMU_ERROR_LIMIT: the input is over a limit, or a buffer is too small
 * @CSPMU_ERROR_SYNTAX: the string is malformed
 * @CSPMU_ERROR_NO_PMU: there is no such PMU or board
 * @CSPMU_ERROR_NO_NAME: the PMU has no such field, event or file
 * @CSPMU_ERROR_VALUE: a value is missing or does not fit
 * @CSPMU_ERROR_CONFLICT: the terms are valid alone, but would miscount or not open as given
 * @CSPMU_WARNING: accepted, but it may not count what was meant
 */
enum cspmu_code {
	CSPMU_OK,
	CSPMU_ERROR_MEMORY,
	CSPMU_ERROR_SYSFS,
	CSPMU_ERROR_LIMIT,
	CSPMU_ERROR_SYNTAX,
	CSPMU_ERROR_NO_PMU,
	CSPMU_ERROR_NO_NAME,
	CSPMU_ERROR_VALUE,
	CSPMU_ERROR_CONFLICT,
	CSPMU_WARNING,
};

/**
 * struct cspmu_error - an error or a warning
 * @code: its kind
 * @offset: the first byte of the input that it concerns
 * @length: how many bytes, or 0 for no particular place; they may end one byte past the input
 * @message: what is wrong and what would work. It can quote the input: escape it for a terminal.
 */
struct cspmu_error {
	enum cspmu_code code;
	uint32_t offset;
	uint32_t length;
	char message[1012];
};

/**
 * struct cspmu_field - a file in format/; later releases may add members at the end
 * @name: its name
 * @help: one line, or NULL
 * @word: 0 for config, 1 for config1, and so on
 * @bits: a mask of its bits in that word; a value fills them from the lowest up
 * @max: its largest value
 */
struct cspmu_field {
	const char *name;
	const char *help;
	unsigned int word;
	uint64_t bits;
	uint64_t max;
};

/**
 * struct cspmu_named_event - a file in events/; later releases may add members at the end
 * @name: its name
 * @help: one line, or NULL
 * @terms: what it stands for, such as "event=0x1"
 */
struct cspmu_named_event {
	const char *name;
	const char *help;
	const char *terms;
};

/** cspmu_version() - the library's release, such as "1.0.0" */
const char *cspmu_version(void);

/**
 * cspmu_set_open() - list the PMUs of every kind in sysfs, reading none of their files yet
 * @sysfs: a copy of /sys, or NULL for this machine
 * @error: receives a failure
 */
struct cspmu_set *cspmu_set_open(const char *sysfs, struct cspmu_error *error);

/**
 * cspmu_set_open_board() - make the PMUs that the driver would show on a server
 * @board: a name from cspmu_board_name()
 * @error: receives a failure
 *
 * A full name or alias also finds any other PMU that a machine with the board's chip can have.
 * cspmu_set_count() and cspmu_set_pmu() leave those out.
 */
struct cspmu_set *cspmu_set_open_board(const char *board, struct cspmu_error *error);

/** cspmu_board_name() - the name of an offline board, or NULL past the last */
const char *cspmu_board_name(size_t index);

/** cspmu_set_free() - release a set, which may be NULL, and its PMUs */
void cspmu_set_free(struct cspmu_set *set);

/** cspmu_set_count() - how many PMUs there are */
size_t cspmu_set_count(const struct cspmu_set *set);

/** cspmu_set_pmu() - a PMU, or NULL past the last; they are sorted by name, with 2 before 10 */
struct cspmu_pmu *cspmu_set_pmu(const struct cspmu_set *set, size_t index);

/**
 * cspmu_set_match() - find PMUs as perf does: by name or alias, without a suffix, or by a glob
 * @set: where to look
 * @pattern: what to look for
 * @pmus: receives the first @room of them
 * @room: how many fit
 * @error: receives a failure, which includes finding no match
 *
 * Return: how many match, which can be more than @room.
 */
int cspmu_set_match(struct cspmu_set *set, const char *pattern, struct cspmu_pmu **pmus,
		    size_t room, struct cspmu_error *error);

/** cspmu_pmu_name() - its name in sysfs */
const char *cspmu_pmu_name(const struct cspmu_pmu *pmu);

/** cspmu_pmu_is_coresight() - whether its name is a CoreSight PMU's; this reads no file */
bool cspmu_pmu_is_coresight(const struct cspmu_pmu *pmu);

/**
 * cspmu_pmu_read() - read a file of the PMU, never from a cache, without trailing white space
 * @pmu: the PMU
 * @file: such as "cpumask", "associated_cpus" or "caps/width"
 * @text: receives it
 * @size: the size of @text
 * @error: receives a failure; CSPMU_ERROR_NO_NAME if the file is absent or the board offline
 *
 * Return: its length.
 */
int cspmu_pmu_read(const struct cspmu_pmu *pmu, const char *file, char *text, size_t size,
		   struct cspmu_error *error);

/**
 * cspmu_pmu_identify() - read a PMU's type, identifier, alias and place, and keep them
 * @pmu: the PMU
 * @error: receives a failure
 *
 * Call this before the next six functions, unless an event has already been made for the PMU.
 */
int cspmu_pmu_identify(struct cspmu_pmu *pmu, struct cspmu_error *error);

/** cspmu_pmu_type() - perf_event_attr.type, or CSPMU_NO_TYPE */
uint32_t cspmu_pmu_type(const struct cspmu_pmu *pmu);

/** cspmu_pmu_identifier() - PMIIDR, or 0 */
uint32_t cspmu_pmu_identifier(const struct cspmu_pmu *pmu);

/** cspmu_pmu_alias() - its other name, or NULL */
const char *cspmu_pmu_alias(const struct cspmu_pmu *pmu);

/** cspmu_pmu_help() - a line on what it counts, or NULL */
const char *cspmu_pmu_help(const struct cspmu_pmu *pmu);

/** cspmu_pmu_socket() - its socket, from caps/ or else from its name, or -1 */
int cspmu_pmu_socket(const struct cspmu_pmu *pmu);

/** cspmu_pmu_root_complex() - its PCIe root complex within the socket, or -1 */
int cspmu_pmu_root_complex(const struct cspmu_pmu *pmu);

/**
 * cspmu_pmu_load() - identify a PMU, and read and keep all its fields and named events
 * @pmu: the PMU
 * @error: receives a failure
 *
 * Call this before cspmu_pmu_field() and cspmu_pmu_named_event(). Encoding does not need it.
 */
int cspmu_pmu_load(struct cspmu_pmu *pmu, struct cspmu_error *error);

/** cspmu_pmu_field() - a field, in the order of their bits, or NULL past the last */
const struct cspmu_field *cspmu_pmu_field(const struct cspmu_pmu *pmu, size_t index);

/** cspmu_pmu_named_event() - a named event, in the order of their names, or NULL past the last */
const struct cspmu_named_event *cspmu_pmu_named_event(const struct cspmu_pmu *pmu, size_t index);

/** cspmu_list_new() - an empty list, or NULL if memory is short */
struct cspmu_list *cspmu_list_new(void);

/** cspmu_list_free() - release a list, which may be NULL, and its events */
void cspmu_list_free(struct cspmu_list *list);

/**
 * cspmu_encode() - turn what perf's -e takes into an event for each PMU that matches
 * @set: the PMUs
 * @text: events and {groups}, separated by commas
 * @list: receives them in place of what it held, reusing the memory; it is empty after a failure
 * @error: receives a failure
 *
 * A group becomes one group for each PMU. Its members follow their leader in the list.
 */
int cspmu_encode(struct cspmu_set *set, const char *text, struct cspmu_list *list,
		 struct cspmu_error *error);

/** cspmu_list_count() - how many events it holds */
size_t cspmu_list_count(const struct cspmu_list *list);

/** cspmu_list_event() - an event, valid until the list is used again, or NULL past the last */
const struct cspmu_event *cspmu_list_event(const struct cspmu_list *list, size_t index);

/** cspmu_list_leader() - the index of an event's group leader; its own if it leads or is alone */
size_t cspmu_list_leader(const struct cspmu_list *list, size_t index);

/** cspmu_list_warning() - a warning about the string, or NULL past the last */
const struct cspmu_error *cspmu_list_warning(const struct cspmu_list *list, size_t index);

/**
 * cspmu_event_new() - make an event with every field zero, to be filled in field by field
 * @pmu: its PMU
 * @error: receives a failure
 */
struct cspmu_event *cspmu_event_new(struct cspmu_pmu *pmu, struct cspmu_error *error);

/**
 * cspmu_decode() - make an event from the type and config words of an attribute
 * @set: the PMUs
 * @attr: the attribute
 * @size: sizeof(*@attr)
 * @error: receives a failure
 */
struct cspmu_event *cspmu_decode(struct cspmu_set *set, const struct perf_event_attr *attr,
				 size_t size, struct cspmu_error *error);

/** cspmu_event_free() - release an event from cspmu_event_new() or cspmu_decode(), or NULL */
void cspmu_event_free(struct cspmu_event *event);

/**
 * cspmu_event_set() - give a field a value, in place of the one it had
 * @event: the event, which a failure leaves as it was
 * @field: a field, or a whole word such as "config1"
 * @value: its value
 * @error: receives a failure
 */
int cspmu_event_set(struct cspmu_event *event, const char *field, uint64_t value,
		    struct cspmu_error *error);

/**
 * cspmu_event_apply() - set the fields that some terms name, in place of the values they had
 * @event: the event, which a failure leaves as it was
 * @terms: what goes between the slashes, such as "rd_bytes" or "bdf=81:00.0,dst_loc_cmem"
 * @error: receives a failure
 */
int cspmu_event_apply(struct cspmu_event *event, const char *terms, struct cspmu_error *error);

/**
 * cspmu_event_get() - read a field
 * @event: the event
 * @field: a field, or a whole word such as "config1"
 * @value: receives its value
 * @error: receives a failure
 */
int cspmu_event_get(const struct cspmu_event *event, const char *field, uint64_t *value,
		    struct cspmu_error *error);

/** cspmu_event_pmu() - its PMU */
struct cspmu_pmu *cspmu_event_pmu(const struct cspmu_event *event);

/** cspmu_event_config() - config for @word 0, config1 for 1, and so on */
uint64_t cspmu_event_config(const struct cspmu_event *event, unsigned int word);

/** cspmu_event_name() - the value of its name= term, or NULL */
const char *cspmu_event_name(const struct cspmu_event *event);

/** cspmu_event_text() - the event as it was typed, or NULL if it is not from a list */
const char *cspmu_event_text(const struct cspmu_event *event);

/**
 * cspmu_event_attr() - check that an event would count what it says, and make its attribute
 * @event: the event
 * @attr: is cleared, then given its size, type, config words and the bits that modifiers set
 * @size: sizeof(*@attr)
 * @error: receives a failure
 */
int cspmu_event_attr(const struct cspmu_event *event, struct perf_event_attr *attr, size_t size,
		     struct cspmu_error *error);

/**
 * cspmu_event_format() - write an event as the shortest string of names that perf accepts
 * @event: the event; it is not checked
 * @text: receives the string, cut to fit; may be NULL if @size is 0
 * @size: the size of @text
 * @error: receives a failure
 *
 * Return: the length of the whole string, as from snprintf().
 */
int cspmu_event_format(const struct cspmu_event *event, char *text, size_t size,
		       struct cspmu_error *error);

#ifdef __cplusplus
}
#endif

#endif
