/* SPDX-License-Identifier: GPL-2.0-only */
/* --archive: adding to a recording what another machine needs to name its code. */
#ifndef REPORT_ARCHIVE_ARCHIVE_H
#define REPORT_ARCHIVE_ARCHIVE_H

#include "request/request.h"

/* It opens the recording itself. Return: 0, or -1 after a message. The file is whole in either case. */
int archive_report(struct report *report);

#endif
