// SPDX-License-Identifier: GPL-2.0-only
/* The course of a measurement: its clock, its signals and its command. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "counters.h"
#include "session.h"

/* As the shell's. */
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127
#define EXIT_SIGNAL 128

struct session {
	const struct plan *plan;
	struct counters *counters;
	struct plan_count *counts;
	struct plan_count *sums;
	struct session_interval interval;
	struct session_timing timing;
	uint64_t next_tick_ns; /* since the start */
	uint64_t ticks;
	struct rlimit files; /* as we found it */
	int signals;
	pid_t command; /* 0 if none is running */
	const char *command_name;
	int status;
	bool timed_out;
	struct pollfd *fds;
	size_t nr_fds;
};

static void allow_most_files(const struct session *session)
{
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ session->files.rlim_max, session->files.rlim_max });
}

struct session *session_open(const struct plan *plan, const char *sysfs)
{
	struct session *session = xcalloc(1, sizeof(*session));
	sigset_t none;

	session->plan = plan;
	session->interval.counts = session->counts =
		xcalloc(plan->nr_events, sizeof(*session->counts));
	session->interval.sums = session->sums = xcalloc(plan->nr_events, sizeof(*session->sums));
	getrlimit(RLIMIT_NOFILE, &session->files);
	allow_most_files(session);
	sigemptyset(&none);
	session->signals = signalfd(-1, &none, SFD_CLOEXEC | SFD_NONBLOCK);
	if (session->signals < 0)
		note("cannot watch for signals: %s", strerror(errno));
	else
		session->counters = counters_open(plan, sysfs);
	if (session->counters)
		return session;
	session_close(session);
	return NULL;
}

/* Returns the signals that were blocked before the program's first session. */
static const sigset_t *catch_signals(const struct session *session)
{
	static sigset_t original;
	static bool saved;
	struct sigaction hangup;
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGINT);
	sigaddset(&set, SIGTERM);
	sigaddset(&set, SIGCHLD);
	/* Respect nohup. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&set, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	signalfd(session->signals, &set, 0);
	/* A write then fails, and is reported, instead of ending the program. */
	sigaddset(&set, SIGPIPE);
	sigaddset(&set, SIGXFSZ);
	sigprocmask(SIG_BLOCK, &set, saved ? NULL : &original);
	saved = true;
	return &original;
}

static int run_command(struct session *session, const struct session_command *command,
		       const sigset_t *mask)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attr;
	int error;

	session->command_name = command->words[0];
	posix_spawn_file_actions_init(&actions);
	if (command->divert_output &&
	    posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO))
		die("out of memory");
	posix_spawnattr_init(&attr);
	posix_spawnattr_setsigmask(&attr, mask);
	posix_spawnattr_setflags(&attr, POSIX_SPAWN_SETSIGMASK);
	setrlimit(RLIMIT_NOFILE, &session->files);
	error = posix_spawnp(&session->command, command->words[0], &actions, &attr, command->words,
			     environ);
	allow_most_files(session);
	posix_spawnattr_destroy(&attr);
	posix_spawn_file_actions_destroy(&actions);
	if (!error)
		return EXIT_DONE;
	session->command = 0;
	note("cannot run %s: %s", command->words[0], strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int session_start(struct session *session, const struct session_timing *timing,
		  const struct session_command *command)
{
	const sigset_t *mask = catch_signals(session);

	session->timing = *timing;
	session->next_tick_ns = timing->interval_ns;
	/* Starting a group makes the kernel's driver lose counts of the others, so begin after it. */
	session->interval.start_ns = counters_read(session->counters, session->counts);
	return command && command->words[0] ? run_command(session, command, mask) : EXIT_DONE;
}

static bool command_has_ended(struct session *session)
{
	int status;

	if (!session->command || waitpid(session->command, &status, WNOHANG) <= 0)
		return false;
	session->command = 0;
	session->status = WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
	return true;
}

/* Returns the signal that ends the session, SIGCHLD for the command's end, or 0. */
static int take_signals(struct session *session)
{
	struct signalfd_siginfo info;
	int ending = 0;

	while (read(session->signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGCHLD) {
			if (command_has_ended(session))
				ending = SIGCHLD;
			continue;
		}
		ending = info.ssi_signo;
		/* The terminal has told the command itself. */
		if (session->command && info.ssi_code != SI_KERNEL)
			kill(session->command, ending);
	}
	return ending;
}

static void skip_missed_ticks(struct session *session, uint64_t now)
{
	uint64_t interval_ns = session->timing.interval_ns;

	if (interval_ns && session->next_tick_ns <= now)
		session->next_tick_ns = (now / interval_ns + 1) * interval_ns;
}

static enum session_wake tick(struct session *session, uint64_t now)
{
	const struct session_timing *timing = &session->timing;

	session->timed_out = (timing->duration_ns && now >= timing->duration_ns) ||
			     ++session->ticks == timing->intervals;
	if (session->timed_out)
		return SESSION_END;
	skip_missed_ticks(session, now);
	return SESSION_TICK;
}

enum session_wake session_wait(struct session *session, struct pollfd *fds, size_t nr_fds)
{
	uint64_t due =
		MIN(session->next_tick_ns ?: UINT64_MAX, session->timing.duration_ns ?: UINT64_MAX);
	uint64_t now = clock_ns(CLOCK_MONOTONIC) - session->interval.start_ns;

	if (session->nr_fds <= nr_fds) {
		session->nr_fds = nr_fds + 1;
		session->fds = xreallocarray(session->fds, session->nr_fds, sizeof(*fds));
	}
	for (;;) {
		uint64_t left = due > now ? due - now : 0;
		struct timespec timeout = { left / NS_PER_S, left % NS_PER_S };
		int ready;

		for (size_t i = 0; i < nr_fds; i++)
			session->fds[i] = (struct pollfd){ fds[i].fd, fds[i].events, 0 };
		session->fds[nr_fds] = (struct pollfd){ session->signals, POLLIN, 0 };
		ready = ppoll(session->fds, nr_fds + 1, due == UINT64_MAX ? NULL : &timeout, NULL);
		for (size_t i = 0; i < nr_fds; i++)
			fds[i].revents = session->fds[i].revents;
		if (session->fds[nr_fds].revents) {
			if (take_signals(session))
				return SESSION_END;
			ready--;
		}
		now = clock_ns(CLOCK_MONOTONIC) - session->interval.start_ns;
		if (now >= due)
			return tick(session, now);
		if (ready)
			return SESSION_OTHER;
	}
}

const struct session_interval *session_read(struct session *session)
{
	session->interval.time_ns =
		counters_read(session->counters, session->counts) - session->interval.start_ns;
	/* The read may have had to wait. */
	skip_missed_ticks(session, session->interval.time_ns);
	plan_add_counts(session->plan, session->sums, session->counts);
	return &session->interval;
}

int session_event_cpu(const struct session *session, size_t event)
{
	return counters_cpu(session->counters, event);
}

static void stop_command(const struct session *session)
{
	const char *limit = session->ticks && session->ticks == session->timing.intervals ?
				    "--interval-count" :
				    "--duration";

	if (kill(session->command, SIGTERM))
		note("%s has ended the measurement, but %s cannot be stopped: %s; waiting for it",
		     limit, session->command_name, strerror(errno));
	else
		note("%s has ended the measurement before %s had finished; stopping it with SIGTERM",
		     limit, session->command_name);
}

/* A further signal ends the wait for a command that will not stop. */
static void await_command(struct session *session)
{
	struct pollfd signals = { session->signals, POLLIN, 0 };
	int ending = 0;

	if (command_has_ended(session))
		return;
	if (session->timed_out)
		stop_command(session);
	while (!ending) {
		poll(&signals, 1, -1);
		ending = take_signals(session);
	}
	if (session->command)
		session->status = EXIT_SIGNAL + ending;
}

int session_close(struct session *session)
{
	int status;

	if (!session)
		return EXIT_DONE;
	counters_close(session->counters);
	if (session->command)
		await_command(session);
	if (session->signals >= 0)
		close(session->signals);
	status = session->status;
	free(session->fds);
	free(session->counts);
	free(session->sums);
	free(session);
	return status;
}
