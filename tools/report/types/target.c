// SPDX-License-Identifier: GPL-2.0-only
/* The way down from an object, through its arrays and members, to the bytes at a pointer. */
#include "types/target.h"

/* How many of a union's members, or of the bit fields in a word, a name lists. */
#define MOST_ALTERNATIVES 4
/* The largest constant that is expected in an index, as in counts[c - 'a']. */
#define LARGEST_INDEX_CONSTANT 128
/* How many records or loop steps an access may be away from the indexed one, as in a stencil. */
#define NEIGHBOURS 4

/**
 * struct descent - a place on the way down
 * @at: the part that has been reached, with the offset in it; its stride is what no array explains yet
 * @size: the bytes of that part, or 0 for an array that has no known end
 * @width: the bytes of the access
 * @root: the outermost type that is not an array
 * @result: what has been found so far, or NULL if no names are wanted
 * @named: no further member is added to the name
 * @vague: the index could belong to another array than the one that it seems to
 * @shared: the bytes belong to several members, or to none
 */
struct descent {
	struct content at;
	u64 size, width;
	const struct type *root;
	struct data_type *result;
	bool named, vague, shared;
};

static bool is_scalar(const struct type *type)
{
	return type->kind < TYPE_RECORD;
}

static bool is_within(s64 offset, u64 size)
{
	return (u64)offset < size;
}

/* Goes from a place among objects of @size bytes to the same place in the first of them. */
static void wrap(struct content *at, s64 size)
{
	at->offset = (at->offset % size + size) % size;
	at->below %= size;
	at->above %= size;
	if (at->stride % size == 0)
		at->stride = 0;
	if (at->input_stride % size == 0)
		at->input_stride = 0;
}

/*
 * A pointer to a record may point into an array of them, but what lies beyond the record may also
 * be the rest of a larger one. So it takes an index or a loop that moves by whole records to show
 * an array, and then the access must be to the indexed record or to one of its neighbours.
 */
static bool start(struct descent *descent, const struct content *pointer)
{
	struct content *at = &descent->at;
	const struct type *type = pointer->type;
	s64 size = type ? type->size : 0;

	if (pointer->kind != CONTENT_POINTER || !type)
		return false;
	*at = *pointer;
	at->stride = llabs(at->stride);
	descent->size = type->kind == TYPE_ARRAY && !at->single ? 0 : size;
	if (type->kind == TYPE_ARRAY)
		return true;
	if (at->single || type->extensible || type->kind == TYPE_DESCRIPTOR)
		return is_within(at->offset, type->extensible ? UINT32_MAX : size);
	/* Allocators keep a header before what they hand out. */
	if (is_scalar(type) && at->offset < 0 && !at->stride)
		return false;
	if (!is_scalar(type) && !is_within(at->offset, size) &&
	    (at->stride % size || llabs(at->offset) >= NEIGHBOURS * at->stride))
		return false;
	wrap(at, size);
	return true;
}

/*
 * Compilers fold constants into an array's address, so that b[i - 1] seems to index what lies
 * before b. An index belongs to an array only if it counts up from near the start, or counts down.
 */
static bool indexes(const struct content *at, u64 size)
{
	u64 near = MAX(at->type->element->size, MIN(4 * (u64)at->stride, size / 4));

	return (u64)at->stride < size && is_within(at->offset + at->below, size) &&
	       is_within(at->offset + at->above, size) && (at->below || (u64)at->offset < near);
}

static void add_name(struct descent *descent, const char *glue, const char *name)
{
	struct data_type *result = descent->result;

	if (result && name && !descent->named)
		result->member = result->member ?
					 intern_printf("%s%s%s", result->member, glue, name) :
					 intern(name);
}

static bool enter_element(struct descent *descent)
{
	struct content *at = &descent->at;
	struct data_type *result = descent->root ? descent->result : NULL;
	bool indexed = at->stride;
	s64 offset = at->offset;

	if (descent->size &&
	    !(indexed ? indexes(at, descent->size) : is_within(offset, descent->size)))
		return false;
	at->type = at->type->element;
	if (at->type->size)
		wrap(at, at->type->size);
	if (result && indexed) {
		/* Which element it is cannot be known, so the first stands for all. */
		result->offset -= offset - at->offset;
		result->last_offset =
			MAX(result->last_offset, result->offset + descent->size - at->type->size);
		add_name(descent, "", "[]");
	}
	descent->named |= descent->root && !indexed;
	descent->size = at->type->size;
	return true;
}

/* Return: whether data, and not padding or an empty class, is at @offset in @member. */
static bool has_data(const struct member *member, s64 offset, int depth)
{
	const struct type *type = member->type;

	if (type->kind != TYPE_RECORD)
		return is_within(offset, member->size);
	if (!is_within(offset, type->extensible ? UINT32_MAX : member->size) ||
	    depth == TYPE_DEPTH_LIMIT)
		return false;
	for (size_t i = 0; i < type->nr_members; i++)
		if (has_data(&type->members[i], offset - type->members[i].offset, depth + 1))
			return true;
	return false;
}

/* Return: whether the access may be meant for @member. */
static bool is_touched(const struct descent *descent, const struct member *member, bool after_bits)
{
	s64 offset = descent->at.offset - member->offset;

	return has_data(member, offset, 0) ||
	       (after_bits && member->bit_field && is_within(-offset, descent->width));
}

static const char *alternatives(const struct member **members, size_t count)
{
	const char *names = NULL;

	for (size_t i = 0; i < count; i++) {
		const char *name = i == MOST_ALTERNATIVES ? "..." : members[i]->name ?: "...";

		names = names ? intern_printf("%s|%s", names, name) : name;
	}
	return names;
}

/* Return: whether @type is or contains an array that an index with @stride can step through. */
static bool has_array(const struct type *type, s64 stride)
{
	if (type->kind == TYPE_ARRAY)
		return (type->element->size && stride % type->element->size == 0) ||
		       has_array(type->element, stride);
	for (size_t i = 0; i < type->nr_members; i++)
		if (has_array(type->members[i].type, stride))
			return true;
	return false;
}

/* With int a[8], b[8], the code for a[i] is also the code for b[i - 8]. */
bool target_may_index(const struct content *address, const struct type *type, s64 start)
{
	s64 reach = (s64)LARGEST_INDEX_CONSTANT * address->input_stride;

	return reach && is_within(address->offset - start + reach, type->size + 2 * reach) &&
	       has_array(type, address->input_stride);
}

static bool has_rival(const struct content *at, const struct member *member)
{
	for (size_t i = 0; i < at->type->nr_members; i++) {
		const struct member *other = &at->type->members[i];

		if (other != member && target_may_index(at, other->type, other->offset))
			return true;
	}
	return false;
}

static void enter_member(struct descent *descent)
{
	const struct member *found[MOST_ALTERNATIVES + 1];
	const struct type *record = descent->at.type;
	size_t count = 0;

	for (size_t i = 0; i < record->nr_members && count < ARRAY_SIZE(found); i++)
		if (is_touched(descent, &record->members[i], count && found[0]->bit_field))
			found[count++] = &record->members[i];
	if (descent->result)
		add_name(descent, ".", count == 1 ? found[0]->name : alternatives(found, count));
	descent->shared = count != 1 || found[0]->bit_field;
	if (descent->shared)
		return;
	descent->vague |= has_rival(&descent->at, found[0]);
	descent->at.type = found[0]->type;
	descent->at.offset -= found[0]->offset;
	descent->size = found[0]->size;
}

/* Return: whether it got to a scalar, to shared bytes or to the start of a @wanted, if not NULL. */
static bool descend(struct descent *descent, const struct content *pointer,
		    const struct type *wanted)
{
	struct content *at = &descent->at;

	if (!start(descent, pointer))
		return false;
	/* Types that contain themselves are refused when they are read, so this ends. */
	while (!descent->shared) {
		if (!descent->root && at->type->kind != TYPE_ARRAY) {
			descent->root = at->type;
			if (descent->result)
				*descent->result = (struct data_type){ .name = at->type->name,
								       .offset = at->offset };
		}
		if (wanted && same_type(at->type, wanted) && !at->offset && !at->stride)
			return true;
		if (at->type->kind == TYPE_RECORD)
			enter_member(descent);
		else if (at->type->kind != TYPE_ARRAY)
			return !wanted;
		else if (!enter_element(descent))
			return false;
	}
	return !wanted && is_within(at->offset, at->type->size);
}

/*
 * A cast leaves no trace in DWARF unless its result is kept in a variable. The only sign of one is
 * an access whose size or use makes no sense for the declared type.
 */
static bool suits(const struct descent *descent, const struct a64_access *access)
{
	const struct content *at = &descent->at;
	const struct type *type = at->type;
	bool in_record = descent->root != type;

	if (access->floating && !descent->shared && type->kind != TYPE_FLOAT &&
	    type->kind != TYPE_COMPLEX)
		return false;
	/* In an array of scalars, an index may count bytes. */
	if (at->stride)
		return !in_record && !at->single && is_scalar(type) &&
		       (access->vector || access->size == type->size);
	if (descent->shared || type->kind == TYPE_DESCRIPTOR)
		return true;
	/* Part of an integer or a complex number may be all that is needed. */
	if (type->kind == TYPE_COMPLEX && (u64)at->offset == type->size / 2)
		return true;
	if (!access->vector && access->size < type->size)
		return type->kind == TYPE_INTEGER || (type->kind == TYPE_COMPLEX && !at->offset);
	/* Neighbours are often moved together, but a buffer of bytes can hold anything. */
	return !at->offset &&
	       (access->vector || access->size == type->size || in_record || type->size > 1);
}

bool target_describe(const struct content *pointer, const struct a64_access *access,
		     struct data_type *result)
{
	struct descent descent = { .width = access ? access->size : 1, .result = result };

	if (!descend(&descent, pointer, NULL) || (access && !suits(&descent, access)))
		return false;
	if (descent.at.stride)
		result->offset = 0;
	result->last_offset = MAX(result->last_offset, result->offset);
	if (descent.vague)
		*result = (struct data_type){ .name = result->name, .is_vague = true };
	return true;
}

struct content target_load(const struct content *pointer)
{
	static const struct a64_access word = { POINTER_SIZE, 1 };
	struct descent descent = { .width = POINTER_SIZE };
	struct type *type;

	if (!descend(&descent, pointer, NULL) || descent.shared || descent.vague ||
	    !suits(&descent, &word))
		return content_any(CONTENT_UNKNOWN);
	type = descent.at.type;
	if (type->kind == TYPE_DESCRIPTOR && (u64)descent.at.offset == type->data_offset)
		return content_pointer(type->element, false);
	if (type->kind == TYPE_POINTER || type->kind == TYPE_REFERENCE)
		return content_pointer(type_target(type), type->kind == TYPE_REFERENCE);
	return content_any(CONTENT_UNKNOWN);
}

bool target_encloses(const struct content *outer, const struct content *inner)
{
	const struct type *wanted = inner->type;
	struct content start = *outer;
	struct descent descent = { .width = 1 };

	while (wanted->kind == TYPE_ARRAY)
		wanted = wanted->element;
	start.offset -= inner->offset;
	return descend(&descent, &start, wanted);
}

static bool points_inside(const struct content *pointer)
{
	struct descent descent = { .width = 1 };

	return start(&descent, pointer);
}

/* Return: whether @pointer says little of what else is reached from where it points. */
static bool is_weak(const struct content *pointer)
{
	return !points_inside(pointer) ||
	       (is_scalar(pointer->type) && (pointer->single || pointer->type->size == 1));
}

const struct content *target_prefer(const struct content *a, const struct content *b)
{
	if (target_encloses(a, b))
		return a->single && !b->single && same_type(a->type, b->type) ? b : a;
	if (target_encloses(b, a))
		return b;
	if (is_weak(b) && points_inside(a))
		return a;
	return is_weak(a) ? b : NULL;
}
