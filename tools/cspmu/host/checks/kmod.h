/* SPDX-License-Identifier: GPL-2.0-only */
/* What modprobe would make of a machine's installed modules, asked of its own library. */
#ifndef CSPMU_HOST_CHECKS_KMOD_H
#define CSPMU_HOST_CHECKS_KMOD_H

#include "host.h"

/**
 * struct module_file - what a module says of itself
 * @release: the kernel that it was built for, to be freed; NULL if the file cannot be read
 * @is_signed: it has a signature
 */
struct module_file {
	char *release;
	bool is_signed;
};

/* False for a copy of /sys alone, or without libkmod. The others then find nothing. */
bool modules_are_visible(const struct host *host);
/* The file that modprobe would load, as a path from here, to be freed; or NULL. */
char *module_find(const struct host *host, const char *module);
struct module_file module_examine(const char *path);
/* The file of modprobe.d that blacklists a module, as the machine spells it; free it. Or NULL. */
char *module_blacklisted_by(const struct host *host, const char *module);

#endif
