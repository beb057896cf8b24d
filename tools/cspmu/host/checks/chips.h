/* SPDX-License-Identifier: GPL-2.0-only */
/* What the chips' files say about a machine that shows no PMU, and so no identifier. */
#ifndef CSPMU_HOST_CHECKS_CHIPS_H
#define CSPMU_HOST_CHECKS_CHIPS_H

#include "host.h"

/* The chip that the machine's files name, which may be cspmu_jetson; or NULL. */
const struct cspmu_chip *host_chip(const struct host *host);
/* The kernel's module for the PMUs of this machine's vendor, or NULL if that is not known. */
const char *host_vendor_module(const struct host *host);
/* Each vendor's module in turn, then NULL. */
const char *vendor_module(size_t index);
/* The titles of the chips that cspmu knows, as "A, B or C"; free it. */
char *known_chips(void);

#endif
