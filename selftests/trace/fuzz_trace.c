// SPDX-License-Identifier: GPL-2.0-only
/* A libFuzzer target: each input is read as trace metadata, and again as a buffer of SPE records. */
#include <stdlib.h>

#include "trace/metadata.h"
#include "trace/spe.h"

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size);

static void read_metadata(const u8 *bytes, size_t size, bool swap)
{
	struct trace_metadata metadata = { 0 };

	metadata_parse(&metadata, (struct cursor){ bytes, bytes + size, swap, false });
	if (metadata.nr_units > size / sizeof(u64))
		abort();
	for (size_t i = 0; i < metadata.nr_units; i++) {
		const struct trace_unit *unit = &metadata.units[i];
		u64 value;

		for (size_t index = 0; index < unit->recorded; index++)
			if (!unit_parameter(unit, index, &value))
				abort();
	}
	free(metadata.units);
}

static void read_records(const u8 *bytes, size_t size)
{
	static const u64 midrs[] = { 0x410fd4f0, 0xc00fac40, 0x480fd060, 0 };
	struct spe_core core = spe_core(midrs[size % ARRAY_SIZE(midrs)], size << 21);

	for (size_t at = 0, used; at < size; at += used) {
		struct spe_record record;

		if (spe_parse(bytes + at, size - at, at, &record, &used) == SPE_WHOLE &&
		    !spe_data_source(&core, &record) != !spe_is_memory(&record))
			abort();
		if (!used || used > size - at)
			abort();
	}
}

int LLVMFuzzerTestOneInput(const u8 *bytes, size_t size)
{
	read_metadata(bytes, size, false);
	read_metadata(bytes, size, true);
	read_records(bytes, size);
	return 0;
}
