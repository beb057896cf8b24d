/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The few types and macros that let the models compile in the kernel and in user space. */
#ifndef CSPMU_MODELS_TYPES_H
#define CSPMU_MODELS_TYPES_H

#include <linux/types.h>

#ifdef __KERNEL__
#include <linux/stddef.h>
/* Only the tools need help lines, metrics and the tables behind offline boards and hints. */
#define CSPMU_HELP(text) NULL
#define CSPMU_FOR_TOOLS(address) NULL
#else
#include <stdbool.h>
#include <stddef.h>
#define CSPMU_HELP(text) text
#define CSPMU_FOR_TOOLS(address) address
#endif

#endif
