/* SPDX-License-Identifier: GPL-2.0-only */
/* --header and --cap: the machine that made a recording, its events and its PMUs' capabilities. */
#ifndef REPORT_HEADER_H
#define REPORT_HEADER_H

#include "request/request.h"

/* Return: 0, or -1 after a message. */
int header_report(struct report *report);
int cap_report(struct report *report);

#endif
