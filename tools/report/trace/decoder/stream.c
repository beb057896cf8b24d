// SPDX-License-Identifier: GPL-2.0-only
/*
 * One CPU's bytes on their way through OpenCSD. The search for a synchronisation point is done
 * here, at the start and after any error, so that every byte is either decoded or counted as lost.
 */
#include <opencsd/c_api/opencsd_c_api.h>
#include <stdlib.h>

#include "common/message.h"
#include "trace/decoder/worker.h"

#define STAGING 4096
/* A decoder with one source has no use for its trace id, but insists on a valid one. */
#define ANY_TRACE_ID 0x10

/* ETMv4 and ETE synchronise on all of this; ETMv3 and PTM on its second half. */
static const u8 sync_packet[12] = { [11] = 0x80 };

/*
 * A reset leaves some of an ETMv4 or ETE decoder's state as it was: the address, instruction set
 * and context that it last saw, which in a new decoder are not even initialised. An exception or a
 * Q packet that comes before any address starts from there, so a fragment's result would depend on
 * what its thread had decoded before. This trace puts the same values there each time, with an
 * address from which no range can start.
 */
/* clang-format off */
static const u8 primer[] = {
	/* Synchronisation, and trace info with a cycle threshold of 0. */
	0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x08, 0x00,
	/* The last address of all, in non-secure A64 code at EL0; an atom; and its commit. */
	0x85, 0x7f, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x30, 0xf6, 0x2d, 0x01,
};

/* clang-format on */

struct stream {
	struct flow flow;
	dcd_tree_handle_t tree;
	/* The unit that the tree was made for. */
	const struct trace_unit *unit;
	/* Whose code OpenCSD has cached. */
	struct code_view cached;
	struct packet_guard guard;
	size_t sync_size;
	bool synchronised;
	/* OpenCSD says once after each reset that it is not synchronised. */
	bool just_reset;
	/* OpenCSD is reading the primer. */
	bool priming;
	/* ETMv4 and ETE: no trace-info packet has followed the synchronisation point yet. */
	bool awaits_trace_info;
	/* Zeroes before @at while searching; bytes since the synchronisation point otherwise. */
	u64 zeroes, since_sync;
	u64 total, lost;
	size_t at, filled;
	u8 bytes[STAGING];
};

static uint32_t read_code(const void *context, const ocsd_vaddr_t address,
			  const ocsd_mem_space_acc_t space UNUSED, const uint32_t size, u8 *buffer)
{
	const struct stream *stream = context;

	if (stream->priming)
		return 0;
	return code_read(stream->flow.worker, &stream->flow.view, address, buffer, size);
}

static ocsd_err_t attach_code(struct stream *stream)
{
	stream->cached = stream->flow.view;
	return ocsd_dt_add_callback_mem_acc(stream->tree, 0, UINT64_MAX, OCSD_MEM_SPACE_ANY,
					    read_code, stream);
}

/* OpenCSD drops its cache of code at a change of context, but not for the 32-bit protocols. */
static bool cache_is_stale(const struct stream *stream)
{
	const struct code_view *view = &stream->flow.view;

	return !unit_is_v4(stream->unit) &&
	       (stream->cached.tid != view->tid || stream->cached.epoch != view->epoch ||
		stream->cached.latest_epoch != view->latest_epoch);
}

static void refresh_cache(struct stream *stream)
{
	if (!cache_is_stale(stream))
		return;
	ocsd_dt_remove_mem_acc(stream->tree, 0, OCSD_MEM_SPACE_ANY);
	if (attach_code(stream))
		die("out of memory");
}

static ocsd_datapath_resp_t take_element(const void *context, const ocsd_trc_index_t index UNUSED,
					 const u8 id UNUSED, const ocsd_generic_trace_elem *element)
{
	struct stream *stream = (struct stream *)context;

	if (stream->priming)
		return OCSD_RESP_CONT;
	if (element->elem_type == OCSD_GEN_TRC_ELEM_NO_SYNC) {
		if (!stream->just_reset)
			return OCSD_RESP_FATAL_INVALID_DATA;
		stream->just_reset = false;
		/* Each element inherits the context ids of the one before, even over a reset. */
		memset((void *)&element->context, 0, sizeof(element->context));
		return OCSD_RESP_CONT;
	}
	flow_element(&stream->flow, element);
	if (element->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT && cache_is_stale(stream))
		return OCSD_RESP_WAIT;
	return OCSD_RESP_CONT;
}

/* Sees each ETMv4 or ETE packet before the decoder does. */
static void watch_packet(const void *context, const ocsd_datapath_op_t operation,
			 const ocsd_trc_index_t index UNUSED, const void *data, const uint32_t size,
			 const u8 *bytes UNUSED)
{
	struct stream *stream = (struct stream *)context;
	ocsd_etmv4_i_pkt *packet = (ocsd_etmv4_i_pkt *)data;

	if (operation != OCSD_OP_DATA || stream->priming)
		return;
	/* OpenCSD silently skips all packets before the first trace-info packet. */
	stream->awaits_trace_info &= packet->type != ETM4_PKT_I_TRACE_INFO;
	if (stream->awaits_trace_info && packet->type != ETM4_PKT_I_ASYNC)
		stream->lost += size;
	/* The decoder would tell the time only after reading the code that ran next. */
	if (packet->type == ETM4_PKT_I_TIMESTAMP)
		flow_stamp(&stream->flow, packet->ts.timestamp);
	/* OpenCSD's C interface offers no other way to refuse a packet. */
	if (!guard_admits(&stream->guard, stream->unit, packet))
		packet->type = ETM4_PKT_I_RESERVED;
}

#ifdef __SANITIZE_ADDRESS__
const char *__lsan_default_suppressions(void);
const char *__lsan_default_options(void);

/* OpenCSD never frees the few bytes that it wraps a callback in. */
const char *__lsan_default_suppressions(void)
{
	return "leak:ocsd_dt_set_gen_elem_outfn\n";
}

const char *__lsan_default_options(void)
{
	return "print_suppressions=0";
}
#endif

#define DECODER_FLAGS (OCSD_CREATE_FLG_FULL_DECODER | OCSD_OPFLG_PKTDEC_HALT_BAD_PKTS)

#define V3_CONFIG(values)                                                                       \
	{                                                                                       \
		.reg_idr = (values)[ETMIDR], .reg_ctrl = (values)[ETMCR],                       \
		.reg_ccer = (values)[ETMCCER], .reg_trc_id = ANY_TRACE_ID, .arch_ver = ARCH_V7, \
		.core_prof = profile_CortexA                                                    \
	}

static ocsd_err_t add_v3_decoder(struct stream *stream, const struct trace_unit *unit)
{
	dcd_tree_handle_t tree = stream->tree;
	const ocsd_etmv3_cfg etmv3 = V3_CONFIG(unit->values);
	const ocsd_ptm_cfg ptm = V3_CONFIG(unit->values);
	u8 id;

	if (unit->protocol == PROTOCOL_PTM)
		return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_PTM, DECODER_FLAGS, &ptm, &id);
	return ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV3, DECODER_FLAGS, &etmv3, &id);
}

/*
 * OpenCSD's ETE decoder is its ETMv4 decoder with the version taken from TRCDEVARCH. It is set up
 * that way here, because the C interface shows no packets of a decoder that is called ETE.
 */
static u32 version_register(const struct trace_unit *unit)
{
	u32 idr1 = unit->values[TRCIDR1], architecture = unit->values[TRCDEVARCH];

	if (unit->protocol != PROTOCOL_ETE)
		return idr1;
	return (idr1 & ~0xff0) | (architecture >> 12 & 0xf) << 8 | (architecture >> 16 & 0xf) << 4;
}

static ocsd_err_t add_v4_decoder(struct stream *stream, const struct trace_unit *unit)
{
	dcd_tree_handle_t tree = stream->tree;
	const ocsd_etmv4_cfg config = {
		.reg_idr0 = unit->values[TRCIDR0],
		.reg_idr1 = version_register(unit),
		.reg_idr2 = unit->values[TRCIDR2],
		.reg_idr8 = guard_deepest(unit),
		.reg_configr = unit->values[TRCCONFIGR],
		.reg_traceidr = ANY_TRACE_ID,
		/* From ETMv4.3 on, a core may have branches with pointer authentication. */
		.arch_ver = (version_register(unit) >> 4 & 0xff) >= 0x43 ? ARCH_AA64 : ARCH_V8,
		.core_prof = profile_CortexA,
	};
	/* This ends a range also at the untaken branches that ETE can leave out. */
	int flags = DECODER_FLAGS | ETE_OPFLG_PKTDEC_SRCADDR_N_ATOMS;
	u8 id;
	ocsd_err_t error =
		ocsd_dt_create_decoder(tree, OCSD_BUILTIN_DCD_ETMV4I, flags, &config, &id);

	if (error)
		return error;
	return ocsd_dt_attach_packet_callback(tree, id, OCSD_C_API_CB_PKT_MON, watch_packet,
					      stream);
}

/* If OpenCSD refuses the unit's registers, the stream has no tree and loses all its bytes. */
static struct stream *stream_new(struct decoding_job *job, const struct trace_unit *unit)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	ocsd_err_t error;

	stream->unit = unit;
	stream->sync_size = unit_is_v4(unit) ? sizeof(sync_packet) : sizeof(sync_packet) / 2;

	pthread_mutex_lock(&job->lock);
	stream->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (!stream->tree)
		die("out of memory");
	error = (unit_is_v4(unit) ? add_v4_decoder : add_v3_decoder)(stream, unit);
	error = error ?: attach_code(stream);
	error = error ?: ocsd_dt_set_gen_elem_outfn(stream->tree, take_element, stream);
	if (error) {
		char reason[200];

		ocsd_err_str(error, reason, sizeof(reason));
		warning("OpenCSD cannot decode CPU %d with the registers that --header shows: %s",
			unit->cpu, reason);
		ocsd_destroy_dcd_tree(stream->tree);
		stream->tree = NULL;
	}
	pthread_mutex_unlock(&job->lock);
	return stream;
}

static bool same_decoder(const struct trace_unit *a, const struct trace_unit *b)
{
	for (int i = 0; i < PARAMETERS; i++)
		if (i != ETMTRACEIDR && i != TRCTRACEIDR && a->values[i] != b->values[i])
			return false;
	return a->protocol == b->protocol;
}

/* A server's CPUs are all alike, so a few decoders can serve them in change. */
struct stream *stream_open(struct decoding_worker *worker, const struct trace_unit *unit, s32 cpu)
{
	size_t i = worker->nr_active;
	struct stream *stream;

	while (i < worker->nr_streams && !same_decoder(worker->streams[i]->unit, unit))
		i++;
	if (i == worker->nr_streams)
		*ARRAY_APPEND(worker->streams, worker->nr_streams) = stream_new(worker->job, unit);
	stream = worker->streams[i];
	worker->streams[i] = worker->streams[worker->nr_active];
	worker->streams[worker->nr_active++] = stream;

	flow_start(&stream->flow, worker, unit, cpu);
	stream->synchronised = false;
	stream->zeroes = 0;
	stream->total = 0;
	stream->lost = 0;
	stream->at = 0;
	stream->filled = 0;
	return stream;
}

static ocsd_datapath_resp_t operate(struct stream *stream, ocsd_datapath_op_t operation,
				    const u8 *bytes, u32 size, u32 *used)
{
	ocsd_datapath_resp_t response =
		ocsd_dt_process_data(stream->tree, operation, 0, size, bytes, used);

	while (OCSD_DATA_RESP_IS_WAIT(response)) {
		refresh_cache(stream);
		response = ocsd_dt_process_data(stream->tree, OCSD_OP_FLUSH, 0, 0, NULL, NULL);
	}
	return response;
}

static void prime(struct stream *stream)
{
	u32 used;

	stream->priming = true;
	operate(stream, OCSD_OP_RESET, NULL, 0, NULL);
	operate(stream, OCSD_OP_DATA, primer, sizeof(primer), &used);
	stream->priming = false;
}

static void synchronise(struct stream *stream)
{
	u32 used;

	if (unit_is_v4(stream->unit))
		prime(stream);
	operate(stream, OCSD_OP_RESET, NULL, 0, NULL);
	refresh_cache(stream);
	stream->just_reset = true;
	stream->awaits_trace_info = true;
	guard_reset(&stream->guard);
	operate(stream, OCSD_OP_DATA, sync_packet + sizeof(sync_packet) - stream->sync_size,
		stream->sync_size, &used);
	stream->synchronised = true;
	stream->since_sync = 0;
	stream->lost -= stream->sync_size;
}

static void search(struct stream *stream)
{
	while (stream->at < stream->filled && !stream->synchronised) {
		u8 byte = stream->bytes[stream->at++];

		stream->lost++;
		if (byte == 0x80 && stream->zeroes >= stream->sync_size - 1 && stream->tree)
			synchronise(stream);
		stream->zeroes = byte ? 0 : stream->zeroes + 1;
	}
}

/* A packet that was cut short swallows the start of the next synchronisation packet. */
static void lose_synchronisation(struct stream *stream)
{
	size_t limit = MIN(stream->since_sync, stream->sync_size), back = MIN(limit, 1);

	while (back < limit && !stream->bytes[stream->at - back - 1])
		back++;
	stream->at -= back;
	stream->synchronised = false;
	flow_break(&stream->flow);
}

static void decode(struct stream *stream)
{
	size_t kept = MIN(stream->filled, sizeof(sync_packet));

	for (search(stream); stream->at < stream->filled; search(stream)) {
		u32 size = stream->filled - stream->at, used = 0;
		ocsd_datapath_resp_t response =
			operate(stream, OCSD_OP_DATA, stream->bytes + stream->at, size, &used);

		used = MIN(used, size);
		stream->at += used;
		stream->since_sync += used;
		if (OCSD_DATA_RESP_IS_FATAL(response) || !used)
			lose_synchronisation(stream);
	}
	memmove(stream->bytes, stream->bytes + stream->filled - kept, kept);
	stream->at = kept;
	stream->filled = kept;
}

void stream_write(struct stream *stream, const u8 *bytes, size_t size)
{
	stream->total += size;
	while (size) {
		size_t part = MIN(size, STAGING - stream->filled);

		memcpy(stream->bytes + stream->filled, bytes, part);
		stream->filled += part;
		bytes += part;
		size -= part;
		if (stream->filled == STAGING)
			decode(stream);
	}
}

void streams_close(struct decoding_worker *worker)
{
	struct decoding_job *job = worker->job;

	for (size_t i = 0; i < worker->nr_active; i++) {
		struct stream *stream = worker->streams[i];

		decode(stream);
		if (stream->synchronised)
			operate(stream, OCSD_OP_EOT, NULL, 0, NULL);
		flow_break(&stream->flow);
		/* The search after an error looks at some bytes again. */
		stream->lost = MIN(stream->lost, stream->total);

		pthread_mutex_lock(&job->lock);
		trace_count_bytes(job->trace, stream->flow.cpu, stream->total - stream->lost,
				  stream->lost);
		pthread_mutex_unlock(&job->lock);
	}
	worker->nr_active = 0;
}

void streams_free(struct decoding_worker *worker)
{
	for (size_t i = 0; i < worker->nr_streams; i++) {
		if (worker->streams[i]->tree)
			ocsd_destroy_dcd_tree(worker->streams[i]->tree);
		free(worker->streams[i]->flow.queue);
		free(worker->streams[i]);
	}
	free(worker->streams);
}
