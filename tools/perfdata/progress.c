// SPDX-License-Identifier: GPL-2.0-only
/* Showing how much of a file has been read. */
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "common/text.h"
#include "progress.h"

#define PROGRESS_PERIOD (250 * NS_PER_MS)

static u64 progress_due;
static bool progress_shown;

void progress_show(const char *path, u64 done, u64 total)
{
	struct timespec clock;
	bool first = !progress_due;
	u64 now;

	clock_gettime(CLOCK_MONOTONIC, &clock);
	now = clock.tv_sec * NS_PER_S + clock.tv_nsec;
	if (now < progress_due)
		return;
	progress_due = now + PROGRESS_PERIOD;
	if (first || !isatty(STDERR_FILENO))
		return;
	fputs("reading ", stderr);
	text_write(stderr, TEXT_TERMINAL, path);
	/* The cursor goes back, so that a message in the meantime starts at the margin. */
	fprintf(stderr, ": %3.0f%%\r", 100.0 * done / MAX(total, 1));
	progress_shown = true;
}

void progress_end(void)
{
	if (progress_shown)
		fputs("\033[K", stderr);
	progress_shown = false;
}
