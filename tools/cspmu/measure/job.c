// SPDX-License-Identifier: GPL-2.0-only
/*
 * Running the user's command, and seeing that each signal reaches it once.
 *
 * kill(1) signals us alone. A terminal and mpirun signal our process group, and a batch system may
 * signal every process of the job, so then the command has the signal already. Nothing in a signal
 * tells these apart. So an idle process, the witness, runs beside the command with every signal
 * blocked: whatever is pending there was not sent to us alone.
 */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/exit_status.h"
#include "common/message.h"
#include "common/units.h"
#include "host/descriptors.h"
#include "host/privilege.h"
#include "job.h"

/* Returns only on failure, with an errno. Like a shell, it runs a script that has no "#!" line. */
static int execute(char *const *words, char *const *environment, const struct job_setting *setting)
{
	if (!setting->divert_output || dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
		execvpe(words[0], words, environment);
	return errno;
}

/* Start a process whose standard input is @input. Returns 0 or an errno. */
static int spawn(pid_t *pid, char *const *words, char *const *environment,
		 const struct job_setting *setting, int input)
{
	int failure[2], error = 0;
	pid_t child;

	if (pipe2(failure, O_CLOEXEC))
		return errno;
	child = fork();
	if (!child) {
		dup2(input, STDIN_FILENO);
		if (setting->files)
			setrlimit(RLIMIT_NOFILE, setting->files);
		sigprocmask(SIG_SETMASK, setting->blocked, NULL);
		error = execute(words, environment, setting);
		_exit(write(failure[1], &error, sizeof(error)) < 0 ? EXIT_CANNOT_RUN : EXIT_FAILED);
	}
	error = child < 0 ? errno : 0;
	close(failure[1]);
	if (child > 0 && TEMP_FAILURE_RETRY(read(failure[0], &error, sizeof(error))) > 0)
		waitpid(child, NULL, 0);
	close(failure[0]);
	*pid = error ? 0 : child;
	return error;
}

/*
 * The witness is cat, reading a pipe of ours, so it ends when we do. A fork of this program would
 * also get what "pkill cspmu" sends, and the job would then miss that.
 */
static void start_witness(struct job *job)
{
	sigset_t all;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return;
	sigfillset(&all);
	spawn(&job->witness, (char *[]){ "/bin/cat", NULL }, (char *[]){ NULL },
	      &(struct job_setting){ .blocked = &all, .divert_output = true }, ends[0]);
	close(ends[0]);
	job->witness_input = ends[1];
	if (!job->witness)
		close(ends[1]);
}

static void end_witness(struct job *job)
{
	if (!job->witness)
		return;
	kill(job->witness, SIGKILL);
	waitpid(job->witness, NULL, 0);
	close(job->witness_input);
	job->witness = 0;
}

/* The witness's pending signals: bit 0 is signal 1. */
static uint64_t witnessed_signals(const struct job *job)
{
	static const char heading[] = "ShdPnd:";
	char *path = xasprintf("/proc/%d/status", job->witness), line[128];
	FILE *status = fopen(path, "re");
	uint64_t pending = 0;

	free(path);
	if (!status)
		return 0;
	while (fgets(line, sizeof(line), status))
		if (!strncmp(line, heading, strlen(heading)))
			pending = strtoull(line + strlen(heading), NULL, 16);
	fclose(status);
	return pending;
}

/* Free the array. */
static char **make_environment(const struct job_setting *setting)
{
	char **variables = job_environment(), **at = variables;
	size_t count, length;

	if (!setting->variable)
		return variables;
	length = strcspn(setting->variable, "=") + 1;
	while (*at && strncmp(*at, setting->variable, length))
		at++;
	count = at - variables;
	if (!*at) {
		variables = xreallocarray(variables, count + 2, sizeof(*variables));
		variables[count + 1] = NULL;
	}
	variables[count] = (char *)setting->variable;
	return variables;
}

static int say_cannot_run(const char *name, int error)
{
	note("cannot run %s: %s", name, descriptors_strerror(error));
	return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

int job_execute(char *const *words, const struct job_setting *setting)
{
	char **environment = make_environment(setting);
	int error = execute(words, environment, setting);

	free(environment);
	return say_cannot_run(words[0], error);
}

void job_prepare(struct job *job, const char *name)
{
	*job = (struct job){ .name = name };
	start_witness(job);
}

int job_start(struct job *job, char *const *words, const struct job_setting *setting)
{
	char **environment = make_environment(setting);
	int error = spawn(&job->pid, words, environment, setting, STDIN_FILENO);

	free(environment);
	if (!error)
		return EXIT_DONE;
	end_witness(job);
	return say_cannot_run(words[0], error);
}

static void finish(struct job *job, int status)
{
	end_witness(job);
	*job = (struct job){ .name = job->name, .status = status };
}

bool job_has_ended(struct job *job)
{
	int status;

	if (!job->pid || waitpid(job->pid, &status, WNOHANG) <= 0)
		return false;
	finish(job, shell_status(status));
	job->fatal_signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
	return true;
}

void job_end_alike(const struct job *job)
{
	sigset_t fatal;

	if (job->fatal_signal) {
		/* Our core dump could take the place of the job's. */
		prctl(PR_SET_DUMPABLE, 0);
		signal(job->fatal_signal, SIG_DFL);
		sigemptyset(&fatal);
		sigaddset(&fatal, job->fatal_signal);
		sigprocmask(SIG_UNBLOCK, &fatal, NULL);
		raise(job->fatal_signal);
	}
	exit(job->status);
}

void job_abandon(struct job *job, int number)
{
	job_pass_signals(job);
	finish(job, EXIT_SIGNAL + number);
}

void job_hold_signal(struct job *job, int number)
{
	sigaddset(&job->held, number);
	if (!job->signals_due_ns)
		job->signals_due_ns = clock_ns(CLOCK_MONOTONIC) + JOB_SIGNAL_DELAY_MS * NS_PER_MS;
}

void job_pass_signals(struct job *job)
{
	uint64_t witnessed = witnessed_signals(job);
	/* A job that has left our process group misses what is sent to that. */
	uint64_t received = getpgid(job->pid) == getpgrp() ? witnessed : 0;

	for (int number = 1; number < NSIG; number++)
		if (sigismember(&job->held, number) == 1 && !(received >> (number - 1) & 1))
			kill(job->pid, number);
	sigemptyset(&job->held);
	job->signals_due_ns = 0;
	if (witnessed) {
		end_witness(job);
		start_witness(job);
	}
}
