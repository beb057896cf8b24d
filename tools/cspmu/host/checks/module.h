/* SPDX-License-Identifier: GPL-2.0-only */
/* Kernel modules: which are loaded, and what keeps ours from loading. */
#ifndef CSPMU_HOST_CHECKS_MODULE_H
#define CSPMU_HOST_CHECKS_MODULE_H

#include "host.h"

/**
 * struct obstacle - why our module is not loaded
 * @code: the case
 * @message: one line
 * @fix: the commands that end with it loaded, less the loading itself; "" if there are none
 * @reboot: @fix ends with a reboot, which loads it
 */
struct obstacle {
	const char *code;
	char *message;
	char *fix;
	bool reboot;
};

struct obstacle obstacle_find(const struct host *host);
void obstacle_release(struct obstacle *obstacle);
#define AUTO_RELEASE __attribute__((cleanup(obstacle_release)))
/* The command that removes @obstacle and gives the devices to our driver; free it. */
char *obstacle_fix(const struct host *host, const struct obstacle *obstacle);

bool module_is_loaded(const struct host *host, const char *module);

#endif
