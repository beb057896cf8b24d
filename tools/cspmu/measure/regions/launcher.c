// SPDX-License-Identifier: GPL-2.0-only
/* Reading the variables of the launchers that start a job's ranks. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "common/containers.h"
#include "launcher.h"
#include "lib/regions/socket.h"

/* Between them, these tell apart the jobs that one user has on a node. */
static const char *const job_variables[] = {
	"SLURM_JOB_ID", "SLURM_STEP_ID", "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "PMI_PORT",
};

/* -1 if the variable is not a number. */
static int number_in(const char *variable)
{
	const char *text = getenv(variable) ?: "";
	char *end;
	long number = strtol(text, &end, 10);

	return end == text || *end || number < 0 || number > INT_MAX ? -1 : (int)number;
}

/* Slurm lists the tasks of each node in turn: "4(x2),3" is two nodes with 4, and one with 3. */
static int slurm_tasks_here(void)
{
	char *next = getenv("SLURM_STEP_TASKS_PER_NODE");
	long node = number_in("SLURM_NODEID");

	while (next && node >= 0) {
		long tasks = strtol(next, &next, 10);
		long nodes = strncmp(next, "(x", 2) ? 1 : strtol(next + 2, &next, 10);

		if (tasks <= 0 || tasks > INT_MAX || nodes <= 0)
			break;
		if (node < nodes)
			return (int)tasks;
		node -= nodes;
		next = strchr(next, ',');
		next = next ? next + 1 : NULL;
	}
	return -1;
}

/* Slurm comes last: under it, the ranks of an mpirun inherit the variables of mpirun's own task. */
static struct local_rank find_rank(void)
{
	const struct {
		const char *rank;
		int here;
		const char *everywhere;
		bool needs_stand_in;
		bool ends_failed_job;
	} launchers[] = {
		{ "OMPI_COMM_WORLD_LOCAL_RANK", number_in("OMPI_COMM_WORLD_LOCAL_SIZE"),
		  "OMPI_COMM_WORLD_SIZE", true, true },
		{ "MPI_LOCALRANKID", number_in("MPI_LOCALNRANKS"), "PMI_SIZE", false, true },
		{ "SLURM_LOCALID", slurm_tasks_here(), "SLURM_STEP_NUM_TASKS" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++) {
		int rank = number_in(launchers[i].rank), here = launchers[i].here;

		if (rank >= 0)
			return (struct local_rank){ rank, here,
						    number_in(launchers[i].everywhere) > here,
						    launchers[i].needs_stand_in,
						    launchers[i].ends_failed_job };
	}
	return (struct local_rank){ -1, -1 };
}

struct local_rank launcher_local_rank(void)
{
	struct local_rank local = find_rank();
	int pmi_fd = number_in("PMI_FD");
	/* MPICH's launcher names no job, but has one process a node that made all the connections. */
	pid_t proxy = pmi_fd < 0 ? 0 : cspmu__socket_peer(pmi_fd).pid;

	local.pmi_fd = proxy ? pmi_fd : -1;
	local.job = proxy;
	for (size_t i = 0; i < ARRAY_SIZE(job_variables); i++) {
		for (const char *letter = getenv(job_variables[i]) ?: ""; *letter; letter++)
			local.job = hash_mix(local.job, *letter);
		local.job = hash_mix(local.job, i);
	}
	return local;
}
