// SPDX-License-Identifier: GPL-2.0-only
/* Naming a PMU: as arm_cspmu does on an ordinary machine, and distinctly on every machine. */
#include <linux/topology.h>

#include "cspmu.h"

static const struct cspmu *namesake(const struct cspmu *cspmu, const struct list_head *all)
{
	const struct cspmu *other;

	list_for_each_entry(other, all, node)
		if (other != cspmu && !strcmp(other->name, cspmu->name))
			return other;
	return NULL;
}

/* @attempt counts the names that were taken. */
static void format_name(struct cspmu *cspmu, unsigned int attempt)
{
	const struct cspmu_firmware *firmware = &cspmu->firmware;
	const struct cspmu_model *model = cspmu->model;
	unsigned int number = cspmu->socket;
	char *name = cspmu->name;
	int length;

	if (model->naming == CSPMU_NAMING_ROOT_COMPLEX) {
		length = scnprintf(name, CSPMU_NAME_SIZE, "%s_%u_rc_%d", model->name, number,
				   firmware->root_complex);
		number = number * CSPMU_ALIAS_SOCKET_STEP + firmware->root_complex;
	} else if (model->naming == CSPMU_NAMING_FIRMWARE && *firmware->name) {
		length = scnprintf(name, CSPMU_NAME_SIZE, "%s_%s", model->name, firmware->name);
	} else {
		if (model->naming != CSPMU_NAMING_SOCKET) {
			number = attempt;
			attempt = 0;
		}
		length = scnprintf(name, CSPMU_NAME_SIZE, "%s_%u", model->name, number);
	}
	if (attempt)
		scnprintf(name + length, CSPMU_NAME_SIZE - length, "_%u", attempt);
	if (model->alias)
		scnprintf(cspmu->alias, CSPMU_NAME_SIZE, "%s_%u", model->alias, number);
}

/**
 * cspmu_choose_name() - give the PMU its socket, name and alias
 * @cspmu: an identified PMU
 * @all: every PMU, in the firmware's order
 */
void cspmu_choose_name(struct cspmu *cspmu, const struct list_head *all)
{
	const struct cspmu *other;
	unsigned int attempt = 0;

	cspmu->socket = cspmu_find_socket(cspmu);
	for (;;) {
		format_name(cspmu, attempt);
		other = namesake(cspmu, all);
		if (!other)
			return;
		/* A socket has one of each, so a namesake with other CPUs is on another socket. */
		if (cspmu->model->naming >= CSPMU_NAMING_SOCKET &&
		    !cpumask_intersects(&other->firmware.cpus, &cspmu->firmware.cpus) &&
		    topology_physical_package_id(cpumask_first(&other->firmware.cpus)) ==
			    topology_physical_package_id(cpumask_first(&cspmu->firmware.cpus)))
			cspmu->socket++;
		else
			attempt++;
	}
}
