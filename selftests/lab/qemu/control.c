// SPDX-License-Identifier: GPL-2.0-only
/* The "cspmu-control" device: the model's side of the control page. */
#include "qemu/osdep.h"
#include "exec/address-spaces.h"
#include "cpu.h"

#include "lab-protocol.h"
#include "pmu.h"

struct control {
	DeviceState parent;
	MemoryRegion region;
};

static int64_t add_hook(struct pmu *pmu, const struct lab_request *request)
{
	if (!request->args[1])
		return -EINVAL;
	for (struct hook *hook = pmu->hooks; hook < pmu->hooks + MAX_HOOKS; hook++) {
		if (hook->accesses_left)
			continue;
		*hook = (struct hook){
			.count = request->args[0],
			.accesses_left = request->args[1],
			.offset = request->args[2],
			.traffic = request->traffic,
		};
		return 0;
	}
	return -ENOSPC;
}

static int64_t cancel_hooks(struct pmu *pmu)
{
	int waiting = 0;

	for (unsigned int i = 0; i < MAX_HOOKS; i++)
		waiting += pmu->hooks[i].accesses_left > 0;
	memset(pmu->hooks, 0, sizeof(pmu->hooks));
	return waiting;
}

static struct stream *find_stream(struct pmu *pmu, uint64_t id)
{
	for (unsigned int i = 0; i < MAX_STREAMS; i++)
		if (pmu->streams[i].id == id)
			return &pmu->streams[i];
	return NULL;
}

static int64_t start_stream(struct pmu *pmu, const struct lab_request *request)
{
	struct stream *stream = find_stream(pmu, 0);
	static int last_id;

	if (!request->args[0])
		return -EINVAL;
	if (!stream)
		return -ENOSPC;
	*stream = (struct stream){
		.id = ++last_id,
		.traffic = request->traffic,
		.start_ns = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL),
		.rate = request->args[0],
		.limit = request->args[1],
	};
	return stream->id;
}

static int64_t send_traffic(struct pmu *pmu, const struct lab_request *request)
{
	const struct lab_traffic *traffic = &request->traffic;

	if (traffic->source > LAB_FROM_REMOTE || traffic->destination > LAB_TO_REMOTE ||
	    traffic->pace > LAB_PACE_NEVER)
		return -EINVAL;
	if (request->operation == LAB_OP_START)
		return start_stream(pmu, request);
	if (request->operation == LAB_OP_SEND_AFTER)
		return add_hook(pmu, request);
	pmu_send(pmu, traffic, request->args[0]);
	return 0;
}

static int64_t query_stream(struct stream *stream, enum lab_operation operation)
{
	if (operation == LAB_OP_REMAINING)
		return stream->limit ? stream->limit - stream->sent : -EINVAL;
	if (operation == LAB_OP_STOP)
		stream->id = 0;
	return stream->sent;
}

static void add_stats(struct lab_stats *sum, const struct lab_stats *stats)
{
	if (!sum->forbidden)
		memcpy(sum->first_forbidden, stats->first_forbidden, LAB_TEXT_SIZE);
	sum->accesses += stats->accesses;
	sum->writes += stats->writes;
	sum->forbidden += stats->forbidden;
	sum->running_writes += stats->running_writes;
	sum->ignored_writes += stats->ignored_writes;
	sum->interrupts += stats->interrupts;
	sum->lost_wraps += stats->lost_wraps;
	sum->transactions += stats->transactions;
	sum->bytes += stats->bytes;
	sum->held += stats->held;
}

static int64_t operate(struct pmu *pmu, struct lab_request *request)
{
	uint64_t argument = request->args[0];

	switch (request->operation) {
	case LAB_OP_AT:
	case LAB_OP_FIND:
		request->info = pmu->info;
		return 0;
	case LAB_OP_SEND:
	case LAB_OP_SEND_AFTER:
	case LAB_OP_START:
		return send_traffic(pmu, request);
	case LAB_OP_CANCEL:
		return cancel_hooks(pmu);
	case LAB_OP_SENT ... LAB_OP_REMAINING:
		return query_stream(find_stream(pmu, argument), request->operation);
	case LAB_OP_STATS:
		add_stats(&request->stats, &pmu->stats);
		return 0;
	case LAB_OP_RESET:
		cancel_hooks(pmu);
		memset(pmu->streams, 0, sizeof(pmu->streams));
		pmu->stats = (struct lab_stats){};
		return 0;
	case LAB_OP_PEEK:
		return pmu_peek(pmu, argument);
	case LAB_OP_RECENT:
		if (argument >= MIN(pmu->stats.accesses, HISTORY))
			return -ENOENT;
		request->access = pmu->history[(pmu->stats.accesses - 1 - argument) % HISTORY];
		return 0;
	case LAB_OP_DIRTY:
		if (!pmu->off)
			pmu_dirty(pmu);
		return 0;
	case LAB_OP_POWER:
		if (pmu->model != MODEL_GENERIC)
			return -EINVAL;
		pmu->off = !argument;
		if (pmu->off)
			pmu->regs = (struct registers){};
		return 0;
	case LAB_OP_LOSE_IN_SLEEP:
		if (argument > LAB_LOSS_JUNK)
			return -EINVAL;
		pmu->loss_in_sleep = argument;
		return 0;
	}
	return -EINVAL;
}

static bool means_all(const struct lab_request *request)
{
	return !request->pmu[0] &&
	       (request->operation == LAB_OP_STATS || request->operation == LAB_OP_RESET ||
		request->operation == LAB_OP_DIRTY || request->operation == LAB_OP_LOSE_IN_SLEEP);
}

static bool addresses(const struct lab_request *request, unsigned int index)
{
	struct pmu *pmu = lab_pmus[index];

	switch (request->operation) {
	case LAB_OP_AT:
		return index == request->args[0];
	case LAB_OP_SENT ... LAB_OP_REMAINING:
		return request->args[0] && find_stream(pmu, request->args[0]);
	}
	if (!request->pmu[0])
		return means_all(request);
	return !strcmp(request->pmu, pmu->info.name) || !strcmp(request->pmu, pmu->info.label);
}

static void answer(struct lab_request *request)
{
	request->pmu[LAB_NAME_SIZE - 1] = '\0';
	request->result = means_all(request) ? 0 : -ENOENT;
	request->answered = true;
	for (unsigned int i = 0; i < lab_pmu_count; i++) {
		if (!addresses(request, i))
			continue;
		pmu_advance(lab_pmus[i]);
		request->result = operate(lab_pmus[i], request);
		pmu_settle(lab_pmus[i]);
	}
}

static void lose_registers(struct pmu *pmu)
{
	if (pmu->loss_in_sleep == LAB_LOSS_NONE || pmu->off)
		return;
	pmu_advance(pmu);
	pmu->regs = (struct registers){};
	if (pmu->loss_in_sleep == LAB_LOSS_JUNK)
		pmu_dirty(pmu);
	pmu_settle(pmu);
}

static void serve_request(uint64_t address)
{
	/* Translate once: another CPU may unmap the page, but cannot reuse it before we return. */
	hwaddr page = cpu_get_phys_page_debug(current_cpu, address & TARGET_PAGE_MASK);
	hwaddr where = page + (address & ~TARGET_PAGE_MASK);
	struct lab_request request;

	if (page == -1)
		return;
	cpu_physical_memory_read(where, &request, sizeof(request));
	answer(&request);
	cpu_physical_memory_write(where, &request, sizeof(request));
}

static void control_write(void *opaque, hwaddr offset, uint64_t value, unsigned int size)
{
	if (offset != LAB_CONTROL_SLEPT)
		serve_request(value);
	else
		for (unsigned int i = 0; i < lab_pmu_count; i++)
			lose_registers(lab_pmus[i]);
}

static uint64_t control_read(void *opaque, hwaddr offset, unsigned int size)
{
	return 0;
}

static const MemoryRegionOps control_ops = {
	.read = control_read,
	.write = control_write,
	.endianness = DEVICE_LITTLE_ENDIAN,
	.valid = { .min_access_size = 8, .max_access_size = 8 },
	.impl = { .min_access_size = 8, .max_access_size = 8 },
};

static void control_realize(DeviceState *dev, Error **errp)
{
	struct control *control = container_of(dev, struct control, parent);

	memory_region_init_io(&control->region, OBJECT(dev), &control_ops, control, "cspmu-control",
			      LAB_CONTROL_SIZE);
	memory_region_add_subregion(get_system_memory(), LAB_CONTROL_ADDRESS, &control->region);
}

static void control_class_init(ObjectClass *class, void *data)
{
	DEVICE_CLASS(class)->realize = control_realize;
}

static const TypeInfo control_types[] = { {
	.name = "cspmu-control",
	.parent = TYPE_DEVICE,
	.instance_size = sizeof(struct control),
	.class_init = control_class_init,
} };

DEFINE_TYPES(control_types)
