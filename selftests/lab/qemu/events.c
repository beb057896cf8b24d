// SPDX-License-Identifier: GPL-2.0-only
/* What one transaction adds to each event code, model by model. */
#include "qemu/osdep.h"

#include "pmu.h"

/* They mean nothing, so that a test can fill every counter with one kind of traffic. */
#define SPARE_TYPE_BITS MAKE_64BIT_MASK(20, 8)

enum measure {
	END,
	REQUESTS,
	BYTES,
	BEATS, /* of 32 bytes */
	LINES, /* of 64 bytes */
	LATENCY,
	CLOCK,
};

/* A transaction has one property of each pair or set, and an event needs all that it lists. */
enum property {
	RD = BIT(0),
	WR = BIT(1),
	HIT = BIT(2),
	MISS = BIT(3),
	CMEM = BIT(4),
	NOT_CMEM = BIT(5),
	GMEM = BIT(6),
	REMOTE = BIT(7),
	PORT_0 = BIT(8),
};

struct event {
	uint16_t code;
	enum measure measure;
	unsigned int needs;
};

/* clang-format off */
static const struct event generic_events[] = {
	{ LAB_EVENT_BYTES, BYTES },
	{ LAB_EVENT_REQUESTS, REQUESTS },
	{ LAB_EVENT_READ_BYTES, BYTES, RD },
	{ LAB_EVENT_WRITE_BYTES, BYTES, WR },
	{ LAB_EVENT_READS, REQUESTS, RD },
	{ LAB_EVENT_WRITES, REQUESTS, WR },
	{ LAB_EVENT_OUTSTANDING, LATENCY, RD },
	{ LAB_EVENT_CLOCK, CLOCK },
	{}
};

static const struct event ampere_events[] = {
	{ 0x00, CLOCK },		/* cycle_count */
	{ 0x01, REQUESTS },		/* act_sent */
	{ 0x03, LINES, RD },		/* rd_sent */
	{ 0x05, LINES, WR },		/* wr_sent */
	{ 0x0f, LINES, RD },		/* rd_rda_sent */
	{ 0x10, LINES, WR },		/* wr_wra_sent */
	{}
};

#define SCF_SOCKET(n)								\
	{ 0x101 + (n), BEATS, RD | MISS | REMOTE | PORT_0 << (n) },		\
	{ 0x115 + (n), LATENCY, RD | MISS | REMOTE | PORT_0 << (n) },		\
	{ 0x12d + (n), REQUESTS, RD | MISS | REMOTE | PORT_0 << (n) },		\
	{ 0x139 + (n), REQUESTS, WR | MISS | REMOTE | PORT_0 << (n) },		\
	{ 0x17c + (n), BEATS, WR | MISS | REMOTE | PORT_0 << (n) }

static const struct event scf_events[] = {
	{ 0x01d, CLOCK },			/* bus_cycles */
	{ 0x0f1, REQUESTS, MISS },		/* scf_cache_refill */
	{ 0x0f2, REQUESTS },			/* scf_cache */
	{ 0x1a5, BEATS, RD | MISS | CMEM },	/* cmem_rd_data */
	{ 0x1a6, REQUESTS, RD | MISS | CMEM },	/* cmem_rd_access */
	{ 0x1a7, LATENCY, RD | MISS | CMEM },	/* cmem_rd_outstanding */
	{ 0x1b1, BEATS, WR | MISS | CMEM },	/* cmem_wr_data */
	{ 0x1ca, REQUESTS, WR | MISS | CMEM },	/* cmem_wr_access */
	{ 0x1db, BYTES, WR | MISS | CMEM },	/* cmem_wr_total_bytes */
	{ 0x16d, BEATS, RD | MISS | GMEM },	/* gmem_*, in the same order */
	{ 0x16e, REQUESTS, RD | MISS | GMEM },
	{ 0x16f, LATENCY, RD | MISS | GMEM },
	{ 0x179, BEATS, WR | MISS | GMEM },
	{ 0x17b, REQUESTS, WR | MISS | GMEM },
	{ 0x1a0, BYTES, WR | MISS | GMEM },
	{ 0x1a1, BYTES, WR | MISS | REMOTE },	/* remote_socket_* */
	{ 0x1a2, BEATS, RD | MISS | REMOTE },
	{ 0x1a3, LATENCY, RD | MISS | REMOTE },
	{ 0x1a4, REQUESTS, RD | MISS | REMOTE },
	SCF_SOCKET(0), SCF_SOCKET(1), SCF_SOCKET(2), SCF_SOCKET(3),
	{}
};

/* Each is a pair: *_loc, then *_rem. */
#define LINK_PAIR(code, measure, needs) \
	{ code, measure, (needs) | CMEM }, { (code) + 1, measure, (needs) | NOT_CMEM }

static const struct event link_events[] = {
	LINK_PAIR(0x0, BYTES, RD),
	LINK_PAIR(0x2, BYTES, WR),
	LINK_PAIR(0x4, BYTES, 0),
	LINK_PAIR(0x6, REQUESTS, RD),
	LINK_PAIR(0x8, REQUESTS, WR),
	LINK_PAIR(0xa, REQUESTS, 0),
	LINK_PAIR(0xc, LATENCY, RD),
	{}
};

static const struct event ucf_events[] = {
	{ 0x01d, CLOCK },		/* bus_cycles */
	{ 0x109, REQUESTS, RD | MISS },	/* slc_refill_* */
	{ 0x10a, REQUESTS, WR | MISS },
	{ 0x111, REQUESTS, RD },	/* slc_access_* */
	{ 0x112, REQUESTS, WR },
	{ 0x113, BYTES, RD },		/* slc_bytes_* */
	{ 0x114, BYTES, WR },
	{ 0x119, REQUESTS, RD | HIT },	/* slc_hit_rd */
	{ 0x121, REQUESTS, RD | MISS },	/* mem_access_* */
	{ 0x122, REQUESTS, WR | MISS },
	{ 0x123, BYTES, RD | MISS },	/* mem_bytes_* */
	{ 0x124, BYTES, WR | MISS },
	{}
};

/* The PCIe target has the same events but the first. */
static const struct event pcie_events[] = {
	{ 0x4, LATENCY, RD },
	{ 0x0, BYTES, RD },
	{ 0x1, BYTES, WR },
	{ 0x2, REQUESTS, RD },
	{ 0x3, REQUESTS, WR },
	{}
};

static const struct event *const events[] = {
	[MODEL_GENERIC]		= generic_events,
	[MODEL_NVIDIA]		= generic_events,
	[MODEL_AMPERE]		= ampere_events,
	[MODEL_SCF]		= scf_events,
	[MODEL_GRACE_PCIE]	= link_events,
	[MODEL_C2C]		= link_events,
	[MODEL_CNVLINK]		= link_events,
	[MODEL_UCF]		= ucf_events,
	[MODEL_PCIE]		= pcie_events,
	[MODEL_PCIE_TARGET]	= pcie_events + 1,
};

/* clang-format on */

static const struct event *event_of(const struct pmu *pmu, unsigned int n)
{
	const struct event *event = events[pmu->model];

	while (event->measure != END && event->code != (pmu->regs.type[n] & ~SPARE_TYPE_BITS))
		event++;
	return event;
}

static unsigned int properties(const struct lab_traffic *t)
{
	return (t->write ? WR : RD) | (t->hit ? HIT : MISS) |
	       (t->destination == LAB_TO_CMEM ? CMEM : NOT_CMEM) |
	       (t->destination == LAB_TO_GMEM ? GMEM : 0) |
	       (t->destination == LAB_TO_REMOTE ? REMOTE : 0) |
	       (t->port < 4 ? PORT_0 << t->port : 0);
}

bool pmu_counts_clock(const struct pmu *pmu, unsigned int n)
{
	uint64_t filter = pmu->regs.filter[n];

	if (!pmu_is_cycle_counter(pmu, n))
		return event_of(pmu, n)->measure == CLOCK;
	return pmu->model != MODEL_GENERIC || !filter || filter & 1;
}

uint64_t pmu_weight(const struct pmu *pmu, unsigned int n, const struct lab_traffic *t)
{
	const struct event *event = event_of(pmu, n);

	if (pmu_is_cycle_counter(pmu, n) || !pmu_passes(pmu, n, t))
		return 0;
	if (t->event)
		return t->event == pmu->regs.type[n];
	if (event->needs & ~properties(t))
		return 0;
	switch (event->measure) {
	case REQUESTS:
		return 1;
	case BYTES:
		return t->size;
	case BEATS:
		return DIV_ROUND_UP((uint64_t)t->size, 32);
	case LINES:
		return DIV_ROUND_UP((uint64_t)t->size, 64);
	case LATENCY:
		return t->latency;
	default:
		return 0;
	}
}
