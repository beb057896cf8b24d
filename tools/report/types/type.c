// SPDX-License-Identifier: GPL-2.0-only
/* Reading types from DWARF. */
#include <dwarf.h>

#include "types/definitions.h"
#include "types/type.h"

struct type_table {
	/* By the address of the entry that names it. One that is being read, or is unusable, is @none. */
	struct table types;
	struct type none;
	struct type **all;
	size_t count;
	struct definitions *definitions;
	int depth;
};

struct type_table *type_table_new(Dwarf *dwarf)
{
	struct type_table *table = xcalloc(1, sizeof(*table));

	table->definitions = definitions_new(dwarf);
	return table;
}

void type_table_free(struct type_table *table)
{
	for (size_t i = 0; i < table->count; i++) {
		free(table->all[i]->members);
		free(table->all[i]);
	}
	free(table->all);
	table_clear(&table->types, NULL);
	definitions_free(table->definitions);
	free(table);
}

static bool follow(Dwarf_Die *die, unsigned int name, Dwarf_Die *result)
{
	Dwarf_Attribute attribute;

	return dwarf_formref_die(dwarf_attr_integrate(die, name, &attribute), result);
}

static const char *name_of(Dwarf_Die *type, int depth)
{
	const char *name = dwarf_diename(type);
	int tag = dwarf_tag(type);
	Dwarf_Die inner;

	switch (tag) {
	case DW_TAG_structure_type:
		return intern_printf("struct %s", name ?: "");
	case DW_TAG_union_type:
		return intern_printf("union %s", name ?: "");
	case DW_TAG_enumeration_type:
		return intern_printf("enum %s", name ?: "");
	case DW_TAG_subroutine_type:
		return intern("(function_type)");
	}
	if (name)
		return intern(name);
	name = depth < TYPE_DEPTH_LIMIT && follow(type, DW_AT_type, &inner) ?
		       name_of(&inner, depth + 1) :
		       "void";
	return intern_printf("%s%s", name,
			     tag == DW_TAG_pointer_type	  ? "*" :
			     tag == DW_TAG_reference_type ? "&" :
			     tag == DW_TAG_array_type	  ? "[]" :
							    "");
}

static size_t expression(Dwarf_Attribute *attribute, Dwarf_Op **ops)
{
	size_t count;

	return dwarf_getlocation(attribute, ops, &count) ? 0 : count;
}

/* Return: whether the member's place is a constant, which that of a virtual base class is not. */
static bool place_member(Dwarf_Die *die, struct member *member)
{
	int bits = dwarf_bitsize(die), storage = dwarf_bytesize(die);
	Dwarf_Attribute attribute;
	Dwarf_Word first_bit;
	Dwarf_Op *ops;

	member->bit_field = bits > 0;
	member->size = storage > 0 ? (u64)storage : member->type->size;
	if (!dwarf_formudata(dwarf_attr(die, DW_AT_data_bit_offset, &attribute), &first_bit)) {
		member->offset = first_bit / 8;
		if (bits > 0)
			member->size = howmany(first_bit % 8 + bits, 8);
		return true;
	}
	if (!dwarf_attr(die, DW_AT_data_member_location, &attribute) ||
	    !dwarf_formudata(&attribute, &member->offset))
		return true;
	if (expression(&attribute, &ops) != 1 || ops->atom != DW_OP_plus_uconst)
		return false;
	member->offset = ops->number;
	return true;
}

static void read_members(struct type *record)
{
	struct member *last = NULL;
	Dwarf_Die die;

	/* An object with virtual functions may belong to a derived class. */
	record->extensible = dwarf_hasattr(&record->die, DW_AT_containing_type);
	for (int end = dwarf_child(&record->die, &die); !end; end = dwarf_siblingof(&die, &die)) {
		struct member member = { .name = dwarf_diename(&die) };
		int tag = dwarf_tag(&die);

		if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
		    dwarf_hasattr(&die, DW_AT_declaration))
			continue;
		member.type = type_of(record->table, &die);
		if (!member.type || !place_member(&die, &member))
			continue;
		last = ARRAY_APPEND(record->members, record->nr_members);
		*last = member;
	}
	/* Older programs declare a flexible array with one element. */
	if (last && last->offset && last->type->kind == TYPE_ARRAY &&
	    last->size <= last->type->element->size) {
		last->size = UINT32_MAX;
		record->extensible = true;
	}
}

/* Return: where the word ends that an expression reads from a descriptor, or 0. */
static u64 end_of_field(Dwarf_Attribute *attribute)
{
	Dwarf_Op *ops;
	size_t count = attribute ? expression(attribute, &ops) : 0;

	if (count < 2 || ops->atom != DW_OP_push_object_address)
		return 0;
	return (ops[1].atom == DW_OP_plus_uconst ? ops[1].number : 0) + POINTER_SIZE;
}

static struct type *add_type(struct type_table *table, const struct type *type)
{
	struct type *copy = xcalloc(1, sizeof(*copy));

	*copy = *type;
	*ARRAY_APPEND(table->all, table->count) = copy;
	return copy;
}

/* DWARF does not give a descriptor's size, but it reaches at least to the last bound in it. */
static bool make_descriptor(struct type *array, Dwarf_Attribute *data)
{
	static const unsigned int bounds[] = { DW_AT_lower_bound, DW_AT_upper_bound, DW_AT_count,
					       DW_AT_byte_stride };
	u64 size = end_of_field(data);
	Dwarf_Attribute bound;
	Dwarf_Die die;
	Dwarf_Op *ops;
	size_t count = expression(data, &ops);

	if (!size || count > 3 || ops[count - 1].atom != DW_OP_deref)
		return false;
	array->size = 0;
	array->element = add_type(array->table, array);
	array->element->is_described = true;
	array->kind = TYPE_DESCRIPTOR;
	array->name = intern_printf("descriptor of %s", array->name);
	array->data_offset = size - POINTER_SIZE;
	for (int end = dwarf_child(&array->die, &die); !end; end = dwarf_siblingof(&die, &die))
		for (size_t i = 0; i < ARRAY_SIZE(bounds); i++)
			size = MAX(size, end_of_field(dwarf_attr(&die, bounds[i], &bound)));
	array->size = size;
	return true;
}

static bool read_array(struct type *array)
{
	Dwarf_Attribute data;

	array->kind = TYPE_ARRAY;
	array->element = type_of(array->table, &array->die);
	if (!array->element)
		return false;
	return !dwarf_attr(&array->die, DW_AT_data_location, &data) ||
	       make_descriptor(array, &data);
}

static enum type_kind number_kind(Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Word encoding;

	if (dwarf_formudata(dwarf_attr(die, DW_AT_encoding, &attribute), &encoding))
		return TYPE_INTEGER;
	if (encoding == DW_ATE_complex_float)
		return TYPE_COMPLEX;
	return encoding == DW_ATE_float ? TYPE_FLOAT : TYPE_INTEGER;
}

/* Return: whether the type is one that can be in memory. */
static bool classify(struct type *type)
{
	switch (dwarf_tag(&type->die)) {
	case DW_TAG_base_type:
	case DW_TAG_enumeration_type:
	case DW_TAG_string_type:
	case DW_TAG_ptr_to_member_type:
		type->kind = number_kind(&type->die);
		return type->size;
	case DW_TAG_pointer_type:
		type->kind = TYPE_POINTER;
		return type->size;
	case DW_TAG_reference_type:
	case DW_TAG_rvalue_reference_type:
		type->kind = TYPE_REFERENCE;
		return type->size;
	case DW_TAG_structure_type:
	case DW_TAG_class_type:
	case DW_TAG_union_type:
		type->kind = TYPE_RECORD;
		if (type->size)
			read_members(type);
		return type->size;
	case DW_TAG_array_type:
		return read_array(type);
	default:
		return false;
	}
}

static struct type *read_type(struct type_table *table, Dwarf_Die *named)
{
	struct type type = { .table = table };
	Dwarf_Die typedef_die = *named, inner;
	Dwarf_Word size;

	if (dwarf_peel_type(named, &type.die))
		return NULL;
	follow(&type.die, DW_AT_signature, &type.die);
	if (dwarf_hasattr(&type.die, DW_AT_declaration) &&
	    !definition_of(table->definitions, &type.die, &type.die))
		return NULL;
	/* Only a type that has no name of its own goes by a typedef, the one nearest to it. */
	inner = *named;
	for (int depth = 0; depth < TYPE_DEPTH_LIMIT && inner.addr != type.die.addr; depth++) {
		if (dwarf_tag(&inner) == DW_TAG_typedef)
			typedef_die = inner;
		if (!follow(&inner, DW_AT_type, &inner))
			break;
	}
	type.name = name_of(dwarf_diename(&type.die) ? &type.die : &typedef_die, 0);
	type.size = dwarf_aggregate_size(&type.die, &size) || size > INT64_MAX / 2 ? 0 : size;
	return classify(&type) ? add_type(table, &type) : NULL;
}

struct type *type_of(struct type_table *table, Dwarf_Die *die)
{
	struct type *type;
	Dwarf_Die named;

	if (table->depth == TYPE_DEPTH_LIMIT || !follow(die, DW_AT_type, &named))
		return NULL;
	type = table_get(&table->types, (uintptr_t)named.addr, 0);
	if (!type) {
		table_put(&table->types, (uintptr_t)named.addr, 0, &table->none);
		table->depth++;
		type = read_type(table, &named) ?: &table->none;
		table->depth--;
		table_put(&table->types, (uintptr_t)named.addr, 0, type);
	}
	return type == &table->none ? NULL : type;
}

struct type *type_target(struct type *pointer)
{
	return type_of(pointer->table, &pointer->die);
}
