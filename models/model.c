// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* Finding a PMU's model, and the rules that follow from the roles of its fields. */
#include "model.h"

#define ADDRESS_OF_CHIP(name) &cspmu_##name,
const struct cspmu_chip *const cspmu_chips[] = { CSPMU_EACH_CHIP(ADDRESS_OF_CHIP) NULL };

/**
 * cspmu_model_find() - recognise a PMU
 * @pmiidr: its identifier
 * @ext64: whether it has the 64-bit programmers' model
 *
 * Return: the first model that matches. The generic one matches everything.
 */
const struct cspmu_model *cspmu_model_find(__u32 pmiidr, bool ext64)
{
	const struct cspmu_chip *const *chip;
	const struct cspmu_model *model;

	for (chip = cspmu_chips; *chip; chip++)
		for (model = (*chip)->models; model->name; model++)
			if ((pmiidr & model->pmiidr_mask) == model->pmiidr &&
			    (ext64 || !model->ext64))
				return model;
	return NULL;
}

/**
 * cspmu_model_role() - find a field by what it means
 * @model: the PMU
 * @role: the meaning
 *
 * Return: the first such field, or NULL.
 */
const struct cspmu_model_field *cspmu_model_role(const struct cspmu_model *model,
						 enum cspmu_role role)
{
	const struct cspmu_model_field *field;

	for (field = model->fields; field->name; field++)
		if (field->role == role)
			return field;
	return NULL;
}

/**
 * cspmu_model_selection() - what a set of mask fields selects
 * @model: the PMU
 * @config: the configuration
 * @role: the role of the fields, which are all in one word
 *
 * To the hardware a mask of zero selects nothing, and to a user it means no filter.
 *
 * Return: their bits, in place; all of them if none is set.
 */
__u64 cspmu_model_selection(const struct cspmu_model *model, const struct cspmu_config *config,
			    enum cspmu_role role)
{
	const struct cspmu_model_field *field;
	__u64 all = 0, chosen = 0;

	for (field = model->fields; field->name; field++) {
		if (field->role != role)
			continue;
		all |= cspmu_model_field_mask(field);
		chosen |= cspmu_model_field_mask(field) & config->word[field->word];
	}
	return chosen ? chosen : all;
}

static struct cspmu_verdict refuse(enum cspmu_reason reason, const struct cspmu_model_field *field,
				   const struct cspmu_model_field *other)
{
	return (struct cspmu_verdict){ .reason = reason, .field = field, .other = other };
}

static struct cspmu_verdict check_filters(const struct cspmu_model *model,
					  const struct cspmu_config *config)
{
	/* Each rule is broken if its first field is non-zero and its second is as stated. */
	static const struct {
		enum cspmu_role field, other;
		bool other_is_set;
		enum cspmu_reason reason;
	} rules[] = {
		{ CSPMU_ROLE_DEVICE, CSPMU_ROLE_DEVICE_ENABLE, false, CSPMU_REASON_NEEDS_ENABLE },
		{ CSPMU_ROLE_PORTS, CSPMU_ROLE_DEVICE_ENABLE, true, CSPMU_REASON_EXCLUSIVE },
		{ CSPMU_ROLE_WINDOW_BASE, CSPMU_ROLE_WINDOW_ENABLE, false,
		  CSPMU_REASON_NEEDS_ENABLE },
		{ CSPMU_ROLE_WINDOW_MASK, CSPMU_ROLE_WINDOW_ENABLE, false,
		  CSPMU_REASON_NEEDS_ENABLE },
	};
	const struct cspmu_model_field *role[CSPMU_ROLE_VALUE + 1] = { NULL };
	const struct cspmu_model_field *field, *other;
	size_t i;

	for (field = model->fields; field->name; field++)
		if (!role[field->role])
			role[field->role] = field;

	for (i = 0; i < sizeof(rules) / sizeof(rules[0]); i++) {
		field = role[rules[i].field];
		other = role[rules[i].other];
		if (cspmu_model_field_get(field, config) &&
		    !!cspmu_model_field_get(other, config) == rules[i].other_is_set)
			return refuse(rules[i].reason, field, other);
	}

	field = role[CSPMU_ROLE_WINDOW_MASK];
	other = role[CSPMU_ROLE_WINDOW_ENABLE];
	if (cspmu_model_field_get(other, config) && !cspmu_model_field_get(field, config))
		return refuse(CSPMU_REASON_EMPTY_WINDOW, field, other);
	return refuse(CSPMU_REASON_NONE, NULL, NULL);
}

/**
 * cspmu_model_check() - decide whether a configuration would count what it says
 * @model: the PMU
 * @config: the configuration
 * @has_cycles: whether this PMU has a cycle counter
 *
 * Return: the first fault, or CSPMU_REASON_NONE.
 */
struct cspmu_verdict cspmu_model_check(const struct cspmu_model *model,
				       const struct cspmu_config *config, bool has_cycles)
{
	__u64 code = cspmu_model_field_get(model->fields, config);
	const struct cspmu_model_field *field;
	struct cspmu_config stray = *config;
	unsigned int word;

	for (field = model->fields; field->name; field++)
		stray.word[field->word] &= ~cspmu_model_field_mask(field);
	for (word = 0; word < CSPMU_MODEL_WORDS; word++)
		if (stray.word[word])
			return (struct cspmu_verdict){ .reason = CSPMU_REASON_STRAY_BITS,
						       .word = word,
						       .bits = stray.word[word] };

	if (!model->ext64 && code == model->cycles_code && !has_cycles)
		return refuse(CSPMU_REASON_NO_CYCLE_COUNTER, model->fields, NULL);
	if (!model->ext64 && code > CSPMU_CYCLES_CODE)
		return refuse(CSPMU_REASON_CYCLES_AND_CODE, model->fields, NULL);
	return check_filters(model, config);
}

/**
 * cspmu_model_inherit() - give a member with no source filter its leader's device filter
 * @model: the PMU of both
 * @member: a valid configuration, changed in place
 * @leader: a valid configuration
 */
void cspmu_model_inherit(const struct cspmu_model *model, struct cspmu_config *member,
			 const struct cspmu_config *leader)
{
	const struct cspmu_model_field *enable = cspmu_model_role(model, CSPMU_ROLE_DEVICE_ENABLE);
	const struct cspmu_model_field *device = cspmu_model_role(model, CSPMU_ROLE_DEVICE);

	if (!device || !enable || cspmu_model_field_get(enable, member) ||
	    cspmu_model_field_get(cspmu_model_role(model, CSPMU_ROLE_PORTS), member))
		return;
	member->word[enable->word] |= leader->word[enable->word] & cspmu_model_field_mask(enable);
	member->word[device->word] |= leader->word[device->word] & cspmu_model_field_mask(device);
}

/**
 * cspmu_model_setting() - turn a configuration into register values
 * @model: the PMU
 * @config: a valid configuration
 *
 * Return: the values.
 */
struct cspmu_setting cspmu_model_setting(const struct cspmu_model *model,
					 const struct cspmu_config *config)
{
	struct cspmu_setting setting = { .type = cspmu_model_field_get(model->fields, config) };

	setting.cycles = !model->ext64 && setting.type == model->cycles_code;
	if (model->program)
		model->program(model, config, &setting);
	return setting;
}

/**
 * cspmu_model_same_counter() - whether two events would program a counter identically
 * @model: the PMU of both
 * @a: the setting of one
 * @b: the setting of the other
 *
 * Return: true if one counter can serve both.
 */
bool cspmu_model_same_counter(const struct cspmu_model *model, const struct cspmu_setting *a,
			      const struct cspmu_setting *b)
{
	if (a->cycles || b->cycles)
		return a->cycles == b->cycles &&
		       (!(model->registers & CSPMU_HAS_CYCLE_FILTER) || a->filter == b->filter);
	return a->type == b->type && a->filter == b->filter && a->filter2 == b->filter2 &&
	       a->shared == b->shared && a->window_base == b->window_base &&
	       a->window_mask == b->window_mask;
}
