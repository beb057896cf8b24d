/* SPDX-License-Identifier: GPL-2.0-only */
/* The features that describe this machine and its PMUs. */
#ifndef CSPMU_CMD_RECORD_ENVIRONMENT_H
#define CSPMU_CMD_RECORD_ENVIRONMENT_H

#include "perfdata/writer.h"

/* @sysfs is "/sys" or its copy, and @argv what followed "cspmu". What is unreadable is left out. */
void environment_describe(struct writer *writer, const char *sysfs, char *const *argv);

#endif
