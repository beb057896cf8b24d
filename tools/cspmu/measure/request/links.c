// SPDX-License-Identifier: GPL-2.0-only
/* Following the speed of the PCIe links that a plan's rows are compared with. */
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "internal.h"

static bool is_in_scope(const struct plan *plan, const struct plan_meter *meter,
			const struct metric_scope *scope)
{
	return meter->place.link && meter->place.port == scope->place.port &&
	       plan->pmus[plan->events[meter->terms[0]].pmu].type == scope->pmu->id.type &&
	       !strcmp(meter->place.device ?: "", scope->place.device ?: "");
}

void request_refresh_links(struct request *request)
{
	struct plan *plan = request->plan;

	for (size_t i = 0; request->scopes && i < request->scopes->count; i++) {
		const struct scope_link *link = &request->scopes->links[i];
		struct metric_scope *scope = &request->scopes->list[i];
		uint64_t capacity = link->port ? pci_link_capacity(link->port, link->path) : 0;

		if (capacity <= scope->place.link)
			continue;
		scope->place.link = capacity;
		for (size_t j = 0; j < plan->nr_meters; j++)
			if (is_in_scope(plan, &plan->meters[j], scope))
				plan->meters[j].place.link = capacity;
	}
}

/* A GPU's link is slow until it has work, so look at the links while the measurement runs. */
int request_watch_links(const struct request *request)
{
	const struct plan *plan = request->plan;
	const struct itimerspec period = { .it_interval.tv_sec = 1, .it_value.tv_nsec = 2e8 };

	for (size_t i = 0; i < plan->nr_meters; i++) {
		if (plan->meters[i].place.link) {
			int fd = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK);

			timerfd_settime(fd, 0, &period, NULL);
			return fd;
		}
	}
	return -1;
}

void request_follow_links(struct request *request, const struct pollfd *timer)
{
	uint64_t expirations;

	if (timer->revents && read(timer->fd, &expirations, sizeof(expirations)) > 0)
		request_refresh_links(request);
}
