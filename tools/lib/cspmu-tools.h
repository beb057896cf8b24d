/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What this project's commands need from libcspmu beyond cspmu.h. Only the static library has it,
 * and it may change in any release.
 */
#ifndef CSPMU_TOOLS_H
#define CSPMU_TOOLS_H

#include "cspmu.h"
#include "models/fit.h"

/*
 * The model of an identified PMU, or NULL if it is not a CoreSight PMU. The identifier decides, so
 * under an older kernel driver sysfs may lack the model's fields and events.
 */
const struct cspmu_model *cspmu_pmu_model(const struct cspmu_pmu *pmu);
/*
 * The other chip's model that the running driver takes an identified PMU for, or NULL. Its fields and
 * events in sysfs are then wrong, and nothing but cycles can be encoded for it.
 */
const struct cspmu_model *cspmu_pmu_mistaken_for(const struct cspmu_pmu *pmu);
/* What a PMU is if its name is that of a chip's companion, or NULL. */
const struct cspmu_companion *cspmu_pmu_companion(const struct cspmu_pmu *pmu);
/* The chip that has a model; &cspmu_generic if the PMU is not recognised. */
const struct cspmu_chip *cspmu_model_chip(const struct cspmu_model *model);
/* Its folder in sysfs, or NULL if it is offline. */
const char *cspmu_pmu_path(const struct cspmu_pmu *pmu);
/* The field that has a role, or NULL. The PMU must be loaded, or have an event. */
const struct cspmu_field *cspmu_pmu_role(const struct cspmu_pmu *pmu, enum cspmu_role role);

/**
 * struct cspmu_support - what the running driver can do with a CoreSight PMU
 * @resources: what the PMU has; 0 counters if the driver does not say
 * @raw_registers: the driver does not know the model, and offers only event, filter and filter2
 * @lacking: otherwise, the first of the model's fields that the driver does not have, or NULL
 * @logs_filter_turns: the driver logs an error each time that two device filters take turns
 */
struct cspmu_support {
	struct cspmu_resources resources;
	bool raw_registers;
	const struct cspmu_model_field *lacking;
	bool logs_filter_turns;
};

int cspmu_pmu_support(struct cspmu_pmu *pmu, struct cspmu_support *support,
		      struct cspmu_error *error);

/*
 * An event that has the fields and named events of an identified PMU's model, whatever its driver
 * calls them. A PMU without a model gets its own.
 */
struct cspmu_event *cspmu_event_new_by_model(struct cspmu_pmu *pmu, struct cspmu_error *error);
/* A new event of @pmu that counts what @by_model describes, in the running driver's fields. */
struct cspmu_event *cspmu_event_for_driver(const struct cspmu_event *by_model,
					   struct cspmu_pmu *pmu, struct cspmu_error *error);
/* What an event asks of the hardware; all zero if its PMU has no model. */
struct cspmu_setting cspmu_event_setting(const struct cspmu_event *event);

/* An offline set with no PMUs, or NULL if memory is short. */
struct cspmu_set *cspmu_set_new(void);
/*
 * Add a CoreSight PMU, or a companion, that has its model's fields and events. With @identifier 0 the name chooses
 * the model. @type may be CSPMU_NO_TYPE, and @socket -1 to take it from the name.
 */
struct cspmu_pmu *cspmu_set_add(struct cspmu_set *set, const char *name, uint32_t identifier,
				uint32_t type, int socket, struct cspmu_error *error);

/* Events in a list have the same number if they came from the same place in the string. */
size_t cspmu_event_origin(const struct cspmu_event *event);

/* "81:00.0" or "0002:81:00.0". @segment is -1 if there is none. */
int cspmu_parse_bdf(const char *text, int64_t *segment, uint16_t *bdf, struct cspmu_error *error);
/* "0-2+5", as a mask. */
int cspmu_parse_ports(const char *text, uint64_t *mask, struct cspmu_error *error);
/* "0x4000000000+16M" or "4000000000-4000ffffff", if it is unambiguous and exactly one window. */
int cspmu_parse_range(const char *text, uint64_t *base, uint64_t *mask, struct cspmu_error *error);

#endif
