// SPDX-License-Identifier: GPL-2.0-only
/* Reading the metadata of CoreSight and SPE recordings, in all its versions. */
#include "trace/metadata.h"

#define MAGIC_ETMV3 0x3030303030303030ULL
#define MAGIC_ETMV4 0x4040404040404040ULL
#define MAGIC_ETE 0x5050505050505050ULL

#define NEWEST_CORESIGHT_VERSION 2
#define SPE_HEADER_WORDS 4
#define TOO_SHORT "the trace's metadata ends early"

static const char *const parameter_names[PARAMETERS] = {
	[ETMCR] = "ETMCR",
	[ETMTRACEIDR] = "ETMTRACEIDR",
	[ETMCCER] = "ETMCCER",
	[ETMIDR] = "ETMIDR",
	[TRCCONFIGR] = "TRCCONFIGR",
	[TRCTRACEIDR] = "TRCTRACEIDR",
	[TRCIDR0] = "TRCIDR0",
	[TRCIDR1] = "TRCIDR1",
	[TRCIDR2] = "TRCIDR2",
	[TRCIDR8] = "TRCIDR8",
	[TRCAUTHSTATUS] = "TRCAUTHSTATUS",
	[TRCDEVARCH] = "TRCDEVARCH",
	[TS_SOURCE] = "TS_SOURCE",
	[SPE_MIDR] = "MIDR",
	[SPE_PMU_TYPE] = "PMU_TYPE",
	[SPE_MIN_INTERVAL] = "MIN_INTERVAL",
	[SPE_EVENT_FILTER] = "EVENT_FILTER",
};

#define V3_PARAMETERS ETMCR, ETMTRACEIDR, ETMCCER, ETMIDR
#define V4_PARAMETERS TRCCONFIGR, TRCTRACEIDR, TRCIDR0, TRCIDR1, TRCIDR2, TRCIDR8, TRCAUTHSTATUS

/* Every writer gives the @required parameters; later ones add to the end of the list. */
static const struct layout {
	const char *name;
	size_t required, known;
	u8 order[9];
} layouts[] = {
	[PROTOCOL_ETMV3] = { "ETMv3", 4, 4, { V3_PARAMETERS } },
	[PROTOCOL_PTM] = { "PTM", 4, 4, { V3_PARAMETERS } },
	[PROTOCOL_ETMV4] = { "ETMv4", 7, 8, { V4_PARAMETERS, TS_SOURCE } },
	[PROTOCOL_ETE] = { "ETE", 8, 9, { V4_PARAMETERS, TRCDEVARCH, TS_SOURCE } },
	[PROTOCOL_SPE] = { "SPE",
			   1,
			   4,
			   { SPE_MIDR, SPE_PMU_TYPE, SPE_MIN_INTERVAL, SPE_EVENT_FILTER } },
};

/* Reads what follows a unit's magic number. Without @counted, the list has no length before it. */
static const char *parse_unit(struct trace_metadata *metadata, struct cursor *c, enum protocol kind,
			      bool counted)
{
	const struct layout *layout = &layouts[kind];
	u64 cpu = cursor_u64(c);
	size_t count = cursor_count(c, counted ? cursor_u64(c) : layout->required, sizeof(u64));
	struct trace_unit *unit;

	if (c->overrun)
		return TOO_SHORT;
	if (cpu > INT32_MAX)
		return "the trace's metadata has an impossible CPU number";
	if (count < layout->required)
		return "the trace's metadata lacks some of a CPU's registers";

	unit = ARRAY_APPEND(metadata->units, metadata->nr_units);
	*unit = (struct trace_unit){ .cpu = cpu, .protocol = kind, .sink = -1 };
	unit->recorded = MIN(count, layout->known);
	for (size_t i = 0; i < unit->recorded; i++)
		unit->values[layout->order[i]] = cursor_u64(c);
	cursor_bytes(c, (count - unit->recorded) * sizeof(u64));

	/* ETMIDR's major version tells the two 32-bit protocols apart. */
	if (kind == PROTOCOL_ETMV3 && (unit->values[ETMIDR] >> 8 & 0xf) == 3)
		unit->protocol = PROTOCOL_PTM;
	unit->trace_id = unit->values[unit_is_v4(unit) ? TRCTRACEIDR : ETMTRACEIDR] & 0x7f;
	return NULL;
}

static const char *parse_coresight(struct trace_metadata *metadata, struct cursor *c)
{
	const char *problem = NULL;
	u64 type_and_cpus;

	metadata->version = cursor_u64(c);
	type_and_cpus = cursor_u64(c);
	metadata->pmu_type = type_and_cpus >> 32;
	metadata->snapshot = cursor_u64(c);
	if (c->overrun)
		return TOO_SHORT;
	if (metadata->version > NEWEST_CORESIGHT_VERSION)
		return "the CoreSight metadata is newer than version 2, the last one known here";
	if (!(u32)type_and_cpus)
		return "the CoreSight metadata describes no CPU";

	for (u32 left = type_and_cpus; left && !problem; left--) {
		u64 magic = cursor_u64(c);

		if (magic == MAGIC_ETMV3)
			problem = parse_unit(metadata, c, PROTOCOL_ETMV3, metadata->version);
		else if (magic == MAGIC_ETMV4)
			problem = parse_unit(metadata, c, PROTOCOL_ETMV4, metadata->version);
		else if (magic == MAGIC_ETE)
			problem = parse_unit(metadata, c, PROTOCOL_ETE, metadata->version);
		else
			problem = c->overrun ? TOO_SHORT :
					       "the CoreSight metadata names an unknown protocol";
	}
	return problem;
}

static const char *parse_spe(struct trace_metadata *metadata, struct cursor *c)
{
	const char *problem = NULL;
	u64 header_words, cpus;

	/* The first version has no number, and is known by its size. */
	if (cursor_left(c) == 2 * sizeof(u64)) {
		metadata->version = 1;
		metadata->pmu_type = cursor_u64(c);
		return NULL;
	}
	metadata->version = cursor_u64(c);
	header_words = cursor_u64(c);
	metadata->pmu_type = cursor_u64(c);
	cpus = cursor_u64(c);
	cursor_bytes(c, cursor_count(c, header_words - SPE_HEADER_WORDS, 8) * 8);
	if (c->overrun)
		return TOO_SHORT;

	for (; cpus && !problem; cpus--) {
		/* The magic number, which has only one value. */
		cursor_u64(c);
		problem = parse_unit(metadata, c, PROTOCOL_SPE, true);
	}
	return problem;
}

const char *metadata_parse(struct trace_metadata *metadata, struct cursor body)
{
	metadata->kind = cursor_u32(&body);
	cursor_u32(&body);
	if (body.overrun)
		return TOO_SHORT;
	if (metadata->kind == TRACE_CORESIGHT)
		return parse_coresight(metadata, &body);
	if (metadata->kind == TRACE_SPE)
		return parse_spe(metadata, &body);
	return NULL;
}

const char *protocol_name(enum protocol protocol)
{
	return layouts[protocol].name;
}

const char *unit_parameter(const struct trace_unit *unit, size_t index, u64 *value)
{
	enum parameter parameter = layouts[unit->protocol].order[index];

	*value = unit->values[parameter];
	return parameter_names[parameter];
}

struct trace_unit *metadata_unit(const struct trace_metadata *metadata, s32 cpu)
{
	for (size_t i = 0; i < metadata->nr_units; i++)
		if (metadata->units[i].cpu == cpu)
			return &metadata->units[i];
	return NULL;
}
