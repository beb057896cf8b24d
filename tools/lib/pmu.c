// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* One PMU and its identity. Each part is read from sysfs when it is first needed. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"

#define MAX_NUMBER 999999

static bool take_suffix(struct substring *rest, const char *prefix, int *number)
{
	uint64_t value;

	if (!substring_starts(*rest, prefix))
		return false;
	substring_advance(rest, strlen(prefix));
	if (cspmu__take_number(rest, 10, &value) || value > MAX_NUMBER)
		return false;
	*number = value;
	return true;
}

/* Whether @name is one that @model gives, and if so the numbers in it. */
static bool is_named_after(const char *name, const struct cspmu_model *model, int numbers[2])
{
	struct substring rest = substring_of(name);

	numbers[0] = -1;
	numbers[1] = -1;
	if (model->ext64 || !substring_starts(rest, model->name))
		return false;
	substring_advance(&rest, strlen(model->name));
	if (model->naming == CSPMU_NAMING_FIRMWARE)
		return substring_starts(rest, "_");
	if (!take_suffix(&rest, "_", &numbers[0]))
		return false;
	if (model->naming == CSPMU_NAMING_ROOT_COMPLEX && !take_suffix(&rest, "_rc_", &numbers[1]))
		return false;
	return !rest.length;
}

static bool is_companion(const char *name, const struct cspmu_companion *companion, int *socket)
{
	struct substring rest = substring_of(name);

	if (!substring_starts(rest, companion->name))
		return false;
	substring_advance(&rest, strlen(companion->name));
	return take_suffix(&rest, "_", socket) && !rest.length;
}

static void find_namesake(struct cspmu_pmu *pmu)
{
	int numbers[2];

	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++) {
		for (const struct cspmu_model *model = (*chip)->models; model->name; model++) {
			if (!is_named_after(pmu->name, model, numbers))
				continue;
			pmu->namesake = model;
			pmu->socket = model->naming == CSPMU_NAMING_INDEX ? -1 : numbers[0];
			pmu->root_complex = numbers[1];
			return;
		}
		for (const struct cspmu_companion *c = (*chip)->companions; c && c->name; c++) {
			if (!is_companion(pmu->name, c, numbers))
				continue;
			pmu->companion = c;
			pmu->socket = numbers[0];
			return;
		}
	}
}

/* A PMU in @folder, or with NULL an offline one. Gives NULL if memory is short. */
struct cspmu_pmu *cspmu__pmu_new(const char *name, const char *folder)
{
	size_t prefix = folder ? strlen(folder) + 1 : 0;
	struct cspmu_pmu *pmu = malloc(sizeof(*pmu) + prefix + strlen(name) + 1);
	char *path;

	if (!pmu)
		return NULL;
	path = (char *)(pmu + 1);
	*pmu = (struct cspmu_pmu){
		.hash = cspmu__hash(substring_of(name)),
		.name = path + prefix,
		.path = folder ? path : NULL,
		.folder = -1,
		.type = CSPMU_NO_TYPE,
		.socket = -1,
		.root_complex = -1,
	};
	if (folder)
		*stpcpy(path, folder) = '/';
	strcpy(pmu->name, name);
	find_namesake(pmu);
	return pmu;
}

void cspmu__pmu_free(struct cspmu_pmu *pmu)
{
	if (!pmu)
		return;
	cspmu__free_fields(pmu);
	cspmu__free_events(pmu);
	free(pmu->alias);
	free(pmu);
}

static int set_alias(struct cspmu_pmu *pmu, const char *alias)
{
	pmu->alias = strdup(alias);
	pmu->alias_hash = cspmu__hash(substring_of(alias));
	return pmu->alias ? 0 : -1;
}

/* Work out the alias that our driver gives to a PMU of this name. Fails only for memory. */
static int derive_alias(struct cspmu_pmu *pmu)
{
	const struct cspmu_model *namesake = pmu->namesake;
	char alias[128];
	int numbers[2];

	pmu->has_alias = true;
	if (!namesake || !namesake->alias || !is_named_after(pmu->name, namesake, numbers))
		return 0;
	snprintf(alias, sizeof(alias), "%s_%d", namesake->alias,
		 numbers[1] < 0 ? numbers[0] : numbers[0] * CSPMU_ALIAS_SOCKET_STEP + numbers[1]);
	return set_alias(pmu, alias);
}

/* Give a PMU without a folder the identity that the driver would. Fails only for memory. */
int cspmu__pmu_make_offline(struct cspmu_pmu *pmu, uint32_t identifier)
{
	pmu->identifier = identifier;
	pmu->model = identifier ? cspmu_model_find(identifier, false) : pmu->namesake;
	pmu->identified = true;
	return derive_alias(pmu);
}

/* Note that our own driver has named the PMU, if it is a CoreSight PMU. Fails only for memory. */
int cspmu__pmu_trust_model(struct cspmu_pmu *pmu)
{
	pmu->trusts_model = pmu->namesake;
	return pmu->trusts_model ? derive_alias(pmu) : 0;
}

int cspmu__load_alias(struct context *context, struct cspmu_pmu *pmu)
{
	char text[FILE_SIZE];
	struct substring rest;
	int length;

	if (pmu->has_alias)
		return 0;
	length = cspmu__read(context, pmu, "", "alias", text);
	/* One unusable folder must not stop a search for some other PMU. */
	if (length < 0 && pmu->namesake && context->code != CSPMU_ERROR_NO_NAME)
		return -1;
	if (length >= 0) {
		rest = (struct substring){ text, length };
		if (cspmu__take_name(&rest, NAME_PLAIN).length != (size_t)length || !length)
			return cspmu__fail_damaged(context, pmu, "", "alias", text,
						   "expected a name");
		if (set_alias(pmu, text))
			return cspmu__fail_memory(context);
	}
	pmu->has_alias = true;
	return 0;
}

static int read_cap(struct context *context, const struct cspmu_pmu *pmu, const char *file,
		    int *cap)
{
	int64_t value = *cap;

	if (cspmu__read_number(context, pmu, file, 10, INT_MAX, &value))
		return -1;
	*cap = value;
	return 0;
}

/* Only the width of the event field tells that a PMU has the 64-bit programmers' model. */
static bool is_ext64(const struct cspmu_pmu *pmu)
{
	struct context quiet = {};
	char text[FILE_SIZE];

	return cspmu__read(&quiet, pmu, "format/", "event", text) >= 0 &&
	       !strcmp(text, "config:0-63");
}

static int identify_coresight(struct context *context, struct cspmu_pmu *pmu)
{
	int64_t identifier = 0;

	/* Such a name comes from one identifier, and holds the socket and root complex. */
	if (pmu->trusts_model && pmu->namesake->pmiidr_mask == UINT32_MAX && pmu->socket >= 0) {
		pmu->identifier = pmu->namesake->pmiidr;
		pmu->model = pmu->namesake;
		return 0;
	}
	if (cspmu__read_number(context, pmu, "identifier", 16, UINT32_MAX, &identifier) ||
	    read_cap(context, pmu, "caps/socket", &pmu->socket))
		return -1;
	if (pmu->root_complex >= 0 &&
	    read_cap(context, pmu, "caps/root_complex", &pmu->root_complex))
		return -1;
	pmu->identifier = identifier;
	/* Other chips reuse these names, so the name decides only where there is no identifier. */
	pmu->model = identifier ? cspmu_model_find(identifier, false) : pmu->namesake;
	if (cspmu_model_chip(pmu->model) == &cspmu_generic && is_ext64(pmu))
		pmu->model = cspmu_model_find(identifier ?: pmu->model->pmiidr, true);
	return 0;
}

int cspmu__identify(struct context *context, struct cspmu_pmu *pmu)
{
	int64_t type = -1;

	if (pmu->identified)
		return 0;
	if (cspmu__read_number(context, pmu, "type", 10, CSPMU_NO_TYPE - 1, &type))
		return -1;
	if (type < 0)
		return cspmu__fail(context, NOWHERE, CSPMU_ERROR_SYSFS, "%s/type is missing",
				   pmu->path);
	if (cspmu__load_alias(context, pmu) || (pmu->namesake && identify_coresight(context, pmu)))
		return -1;
	pmu->type = type;
	pmu->identified = true;
	return 0;
}

/* Read what a group must fit in. The kernel's own driver does not say. */
int cspmu__load_limits(struct context *context, struct cspmu_pmu *pmu)
{
	int counters = -1, windows = pmu->model->windows.count;
	int shares = !pmu->path || pmu->trusts_model;

	if (pmu->has_limits)
		return 0;
	if (read_cap(context, pmu, "caps/counters", &counters) ||
	    (!shares && read_cap(context, pmu, "caps/shared_counters", &shares)) ||
	    (windows && read_cap(context, pmu, "caps/windows", &windows)))
		return -1;
	pmu->resources.counters = counters < 0 ? UINT_MAX : (unsigned int)counters;
	pmu->resources.windows = windows < CSPMU_MODEL_WINDOWS ? windows : CSPMU_MODEL_WINDOWS;
	pmu->shares_counters = shares;
	pmu->has_limits = true;
	return 0;
}

/* Read what encoding needs: all but the content of the files in events/. */
int cspmu__prepare(struct context *context, struct cspmu_pmu *pmu)
{
	bool failed;

	if (pmu->has_fields)
		return 0;
	/* Following the link into /sys/devices costs more than reading a file there. */
	if (!cspmu__is_described_by_model(pmu))
		pmu->folder = open(pmu->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	failed = cspmu__identify(context, pmu) || cspmu__load_events(context, pmu) ||
		 cspmu__load_fields(context, pmu);
	if (pmu->folder >= 0)
		close(pmu->folder);
	pmu->folder = -1;
	return failed ? -1 : 0;
}

int cspmu_pmu_identify(struct cspmu_pmu *pmu, struct cspmu_error *error)
{
	return cspmu__identify(&(struct context){ .error = error }, pmu);
}

int cspmu_pmu_load(struct cspmu_pmu *pmu, struct cspmu_error *error)
{
	struct context context = { .error = error };

	if (pmu->loaded)
		return 0;
	if (cspmu__prepare(&context, pmu))
		return -1;
	for (size_t i = 0; i < pmu->event_count; i++)
		if (cspmu__define_event(&context, pmu, &pmu->events[i]))
			return -1;
	pmu->loaded = true;
	return 0;
}

const char *cspmu_pmu_name(const struct cspmu_pmu *pmu)
{
	return pmu->name;
}

const char *cspmu_pmu_path(const struct cspmu_pmu *pmu)
{
	return pmu->path;
}

bool cspmu_pmu_is_coresight(const struct cspmu_pmu *pmu)
{
	return pmu->namesake || pmu->model;
}

uint32_t cspmu_pmu_type(const struct cspmu_pmu *pmu)
{
	return pmu->type;
}

uint32_t cspmu_pmu_identifier(const struct cspmu_pmu *pmu)
{
	return pmu->identifier;
}

const char *cspmu_pmu_alias(const struct cspmu_pmu *pmu)
{
	return pmu->alias;
}

const char *cspmu_pmu_help(const struct cspmu_pmu *pmu)
{
	if (pmu->model)
		return pmu->model->help;
	return pmu->companion ? pmu->companion->help : NULL;
}

int cspmu_pmu_socket(const struct cspmu_pmu *pmu)
{
	return pmu->socket;
}

int cspmu_pmu_root_complex(const struct cspmu_pmu *pmu)
{
	return pmu->root_complex;
}

const struct cspmu_model *cspmu_pmu_model(const struct cspmu_pmu *pmu)
{
	return pmu->model;
}

const struct cspmu_companion *cspmu_pmu_companion(const struct cspmu_pmu *pmu)
{
	return pmu->companion;
}

const struct cspmu_chip *cspmu_model_chip(const struct cspmu_model *model)
{
	for (const struct cspmu_chip *const *chip = cspmu_chips; *chip; chip++)
		for (const struct cspmu_model *other = (*chip)->models; other->name; other++)
			if (other == model)
				return *chip;
	return NULL;
}
