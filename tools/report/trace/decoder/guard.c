// SPDX-License-Identifier: GPL-2.0-only
/*
 * The ETMv4 and ETE packets that OpenCSD must not see. It keeps a stack of what has not been
 * committed, and trusts the trace to keep that in order. Damage that does not can crash it.
 */
#include <opencsd/c_api/opencsd_c_api.h>

#include "trace/decoder/worker.h"

/* The oldest version that is known to handle an address between an atom and its mispredict. */
#define SAFE_MISPREDICT_VERSION 0x010505

u32 guard_deepest(const struct trace_unit *unit)
{
	return MIN(unit->values[TRCIDR8], INT16_MAX);
}

void guard_reset(struct packet_guard *guard)
{
	*guard = (struct packet_guard){ .since_exception = UINT32_MAX };
}

static void add_atoms(struct packet_guard *guard, const ocsd_etmv4_i_pkt *packet)
{
	guard->since_address += packet->atom.num;
	guard->since_exception += packet->atom.num;
}

static bool can_take_back(struct packet_guard *guard, const ocsd_etmv4_i_pkt *packet)
{
	bool mispredict = packet->type != ETM4_PKT_I_CANCEL_F1;

	if (mispredict)
		add_atoms(guard, packet);
	guard->since_address -= MIN(guard->since_address, packet->cancel_elements);
	guard->since_exception -= MIN(guard->since_exception, packet->cancel_elements);
	if (!mispredict || guard->since_address)
		return true;
	/*
	 * A mispredict inverts the newest atom, and erases the addresses that came after it. An
	 * exception must keep its own. OpenCSD 1.3 erases any under its iterator, and then inverts
	 * the wrong atom or crashes.
	 */
	return guard->since_exception && ocsd_get_version() >= SAFE_MISPREDICT_VERSION;
}

bool guard_admits(struct packet_guard *guard, const struct trace_unit *unit,
		  const ocsd_etmv4_i_pkt *packet)
{
	ocsd_etmv4_i_pkt_type type = packet->type;
	u32 deepest = guard_deepest(unit);

	if (type == ETM4_PKT_I_TRACE_INFO)
		return !packet->pkt_valid.bits.spec_depth_valid ||
		       packet->curr_spec_depth <= deepest;
	if (type >= ETM4_PKT_I_ADDR_CTXT_L_32IS0 && type <= ETM4_PKT_I_ADDR_L_64IS1) {
		guard->since_address = 0;
		guard->needs_address = false;
		return true;
	}
	if (guard->needs_address)
		return type == ETM4_PKT_I_CTXT || type == ETM4_PKT_I_IGNORE ||
		       type == ETM4_PKT_I_ASYNC;

	if (type >= ETM4_PKT_I_ATOM_F6 && type <= ETM4_PKT_I_ATOM_F3) {
		add_atoms(guard, packet);
	} else if (type >= ETM4_PKT_I_CANCEL_F1 && type <= ETM4_PKT_I_CANCEL_F3) {
		/* A unit that does not speculate has nothing to take back. */
		return deepest && packet->cancel_elements <= deepest &&
		       can_take_back(guard, packet);
	} else if (type == ETM4_PKT_I_EXCEPT) {
		guard->needs_address = true;
		guard->since_exception = 0;
	}
	/* Even if its address follows as it should, OpenCSD reads such a packet after freeing it. */
	return type != ETM4_PKT_I_Q || packet->Q_pkt.addr_present;
}
