// SPDX-License-Identifier: GPL-2.0-only
/*
 * Which socket a PMU belongs to. Package ids are arbitrary and NUMA may be off, so a socket's number
 * is the rank of its package, in the order of the packages' first CPUs.
 */
#include <linux/topology.h>

#include "cspmu.h"

static bool share_package(int cpu, int other)
{
	return topology_physical_package_id(cpu) == topology_physical_package_id(other);
}

/* The first CPU of socket @socket, or -1. */
static int first_cpu_of(u32 socket)
{
	int cpu, earliest;

	for_each_possible_cpu(cpu) {
		for_each_possible_cpu(earliest)
			if (share_package(earliest, cpu))
				break;
		if (earliest == cpu && !socket--)
			return cpu;
	}
	return -1;
}

/* Whether @cpus, which is not empty, has every CPU of the package of its first. */
bool cspmu_spans_its_package(const struct cpumask *cpus)
{
	int cpu;

	for_each_present_cpu(cpu)
		if (share_package(cpu, cpumask_first(cpus)) && !cpumask_test_cpu(cpu, cpus))
			return false;
	return true;
}

static bool is_one_package(const struct cpumask *cpus)
{
	int cpu;

	for_each_cpu(cpu, cpus)
		if (!share_package(cpu, cpumask_first(cpus)))
			return false;
	return !cpumask_empty(cpus) && cspmu_spans_its_package(cpus);
}

/**
 * cspmu_find_socket() - the socket of a PMU's first CPU
 * @cspmu: an identified PMU
 *
 * Return: its number.
 */
unsigned int cspmu_find_socket(const struct cspmu *cspmu)
{
	int first = cpumask_first(&cspmu->firmware.cpus);
	unsigned int socket = 0;

	/* Firmware that describes no packages leaves only the nodes to go by. */
	if (first_cpu_of(1) < 0 && cspmu->model->naming >= CSPMU_NAMING_SOCKET)
		return max(cpu_to_node(first), 0);
	while (!share_package(first_cpu_of(socket), first))
		socket++;
	return socket;
}

/**
 * cspmu_repair_affinity() - find the CPUs of a PMU whose firmware names a socket for a container
 * @cspmu: a PMU whose registers are mapped
 *
 * Grace's firmware from May to August 2024, and the stable line that stems from it, gives the
 * socket's number where the UID of a processor container belongs. No container has that UID, or the
 * one that holds the whole machine. The identifier is read on the same terms as in
 * cspmu_is_reachable(): if the number is a socket's, the PMU belongs to a whole package.
 */
void cspmu_repair_affinity(struct cspmu *cspmu)
{
	struct cspmu_firmware *firmware = &cspmu->firmware;
	int cpu, first;

	if (firmware->container < 0 || is_one_package(&firmware->cpus))
		return;
	/* Some CPUs of a package are a fair answer, and the PMU may be off with them. */
	if (!cpumask_empty(&firmware->cpus) && !cspmu_spans_its_package(&firmware->cpus))
		return;
	first = first_cpu_of(firmware->container);
	if (first < 0 || !cspmu_model_find(cspmu_read_pmiidr(cspmu), false)->affinity_may_be_socket)
		return;

	cpumask_clear(&firmware->cpus);
	for_each_present_cpu(cpu)
		if (share_package(cpu, first))
			cpumask_set_cpu(cpu, &firmware->cpus);
	firmware->container_is_socket = true;
	pr_info_once(KBUILD_MODNAME
		     ": firmware gives socket numbers for the PMUs' CPUs; using those sockets\n");
}
