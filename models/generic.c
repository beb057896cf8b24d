// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* The fallbacks: NVIDIA PMUs that no other file knows, and everybody else's. */
#include "model.h"

#define FILTER_FIELDS(high)                                                                     \
	CSPMU_FIELD(filter, VALUE, 1, 0, high, "value of the counter's first filter register"), \
		CSPMU_FIELD(filter2, VALUE, 2, 0, high,                                         \
			    "value of the counter's second filter register")

static const struct cspmu_model_field fields[] = {
	CSPMU_EVENT_FIELD,
	FILTER_FIELDS(31),
	{},
};

static const struct cspmu_model_field ext64_fields[] = {
	CSPMU_FIELD(event, EVENT, 0, 0, 63, "event code"),
	FILTER_FIELDS(63),
	{},
};

static const struct cspmu_model_event events[] = {
	CSPMU_CYCLES_EVENT(CSPMU_CYCLES_CODE),
	{},
};

/* With 64-bit event codes, no bit is left to select the cycle counter. */
static const struct cspmu_model_event ext64_events[] = {
	{},
};

#ifndef __KERNEL__
static const struct cspmu_basis by_analogy = { false, "by analogy with Tegra410" };

static const struct cspmu_model_metric clock_only[] = {
	CSPMU_CLOCK("clock", CSPMU_APART, by_analogy, "clock of a PMU that cspmu does not know"),
	{},
};

static const struct cspmu_metric_set metrics = { .metrics = clock_only };

const struct cspmu_sign cspmu_nvidia_signs[] = {
	{ CSPMU_SOC_ID, CSPMU_NVIDIA_SOC },
	{ "/sys/firmware/acpi/tables/APMT", "NVIDIA" },
	{},
};
#endif

static void program(const struct cspmu_model *model, const struct cspmu_config *config,
		    struct cspmu_setting *setting)
{
	__u64 left_out = 0;

	/* NVIDIA's filters are masks, and a mask of zero would count nothing. */
	if (model->pmiidr == CSPMU_NVIDIA)
		left_out = cspmu_model_field_mask(cspmu_model_role(model, CSPMU_ROLE_VALUE));
	setting->filter = config->word[1] ? config->word[1] : left_out;
	setting->filter2 = config->word[2] ? config->word[2] : left_out;
}

#define NVIDIA                                                                                     \
	.name = "nvidia_uncore_pmu", .alias = "nvidia_uncore",                                     \
	.help = CSPMU_HELP("an NVIDIA PMU that cspmu does not know; filters default to all ones"), \
	.naming = CSPMU_NAMING_INDEX, .pmiidr = CSPMU_NVIDIA,                                      \
	.pmiidr_mask = CSPMU_PMIIDR_IMPLEMENTER, .always_powered = true
#define ANYBODY                                                                              \
	.name = "arm_cspmu", .help = CSPMU_HELP("a CoreSight PMU that cspmu does not know"), \
	.naming = CSPMU_NAMING_FIRMWARE
#define EXT32                                                                     \
	.fields = fields, .events = events, .metrics = CSPMU_FOR_TOOLS(&metrics), \
	.cycles_code = CSPMU_CYCLES_CODE, .program = program,                     \
	.registers = CSPMU_HAS_FILTER | CSPMU_HAS_FILTER2 | CSPMU_HAS_CYCLE_FILTER
#define EXT64                                                                              \
	.ext64 = true, .fields = ext64_fields, .events = ext64_events, .program = program, \
	.registers = CSPMU_HAS_FILTER | CSPMU_HAS_FILTER2

static const struct cspmu_model models[] = {
	{ NVIDIA, EXT64 }, { NVIDIA, EXT32 }, { ANYBODY, EXT64 }, { ANYBODY, EXT32 }, {},
};

const struct cspmu_chip cspmu_generic = { .title = "other CoreSight PMUs", .models = models };
