// SPDX-License-Identifier: GPL-2.0-only
/* Opening the pipes of --control, reading commands and answering them. */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/claim.h"
#include "common/message.h"
#include "control.h"
#include "host/descriptors.h"

#define FIFO "fifo:"
#define FD "fd:"
#define BLANKS " \t\r"

/* perf sends the closing NUL too, and programs read five bytes. */
static const char acknowledgement[] = "ack\n";

struct control {
	int commands;
	int answers; /* or -1 */
	bool opened_by_us;
	bool ended;
	char line[256];
};

/* Returns where the descriptor's number ends, or NULL. */
static const char *parse_fd(const char *text, int *fd)
{
	char *end;
	long number = strtol(text, &end, 0);

	*fd = (int)number;
	return end == text || number < 0 || number > INT_MAX ? NULL : end;
}

static bool parse_fds(const char *text, struct control *control)
{
	text = parse_fd(text, &control->commands);
	if (text && *text == ',')
		text = parse_fd(text + 1, &control->answers);
	return text && !*text;
}

bool control_is_valid(const char *text)
{
	if (starts_with(text, FD))
		return parse_fds(text + strlen(FD), &(struct control){});
	return starts_with(text, FIFO) && strcspn(text + strlen(FIFO), ",");
}

static int check_fd(int fd, int wrong_mode, const char *use)
{
	int flags = fcntl(fd, F_GETFL);

	/* What we inherited has no FD_CLOEXEC. A descriptor that has it is one of our own. */
	if (flags < 0 || fcntl(fd, F_GETFD) & FD_CLOEXEC || (flags & O_ACCMODE) == wrong_mode)
		return fail("--control: descriptor %d is not open for %s", fd, use);
	return EXIT_DONE;
}

static int take_fds(struct control *control, const char *text)
{
	parse_fds(text, control);
	if (check_fd(control->commands, O_WRONLY, "reading"))
		return EXIT_FAILED;
	return control->answers < 0 ? EXIT_DONE : check_fd(control->answers, O_RDONLY, "writing");
}

/* With both ends open here, a script may open and close its end for each command. */
static int open_fifo(const char *path, int *fd)
{
	struct stat file;

	*fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
	if (*fd < 0)
		return fail("--control: cannot open %s: %s%s", path, descriptors_strerror(errno),
			    errno == ENOENT ? "; make it with mkfifo" : "");
	if (fstat(*fd, &file) || !S_ISFIFO(file.st_mode))
		return fail("--control: %s is not a FIFO; remove it, and make it with mkfifo",
			    path);
	return EXIT_DONE;
}

static int open_fifos(struct control *control, const char *text)
{
	char *paths = xstrdup(text), *answers = paths;
	int status = open_fifo(strsep(&answers, ","), &control->commands);

	control->opened_by_us = true;
	if (!status && answers && is_same_file(answers, control->commands))
		status = fail("--control: commands and answers need a FIFO each");
	if (!status && answers && *answers)
		status = open_fifo(answers, &control->answers);
	free(paths);
	return status;
}

struct control *control_open(const char *text)
{
	struct control *control = xcalloc(1, sizeof(*control));

	control->commands = control->answers = -1;
	if (starts_with(text, FD) ? !take_fds(control, text + strlen(FD)) :
				    !open_fifos(control, text + strlen(FIFO)))
		return control;
	control_close(control);
	return NULL;
}

void control_close(struct control *control)
{
	if (control && control->opened_by_us) {
		close(control->commands);
		close(control->answers);
	}
	free(control);
}

int control_fd(const struct control *control)
{
	return control && !control->ended ? control->commands : -1;
}

static bool is_ready(int fd, short events)
{
	return poll(&(struct pollfd){ fd, events, 0 }, 1, 0) > 0;
}

/*
 * A command ends at a new line, at a NUL, or where its sender stopped. An inherited descriptor may
 * block, and shares its flags with the script, so each byte is polled for.
 */
static char *read_line(struct control *control)
{
	size_t length = 0;
	char byte;

	while (length + 1 < sizeof(control->line) && is_ready(control->commands, POLLIN)) {
		ssize_t got = read(control->commands, &byte, 1);

		control->ended = !got || (got < 0 && errno != EAGAIN && errno != EINTR);
		if (got <= 0 || byte == '\n' || !byte)
			break;
		control->line[length++] = byte;
	}
	while (length && strchr(BLANKS, control->line[length - 1]))
		length--;
	control->line[length] = '\0';
	return control->line + strspn(control->line, BLANKS);
}

enum control_verb control_read(struct control *control, const char **argument)
{
	static const struct {
		const char *word;
		enum control_verb verb;
		bool takes_argument;
	} verbs[] = {
		{ "enable", CONTROL_ENABLE, true }, { "disable", CONTROL_DISABLE, true },
		{ "evlist", CONTROL_EVLIST, true }, { "stop", CONTROL_STOP, false },
		{ "ping", CONTROL_PING, false },    { "snapshot", CONTROL_PING, false },
	};
	const char *line = read_line(control);
	enum control_verb verb = CONTROL_NONE;

	for (size_t i = 0; i < ARRAY_SIZE(verbs); i++) {
		const char *rest;

		if (!starts_with(line, verbs[i].word))
			continue;
		rest = line + strlen(verbs[i].word);
		*argument = *rest ? rest + strspn(rest, BLANKS) : NULL;
		if (!verbs[i].takes_argument || *argument != rest)
			return verbs[i].verb;
		/* perf answers "enabled" and the like, and does nothing. */
		verb = CONTROL_PING;
	}
	if (*line)
		warning("--control: \"%s\" is not enable, disable, evlist, ping, snapshot or stop",
			line);
	return verb;
}

/* A sender that never reads its answers must not hold up the measurement. */
void control_acknowledge(struct control *control)
{
	if (control->answers >= 0 && is_ready(control->answers, POLLOUT) &&
	    write(control->answers, acknowledgement, sizeof(acknowledgement)) < 0)
		warning("--control: cannot send the answer: %s", strerror(errno));
}
