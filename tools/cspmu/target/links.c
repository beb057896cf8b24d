// SPDX-License-Identifier: GPL-2.0-only
/* Following the speed of the PCIe links that a plan's rows are compared with. */
#include <string.h>
#include <sys/timerfd.h>

#include "private.h"

static bool is_in_scope(const struct plan *plan, const struct plan_probe *probe,
			const struct metric_scope *scope)
{
	return probe->place.link && probe->place.port == scope->place.port &&
	       plan->pmus[plan->events[probe->terms[0]].pmu].type == scope->pmu->id.type &&
	       !strcmp(probe->place.device ?: "", scope->place.device ?: "");
}

void target_refresh_links(struct target *target)
{
	struct plan *plan = target->plan;

	for (size_t i = 0; target->scopes && i < target->scopes->count; i++) {
		const struct scope_link *link = &target->scopes->links[i];
		struct metric_scope *scope = &target->scopes->list[i];
		uint64_t capacity = link->port ? pci_link_capacity(link->port, link->path) : 0;

		if (capacity <= scope->place.link)
			continue;
		scope->place.link = capacity;
		for (size_t j = 0; j < plan->nr_probes; j++)
			if (is_in_scope(plan, &plan->probes[j], scope))
				plan->probes[j].place.link = capacity;
	}
}

/* A GPU's link is slow until it has work, so look at the links while the measurement runs. */
int target_watch_links(const struct target *target)
{
	const struct plan *plan = target->plan;
	const struct itimerspec period = { .it_interval.tv_sec = 1, .it_value.tv_nsec = 2e8 };

	for (size_t i = 0; i < plan->nr_probes; i++) {
		if (plan->probes[i].place.link) {
			int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

			timerfd_settime(fd, 0, &period, NULL);
			return fd;
		}
	}
	return -1;
}
