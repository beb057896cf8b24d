/* SPDX-License-Identifier: GPL-2.0-only */
/* What the keys type, typeoff and typecln show. */
#ifndef REPORT_TYPES_DATA_TYPE_H
#define REPORT_TYPES_DATA_TYPE_H

#include "common/containers.h"

/**
 * struct data_type - a place in a type. An array is represented by its element.
 * @name: the type, from the string pool
 * @member: the member, as in "outer.inner", from the string pool; or NULL
 * @offset: the place, in bytes from the start of the type
 * @last_offset: the same, unless the place is some element of a member that is an array; then
 *               @offset is that of the first element, and this that of the last
 * @is_vague: the place is in one of several arrays of the type, so only @name is known
 * @is_pseudo: @name is no type of the program, but says what kind of access it is
 */
struct data_type {
	const char *name, *member;
	u64 offset, last_offset;
	bool is_vague, is_pseudo;
};

#endif
