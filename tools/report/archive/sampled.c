// SPDX-License-Identifier: GPL-2.0-only
/* Looking up every address that a report of the recording could ask for. */
#include "archive/sampled.h"

#define RECENT_SLOTS 4096
/* arm64 may keep a signature in the bits of the link register above these. */
#define USER_ADDRESS_MASK ((1ULL << 48) - 1)

struct search {
	struct report *report;
	struct table *sampled;
	/* Call chains repeat the same few return addresses, which need no second look. */
	struct place {
		const struct dso *dso;
		u64 offset;
	} recent[RECENT_SLOTS];
};

static void mark(struct search *search, void *dso_or_symbol)
{
	if (dso_or_symbol)
		table_put(search->sampled, (uintptr_t)dso_or_symbol, 0, dso_or_symbol);
}

static void look_up(struct search *search, const struct sample *sample, const struct thread *thread,
		    u8 cpumode, u64 address)
{
	struct machine *machine = search->report->machine;
	struct location location;

	machine_locate_map(machine, thread, cpumode, address, sample->when, &location);
	if (location.map) {
		struct place *slot = &search->recent[hash_mix(0, location.offset) % RECENT_SLOTS];

		if (slot->dso == location.map->dso && slot->offset == location.offset)
			return;
		*slot = (struct place){ location.map->dso, location.offset };
	}
	machine_add_symbol(machine, &location);
	if (!location.map)
		return;
	mark(search, location.map->dso);
	mark(search, location.symbol);
	/* A call can be a function's last instruction, and then returns into the next function. */
	mark(search, dso_symbol(location.map->dso, location.offset - 1));
}

static int take_sample(void *context, const struct sample *sample)
{
	struct search *search = context;
	const struct perfdata *data = search->report->data;
	u8 cpumode = sample->cpumode;
	const struct thread *thread;

	if (event_is_counter(data, sample->event))
		return 0;
	thread = machine_thread(search->report->machine, sample->pid, sample->tid, sample->when);
	look_up(search, sample, thread, cpumode, sample->ip);
	for (size_t i = 0; i < sample->nr_callchain; i++) {
		u64 entry = sample->callchain[i];

		if (entry < (u64)PERF_CONTEXT_MAX)
			look_up(search, sample, thread, cpumode, entry);
		else
			cpumode = entry == (u64)PERF_CONTEXT_KERNEL ? PERF_RECORD_MISC_KERNEL :
								      PERF_RECORD_MISC_USER;
	}
	/* The only register that "cspmu record" samples is arm64's link register. */
	if (sample->user_regs && sample->event->regs_user) {
		struct cursor c = { sample->user_regs, sample->user_regs + 8, data->swap, false };

		look_up(search, sample, thread, PERF_RECORD_MISC_USER,
			cursor_u64(&c) & USER_ADDRESS_MASK);
	}
	return 0;
}

int sampled_find(struct report *report, struct table *sampled)
{
	struct search *search = xcalloc(1, sizeof(*search));
	int result;

	search->report = report;
	search->sampled = sampled;
	result = perfdata_samples(report->data, take_sample, search);
	free(search);
	return result;
}
