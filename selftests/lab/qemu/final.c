// SPDX-License-Identifier: GPL-2.0-only
/* When the guest switches off or resets, write the state of each PMU to the file "final". */
#include "qemu/osdep.h"
#include "qemu/module.h"
#include "system/runstate.h"

#include "pmu.h"

static unsigned int open_windows(const struct registers *regs)
{
	unsigned int count = 0;

	for (unsigned int i = 0; i < WINDOWS; i++)
		count += regs->windows[i * WINDOW_WORDS + WINDOW_CONTROL] & 1;
	return count;
}

/* A line a PMU, with tabs between its name, its totals and its first forbidden access. */
static void write_final_state(Notifier *notifier, void *cause)
{
	g_autoptr(GString) text = g_string_new("");

	for (unsigned int i = 0; i < lab_pmu_count; i++) {
		const struct pmu *pmu = lab_pmus[i];
		const struct registers *regs = &pmu->regs;

		g_string_append_printf(
			text, "%s\trunning=%d enabled=%ld interrupting=%ld windows=%u\t%s\n",
			pmu->name, regs->running, bitmap_count_one(regs->enabled, MAX_COUNTERS),
			bitmap_count_one(regs->interrupting, MAX_COUNTERS),
			pmu->model == MODEL_PCIE_TARGET ? open_windows(regs) : 0,
			pmu->stats.first_forbidden);
	}
	g_file_set_contents("final", text->str, text->len, NULL);
}

static void watch_shutdown(void)
{
	static Notifier watcher = { .notify = write_final_state };

	qemu_register_shutdown_notifier(&watcher);
}

type_init(watch_shutdown)
