// SPDX-License-Identifier: GPL-2.0-only
/* Catching signals with a signalfd. */
#include <errno.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "host/descriptors.h"
#include "signals.h"

bool signals_open(struct signals *signals)
{
	sigset_t none;

	sigemptyset(&none);
	*signals = (struct signals){ signalfd(-1, &none, SFD_CLOEXEC | SFD_NONBLOCK) };
	if (signals->fd < 0)
		note("cannot watch for signals: %s", descriptors_strerror(errno));
	return signals->fd >= 0;
}

/* Those that batch systems and users send to a job. */
static void add_job_signals(sigset_t *set)
{
	static const int numbers[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGUSR1, SIGUSR2,  SIGALRM,
				       SIGTERM, SIGCONT, SIGURG,  SIGXCPU, SIGWINCH, SIGPWR };

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		sigaddset(set, numbers[i]);
	for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
		sigaddset(set, number);
}

const sigset_t *signals_catch(const struct signals *signals, bool for_job)
{
	static sigset_t original;
	static bool saved;
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGHUP);
	sigaddset(&set, SIGCHLD);
	if (for_job)
		add_job_signals(&set);
	/* Respect nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler == SIG_IGN)
		sigdelset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	signalfd(signals->fd, &set, 0);
	/* A write then fails, and is reported, instead of ending the program. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, saved ? NULL : &original);
	saved = true;
	return &original;
}

int signals_take(struct signals *signals, struct job *job)
{
	struct signalfd_siginfo info;
	int ending = 0;

	while (read(signals->fd, &info, sizeof(info)) == sizeof(info)) {
		int number = info.ssi_signo;

		if (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT)
			ending = number;
		if (job->pid && number != SIGCHLD)
			job_hold_signal(job, number);
	}
	if (ending && !signals->interrupted_ns)
		signals->interrupted_ns = clock_ns(CLOCK_MONOTONIC);
	return ending;
}

void signals_wait_for_job(struct signals *signals, struct job *job, bool may_abandon)
{
	while (job->pid) {
		struct pollfd readable = { signals->fd, POLLIN, 0 };
		int ending;

		if (!poll(&readable, 1, job->signals_due_ns ? JOB_SIGNAL_DELAY_MS : -1))
			job_pass_signals(job);
		ending = signals_take(signals, job);
		if (!job_has_ended(job) && ending && may_abandon)
			job_abandon(job, ending);
	}
}

void signals_close(struct signals *signals)
{
	if (signals->fd >= 0)
		close(signals->fd);
	signals->fd = -1;
}
