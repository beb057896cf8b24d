// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* A PMU's fields: their bits come from sysfs where there is one, and their meaning from the model. */
#include <stdlib.h>

#include "internal.h"

const char *const cspmu__word_names[CSPMU_WORDS] = { "config", "config1", "config2", "config3",
						     "config4" };

/* 0 for "config", 1 for "config1" and so on, or -1. */
int cspmu__word_number(struct substring name)
{
	if (!substring_starts(name, "config"))
		return -1;
	for (int word = 0; word < CSPMU_WORDS; word++)
		if (cspmu__equal(name, cspmu__word_names[word]))
			return word;
	return -1;
}

static bool is_contiguous(const struct field *field)
{
	return field->public.bits >> __builtin_ctzll(field->public.bits) == field->public.max;
}

/* Spread a value that fits over the field's bits. */
uint64_t cspmu__pack(const struct field *field, uint64_t value)
{
	uint64_t bits = field->public.bits, packed = 0;

	if (is_contiguous(field))
		return value << __builtin_ctzll(bits);
	for (; value; value >>= 1, bits &= bits - 1)
		if (value & 1)
			packed |= bits & -bits;
	return packed;
}

/* A field that the PMU lacks, NULL, reads as zero. */
uint64_t cspmu__unpack(const struct field *field, const uint64_t *words)
{
	uint64_t bits, word, value = 0;

	if (!field)
		return 0;
	bits = field->public.bits;
	word = words[field->public.word];
	if (is_contiguous(field))
		return (word & bits) >> __builtin_ctzll(bits);
	for (uint64_t next = 1; bits; next <<= 1, bits &= bits - 1)
		if (word & bits & -bits)
			value |= next;
	return value;
}

const struct field *cspmu__find_field(const struct cspmu_pmu *pmu, struct substring name)
{
	uint32_t hash = cspmu__hash(name);

	for (const struct field *field = pmu->fields;
	     field && field < pmu->fields + pmu->field_count; field++)
		if (field->hash == hash && cspmu__equal(name, field->public.name))
			return field;
	return NULL;
}

/* @fields may be NULL. */
const struct cspmu_model_field *cspmu__described_field(const struct cspmu_model_field *fields,
						       struct substring name)
{
	for (; fields && fields->name; fields++)
		if (cspmu__equal(name, fields->name))
			return fields;
	return NULL;
}

static const struct cspmu_model_field *described_fields(const struct cspmu_pmu *pmu)
{
	if (pmu->model)
		return pmu->model->fields;
	return pmu->companion ? pmu->companion->fields : NULL;
}

static int add_field(struct context *context, struct cspmu_pmu *pmu, const char *name,
		     unsigned int word, uint64_t bits)
{
	struct field *fields = reallocarray(pmu->fields, pmu->field_count + 1, sizeof(*fields));
	const struct cspmu_model_field *model =
		cspmu__described_field(described_fields(pmu), substring_of(name));
	char *copy;

	if (!fields)
		return cspmu__fail_memory(context);
	pmu->fields = fields;
	copy = strdup(name);
	if (!copy)
		return cspmu__fail_memory(context);
	fields[pmu->field_count++] = (struct field){
		.public = { .name = copy,
			    .help = model ? model->help : NULL,
			    .word = word,
			    .bits = bits,
			    .max = UINT64_MAX >> (64 - __builtin_popcountll(bits)) },
		.hash = cspmu__hash(substring_of(name)),
		.plain = cspmu__is_plain_name(name, false),
		.model = model,
	};
	return 0;
}

/* "config1:0-7,32-35,40". As in perf, the order of the ranges means nothing. */
static bool parse_format(struct substring rest, int *word, uint64_t *bits)
{
	uint64_t low, high;

	for (size_t i = 0; i < rest.length; i++)
		if (rest.text[i] < ' ' || rest.text[i] > '~')
			return false;
	*word = cspmu__word_number(cspmu__take_name(&rest, NAME_PLAIN));
	if (*word < 0 || !substring_take(&rest, ':'))
		return false;
	*bits = 0;
	do {
		if (cspmu__take_number(&rest, 10, &low))
			return false;
		high = low;
		if (substring_take(&rest, '-') && cspmu__take_number(&rest, 10, &high))
			return false;
		if (low > high || high > 63)
			return false;
		*bits |= (UINT64_MAX >> (63 - high)) & (UINT64_MAX << low);
	} while (substring_take(&rest, ','));
	return !rest.length;
}

static int read_field(struct context *context, void *data, const char *name)
{
	struct cspmu_pmu *pmu = data;
	char text[FILE_SIZE];
	uint64_t bits;
	int word;

	if (cspmu__read_listed(context, pmu, "format/", name, text))
		return -1;
	if (!parse_format(substring_of(text), &word, &bits))
		return cspmu__fail_damaged(
			context, pmu, "format/", name, text,
			"expected one of config to config4 and bits up to 63, as in config1:0-7");
	return add_field(context, pmu, name, word, bits);
}

static int copy_fields(struct context *context, struct cspmu_pmu *pmu)
{
	for (const struct cspmu_model_field *field = described_fields(pmu); field && field->name;
	     field++)
		if (add_field(context, pmu, field->name, field->word,
			      cspmu_model_field_mask(field)))
			return -1;
	return 0;
}

/* Of two names for the same bits, the model's first is the one that both drivers know. */
static int by_position(const void *left, const void *right)
{
	const struct field *a = left, *b = right;

	if (a->public.word != b->public.word)
		return a->public.word < b->public.word ? -1 : 1;
	if (__builtin_ctzll(a->public.bits) != __builtin_ctzll(b->public.bits))
		return __builtin_ctzll(a->public.bits) - __builtin_ctzll(b->public.bits);
	if (a->public.bits != b->public.bits)
		return a->public.bits > b->public.bits ? -1 : 1;
	if (a->model && b->model)
		return a->model < b->model ? -1 : 1;
	return !a->model - !b->model ?: strcmp(a->public.name, b->public.name);
}

int cspmu__load_fields(struct context *context, struct cspmu_pmu *pmu)
{
	if (cspmu__is_described_by_model(pmu) ?
		    copy_fields(context, pmu) :
		    cspmu__each_file(context, pmu->folder, pmu->path, "format", !pmu->model,
				     read_field, pmu)) {
		cspmu__free_fields(pmu);
		return -1;
	}
	if (pmu->field_count)
		qsort(pmu->fields, pmu->field_count, sizeof(*pmu->fields), by_position);
	pmu->as_model = true;
	for (size_t i = 0; i < pmu->field_count; i++) {
		const struct field *field = &pmu->fields[i];

		if (!field->model || field->model->word != field->public.word ||
		    cspmu_model_field_mask(field->model) != field->public.bits)
			pmu->as_model = false;
		pmu->field_bits[field->public.word] |= field->public.bits;
		if (field->model && !pmu->role[field->model->role])
			pmu->role[field->model->role] = field;
	}
	pmu->has_fields = true;
	return 0;
}

void cspmu__free_fields(struct cspmu_pmu *pmu)
{
	while (pmu->field_count)
		free((char *)pmu->fields[--pmu->field_count].public.name);
	free(pmu->fields);
	pmu->fields = NULL;
}

const struct cspmu_field *cspmu_pmu_field(const struct cspmu_pmu *pmu, size_t index)
{
	return index < pmu->field_count ? &pmu->fields[index].public : NULL;
}

const struct cspmu_field *cspmu_pmu_role(const struct cspmu_pmu *pmu, enum cspmu_role role)
{
	return pmu->role[role] ? &pmu->role[role]->public : NULL;
}
