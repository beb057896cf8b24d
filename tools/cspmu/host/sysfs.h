/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The command's one reader of sysfs, /proc and their copies. A file that cannot be read counts as
 * absent.
 */
#ifndef CSPMU_HOST_SYSFS_H
#define CSPMU_HOST_SYSFS_H

#include "common/util.h"

/* Numbers of CPUs or of NUMA nodes, in ascending order. */
struct id_list {
	int *ids;
	size_t count;
};

/* A whole file with a null byte after it, to be freed; or NULL. @size may be NULL. */
char *sysfs_read(const char *folder, const char *file, size_t *size);
/* The text of a file, cut to fit, without its closing white space. */
bool sysfs_text(const char *folder, const char *file, char *text, size_t size);
/* The rest of the first line that has @label in it, to be freed; or NULL. */
char *sysfs_value(const char *folder, const char *file, const char *label);
/* A file that holds one number, decimal or with "0x"; else @otherwise. */
long long sysfs_number(const char *folder, const char *file, long long otherwise);
bool sysfs_exists(const char *folder, const char *file);
/* Where an entry really is, to be freed; or NULL. */
char *sysfs_resolve(const char *folder, const char *file);

/* A list such as "0-3,8", which may be empty. False, with @list empty, if absent or damaged. */
bool sysfs_ids(const char *folder, const char *file, struct id_list *list);
bool id_list_parse(const char *text, struct id_list *list);
bool id_list_has(const struct id_list *list, int id);
void id_list_free(struct id_list *list);

/* The names in a folder, with 2 before 10, then NULL. */
char **sysfs_list(const char *folder, const char *subfolder) NEVER_NULL;
void sysfs_list_free(char **names);

#endif
