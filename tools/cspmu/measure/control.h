/* SPDX-License-Identifier: GPL-2.0-only */
/* The pipes of --control, on which a script gives the commands that perf takes. */
#ifndef CSPMU_MEASURE_CONTROL_H
#define CSPMU_MEASURE_CONTROL_H

#include "common/util.h"

/**
 * enum control_verb - a command
 * @CONTROL_NONE: no whole line has come, or it is not a command; it gets no answer
 * @CONTROL_ENABLE: count everything, or the event that the argument names
 * @CONTROL_DISABLE: stop that
 * @CONTROL_EVLIST: print the events
 * @CONTROL_STOP: end the measurement
 * @CONTROL_PING: only answer. So does "snapshot", since we keep no trace buffer to save.
 */
enum control_verb {
	CONTROL_NONE,
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_EVLIST,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control;

/* Whether @text has the form fifo:CTL[,ACK] or fd:CTL[,ACK]. */
bool control_is_valid(const char *text);
/* @text must be valid. NULL after printing why it cannot be opened. */
struct control *control_open(const char *text);
void control_close(struct control *control);

/* What to poll for input; -1 once no more can come, or if @control is NULL. */
int control_fd(const struct control *control);
/* Read one command. @argument is the text after its verb, or NULL; it lasts until the next read. */
enum control_verb control_read(struct control *control, const char **argument);
/* Tell the sender that its command has taken effect. */
void control_acknowledge(struct control *control);

#endif
