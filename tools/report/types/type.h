/* SPDX-License-Identifier: GPL-2.0-only */
/* A program's types as its DWARF describes them, without typedefs and qualifiers. */
#ifndef REPORT_TYPES_TYPE_H
#define REPORT_TYPES_TYPE_H

#include <elfutils/libdw.h>

#include "common/containers.h"

#define POINTER_SIZE 8
/* Damaged DWARF can refer to itself, so every descent through it ends at this depth. */
#define TYPE_DEPTH_LIMIT 32

enum type_kind {
	TYPE_INTEGER,
	TYPE_FLOAT,
	TYPE_COMPLEX,
	TYPE_POINTER,
	/* A C++ reference, which stands for one object and never for an array of them. */
	TYPE_REFERENCE,
	/* A structure, class or union. */
	TYPE_RECORD,
	TYPE_ARRAY,
	/* What Fortran keeps in place of an allocatable, pointer or assumed-shape array. */
	TYPE_DESCRIPTOR,
};

/**
 * struct member - a part of a record
 * @name: NULL for a base class, or a structure or union without a name
 * @type: its type
 * @offset: its first byte
 * @size: its bytes; UINT32_MAX for an array at the end that may be longer than it is declared
 * @bit_field: it shares its bytes with others
 */
struct member {
	const char *name;
	struct type *type;
	u64 offset, size;
	bool bit_field;
};

/**
 * struct type - one type
 * @kind: what it is
 * @name: as reports show it, from the string pool
 * @size: its bytes, or 0 for an array of unknown length
 * @element: of an array; for a descriptor, the array that it describes
 * @data_offset: where in a descriptor the array's address is
 * @members: of a record
 * @nr_members: entries in @members
 * @extensible: more may follow a record's last byte, so such records do not form arrays
 * @is_described: it is the array of a descriptor
 * @die: private
 * @table: private
 */
struct type {
	enum type_kind kind;
	const char *name;
	u64 size;
	struct type *element;
	u64 data_offset;
	struct member *members;
	size_t nr_members;
	bool extensible, is_described;
	Dwarf_Die die;
	struct type_table *table;
};

/* The types of one binary. Each is read at its first use. */
struct type_table *type_table_new(Dwarf *dwarf);
void type_table_free(struct type_table *table);

/* Return: the type of a variable, function or member; NULL if that is void or incomplete. */
struct type *type_of(struct type_table *table, Dwarf_Die *die);

/* Return: what a pointer or reference points to, or NULL as above. */
struct type *type_target(struct type *pointer);

/* Each compilation unit has a description of its own, so equal types need not be one object. */
static inline bool same_type(const struct type *a, const struct type *b)
{
	return a->name == b->name && a->size == b->size && a->nr_members == b->nr_members;
}

#endif
