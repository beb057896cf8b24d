/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The control page between the guest's library and the model.
 *
 * The guest stores the virtual address of a request to the page, and the model answers in place
 * before that one instruction ends. So callers share no state and need no lock.
 */
#ifndef LAB_PROTOCOL_H
#define LAB_PROTOCOL_H

#include "lab-control.h"
#include "lab.h"

enum lab_operation {
	LAB_OP_AT,
	LAB_OP_FIND,
	LAB_OP_SEND,
	LAB_OP_SEND_AFTER,
	LAB_OP_CANCEL,
	LAB_OP_START,
	LAB_OP_SENT,
	LAB_OP_STOP,
	LAB_OP_REMAINING,
	LAB_OP_STATS,
	LAB_OP_RESET,
	LAB_OP_PEEK,
	LAB_OP_RECENT,
	LAB_OP_DIRTY,
	LAB_OP_POWER,
	LAB_OP_LOSE_IN_SLEEP,
};

/* Aligned so that it never spans two pages. */
struct lab_request {
	uint32_t operation;
	uint32_t answered;
	int64_t result;
	uint64_t args[3];
	char pmu[LAB_NAME_SIZE];
	union {
		struct lab_traffic traffic;
		struct lab_pmu info;
		struct lab_stats stats;
		struct lab_access access;
	};
} __attribute__((aligned(512)));

#endif
