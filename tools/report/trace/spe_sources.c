// SPDX-License-Identifier: GPL-2.0-only
/* Where an SPE record's data came from, in the terms and with the choices of perf 7.3. */
#include "common/perf-abi.h"
#include "trace/spe.h"

#define LEVEL(name, outcome) \
	(PERF_MEM_S(LVL, name) | PERF_MEM_S(LVL, outcome) | PERF_MEM_S(LVLNUM, name))
#define NO_LEVEL (PERF_MEM_S(LVL, NA) | PERF_MEM_S(LVLNUM, NA))
#define HIT_IN(place, number) \
	(PERF_MEM_S(LVL, place) | PERF_MEM_S(LVL, HIT) | PERF_MEM_S(LVLNUM, number))
#define SNOOP(outcome) PERF_MEM_S(SNOOP, outcome)
#define PEER PERF_MEM_S(SNOOPX, PEER)
#define REMOTE PERF_MEM_S(REMOTE, REMOTE)

#define LEVEL_BITS (0x3fffULL << PERF_MEM_LVL_SHIFT)
#define SNOOP_BITS (0x1fULL << PERF_MEM_SNOOP_SHIFT)

#define OWN_L1 (LEVEL(L1, HIT) | SNOOP(NONE))
#define OWN_L2 (LEVEL(L2, HIT) | SNOOP(NONE))
#define PEER_CORE (LEVEL(L2, HIT) | PEER)
#define PEER_CLUSTER (LEVEL(L3, HIT) | PEER)
#define SYSTEM_CACHE (LEVEL(L3, HIT) | SNOOP(HIT))
#define OTHER_SOCKET (NO_LEVEL | REMOTE | PEER)
#define DRAM (HIT_IN(LOC_RAM, RAM) | SNOOP(NONE))
#define REMOTE_CACHE (PERF_MEM_S(LVL, REM_CCE2) | PERF_MEM_S(LVLNUM, ANY_CACHE) | REMOTE | PEER)

/* One vendor's codes. With @lax_stores, a store with an unknown code is judged by its events. */
struct spe_source {
	u64 codes[19];
	bool lax_stores;
};

static const struct spe_source neoverse = {
	.codes = {
		[0x0] = OWN_L1,
		[0x8] = OWN_L2,
		[0x9] = PEER_CORE,
		[0xa] = PEER_CLUSTER,
		[0xb] = SYSTEM_CACHE,
		[0xc] = PEER_CLUSTER,
		[0xd] = OTHER_SOCKET,
		[0xe] = DRAM,
	},
};

static const struct spe_source ampereone = {
	.codes = {
		[0x0] = PEER_CORE,
		[0x3] = SYSTEM_CACHE,
		[0x5] = OTHER_SOCKET,
		[0x7] = DRAM,
		[0x8] = OWN_L1,
		[0x9] = OWN_L2,
	},
	.lax_stores = true,
};

static const struct spe_source hip12 = {
	.codes = {
		[0] = PEER_CORE,
		[1] = PEER_CORE | SNOOP(HITM),
		[2] = SYSTEM_CACHE,
		[3] = LEVEL(L3, HIT) | SNOOP(HITM),
		[4] = HIT_IN(REM_CCE1, L3) | PEER,
		[5] = HIT_IN(REM_CCE1, L3) | PEER | SNOOP(HITM),
		[6] = REMOTE_CACHE,
		[7] = REMOTE_CACHE | SNOOP(HITM),
		[8] = DRAM,
		[9] = HIT_IN(REM_RAM1, RAM) | REMOTE,
		[13] = LEVEL(IO, HIT) | SNOOP(NONE),
		[16] = OWN_L2,
		[17] = LEVEL(L2, HIT) | SNOOP(HITM),
		[18] = OWN_L1,
	},
};

static const struct {
	u8 implementer;
	u16 part;
	const struct spe_source *sources;
} cores[] = {
	{ 0x41, 0xd0c, &neoverse }, /* Neoverse N1 */
	{ 0x41, 0xd49, &neoverse }, /* Neoverse N2 */
	{ 0x41, 0xd40, &neoverse }, /* Neoverse V1 */
	{ 0x41, 0xd4f, &neoverse }, /* Neoverse V2, in Grace */
	{ 0x41, 0xd84, &neoverse }, /* Neoverse V3 */
	{ 0x41, 0xd4b, &neoverse }, /* Cortex-A78C */
	{ 0x41, 0xd4d, &neoverse }, /* Cortex-A715 */
	{ 0x41, 0xd81, &neoverse }, /* Cortex-A720 */
	{ 0x41, 0xd89, &neoverse }, /* Cortex-A720AE */
	{ 0x41, 0xd87, &neoverse }, /* Cortex-A725 */
	{ 0x41, 0xd44, &neoverse }, /* Cortex-X1 */
	{ 0x41, 0xd4c, &neoverse }, /* Cortex-X1C */
	{ 0x41, 0xd4e, &neoverse }, /* Cortex-X3 */
	{ 0x41, 0xd82, &neoverse }, /* Cortex-X4 */
	{ 0x41, 0xd85, &neoverse }, /* Cortex-X925 */
	{ 0x4e, 0x010, &neoverse }, /* NVIDIA Olympus */
	{ 0xc0, 0xac4, &ampereone }, /* AmpereOne (Ampere-1A) */
	{ 0x48, 0xd06, &hip12 }, /* HiSilicon HIP12 */
};

/* From the core outwards. */
static const struct cache {
	u64 access, miss;
	u64 as_hit, as_miss;
} caches[] = {
	{ SPE_L1D_ACCESS, SPE_L1D_MISS, LEVEL(L1, HIT), LEVEL(L1, MISS) },
	{ SPE_RECENTLY_FETCHED, 0, LEVEL(LFB, HIT), 0 },
	{ SPE_L2D_ACCESS, SPE_L2D_MISS, LEVEL(L2, HIT), LEVEL(L2, MISS) },
	{ SPE_LLC_ACCESS, SPE_LLC_MISS, LEVEL(L3, HIT), LEVEL(L3, MISS) },
};

struct spe_core spe_core(u64 midr, u64 filter)
{
	struct spe_core core = { .reports_snoops = filter & SPE_SNOOPED };

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++)
		if (cores[i].implementer == (midr >> 24 & 0xff) &&
		    cores[i].part == (midr >> 4 & 0xfff))
			core.sources = cores[i].sources;
	return core;
}

static u64 from_code(const struct spe_source *sources, const struct spe_record *record)
{
	u64 known;

	if (!sources)
		return 0;
	/* Code 0 has a meaning, so a load without a code is judged by its events. */
	if (record->operation == SPE_LOAD && !record->has_source)
		return 0;
	known = record->source < ARRAY_SIZE(sources->codes) ? sources->codes[record->source] : 0;
	/* These cores do not follow a store into the memory system. */
	if (record->operation == SPE_STORE && (known || !sources->lax_stores))
		return NO_LEVEL | SNOOP(NA);
	return known;
}

/* The nearest cache that had the data, or else the furthest that did not. */
static u64 load_level(u64 events)
{
	u64 level = NO_LEVEL;

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		if (events & caches[i].miss)
			level = caches[i].as_miss;
		else if (events & caches[i].access)
			return caches[i].as_hit;
	}
	return level;
}

/* The furthest cache that the store reached. */
static u64 store_level(u64 events)
{
	u64 level = NO_LEVEL;

	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		if (events & caches[i].miss)
			level = caches[i].as_miss;
		else if (events & caches[i].access && caches[i].miss)
			level = caches[i].as_hit;
	}
	return level;
}

static u64 snoop(const struct spe_core *core, u64 events)
{
	if (events & SPE_SNOOPED)
		return events & SPE_MODIFIED ? SNOOP(HITM) : SNOOP(HIT);
	return core->reports_snoops ? SNOOP(NONE) : SNOOP(NA);
}

u64 spe_data_source(const struct spe_core *core, const struct spe_record *record)
{
	u64 events = record->events, source, level;

	if (!spe_is_memory(record))
		return 0;
	source = from_code(core->sources, record);
	if (record->operation == SPE_LOAD) {
		source |= PERF_MEM_S(OP, LOAD);
		level = load_level(events);
	} else {
		source |= PERF_MEM_S(OP, STORE);
		level = store_level(events);
	}

	/* The events fill in what the code leaves open. */
	if (!(source & LEVEL_BITS))
		source |= level;
	if (!(source & SNOOP_BITS))
		source |= snoop(core, events);
	if (events & SPE_REMOTE)
		source |= REMOTE;
	if (events & SPE_TLB_MISS)
		source |= PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, MISS);
	else if (events & SPE_TLB_ACCESS)
		source |= PERF_MEM_S(TLB, WK) | PERF_MEM_S(TLB, HIT);
	return source;
}
