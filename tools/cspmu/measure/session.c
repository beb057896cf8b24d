// SPDX-License-Identifier: GPL-2.0-only
/* The course of a measurement: its clock, when it is enabled, and what ends it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/message.h"
#include "common/text.h"
#include "common/units.h"
#include "control.h"
#include "counters.h"
#include "job.h"
#include "regions/regions.h"
#include "session.h"
#include "signals.h"

#define NEVER UINT64_MAX
/* Signals this close together are one request: timeout(1) signals its child, then its group. */
#define SAME_REQUEST_NS NS_PER_S

/* What we poll ourselves. The caller's descriptors follow. */
enum {
	POLL_SIGNALS,
	POLL_CONTROL,
	POLL_REGIONS,
	POLL_RANKS,
	POLL_OWN,
};

/**
 * struct session - a measurement; its times are on CLOCK_MONOTONIC
 * @plan: what it counts
 * @counters: the open groups
 * @enabled: for each event, whether its counts are kept
 * @was_enabled: some event has been in this run
 * @fresh: the counts since the counters were last read
 * @kept: the enabled counts of the interval so far
 * @counts: those of the last interval
 * @sums: those of all intervals
 * @interval: what session_read() returns
 * @timing: the caller's
 * @launch_ns: when session_start() was called
 * @next_tick_ns: when the interval ends
 * @end_ns: when --duration ends the run
 * @ticks: how many intervals have ended
 * @switches: how many of timing.switches_ns have passed
 * @limit: what has ended the run, if that is a reason to stop the command
 * @tell: see session_on_switch()
 * @context: its argument
 * @control: the pipes of --control, or NULL
 * @job: the command
 * @job_has_ended: it has, in this run
 * @has_ended: session_wait() has returned SESSION_END
 * @regions: serves the command's region markers, or NULL
 * @ranks: the job's other ranks on this node, or NULL
 * @files: the limit on open files, as we found it
 * @signals: those that come meanwhile
 * @fds: room for ppoll()
 * @nr_fds: how much
 */
struct session {
	const struct plan *plan;
	struct counters *counters;
	bool *enabled;
	bool was_enabled;
	struct plan_count *fresh;
	struct plan_count *kept;
	struct plan_count *counts;
	struct plan_count *sums;
	struct session_interval interval;
	struct session_timing timing;
	uint64_t launch_ns;
	uint64_t next_tick_ns;
	uint64_t end_ns;
	uint64_t ticks;
	size_t switches;
	const char *limit;
	void (*tell)(void *context, bool enabled, uint64_t time_ns);
	void *context;
	struct control *control;
	struct job job;
	bool job_has_ended;
	bool has_ended;
	struct region_server *regions;
	struct ranks *ranks;
	struct rlimit files;
	struct signals signals;
	struct pollfd *fds;
	size_t nr_fds;
};

struct session *session_open(const struct plan *plan, const char *sysfs)
{
	struct session *session = xcalloc(1, sizeof(*session));

	session->plan = plan;
	session->enabled = xcalloc(plan->nr_events, sizeof(*session->enabled));
	session->fresh = xcalloc(4 * plan->nr_events, sizeof(*session->fresh));
	session->kept = session->fresh + plan->nr_events;
	session->interval.counts = session->counts = session->kept + plan->nr_events;
	session->interval.sums = session->sums = session->counts + plan->nr_events;
	getrlimit(RLIMIT_NOFILE, &session->files);
	setrlimit(RLIMIT_NOFILE,
		  &(struct rlimit){ session->files.rlim_max, session->files.rlim_max });
	if (signals_open(&session->signals))
		session->counters = counters_open(plan, sysfs);
	if (session->counters)
		return session;
	session_close(session);
	return NULL;
}

void session_on_switch(struct session *session,
		       void (*tell)(void *context, bool enabled, uint64_t time_ns), void *context)
{
	session->tell = tell;
	session->context = context;
}

/* Read the counters, and keep what the enabled events have counted. Returns the time. */
static uint64_t collect(struct session *session)
{
	uint64_t now = counters_read(session->counters, session->fresh);

	for (size_t i = 0; i < session->plan->nr_events; i++)
		if (!session->enabled[i])
			session->fresh[i] = (struct plan_count){};
	plan_add_counts(session->plan, session->kept, session->fresh);
	return now;
}

/* Returns the time of the switch. */
static uint64_t switch_all(struct session *session, bool enabled)
{
	uint64_t now = collect(session);

	memset(session->enabled, enabled, session->plan->nr_events);
	session->was_enabled |= enabled;
	region_server_set_counting(session->regions, enabled);
	if (session->tell)
		session->tell(session->context, enabled, now);
	return now;
}

/* In perf's words, which a script may be waiting for. */
static void say_state(bool enabled)
{
	note("Events %s", enabled ? "enabled" : "disabled");
}

/* A formula's events must all count over the same time, so only raw events are switched singly. */
static void switch_event(struct session *session, const char *name, bool enabled)
{
	const struct plan *plan = session->plan;
	bool found = false;

	collect(session);
	for (size_t i = 0; !plan->nr_meters && i < plan->nr_events; i++) {
		if (strcmp(plan->events[i].name, name) && strcmp(plan->events[i].text, name))
			continue;
		session->enabled[i] = enabled;
		session->was_enabled |= enabled;
		found = true;
	}
	if (found)
		note("Event %s %s", name, enabled ? "enabled" : "disabled");
	else
		warning("--control: \"%s\" is not an event of -e, so nothing has changed", name);
}

static void list_events(const struct plan *plan)
{
	for (size_t i = 0; i < plan->nr_events; i++) {
		text_write(stderr, TEXT_TERMINAL, plan->events[i].text);
		fputc('\n', stderr);
	}
}

static void obey_control(struct session *session)
{
	const char *argument = NULL;
	enum control_verb verb = control_read(session->control, &argument);

	switch (verb) {
	case CONTROL_NONE:
		return;
	case CONTROL_ENABLE:
	case CONTROL_DISABLE:
		if (argument) {
			switch_event(session, argument, verb == CONTROL_ENABLE);
		} else {
			switch_all(session, verb == CONTROL_ENABLE);
			say_state(verb == CONTROL_ENABLE);
		}
		break;
	case CONTROL_EVLIST:
		list_events(session->plan);
		break;
	case CONTROL_STOP:
		if (session->timing.ignores_stop) {
			note("--control: \"stop\" does nothing here, as in perf stat");
			break;
		}
		switch_all(session, false);
		session->limit = "the command \"stop\"";
		break;
	case CONTROL_PING:
		break;
	}
	control_acknowledge(session->control);
}

static void start_clock(struct session *session, uint64_t now)
{
	const struct session_timing *timing = &session->timing;

	session->interval.start_ns = now;
	session->next_tick_ns = timing->interval_ns ? now + timing->interval_ns : NEVER;
	session->end_ns = timing->duration_ns ? now + timing->duration_ns : NEVER;
}

static bool is_delayed(const struct session *session)
{
	return session->timing.nr_switches && !session->switches;
}

static uint64_t next_switch_ns(const struct session *session)
{
	if (session->switches == session->timing.nr_switches)
		return NEVER;
	return session->launch_ns + session->timing.switches_ns[session->switches];
}

static void take_switch(struct session *session)
{
	bool enabled = session->switches % 2 == 0;
	uint64_t now = switch_all(session, enabled);

	if (!session->switches++)
		start_clock(session, now);
	if (!enabled && session->switches == session->timing.nr_switches)
		session->limit = "-D";
	say_state(enabled);
}

static void begin_run(struct session *session, const struct session_timing *timing)
{
	size_t size = session->plan->nr_events * sizeof(struct plan_count);
	bool enabled;

	session->timing = *timing;
	session->ticks = 0;
	session->limit = NULL;
	session->was_enabled = session->job_has_ended = session->has_ended = false;
	session->switches = timing->nr_switches && !timing->switches_ns[0];
	enabled = !timing->disabled && !is_delayed(session);
	/* Starting a group makes the kernel's driver lose counts of the others, so begin after it. */
	session->launch_ns = switch_all(session, enabled);
	memset(session->kept, 0, size);
	memset(session->sums, 0, size);
	start_clock(session, session->launch_ns);
	if (is_delayed(session))
		session->next_tick_ns = session->end_ns = NEVER;
	if (!enabled)
		say_state(false);
	if (timing->disabled && !timing->control)
		warning("-D -1 counts nothing until --control says \"enable\", and --control is not given");
}

static int find_group(const void *counters, size_t leader, bool *runs_on)
{
	*runs_on = counters_run_on(counters, leader);
	return counters_group_fd(counters, leader);
}

int session_start(struct session *session, const struct session_timing *timing,
		  const struct session_command *command)
{
	bool has_job = command && command->words[0];
	struct job_setting setting = { .blocked = signals_catch(&session->signals, has_job),
				       .files = &session->files };
	int status = EXIT_DONE;

	session->ranks = command ? command->ranks : NULL;
	if (timing->control && !session->control) {
		session->control = control_open(timing->control);
		if (!session->control)
			return EXIT_FAILED;
	}
	if (has_job && command->regions) {
		session->regions = region_server_open(session->plan, find_group, session->counters);
		if (!session->regions)
			return EXIT_FAILED;
	}
	if (has_job)
		job_prepare(&session->job, command->words[0]);
	begin_run(session, timing);
	if (has_job) {
		setting.variable = region_server_variable(session->regions);
		setting.divert_output = command->divert_output;
		status = job_start(&session->job, command->words, &setting);
	}
	if (!status)
		ranks_start(session->ranks, setting.variable);
	return status;
}

/* Poll the first @nr_fds of session->fds, from @now until @due at the latest. Returns the time. */
static uint64_t sleep_until(struct session *session, size_t nr_fds, uint64_t now, uint64_t due)
{
	uint64_t signals_due = session->job.signals_due_ns ?: NEVER;
	uint64_t wake = MIN(due, signals_due), left = wake > now ? wake - now : 0;
	struct timespec timeout = { left / NS_PER_S, left % NS_PER_S };

	ppoll(session->fds, nr_fds, wake == NEVER ? NULL : &timeout, NULL);
	now = clock_ns(CLOCK_MONOTONIC);
	if (now >= signals_due && !session->fds[POLL_SIGNALS].revents)
		job_pass_signals(&session->job);
	return now;
}

static void skip_missed_ticks(struct session *session, uint64_t now)
{
	uint64_t interval_ns = session->timing.interval_ns;

	if (session->next_tick_ns <= now)
		session->next_tick_ns +=
			((now - session->next_tick_ns) / interval_ns + 1) * interval_ns;
}

static uint64_t signal_deadline_ns(const struct session *session)
{
	if (!session->signals.interrupted_ns || !session->timing.signal_wait_ns)
		return NEVER;
	return session->signals.interrupted_ns + session->timing.signal_wait_ns;
}

/* Returns whether signals have ended the measurement. */
static bool obey_signals(struct session *session, uint64_t now)
{
	bool ready = session->fds[POLL_SIGNALS].revents;
	bool asked = ready && signals_take(&session->signals, &session->job);

	if (asked && !session->job.pid)
		return true;
	if (ready && job_has_ended(&session->job)) {
		session->job_has_ended = true;
		ranks_command_ended(session->ranks, session->job.status);
	}
	if (now < signal_deadline_ns(session) &&
	    !(asked && now > session->signals.interrupted_ns + SAME_REQUEST_NS))
		return false;
	if (session->job.pid)
		note("a signal has ended the measurement before %s had finished; waiting for it",
		     session->job.name);
	return true;
}

/* Act on what has woken us. Returns whether the run has ended. */
static bool take_events(struct session *session, uint64_t now)
{
	if (session->fds[POLL_CONTROL].revents)
		obey_control(session);
	if (session->fds[POLL_REGIONS].revents)
		region_server_serve(session->regions);
	if (session->fds[POLL_RANKS].revents)
		ranks_serve(session->ranks);
	if (obey_signals(session, now))
		return true;
	if (ranks_are_over(session->ranks, session->job_has_ended))
		return true;
	if (!session->limit && now >= next_switch_ns(session))
		take_switch(session);
	if (now >= session->end_ns)
		session->limit = "--duration";
	else if (now >= session->next_tick_ns && ++session->ticks == session->timing.intervals)
		session->limit = "--interval-count";
	return session->limit;
}

enum session_wake session_wait(struct session *session, struct pollfd *fds, size_t nr_fds)
{
	uint64_t now = clock_ns(CLOCK_MONOTONIC);
	bool other = false;

	if (session->nr_fds < POLL_OWN + nr_fds) {
		session->nr_fds = POLL_OWN + nr_fds;
		session->fds = xreallocarray(session->fds, session->nr_fds, sizeof(*fds));
	}
	while (!other) {
		/* As in perf, commands wait for the end of a delay. */
		int control = is_delayed(session) ? -1 : control_fd(session->control);
		uint64_t end_ns = MIN(session->end_ns, signal_deadline_ns(session));
		uint64_t due = MIN(session->next_tick_ns, end_ns);

		session->fds[POLL_SIGNALS] = (struct pollfd){ session->signals.fd, POLLIN, 0 };
		session->fds[POLL_CONTROL] = (struct pollfd){ control, POLLIN, 0 };
		session->fds[POLL_REGIONS] =
			(struct pollfd){ region_server_fd(session->regions), POLLIN, 0 };
		session->fds[POLL_RANKS] = (struct pollfd){ ranks_fd(session->ranks), POLLIN, 0 };
		for (size_t i = 0; i < nr_fds; i++)
			session->fds[POLL_OWN + i] = (struct pollfd){ fds[i].fd, fds[i].events, 0 };
		now = sleep_until(session, POLL_OWN + nr_fds, now,
				  MIN(due, next_switch_ns(session)));
		for (size_t i = 0; i < nr_fds; i++) {
			fds[i].revents = session->fds[POLL_OWN + i].revents;
			other |= fds[i].revents;
		}
		if (take_events(session, now)) {
			if (!session->was_enabled)
				warning("nothing was counted: the run ended before %s",
					is_delayed(session) ? "the delay of -D" :
							      "--control said \"enable\"");
			session->has_ended = true;
			return SESSION_END;
		}
		if (now >= session->next_tick_ns) {
			skip_missed_ticks(session, now);
			return SESSION_TICK;
		}
	}
	return SESSION_OTHER;
}

const struct session_interval *session_read(struct session *session)
{
	size_t size = session->plan->nr_events * sizeof(struct plan_count);
	uint64_t read_ns = collect(session), now = clock_ns(CLOCK_MONOTONIC);

	session->interval.time_ns = read_ns - session->interval.start_ns;
	session->interval.unix_ns = clock_ns(CLOCK_REALTIME) - (now - read_ns);
	/* The read may have had to wait. */
	skip_missed_ticks(session, read_ns);
	memcpy(session->counts, session->kept, size);
	memset(session->kept, 0, size);
	plan_add_counts(session->plan, session->sums, session->counts);
	session->interval.regions = region_server_collect(session->regions, session->has_ended);
	return &session->interval;
}

int session_event_cpu(const struct session *session, size_t event)
{
	return counters_cpu(session->counters, event);
}

bool session_interrupted(const struct session *session)
{
	return session->signals.interrupted_ns;
}

static void stop_job(const struct session *session)
{
	const struct job *job = &session->job;

	if (kill(job->pid, SIGTERM))
		note("%s has ended the measurement, but %s cannot be stopped: %s; waiting for it",
		     session->limit, job->name, strerror(errno));
	else
		note("%s has ended the measurement before %s had finished; stopping it with SIGTERM",
		     session->limit, job->name);
}

/* With the results out, a signal also ends the wait for a command that will not stop. */
int session_finish(struct session *session)
{
	struct job *job = &session->job;

	region_server_close(session->regions);
	session->regions = NULL;
	ranks_free(session->ranks);
	session->ranks = NULL;
	if (job->pid && !job_has_ended(job) && session->limit)
		stop_job(session);
	signals_wait_for_job(&session->signals, job, true);
	return job->status;
}

void session_stop(struct session *session)
{
	counters_close(session->counters);
	session->counters = NULL;
	if (session->limit)
		session_finish(session);
}

int session_close(struct session *session)
{
	int status;

	if (!session)
		return EXIT_DONE;
	session_stop(session);
	status = session_finish(session);
	control_close(session->control);
	signals_close(&session->signals);
	free(session->fds);
	free(session->fresh);
	free(session->enabled);
	free(session);
	return status;
}
