/* SPDX-License-Identifier: GPL-2.0-only */
/* Reading sysfs, where a file that cannot be read is simply absent. */
#ifndef CSPMU_TOPOLOGY_SYSFS_H
#define CSPMU_TOPOLOGY_SYSFS_H

#include "common/util.h"

/* The text of a file, cut to fit, without its closing white space. */
bool sysfs_text(const char *folder, const char *file, char *text, size_t size);
/* A file that holds one number, decimal or with "0x"; else @otherwise. */
long long sysfs_number(const char *folder, const char *file, long long otherwise);
bool sysfs_exists(const char *folder, const char *file);
/* Where an entry really is, to be freed; or NULL. */
char *sysfs_resolve(const char *folder, const char *file);

/* The names in a folder, with 2 before 10, then NULL. */
char **sysfs_list(const char *folder, const char *subfolder) NEVER_NULL;
void sysfs_list_free(char **names);

#endif
