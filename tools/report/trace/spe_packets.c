// SPDX-License-Identifier: GPL-2.0-only
/*
 * From SPE packets to records. The format has no synchronisation packet, so damage is recognised
 * by what no record can be: one with an unknown header, a packet twice, or no program counter.
 */
#include <string.h>

#include "perfdata/sample.h"
#include "trace/spe.h"

#define HEADER_PADDING 0x00
#define HEADER_END 0x01
#define HEADER_PC 0xb0

enum packet_kind {
	ADDRESS,
	COUNTER,
	CONTEXT,
	EVENTS,
	SOURCE,
	OPERATION,
	STAMP,
	END,
	PADDING
};

struct packet {
	enum packet_kind kind;
	unsigned int index;
	u64 payload;
	size_t size;
};

/* Headers with a payload, whose size is 1 << bits 5:4. */
static const struct header {
	u8 mask, value, index_mask;
	enum packet_kind kind;
} headers[] = {
	{ 0xf8, 0xb0, 7, ADDRESS }, { 0xf8, 0x98, 7, COUNTER }, { 0xfc, 0x48, 3, OPERATION },
	{ 0xcf, 0x42, 0, EVENTS },  { 0xcf, 0x43, 0, SOURCE },	{ 0xfc, 0x64, 3, CONTEXT },
	{ 0xff, 0x71, 0, STAMP },
};

static const struct header *find_header(u8 byte)
{
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++)
		if ((byte & headers[i].mask) == headers[i].value)
			return &headers[i];
	return NULL;
}

static enum spe_result read_packet(const u8 *bytes, size_t size, u64 position,
				   struct packet *packet)
{
	/* A first byte of this form holds two more bits of the index. */
	size_t extended = (bytes[0] & 0xfc) == 0x20;
	const struct header *header;

	*packet = (struct packet){ .kind = bytes[0] == HEADER_END ? END : PADDING, .size = 1 };
	if (bytes[0] == HEADER_PADDING || bytes[0] == HEADER_END)
		return SPE_WHOLE;
	if (extended >= size)
		return SPE_UNFINISHED;
	if (extended && !bytes[1]) {
		size_t alignment = 2 << (bytes[0] & 3);

		packet->size = alignment - position % alignment;
		return packet->size > size ? SPE_UNFINISHED : SPE_WHOLE;
	}

	header = find_header(bytes[extended]);
	if (!header || (extended && header->kind != ADDRESS && header->kind != COUNTER))
		return SPE_DAMAGED;
	packet->kind = header->kind;
	packet->index =
		(extended ? (bytes[0] & 3) << 3 : 0) | (bytes[extended] & header->index_mask);
	packet->size = extended + 1 + (1 << (bytes[extended] >> 4 & 3));
	if (packet->size > size)
		return SPE_UNFINISHED;
	for (size_t i = packet->size - 1; i > extended; i--)
		packet->payload = packet->payload << 8 | bytes[i];
	return SPE_WHOLE;
}

/* The top byte holds flags or a tag. In a virtual address, bit 55 tells what belongs there. */
static u64 clean_address(unsigned int index, u64 payload)
{
	const u64 top = 0xffULL << 56;

	return index != SPE_PHYSICAL && payload >> 55 & 1 ? payload | top : payload & ~top;
}

/* Return: whether @class exists. */
static bool set_operation(struct spe_record *record, unsigned int class, u8 subclass)
{
	switch (class) {
	case 0:
		if ((subclass & 0x09) == 0x08)
			record->simd_arch = subclass & 0x80 ? SIMD_SME : SIMD_SVE;
		else if ((subclass & 0xfc) == 0x04)
			record->simd_arch = SIMD_ASE;
		break;
	case 1:
		record->operation = subclass & 1 ? SPE_STORE : SPE_LOAD;
		if ((subclass & 0x0a) == 0x08)
			record->simd_arch = SIMD_SVE;
		else if ((subclass & 0xfe) == 0x04)
			record->simd_arch = SIMD_ASE;
		break;
	case 2:
		record->operation = SPE_BRANCH;
		break;
	default:
		return false;
	}
	if (record->simd_arch == SIMD_SVE)
		record->simd_predicate = subclass & 0x04 ? PRED_FULL : PRED_DISABLED;
	return true;
}

/* Return: whether the packet makes sense. Addresses and counters of later versions are skipped. */
static bool apply(struct spe_record *record, const struct packet *packet)
{
	switch (packet->kind) {
	case ADDRESS:
		if (packet->index < SPE_ADDRESSES)
			record->addresses[packet->index] =
				clean_address(packet->index, packet->payload);
		break;
	case COUNTER:
		if (packet->index < SPE_COUNTERS)
			record->counters[packet->index] = packet->payload;
		break;
	case CONTEXT:
		record->context = packet->payload;
		record->has_context = true;
		break;
	case EVENTS:
		record->events = packet->payload;
		break;
	case SOURCE:
		record->source = packet->payload;
		record->has_source = true;
		break;
	case OPERATION:
		return set_operation(record, packet->index, packet->payload);
	case STAMP:
		record->stamp = packet->payload;
		break;
	default:
		break;
	}
	return true;
}

static void refine_predicate(struct spe_record *record)
{
	if (record->simd_predicate == PRED_DISABLED)
		return;
	if (record->events & SPE_PARTIAL_PREDICATE)
		record->simd_predicate = PRED_PARTIAL;
	else if (record->events & SPE_EMPTY_PREDICATE)
		record->simd_predicate = PRED_EMPTY;
}

static enum spe_result read_record(const u8 *bytes, size_t size, u64 position,
				   struct spe_record *record, size_t *used)
{
	u32 seen[PADDING] = { 0 };
	struct packet packet;

	*record = (struct spe_record){ 0 };
	for (size_t at = 0; at < SPE_LONGEST_RECORD; at += packet.size) {
		enum spe_result result;
		u32 bit;

		if (at == size)
			return SPE_UNFINISHED;
		result = read_packet(bytes + at, size - at, position + at, &packet);
		if (result != SPE_WHOLE)
			return result;
		*used = at + packet.size;
		if (packet.kind == PADDING && !at)
			return SPE_PADDING;
		if (packet.kind == PADDING)
			continue;
		bit = packet.kind == OPERATION ? 1 : 1U << packet.index;
		if (seen[packet.kind] & bit || !apply(record, &packet))
			return SPE_DAMAGED;
		seen[packet.kind] |= bit;
		if (packet.kind == STAMP || packet.kind == END) {
			refine_predicate(record);
			return seen[ADDRESS] & 1 << SPE_PC ? SPE_WHOLE : SPE_DAMAGED;
		}
	}
	return SPE_DAMAGED;
}

enum spe_result spe_parse(const u8 *bytes, size_t size, u64 position, struct spe_record *record,
			  size_t *used)
{
	enum spe_result result = read_record(bytes, size, position, record, used);

	if (result == SPE_PADDING) {
		while (*used < size && bytes[*used] == HEADER_PADDING)
			++*used;
	} else if (result != SPE_WHOLE) {
		/* The cores that we know of start each record with the program counter. */
		const u8 *next = memchr(bytes + 1, HEADER_PC, size - 1);

		*used = next ? (size_t)(next - bytes) : size;
	}
	return result;
}
