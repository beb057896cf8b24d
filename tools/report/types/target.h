/* SPDX-License-Identifier: GPL-2.0-only */
/* Which part of an object a pointer leads to. Where that is in doubt, there is no answer. */
#ifndef REPORT_TYPES_TARGET_H
#define REPORT_TYPES_TARGET_H

#include "types/instruction.h"
#include "types/content.h"
#include "types/data_type.h"

/**
 * target_describe() - name what a pointer leads to
 * @pointer: a %CONTENT_POINTER
 * @access: the load or store, which must suit what it finds; NULL if the address is certain
 * @result: receives the type and the member
 *
 * Return: whether they are known.
 */
bool target_describe(const struct content *pointer, const struct a64_access *access,
		     struct data_type *result);

/* Return: what is known of the 64 bits that @pointer leads to. It may be of any kind. */
struct content target_load(const struct content *pointer);

/* Return: whether the object of the pointer @outer has that of @inner in it, where both point. */
bool target_encloses(const struct content *outer, const struct content *inner);

/* Return: whether an index that gives @address could belong to an array in the object at @start. */
bool target_may_index(const struct content *address, const struct type *type, s64 start);

/* Return: the more telling of two pointers that are said to be one, or NULL if they disagree. */
const struct content *target_prefer(const struct content *a, const struct content *b);

#endif
