// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* NVIDIA Tegra410: the coherent fabric, and traffic from and to each PCIe root complex. */
#include "model.h"

#define TARGET_CYCLES 0x4
/* In PMEVFILTR: the requester, and the bit that enables it. */
#define DEVICE_FILTER_BITS 0x1ffff00ULL

static const struct cspmu_model_field ucf_fields[] = {
	CSPMU_EVENT_FIELD,
	CSPMU_FIELD(src_loc_noncpu, SOURCE, 1, 0, 0, "from this socket's devices"),
	CSPMU_FIELD(src_loc_cpu, SOURCE, 1, 1, 1, "from this socket's CPUs"),
	CSPMU_FIELD(src_rem, SOURCE, 1, 2, 2, "from another socket"),
	CSPMU_FIELD(dst_loc_cmem, DESTINATION, 1, 8, 8, "to this socket's DRAM"),
	CSPMU_FIELD(dst_loc_gmem, DESTINATION, 1, 9, 9, "to this socket's GPU memory"),
	CSPMU_FIELD(dst_loc_other, DESTINATION, 1, 10, 10, "to this socket's CXL and other memory"),
	CSPMU_FIELD(dst_rem, DESTINATION, 1, 11, 11, "to another socket"),
	{},
};

static const struct cspmu_model_field pcie_fields[] = {
	CSPMU_EVENT_FIELD,
	CSPMU_FIELD(src_rp_mask, PORTS, 1, 0, 7, "mask of root ports; all if left out"),
	CSPMU_FIELD(src_bdf, DEVICE, 1, 8, 23, "one device: bus << 8 | device << 3 | function"),
	CSPMU_FIELD(src_bdf_en, DEVICE_ENABLE, 1, 24, 24, "use src_bdf; the whole PMU shares it"),
	CSPMU_FIELD(dst_loc_cmem, DESTINATION, 2, 0, 0, "to this socket's DRAM"),
	CSPMU_FIELD(dst_loc_gmem, DESTINATION, 2, 1, 1, "to this socket's GPU memory"),
	CSPMU_FIELD(dst_loc_pcie_p2p, DESTINATION, 2, 2, 2, "to a PCIe peer on this socket"),
	CSPMU_FIELD(dst_loc_pcie_cxl, DESTINATION, 2, 3, 3, "to this socket's CXL memory"),
	CSPMU_FIELD(dst_rem, DESTINATION, 2, 4, 4, "to another socket"),
	{},
};

static const struct cspmu_model_field target_fields[] = {
	CSPMU_FIELD(event, EVENT, 0, 0, 2, "event code"),
	CSPMU_FIELD(dst_rp_mask, PORTS, 0, 3, 10, "mask of root ports; sees BARs, not CXL memory"),
	CSPMU_FIELD(dst_addr_en, WINDOW_ENABLE, 0, 11, 11, "use the address window"),
	CSPMU_FIELD(dst_addr_base, WINDOW_BASE, 1, 0, 63, "address of the window"),
	CSPMU_FIELD(dst_addr_mask, WINDOW_MASK, 2, 0, 63,
		    "address bits that must equal the base's"),
	{},
};

static const struct cspmu_model_event ucf_events[] = {
	CSPMU_EVENT(bus_cycles, 0x1d, "cycles of the fabric's clock"),
	CSPMU_EVENT(slc_allocate, 0xf0, "lines allocated in the system cache"),
	CSPMU_EVENT(slc_wb, 0xf3, "write-backs from the system cache"),
	CSPMU_EVENT(slc_refill_rd, 0x109, "refills of the system cache for reads"),
	CSPMU_EVENT(slc_refill_wr, 0x10a, "refills of the system cache for writes"),
	CSPMU_EVENT(slc_access_rd, 0x111, "reads of the system cache"),
	CSPMU_EVENT(slc_access_wr, 0x112, "writes to the system cache"),
	CSPMU_EVENT(slc_bytes_rd, 0x113, "bytes read from the system cache"),
	CSPMU_EVENT(slc_bytes_wr, 0x114, "bytes written to the system cache"),
	CSPMU_EVENT(slc_hit_rd, 0x119, "reads that hit in the system cache"),
	CSPMU_EVENT(mem_access_rd, 0x121, "reads of memory"),
	CSPMU_EVENT(mem_access_wr, 0x122, "writes to memory"),
	CSPMU_EVENT(mem_bytes_rd, 0x123, "bytes read from memory of any kind, unless filtered"),
	CSPMU_EVENT(mem_bytes_wr, 0x124, "bytes written to memory of any kind, unless filtered"),
	CSPMU_EVENT(local_snoop, 0x180, "snoops within the socket"),
	CSPMU_EVENT(ext_snp_access, 0x181, "snoops from outside the socket"),
	CSPMU_EVENT(ext_snp_evict, 0x182, "evictions caused by snoops from outside"),
	CSPMU_EVENT(slc_access_dataless, 0x183, "accesses to the system cache without data"),
	CSPMU_EVENT(slc_access_atomic, 0x184, "atomic accesses to the system cache"),
	CSPMU_CYCLES_EVENT(CSPMU_CYCLES_CODE),
	{},
};

static const struct cspmu_model_event pcie_events[] = {
	CSPMU_EVENT(rd_bytes, 0x0, "bytes that devices read"),
	CSPMU_EVENT(wr_bytes, 0x1, "bytes that devices wrote"),
	CSPMU_EVENT(rd_req, 0x2, "read requests from devices"),
	CSPMU_EVENT(wr_req, 0x3, "write requests from devices"),
	CSPMU_EVENT(rd_cum_outs, 0x4, "reads in flight, summed each cycle"),
	CSPMU_CYCLES_EVENT(CSPMU_CYCLES_CODE),
	{},
};

static const struct cspmu_model_event target_events[] = {
	CSPMU_EVENT(rd_bytes, 0x0, "bytes read from devices"),
	CSPMU_EVENT(wr_bytes, 0x1, "bytes written to devices"),
	CSPMU_EVENT(rd_req, 0x2, "read requests to devices"),
	CSPMU_EVENT(wr_req, 0x3, "write requests to devices"),
	CSPMU_CYCLES_EVENT(TARGET_CYCLES),
	{},
};

#ifndef __KERNEL__
static const struct cspmu_basis vendor = { true, "NVIDIA's documentation in Linux" };
static const struct cspmu_basis dcperf = { true, "one tool (DCPerf)" };

#define FABRIC (CSPMU_MEM | CSPMU_BY_SRC)
#define DMA (CSPMU_DMA | CSPMU_BY_DST)

/*
 * Each kind of memory is a metric of its own. Traffic between sockets passes both fabrics, so a sum
 * over all kinds and sockets would count it twice.
 */
#define MEMORY(name, flags, dst, what)                                                          \
	CSPMU_BANDWIDTH(name "_read", flags, 1, "mem_bytes_rd", dst, vendor, "reads of " what), \
		CSPMU_BANDWIDTH(name "_write", flags, 1, "mem_bytes_wr", dst, vendor,           \
				"writes to " what)

static const struct cspmu_model_metric ucf_metrics[] = {
	CSPMU_DRAM(FABRIC, 1, "mem_bytes_rd", 1, "mem_bytes_wr", vendor),
	MEMORY("gpu_memory", FABRIC, "gpu", "local GPU memory, through the fabric"),
	MEMORY("other_memory", FABRIC | CSPMU_NEEDS_CXL, "other", "local CXL and other memory"),
	MEMORY("gpu_and_other_memory", FABRIC | CSPMU_JOINT, "gpu+other",
	       "local GPU, CXL and other memory"),
	MEMORY("remote_memory", FABRIC | CSPMU_NEEDS_SOCKETS, "remote", "another socket's memory"),
	CSPMU_BANDWIDTH("cache_read", FABRIC, 1, "slc_bytes_rd", NULL, vendor,
			"reads of the system cache"),
	CSPMU_BANDWIDTH("cache_write", FABRIC, 1, "slc_bytes_wr", NULL, vendor,
			"writes to the system cache"),
	CSPMU_PERCENT("cache_read_hit_rate", FABRIC, "slc_hit_rd", "slc_access_rd", dcperf,
		      "reads that hit in the system cache"),
	CSPMU_CLOCK("fabric_clock", CSPMU_MEM, vendor, "clock of the fabric"),
	{},
};

static const struct cspmu_metric_label ucf_sources[] = {
	{ "cpu", "src_loc_cpu" },
	{ "device", "src_loc_noncpu" },
	{ "remote", "src_rem" },
	{},
};

static const struct cspmu_metric_label ucf_destinations[] = {
	{ "dram", "dst_loc_cmem" },
	{ "gpu", "dst_loc_gmem" },
	{ "other", "dst_loc_other" },
	{ "remote", "dst_rem" },
	{},
};

static const struct cspmu_metric_set ucf_set = {
	.metrics = ucf_metrics,
	.sources = ucf_sources,
	.destinations = ucf_destinations,
};

#define SHARED_LINK(name, flags, who)                                                      \
	CSPMU_BANDWIDTH(name "_read", DMA | (flags), 1, "rd_bytes", NULL, vendor,          \
			"reads by " who),                                                  \
		CSPMU_BANDWIDTH(name "_write", DMA | (flags), 1, "wr_bytes", NULL, vendor, \
				"writes by " who)

static const struct cspmu_model_metric pcie_metrics[] = {
	CSPMU_BANDWIDTH("dma_read", DMA, 1, "rd_bytes", NULL, vendor, "reads by PCIe devices"),
	CSPMU_BANDWIDTH("dma_write", DMA, 1, "wr_bytes", NULL, vendor, "writes by PCIe devices"),
	CSPMU_LATENCY("dma_read_latency", DMA, "rd_cum_outs", "rd_req", NULL, vendor,
		      "latency of reads by PCIe devices"),
	SHARED_LINK("dma_card", CSPMU_OF_CARD, "all functions of the device's card"),
	SHARED_LINK("dma_uplink", CSPMU_OF_UPLINK, "all devices behind the device's switch"),
	CSPMU_PER_CYCLE("dma_read_request_rate", DMA, "rd_req", vendor,
			"read requests from PCIe devices"),
	CSPMU_PER_CYCLE("dma_write_request_rate", DMA, "wr_req", vendor,
			"write requests from PCIe devices"),
	CSPMU_CLOCK("dma_clock", CSPMU_DMA, vendor, "clock of the fabric at the root complex"),
	{},
};

static const struct cspmu_metric_label pcie_destinations[] = {
	{ "dram", "dst_loc_cmem" },    { "gpu", "dst_loc_gmem" }, { "peer", "dst_loc_pcie_p2p" },
	{ "cxl", "dst_loc_pcie_cxl" }, { "remote", "dst_rem" },	  {},
};

static const struct cspmu_metric_set pcie_set = {
	.metrics = pcie_metrics,
	.destinations = pcie_destinations,
};

static const struct cspmu_model_metric target_metrics[] = {
	CSPMU_BANDWIDTH("mmio_read", CSPMU_MMIO, 1, "rd_bytes", NULL, vendor,
			"reads of PCIe devices"),
	CSPMU_BANDWIDTH("mmio_write", CSPMU_MMIO, 1, "wr_bytes", NULL, vendor,
			"writes to PCIe devices"),
	CSPMU_PER_CYCLE("mmio_read_request_rate", CSPMU_MMIO, "rd_req", vendor,
			"read requests to PCIe devices"),
	CSPMU_PER_CYCLE("mmio_write_request_rate", CSPMU_MMIO, "wr_req", vendor,
			"write requests to PCIe devices"),
	CSPMU_CLOCK("mmio_clock", CSPMU_MMIO, vendor, "clock of the fabric at the root complex"),
	{},
};

static const struct cspmu_metric_set target_set = { .metrics = target_metrics };

#define LATENCY(name, target, events, what)                                                     \
	CSPMU_LATENCY(name "_latency", target, events "_cum_outs", events "_req", NULL, vendor, \
		      "latency of " what)

static const struct cspmu_model_metric dram_latency[] = {
	LATENCY("dram_read", CSPMU_MEM, "rd", "reads of local DRAM, from the fabric's edge"),
	{},
};

static const struct cspmu_model_metric c2c_latency[] = {
	LATENCY("c2c_in_read", CSPMU_LINK, "in_rd", "reads that arrive over NVLink-C2C"),
	LATENCY("c2c_in_write", CSPMU_LINK, "in_wr", "writes that arrive over NVLink-C2C"),
	LATENCY("c2c_out_read", CSPMU_LINK, "out_rd", "reads that leave over NVLink-C2C"),
	LATENCY("c2c_out_write", CSPMU_LINK, "out_wr", "writes that leave over NVLink-C2C"),
	{},
};

static const struct cspmu_model_metric clink_latency[] = {
	LATENCY("clink_in_read", CSPMU_LINK, "in_rd", "reads by the other socket"),
	LATENCY("clink_out_read", CSPMU_LINK, "out_rd", "reads of the other socket"),
	{},
};

static const struct cspmu_model_metric dlink_latency[] = {
	LATENCY("dlink_read", CSPMU_LINK, "in_rd", "reads of CXL memory"),
	{},
};

static const struct cspmu_model_field dram_latency_fields[] = {
	CSPMU_FIELD(event, EVENT, 0, 0, 1, "event code"),
	{},
};

static const struct cspmu_model_event dram_latency_events[] = {
	CSPMU_CYCLES_EVENT(0x0),
	CSPMU_EVENT(rd_req, 0x1, "reads of local DRAM"),
	CSPMU_EVENT(rd_cum_outs, 0x2, "reads in flight, summed each cycle"),
	{},
};

#define LINK_EVENT_FIELD CSPMU_FIELD(event, EVENT, 0, 0, 3, "event code")
#define REQUESTS(prefix, code, what)                                                \
	CSPMU_EVENT(prefix##_cum_outs, code, what " in flight, summed each cycle"), \
		CSPMU_EVENT(prefix##_req, (code) + 1, what)
#define READS_IN CSPMU_CYCLES_EVENT(0x0), REQUESTS(in_rd, 0x1, "incoming reads")
#define READS_OUT REQUESTS(out_rd, 0x5, "outgoing reads")

static const struct cspmu_model_field link_fields[] = {
	LINK_EVENT_FIELD,
	{},
};

static const struct cspmu_model_field c2c_fields[] = {
	LINK_EVENT_FIELD,
	CSPMU_FIELD(gpu_mask, VALUE, 1, 0, 1, "mask of GPUs; all if left out"),
	{},
};

/* This is with GPUs at the other end. Towards a CPU there are no writes, and no gpu_mask. */
static const struct cspmu_model_event c2c_events[] = {
	READS_IN,  REQUESTS(in_wr, 0x3, "incoming writes"),
	READS_OUT, REQUESTS(out_wr, 0x7, "outgoing writes"),
	{},
};

static const struct cspmu_model_event clink_events[] = { READS_IN, READS_OUT, {} };
static const struct cspmu_model_event dlink_events[] = { READS_IN, {} };

/* Their drivers give every event a counter of its own. */
#define LATENCY_COUNTERS 16

static const struct cspmu_companion companions[] = {
	{
		.name = "nvidia_cmem_latency_pmu",
		.help = "latency of local DRAM",
		.fields = dram_latency_fields,
		.events = dram_latency_events,
		.counters = LATENCY_COUNTERS,
		.metrics = { .metrics = dram_latency },
	},
	{
		.name = "nvidia_nvlink_c2c_pmu",
		.help = "latency over NVLink-C2C",
		.fields = c2c_fields,
		.events = c2c_events,
		.counters = LATENCY_COUNTERS,
		.metrics = { .metrics = c2c_latency },
	},
	{
		.name = "nvidia_nvclink_pmu",
		.help = "latency between the sockets",
		.fields = link_fields,
		.events = clink_events,
		.counters = LATENCY_COUNTERS,
		.metrics = { .metrics = clink_latency },
	},
	{
		.name = "nvidia_nvdlink_pmu",
		.help = "latency of CXL memory",
		.fields = link_fields,
		.events = dlink_events,
		.counters = LATENCY_COUNTERS,
		.metrics = { .metrics = dlink_latency },
	},
	{},
};

static const struct cspmu_platform platform = {
	.vendor_signs = cspmu_nvidia_signs,
	.kernel_module = "nvidia_cspmu",
};

static const struct cspmu_port_capability port_capability = {
	.vendor = 0x10de,
	.id = 4,
	.port = 0xe,
	.root_complex = 0xf,
	.socket = 0x10,
};

static const struct cspmu_product products[] = {
	{ .board = "vera", .sockets = 2, .with_companions = true },
	{},
};
#endif

static void program_ucf(const struct cspmu_model *model, const struct cspmu_config *config,
			struct cspmu_setting *setting)
{
	setting->filter = cspmu_model_selection(model, config, CSPMU_ROLE_SOURCE) |
			  cspmu_model_selection(model, config, CSPMU_ROLE_DESTINATION);
}

static void program_pcie(const struct cspmu_model *model, const struct cspmu_config *config,
			 struct cspmu_setting *setting)
{
	/* No filter affects cycles, so it need not hold the one that others share. */
	if (!setting->cycles)
		setting->shared = config->word[1] & DEVICE_FILTER_BITS;
	if (setting->shared)
		setting->filter = setting->shared;
	else
		setting->filter = cspmu_model_selection(model, config, CSPMU_ROLE_PORTS);
	setting->filter2 = cspmu_model_selection(model, config, CSPMU_ROLE_DESTINATION);
}

static void program_target(const struct cspmu_model *model, const struct cspmu_config *config,
			   struct cspmu_setting *setting)
{
	const struct cspmu_model_field *ports = cspmu_model_role(model, CSPMU_ROLE_PORTS);

	if (setting->cycles)
		return;
	setting->window_mask = config->word[2];
	setting->window_base = config->word[1] & setting->window_mask;
	/* Traffic counts if it matches a port or the window, so a window alone takes no ports. */
	setting->filter2 = cspmu_model_field_get(ports, config);
	if (!setting->filter2 && !setting->window_mask)
		setting->filter2 = cspmu_model_field_mask(ports) >> ports->low;
}

static const struct cspmu_model models[] = {
	{
		CSPMU_NVIDIA_MODEL("ucf", 0x2cf20, "memory traffic, and the system cache"),
		.naming = CSPMU_NAMING_SOCKET,
		.board_count = 1,
		.fields = ucf_fields,
		.events = ucf_events,
		.metrics = CSPMU_FOR_TOOLS(&ucf_set),
		.cycles_code = CSPMU_CYCLES_CODE,
		.registers = CSPMU_HAS_FILTER | CSPMU_HAS_CYCLE_FILTER,
		.program = program_ucf,
	},
	{
		CSPMU_NVIDIA_MODEL("pcie", 0x10301, "what a root complex's devices request"),
		.naming = CSPMU_NAMING_ROOT_COMPLEX,
		.board_count = 6,
		.fields = pcie_fields,
		.events = pcie_events,
		.metrics = CSPMU_FOR_TOOLS(&pcie_set),
		.cycles_code = CSPMU_CYCLES_CODE,
		.registers = CSPMU_HAS_FILTER | CSPMU_HAS_FILTER2 | CSPMU_HAS_CYCLE_FILTER,
		.shared_filter_bits = DEVICE_FILTER_BITS,
		.program = program_pcie,
	},
	{
		CSPMU_NVIDIA_MODEL("pcie_tgt", 0x10700, "what is sent to a root complex's devices"),
		.naming = CSPMU_NAMING_ROOT_COMPLEX,
		.board_count = 6,
		.fields = target_fields,
		.events = target_events,
		.metrics = CSPMU_FOR_TOOLS(&target_set),
		.cycles_code = TARGET_CYCLES,
		.registers = CSPMU_HAS_FILTER2,
		.windows = { .count = 8, .offset = 0xd38, .stride = 20, .select_shift = 8 },
		.program = program_target,
	},
	{},
};

const struct cspmu_chip cspmu_tegra410 = {
	.board = "tegra410",
	.title = "NVIDIA Tegra410",
	.sockets = 2,
	.most_sockets = 2,
	.products = CSPMU_FOR_TOOLS(products),
	.models = models,
	.platform = CSPMU_FOR_TOOLS(&platform),
	.companions = CSPMU_FOR_TOOLS(companions),
	.port_capability = CSPMU_FOR_TOOLS(&port_capability),
};
