/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* What the library's files share. Two underscores keep these names clear of a static linker's. */
#ifndef CSPMU_INTERNAL_H
#define CSPMU_INTERNAL_H

#include "cspmu-tools.h"
#include "substring.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define FORMAT(string, first) __attribute__((format(printf, string, first)))
#define ROLES (CSPMU_ROLE_VALUE + 1)
/* A sysfs file holds at most 4095 bytes where pages are smallest. */
#define FILE_SIZE 4097

/**
 * struct context - where a call reports to
 * @text: the input, from which offsets are counted
 * @error: receives a failure; with NULL, no time is spent on wording it
 * @list: receives warnings, or NULL
 * @code: the kind of the last failure
 * @at: and where it was
 */
struct context {
	const char *text;
	struct cspmu_error *error;
	struct cspmu_list *list;
	enum cspmu_code code;
	const char *at;
};

/**
 * struct term_bits - what some terms add up to
 * @value: the fields' values, in place and ORed together
 * @touched: the bits of those fields
 * @raw: the last configN= of each word
 * @has_raw: whether there was one
 * @needs: the fields that a named event leaves to the user, as "field=?": a bit for each
 */
struct term_bits {
	uint64_t value[CSPMU_WORDS];
	uint64_t touched[CSPMU_WORDS];
	uint64_t raw[CSPMU_WORDS];
	bool has_raw[CSPMU_WORDS];
	uint64_t needs;
};

struct field {
	struct cspmu_field public;
	uint32_t hash;
	bool plain; /* no term of perf's own has the same name */
	const struct cspmu_model_field *model;
};

struct named_event {
	struct cspmu_named_event public;
	uint32_t hash;
	struct term_bits *sum; /* NULL until its file is read */
};

struct cspmu_pmu {
	uint32_t hash;
	uint32_t alias_hash;
	char *name;
	char *alias;
	char *path;
	int folder; /* @path, while many of its files are being read; else -1 */
	const struct cspmu_model *namesake; /* the model that the name suggests */
	const struct cspmu_model *model;
	const struct cspmu_companion *companion; /* or what its name says that it is instead */
	struct cspmu_set *set;
	uint32_t type;
	uint32_t identifier;
	int socket;
	int root_complex;
	struct cspmu_resources resources; /* its counters are UINT_MAX if the driver does not say */
	bool has_alias, identified, has_events, has_fields, has_limits, loaded;
	bool trusts_model; /* the driver was built from our model, so sysfs would only repeat it */
	bool shares_counters; /* identical events take one counter */
	bool as_model; /* every field is the model's, with the model's bits */
	struct field *fields;
	size_t field_count;
	const struct field *role[ROLES];
	uint64_t field_bits[CSPMU_WORDS];
	struct named_event *events;
	size_t event_count;
};

struct cspmu_set {
	struct cspmu_pmu **pmus;
	size_t count;
	struct cspmu_set *unlisted; /* of a board: the PMUs that only a full name finds */
	struct cspmu_set
		*by_model; /* an offline PMU for each model, made when it is first needed */
	bool knows_zero_mask, zero_mask_is_empty; /* to the running driver */
};

struct modifiers {
	uint16_t letters;
	uint8_t precise;
};

struct cspmu_event {
	struct cspmu_pmu *pmu;
	uint64_t word[CSPMU_WORDS];
	struct modifiers modifiers;
	char *name; /* its own memory, unless the event is in a list */
	const char *text;
	struct substring place;
	uint32_t origin;
	uint32_t leader;
};

#define MAX_WARNINGS 16

struct cspmu_list {
	struct cspmu_event *events;
	size_t count, room;
	char *strings;
	size_t strings_used, strings_room;
	struct cspmu_error *warnings;
	const char *warning_format[MAX_WARNINGS];
	size_t warning_count;
};

/**
 * struct resolved_terms - the terms of one event, resolved for one PMU
 * @sum: their bits
 * @exact: the bits that bdf= or range= gave, with which nothing may be ORed
 * @given: the fields that terms named, with the bits of @sum.needs
 * @named: the named event
 * @label: the value of name=
 * @raw_place: the term behind each of @sum's raw words
 * @place: the last term that named a field of each role
 * @defining: the terms are the content of a file in events/
 */
struct resolved_terms {
	struct term_bits sum;
	uint64_t exact[CSPMU_WORDS];
	uint64_t given;
	struct substring named;
	struct substring label;
	struct substring raw_place[CSPMU_WORDS];
	struct substring place[ROLES];
	bool defining;
};

static inline bool has_role(const struct field *field, enum cspmu_role role)
{
	return field && field->model && field->model->role == role;
}

/* Whether its fields and events are taken from its model, and not from sysfs. */
static inline bool cspmu__is_described_by_model(const struct cspmu_pmu *pmu)
{
	return !pmu->path || pmu->trusts_model;
}

/* error.c */
int cspmu__fail(struct context *context, struct substring place, enum cspmu_code code,
		const char *format, ...) FORMAT(4, 5);
int cspmu__fail_memory(struct context *context);
void cspmu__append(struct cspmu_error *error, const char *format, ...) FORMAT(2, 3);
struct cspmu_error *cspmu__warn(struct context *context, struct substring place, const char *format,
				...) FORMAT(3, 4);

/* characters.c */
/* Each kind of name allows the characters of those after it. */
enum name_kind {
	NAME_QUOTED = 1,
	NAME_IN_TERM,
	NAME_PLAIN,
	NAME_START,
};

enum number_fault {
	NUMBER_OK,
	NUMBER_NONE,
	NUMBER_TOO_BIG,
};

int cspmu__check_input(struct context *context, struct substring *input);
struct substring cspmu__trim(struct substring part);
struct substring cspmu__take_name(struct substring *rest, enum name_kind kind);
enum number_fault cspmu__take_number(struct substring *rest, unsigned int base, uint64_t *value);
int cspmu__fail_expected(struct context *context, struct substring rest, const char *what);
bool cspmu__equal(struct substring part, const char *name);
uint32_t cspmu__hash(struct substring part);

/* sysfs.c */
bool cspmu__only_our_driver(void);
int cspmu__read(struct context *context, const struct cspmu_pmu *pmu, const char *folder,
		const char *file, char *text);
int cspmu__read_listed(struct context *context, const struct cspmu_pmu *pmu, const char *folder,
		       const char *file, char *text);
int cspmu__read_number(struct context *context, const struct cspmu_pmu *pmu, const char *file,
		       unsigned int base, uint64_t max, int64_t *value);
int cspmu__fail_damaged(struct context *context, const struct cspmu_pmu *pmu, const char *folder,
			const char *file, const char *text, const char *expected);
int cspmu__each_file(struct context *context, int top, const char *path, const char *folder,
		     bool optional,
		     int (*visit)(struct context *context, void *data, const char *name),
		     void *data);

/* set.c */
struct cspmu_pmu *cspmu__add_offline(struct context *context, struct cspmu_set *set,
				     const char *name, uint32_t identifier, int socket);

/* pmu.c */
struct cspmu_pmu *cspmu__pmu_new(const char *name, const char *folder);
void cspmu__pmu_free(struct cspmu_pmu *pmu);
int cspmu__pmu_make_offline(struct cspmu_pmu *pmu, uint32_t identifier);
int cspmu__pmu_trust_model(struct cspmu_pmu *pmu);
int cspmu__load_alias(struct context *context, struct cspmu_pmu *pmu);
int cspmu__identify(struct context *context, struct cspmu_pmu *pmu);
int cspmu__load_limits(struct context *context, struct cspmu_pmu *pmu);
int cspmu__prepare(struct context *context, struct cspmu_pmu *pmu);

/* field.c */
const struct cspmu_model_field *cspmu__described_field(const struct cspmu_model_field *fields,
						       struct substring name);
extern const char *const cspmu__word_names[CSPMU_WORDS];
int cspmu__word_number(struct substring name);
int cspmu__load_fields(struct context *context, struct cspmu_pmu *pmu);
void cspmu__free_fields(struct cspmu_pmu *pmu);
const struct field *cspmu__find_field(const struct cspmu_pmu *pmu, struct substring name);
uint64_t cspmu__pack(const struct field *field, uint64_t value);
uint64_t cspmu__unpack(const struct field *field, const uint64_t *words);

/* named.c */
const struct cspmu_model_event *cspmu__described_event(const struct cspmu_model_event *events,
						       struct substring name);
int cspmu__load_events(struct context *context, struct cspmu_pmu *pmu);
void cspmu__free_events(struct cspmu_pmu *pmu);
struct named_event *cspmu__find_event(const struct cspmu_pmu *pmu, struct substring name);
int cspmu__define_event(struct context *context, struct cspmu_pmu *pmu, struct named_event *event);

/* match.c */
int cspmu__find_pmu(struct context *context, struct cspmu_set *set, struct substring name,
		    struct cspmu_pmu **found);
bool cspmu__pmu_matches(const struct cspmu_pmu *pmu, struct substring pattern);
const char *cspmu__cut_name(const struct cspmu_pmu *pmu, struct substring pattern);

/* advice.c */
int cspmu__fail_no_pmu(struct context *context, struct cspmu_set *set, struct substring name,
		       bool maybe_event);
int cspmu__fail_no_name(struct context *context, const struct cspmu_pmu *pmu,
			struct substring place, struct substring name, bool maybe_event);

/* term.c */
struct term {
	struct substring whole;
	struct substring name;
	struct substring value; /* absent without "=" */
};

int cspmu__take_term(struct context *context, struct substring *rest, struct term *term);
int cspmu__term_number(struct context *context, const struct cspmu_pmu *pmu,
		       const struct term *term, const struct field *field, uint64_t *value);
int cspmu__term_label(struct context *context, const struct term *term, struct substring *label);
bool cspmu__is_bare_label(struct substring label);
int cspmu__fail_too_big(struct context *context, const struct cspmu_pmu *pmu,
			struct substring place, struct substring shown, const struct field *field);

/* shorthand.c */
int cspmu__parse_bdf(struct context *context, struct substring text, int64_t *segment,
		     uint16_t *bdf);
int cspmu__parse_ports(struct context *context, struct substring text, uint64_t *mask);
int cspmu__parse_range(struct context *context, struct substring text, uint64_t *base,
		       uint64_t *mask);

/* resolve.c */
int cspmu__resolve_terms(struct context *context, struct cspmu_pmu *pmu, struct substring terms,
			 struct substring named, struct resolved_terms *resolved);
bool cspmu__is_plain_name(const char *name, bool bare);

/* rules.c */
struct cspmu_config cspmu__model_config(const struct cspmu_event *event);
bool cspmu__is_cycles(const struct cspmu_pmu *pmu, const uint64_t *words);
int cspmu__check_event(struct context *context, const struct cspmu_event *event,
		       const struct resolved_terms *resolved);
void cspmu__warn_event(struct context *context, const struct cspmu_event *event,
		       const struct resolved_terms *resolved);

/* group.c */
int cspmu__check_group(struct context *context, const struct cspmu_event *events, size_t count);

/* old-driver.c */
const char *cspmu__why_withdrawn(const struct cspmu_model *model, struct substring name);
void cspmu__append_mistake(struct cspmu_error *error, const struct cspmu_pmu *pmu);
bool cspmu__select_all_ports(const struct cspmu_pmu *pmu, uint64_t *words);

/* modifiers.c */
#define MODIFIERS_SIZE 20
int cspmu__take_modifiers(struct context *context, struct substring *rest, bool of_group,
			  struct modifiers *modifiers);
void cspmu__inherit_modifiers(struct modifiers *member, struct modifiers group, bool leads);
int cspmu__check_modifiers(struct context *context, struct substring place,
			   const struct cspmu_event *event, bool leads);
void cspmu__modifiers_to_attr(struct modifiers modifiers, struct perf_event_attr *attr);
void cspmu__format_modifiers(struct modifiers modifiers, char *text);

/* list.c */
int cspmu__list_reset(struct cspmu_list *list, size_t input_length);
struct cspmu_event *cspmu__list_add(struct context *context, struct substring place);
char *cspmu__list_keep(struct cspmu_list *list, struct substring text);

#endif
