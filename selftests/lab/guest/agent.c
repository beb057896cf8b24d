// SPDX-License-Identifier: GPL-2.0-only
/*
 * The guest's process 1: runs the commands that the host sends over a serial port.
 *
 * Both directions carry frames; cspmu_lab/channel.py is the other end.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_JOBS 128
#define MAX_OUTPUT 32000
/* More than a pipe holds, yet an end to a child that outlives its parent and never pauses. */
#define LAST_READS 64

enum frame_type {
	READY,
	RUN, /* the arguments, each ending in a NUL */
	RUN_IN_TERMINAL, /* a struct winsize, then the same */
	INPUT,
	RESIZE, /* a struct winsize */
	SIGNAL, /* one byte */
	STDOUT,
	STDERR,
	EXIT, /* one byte */
};

struct frame {
	uint32_t type, job, length;
	char data[];
};

/* A slot is in use until the process has ended and its outputs are closed. */
struct job {
	uint32_t id;
	pid_t pid;
	int fds[2];
};

static struct job jobs[MAX_JOBS];
static int port;

static void transfer(void *buffer, size_t size, bool out)
{
	for (char *at = buffer; size;) {
		ssize_t done = out ? write(port, at, size) : read(port, at, size);

		/* A shutdown takes the port away first, and the kernel would panic if we exited. */
		if (done <= 0) {
			warn("the host is gone");
			for (;;)
				pause();
		}
		at += done;
		size -= done;
	}
}

static void send_frame(enum frame_type type, uint32_t job, const void *data, size_t length)
{
	static uint32_t buffer[(sizeof(struct frame) + MAX_OUTPUT) / sizeof(uint32_t)];
	struct frame *frame = (struct frame *)buffer;

	*frame = (struct frame){ type, job, length };
	memcpy(frame->data, data, length);
	transfer(frame, sizeof(*frame) + length, true);
}

static void execute(char *words, const char *end)
{
	char **argv = calloc(end - words + 1, sizeof(*argv));
	sigset_t none;

	if (!argv || words >= end)
		_exit(126);
	for (char **arg = argv; words < end; words += strlen(words) + 1)
		*arg++ = words;
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	execvp(argv[0], argv);
	err(127, "%s", argv[0]);
}

static pid_t fork_with_pipes(struct job *job)
{
	int out[2], errors[2];
	pid_t pid;

	if (pipe2(out, O_CLOEXEC) || pipe2(errors, O_CLOEXEC))
		err(1, "pipe");
	pid = fork();
	if (!pid) {
		setsid();
		dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(errors[1], STDERR_FILENO);
	}
	close(out[1]);
	close(errors[1]);
	job->fds[0] = out[0];
	job->fds[1] = errors[0];
	return pid;
}

static void start(struct frame *frame)
{
	bool terminal = frame->type == RUN_IN_TERMINAL;
	struct job *job = jobs;

	while (job->pid || job->fds[0] || job->fds[1])
		if (++job == jobs + MAX_JOBS)
			errx(1, "more than %d jobs at once", MAX_JOBS);
	job->id = frame->job;
	job->pid = terminal ? forkpty(&job->fds[0], NULL, NULL, (struct winsize *)frame->data) :
			      fork_with_pipes(job);
	if (job->pid < 0)
		err(1, "fork");
	if (!job->pid)
		execute(frame->data + (terminal ? sizeof(struct winsize) : 0),
			frame->data + frame->length);
	for (int i = 0; i < 2 && job->fds[i]; i++) {
		fcntl(job->fds[i], F_SETFL, O_NONBLOCK);
		fcntl(job->fds[i], F_SETFD, FD_CLOEXEC);
	}
}

static void control(const struct job *job, const struct frame *frame)
{
	/* A job that has only just been forked has no group of its own yet. */
	if (frame->type == SIGNAL && kill(-job->pid, frame->data[0]))
		kill(job->pid, frame->data[0]);
	if (frame->type == RESIZE && job->fds[0])
		ioctl(job->fds[0], TIOCSWINSZ, frame->data);
	if (frame->type == INPUT && job->fds[0] &&
	    write(job->fds[0], frame->data, frame->length) < 0)
		warn("terminal input");
}

static void receive(void)
{
	struct frame header, *frame;

	transfer(&header, sizeof(header), false);
	frame = malloc(sizeof(header) + header.length);
	if (!frame)
		err(1, "frame");
	*frame = header;
	transfer(frame->data, frame->length, false);
	if (frame->type == RUN || frame->type == RUN_IN_TERMINAL)
		start(frame);
	else
		for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
			if (job->pid && job->id == frame->job)
				control(job, frame);
	free(frame);
}

/* Pass on some output, and say whether there was any. */
static bool forward(struct job *job, int stream)
{
	static char data[MAX_OUTPUT];
	ssize_t length;

	if (!job->fds[stream])
		return false;
	length = read(job->fds[stream], data, sizeof(data));
	if (length > 0) {
		send_frame(STDOUT + stream, job->id, data, length);
	} else if (!length || errno != EAGAIN) {
		close(job->fds[stream]);
		job->fds[stream] = 0;
	}
	return length > 0;
}

static void finish(struct job *job, int status)
{
	uint8_t code = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);

	for (int stream = 0; stream < 2; stream++)
		for (int i = 0; i < LAST_READS && forward(job, stream); i++)
			;
	send_frame(EXIT, job->id, &code, 1);
	job->pid = 0;
}

static void reap(int signals)
{
	struct signalfd_siginfo info;
	int status;
	pid_t pid;

	if (read(signals, &info, sizeof(info)) < 0)
		err(1, "signalfd");
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		for (struct job *job = jobs; job < jobs + MAX_JOBS; job++)
			if (job->pid == pid)
				finish(job, status);
}

static void serve(int signals)
{
	struct pollfd fds[2 + 2 * MAX_JOBS] = { { port, POLLIN, 0 }, { signals, POLLIN, 0 } };
	int count = 0;

	for (int i = 0; i < 2 * MAX_JOBS; i++) {
		fds[2 + i] = (struct pollfd){ jobs[i / 2].fds[i % 2] ?: -1, POLLIN, 0 };
		if (fds[2 + i].fd >= 0)
			count = i + 1;
	}
	if (poll(fds, 2 + count, -1) < 0)
		return;
	for (int i = 0; i < count; i++)
		if (fds[2 + i].revents)
			forward(&jobs[i / 2], i % 2);
	if (fds[1].revents)
		reap(signals);
	if (fds[0].revents)
		receive();
}

int main(int argc, char **argv)
{
	sigset_t children;
	int signals;

	if (argc != 2)
		errx(2, "usage: lab-agent PORT");
	sigemptyset(&children);
	sigaddset(&children, SIGCHLD);
	sigprocmask(SIG_BLOCK, &children, NULL);
	signals = signalfd(-1, &children, SFD_CLOEXEC);
	port = open(argv[1], O_RDWR | O_CLOEXEC);
	if (signals < 0 || port < 0)
		err(1, "%s", argv[1]);
	/* The port reads as ended until the driver has heard that the host is connected. */
	send_frame(READY, 0, "", 0);
	for (;;)
		serve(signals);
}
