/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Samples' stacks as named frames. Each frame and each stack exists once, so they compare as
 * pointers, and memory follows the number of distinct stacks. They last until stacks_free().
 */
#ifndef REPORT_STACKS_STACKS_H
#define REPORT_STACKS_STACKS_H

#include "callchain/callchain.h"
#include "request/request.h"

/**
 * struct frame - a function in a stack
 * @name: pooled; for code without a symbol, see &enum frame_detail
 * @at: one of the places that it stands for. Its map and symbol may be NULL.
 * @function: the frame itself; with FRAMES_BY_ADDRESS, one that is the same for all its function
 * @id: counts from 0, in order of appearance
 * @inlined: the compiler has merged it into the frame that calls it
 * @is_gap: it is no function, but "[incomplete]", the root of each stack that lacks its outer end
 */
struct frame {
	const char *name;
	struct location at;
	const struct frame *function;
	u32 id;
	bool inlined, is_gap;
};

/* Return: the name as a call graph shows it: "dot (inlined)". */
static inline const char *frame_label(const struct frame *frame)
{
	return frame->inlined ? frame->at.symbol->name : frame->name;
}

/**
 * struct stack - an innermost frame, and the stack of its callers
 * @frame: the innermost frame
 * @caller: NULL for the outermost frame
 * @id: counts from 0, in order of appearance, so a caller's is lower
 * @depth: how many frames there are, at least 1
 * @cut: why its outer end is missing, or CUT_NONE
 */
struct stack {
	const struct frame *frame;
	const struct stack *caller;
	u32 id, depth;
	enum chain_cut cut;
};

/* What one frame stands for. */
enum frame_detail {
	/* A function. A binary's code without symbols is one frame, such as "[libc.so.6]". */
	FRAMES_BY_NAME,
	/* A function, or else one address, such as "0x000000000002724a". */
	FRAMES_BY_SYMBOL,
	/* One address. */
	FRAMES_BY_ADDRESS,
};

struct stacks;

/* Return: what finds the stacks of @report's samples, as --inline asks; NULL after a message. */
struct stacks *stacks_new(struct report *report, enum frame_detail detail);
void stacks_free(struct stacks *stacks);

/* Return: the stack of @sample, which @thread took. Without a call chain, it has one function. */
const struct stack *stacks_find(struct stacks *stacks, const struct sample *sample,
				const struct thread *thread);

/* Warns of the incomplete stacks among those found so far: how many, and why. */
void stacks_warn(const struct stacks *stacks);

#endif
