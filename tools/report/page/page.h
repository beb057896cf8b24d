/* SPDX-License-Identifier: GPL-2.0-only */
/* --html: one page that shows recordings, and needs no network. */
#ifndef REPORT_PAGE_PAGE_H
#define REPORT_PAGE_PAGE_H

#include "request/request.h"

/* Return: 0, or -1 after a message. */
int html_report(struct report *report);

#endif
