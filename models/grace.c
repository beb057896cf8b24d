// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* NVIDIA Grace: the coherency fabric, and the four links that lead into it. */
#include "model.h"

static const struct cspmu_model_field scf_fields[] = {
	CSPMU_EVENT_FIELD,
	{},
};

static const struct cspmu_model_field pcie_fields[] = {
	CSPMU_EVENT_FIELD,
	CSPMU_FIELD(root_port, PORTS, 1, 0, 9, "mask of root ports; all if left out"),
	CSPMU_FIELD(src_rp_mask, PORTS, 1, 0, 9, "root_port, as Tegra410 spells it"),
	{},
};

static const struct cspmu_model_field c2c_fields[] = {
	CSPMU_EVENT_FIELD,
	CSPMU_FIELD(port, PORTS, 1, 0, 1, "mask of link ports; all if left out"),
	{},
};

static const struct cspmu_model_field cnvlink_fields[] = {
	CSPMU_EVENT_FIELD,
	CSPMU_FIELD(rem_socket, PORTS, 1, 0, 3, "mask of requesting sockets; all if left out"),
	{},
};

static const struct cspmu_model_event scf_events[] = {
	CSPMU_EVENT(bus_cycles, 0x1d, "cycles of the fabric's clock"),
	CSPMU_EVENT(scf_cache_allocate, 0xf0, "lines allocated in the system cache"),
	CSPMU_EVENT(scf_cache_refill, 0xf1, "refills of the system cache"),
	CSPMU_EVENT(scf_cache, 0xf2, "accesses to the system cache"),
	CSPMU_EVENT(scf_cache_wb, 0xf3, "write-backs from the system cache"),
	CSPMU_EVENT(socket_0_rd_data, 0x101, "32-byte beats that CPUs read from socket 0"),
	CSPMU_EVENT(socket_1_rd_data, 0x102, "32-byte beats that CPUs read from socket 1"),
	CSPMU_EVENT(socket_2_rd_data, 0x103, "32-byte beats that CPUs read from socket 2"),
	CSPMU_EVENT(socket_3_rd_data, 0x104, "32-byte beats that CPUs read from socket 3"),
	CSPMU_EVENT(socket_0_wb_data, 0x109, "data beats written back to socket 0"),
	CSPMU_EVENT(socket_1_wb_data, 0x10a, "data beats written back to socket 1"),
	CSPMU_EVENT(socket_2_wb_data, 0x10b, "data beats written back to socket 2"),
	CSPMU_EVENT(socket_3_wb_data, 0x10c, "data beats written back to socket 3"),
	CSPMU_EVENT(socket_0_rd_outstanding, 0x115,
		    "reads of socket 0 in flight, summed each cycle"),
	CSPMU_EVENT(socket_1_rd_outstanding, 0x116,
		    "reads of socket 1 in flight, summed each cycle"),
	CSPMU_EVENT(socket_2_rd_outstanding, 0x117,
		    "reads of socket 2 in flight, summed each cycle"),
	CSPMU_EVENT(socket_3_rd_outstanding, 0x118,
		    "reads of socket 3 in flight, summed each cycle"),
	CSPMU_EVENT(socket_0_rd_access, 0x12d, "CPU reads of socket 0"),
	CSPMU_EVENT(socket_1_rd_access, 0x12e, "CPU reads of socket 1"),
	CSPMU_EVENT(socket_2_rd_access, 0x12f, "CPU reads of socket 2"),
	CSPMU_EVENT(socket_3_rd_access, 0x130, "CPU reads of socket 3"),
	CSPMU_EVENT(socket_0_wb_access, 0x135, "write-backs to socket 0"),
	CSPMU_EVENT(socket_1_wb_access, 0x136, "write-backs to socket 1"),
	CSPMU_EVENT(socket_2_wb_access, 0x137, "write-backs to socket 2"),
	CSPMU_EVENT(socket_3_wb_access, 0x138, "write-backs to socket 3"),
	CSPMU_EVENT(socket_0_wr_access, 0x139, "CPU writes to socket 0"),
	CSPMU_EVENT(socket_1_wr_access, 0x13a, "CPU writes to socket 1"),
	CSPMU_EVENT(socket_2_wr_access, 0x13b, "CPU writes to socket 2"),
	CSPMU_EVENT(socket_3_wr_access, 0x13c, "CPU writes to socket 3"),
	CSPMU_EVENT(gmem_rd_data, 0x16d, "32-byte beats that CPUs read from GPU memory"),
	CSPMU_EVENT(gmem_rd_access, 0x16e, "CPU reads of GPU memory"),
	CSPMU_EVENT(gmem_rd_outstanding, 0x16f, "reads of GPU memory in flight, summed each cycle"),
	CSPMU_EVENT(gmem_wb_data, 0x173, "data beats written back to GPU memory"),
	CSPMU_EVENT(gmem_wb_access, 0x174, "write-backs to GPU memory"),
	CSPMU_EVENT(gmem_wr_data, 0x179, "bytes, write-backs aside, that CPUs wrote to GPU memory"),
	CSPMU_EVENT(gmem_wr_access, 0x17b, "CPU writes to GPU memory"),
	CSPMU_EVENT(socket_0_wr_data, 0x17c,
		    "bytes, write-backs aside, that CPUs wrote to socket 0"),
	CSPMU_EVENT(socket_1_wr_data, 0x17d,
		    "bytes, write-backs aside, that CPUs wrote to socket 1"),
	CSPMU_EVENT(socket_2_wr_data, 0x17e,
		    "bytes, write-backs aside, that CPUs wrote to socket 2"),
	CSPMU_EVENT(socket_3_wr_data, 0x17f,
		    "bytes, write-backs aside, that CPUs wrote to socket 3"),
	CSPMU_EVENT(gmem_wr_total_bytes, 0x1a0, "bytes that CPUs wrote to GPU memory"),
	CSPMU_EVENT(remote_socket_wr_total_bytes, 0x1a1, "bytes that CPUs wrote to remote memory"),
	CSPMU_EVENT(remote_socket_rd_data, 0x1a2,
		    "32-byte beats that CPUs read from remote memory"),
	CSPMU_EVENT(remote_socket_rd_outstanding, 0x1a3,
		    "reads of remote memory in flight, summed each cycle"),
	CSPMU_EVENT(remote_socket_rd_access, 0x1a4, "CPU reads of remote memory"),
	CSPMU_EVENT(cmem_rd_data, 0x1a5, "32-byte beats that CPUs read from local DRAM"),
	CSPMU_EVENT(cmem_rd_access, 0x1a6, "CPU reads of local DRAM"),
	CSPMU_EVENT(cmem_rd_outstanding, 0x1a7, "reads of local DRAM in flight, summed each cycle"),
	CSPMU_EVENT(cmem_wb_data, 0x1ab, "32-byte beats written back to local DRAM"),
	CSPMU_EVENT(cmem_wb_access, 0x1ac, "write-backs to local DRAM"),
	CSPMU_EVENT(cmem_wr_data, 0x1b1, "bytes, write-backs aside, that CPUs wrote to local DRAM"),
	CSPMU_EVENT(cmem_wr_access, 0x1ca, "CPU writes to local DRAM"),
	CSPMU_EVENT(cmem_wr_total_bytes, 0x1db, "bytes that CPUs wrote to local DRAM"),
	CSPMU_CYCLES_EVENT(CSPMU_CYCLES_CODE),
	{},
};

/* On CNVLink, "local" is CPU memory and "remote" is GPU memory. */
static const struct cspmu_model_event link_events[] = {
	CSPMU_EVENT(rd_bytes_loc, 0x0, "bytes read from local memory"),
	CSPMU_EVENT(rd_bytes_rem, 0x1, "bytes read from remote memory"),
	CSPMU_EVENT(wr_bytes_loc, 0x2, "bytes written to local memory"),
	CSPMU_EVENT(wr_bytes_rem, 0x3, "bytes written to remote memory"),
	CSPMU_EVENT(total_bytes_loc, 0x4, "bytes read from or written to local memory"),
	CSPMU_EVENT(total_bytes_rem, 0x5, "bytes read from or written to remote memory"),
	CSPMU_EVENT(rd_req_loc, 0x6, "reads of local memory"),
	CSPMU_EVENT(rd_req_rem, 0x7, "reads of remote memory"),
	CSPMU_EVENT(wr_req_loc, 0x8, "writes to local memory"),
	CSPMU_EVENT(wr_req_rem, 0x9, "writes to remote memory"),
	CSPMU_EVENT(total_req_loc, 0xa, "reads of and writes to local memory"),
	CSPMU_EVENT(total_req_rem, 0xb, "reads of and writes to remote memory"),
	CSPMU_EVENT(rd_cum_outs_loc, 0xc, "reads of local memory in flight, summed each cycle"),
	CSPMU_EVENT(rd_cum_outs_rem, 0xd, "reads of remote memory in flight, summed each cycle"),
	CSPMU_CYCLES_EVENT(CSPMU_CYCLES_CODE),
	{},
};

#ifndef __KERNEL__
static const char *const withdrawn_names[] = {
	"socket_[0-3]_dl_rsp",
	"socket_[0-3]_dl_access",
	"socket_[0-3]_dl_outstanding",
	"socket_[0-3]_ev_rsp",
	"socket_[0-3]_ev_access",
	"socket_[0-3]_ev_outstanding",
	"socket_[0-3]_prb_data",
	"socket_[0-3]_prb_access",
	"socket_[0-3]_prb_outstanding",
	"socket_[0-3]_w[br]_outstanding",
	"[cg]mem_dl_rsp",
	"[cg]mem_dl_access",
	"[cg]mem_dl_outstanding",
	"[cg]mem_ev_rsp",
	"[cg]mem_ev_access",
	"[cg]mem_ev_outstanding",
	"[cg]mem_w[br]_outstanding",
	"ocu_[0-3]_[cg]mem_*",
	"ocu_[0-3]_rem_*",
	"ocu_prb_*",
	NULL,
};

static const struct cspmu_withdrawn withdrawn = {
	.patterns = withdrawn_names,
	.reason = "NVIDIA withdrew it as unsupported, in Linux 6.14",
};

static const struct cspmu_sign signs[] = {
	{ CSPMU_SOC_ID, CSPMU_NVIDIA_SOC "0241" },
	{ "/sys/bus/acpi/devices/NVDA1180:00", NULL },
	{},
};

static const struct cspmu_platform platform = {
	.signs = signs,
	.vendor_signs = cspmu_nvidia_signs,
	.kernel_module = "nvidia_cspmu",
	.bad_firmware = "from uefi-202405 to 202408",
};

static const struct cspmu_product products[] = {
	{ .board = "gh200", .sockets = 1 },
	{ .board = "gb200", .sockets = 2 },
	{},
};

static const struct cspmu_basis four_tools = { true,
					       "DCPerf, LIKWID, dynolog and HPCPerfStats agree" };
static const struct cspmu_basis dcperf = { true, "one tool (DCPerf)" };
static const struct cspmu_basis two_tools = { true, "two tools (Mess, dynolog)" };
static const struct cspmu_basis dynolog = { true, "one tool (dynolog), and two users' output" };
static const struct cspmu_basis coverage = { false, "NVIDIA's table of traffic coverage in Linux" };
static const struct cspmu_basis like_local = { false, "by analogy with local DRAM" };
static const struct cspmu_basis like_c2c = { false, "the events are those of C2C" };
static const struct cspmu_basis like_tegra410 = { false, "by analogy with Tegra410" };

#define REMOTE (CSPMU_MEM | CSPMU_NEEDS_SOCKETS)
#define FAR_LATENCY (CSPMU_MEM | CSPMU_EXTRA)

/* No PMU sees all traffic to DRAM. Each adds its terms, which are also shown under its name. */
#define DRAM_SHARE(name, flags, read_factor, reads, writes, who)                                  \
	CSPMU_DRAM(flags, read_factor, reads, 1, writes, coverage),                               \
		CSPMU_DRAM_SUM("dram_from_" name, flags, read_factor, reads, 1, writes, coverage, \
			       "the part of dram_total from " who)

/* The fabric's PMU misses nearly all that GPUs and devices do, hence "cpu" in the names. */
static const struct cspmu_model_metric scf_metrics[] = {
	DRAM_SHARE("cpu", 0, 32, "cmem_rd_data", "cmem_wr_total_bytes", "any socket's CPUs"),
	CSPMU_BANDWIDTH("cpu_dram_read", CSPMU_MEM, 32, "cmem_rd_data", "dram", four_tools,
			"CPU reads of local DRAM"),
	CSPMU_BANDWIDTH("cpu_dram_write", CSPMU_MEM, 1, "cmem_wr_total_bytes", "dram", four_tools,
			"CPU writes, and strongly ordered PCIe writes, to local DRAM"),
	CSPMU_LATENCY("cpu_dram_read_latency", CSPMU_MEM, "cmem_rd_outstanding", "cmem_rd_access",
		      "dram", dcperf, "latency of CPU reads of local DRAM"),
	CSPMU_BANDWIDTH("cpu_gpu_memory_read", CSPMU_MEM, 32, "gmem_rd_data", "gpu", like_local,
			"CPU reads of GPU memory"),
	CSPMU_BANDWIDTH("cpu_gpu_memory_write", CSPMU_MEM, 1, "gmem_wr_total_bytes", "gpu",
			like_local, "CPU writes to GPU memory"),
	CSPMU_LATENCY("cpu_gpu_memory_read_latency", FAR_LATENCY, "gmem_rd_outstanding",
		      "gmem_rd_access", "gpu", like_local, "latency of CPU reads of GPU memory"),
	CSPMU_BANDWIDTH("cpu_remote_memory_read", REMOTE, 32, "remote_socket_rd_data", "remote",
			two_tools, "CPU reads of another socket's memory"),
	CSPMU_BANDWIDTH("cpu_remote_memory_write", REMOTE, 1, "remote_socket_wr_total_bytes",
			"remote", two_tools, "CPU writes to another socket's memory"),
	CSPMU_LATENCY("cpu_remote_memory_read_latency", FAR_LATENCY, "remote_socket_rd_outstanding",
		      "remote_socket_rd_access", "remote", like_local,
		      "latency of CPU reads of another socket's memory"),
	CSPMU_CLOCK("fabric_clock", CSPMU_MEM, like_tegra410, "clock of the fabric"),
	{},
};

/*
 * A link's bandwidth also belongs beside the CPUs' under "mem". @loc and @rem are what the suffixes
 * of its events mean.
 */
#define LINK_METRICS(link, target, loc, rem, basis, who)                                           \
	CSPMU_BANDWIDTH(link "_read", (target) | CSPMU_MEM, 1, "rd_bytes_loc", loc, basis,         \
			"reads by " who),                                                          \
		CSPMU_BANDWIDTH(link "_read", (target) | CSPMU_MEM, 1, "rd_bytes_rem", rem, basis, \
				"reads by " who),                                                  \
		CSPMU_BANDWIDTH(link "_write", (target) | CSPMU_MEM, 1, "wr_bytes_loc", loc,       \
				basis, "writes by " who),                                          \
		CSPMU_BANDWIDTH(link "_write", (target) | CSPMU_MEM, 1, "wr_bytes_rem", rem,       \
				basis, "writes by " who),                                          \
		CSPMU_LATENCY(link "_" loc "_read_latency", target, "rd_cum_outs_loc",             \
			      "rd_req_loc", loc, like_tegra410, "latency of reads by " who),       \
		CSPMU_LATENCY(link "_" rem "_read_latency", (target) | CSPMU_EXTRA,                \
			      "rd_cum_outs_rem", "rd_req_rem", rem, like_tegra410,                 \
			      "latency of reads by " who),                                         \
		CSPMU_CLOCK(link "_clock", target, like_tegra410, "clock of the link's PMU")

#define LINK_DRAM(link, flags, who) DRAM_SHARE(link, flags, 1, "rd_bytes_loc", "wr_bytes_loc", who)

/*
 * To PCIe and C2C1, the GPU's memory is local too. The fabric's PMU may also count strongly ordered
 * PCIe writes a second time.
 */
static const struct cspmu_model_metric pcie_metrics[] = {
	LINK_METRICS("dma", CSPMU_DMA, "local", "remote", like_c2c, "PCIe devices"),
	LINK_DRAM("dma", CSPMU_MAY_OVERCOUNT, "this socket's PCIe devices"),
	{},
};

static const struct cspmu_model_metric c2c0_metrics[] = {
	LINK_METRICS("c2c0", CSPMU_LINK, "local", "remote", dynolog,
		     "the GPU, translated; on a CPU Superchip, the other socket's PCIe"),
	LINK_DRAM("c2c0", 0, "the GPU, translated; on a CPU Superchip, the other socket's PCIe"),
	{},
};

static const struct cspmu_model_metric c2c1_metrics[] = {
	LINK_METRICS("c2c1", CSPMU_LINK, "local", "remote", dynolog, "the GPU, untranslated"),
	LINK_DRAM("c2c1", CSPMU_MAY_OVERCOUNT, "the GPU, untranslated"),
	{},
};

static const struct cspmu_model_metric cnvlink_metrics[] = {
	LINK_METRICS("cnvlink", CSPMU_LINK, "dram", "gpu", like_c2c,
		     "other sockets' GPUs and PCIe devices"),
	LINK_DRAM("cnvlink", 0, "other sockets' GPUs and PCIe devices"),
	{},
};

static const struct cspmu_metric_set scf_set = { .metrics = scf_metrics, .requester = "cpu" };
static const struct cspmu_metric_set pcie_set = {
	.metrics = pcie_metrics,
	.requester = "dma",
	.all_local = "total_bytes_loc",
	.all_remote = "total_bytes_rem",
};
static const struct cspmu_metric_set c2c0_set = {
	.metrics = c2c0_metrics,
	.all_ports_without_field = true,
	.leads_to_gpu = true,
	.requester = "c2c0",
};
static const struct cspmu_metric_set c2c1_set = {
	.metrics = c2c1_metrics,
	.all_ports_without_field = true,
	.leads_to_gpu = true,
	.requester = "c2c1",
};
static const struct cspmu_metric_set cnvlink_set = {
	.metrics = cnvlink_metrics,
	.ports_are_sockets = true,
	.requester = "cnvlink",
};
#endif

static void program(const struct cspmu_model *model, const struct cspmu_config *config,
		    struct cspmu_setting *setting)
{
	setting->filter = cspmu_model_selection(model, config, CSPMU_ROLE_PORTS);
}

#define GRACE(short_name, product, text)                                                         \
	CSPMU_NVIDIA_MODEL(short_name, product, text),                                           \
		.naming = CSPMU_NAMING_SOCKET, .affinity_may_be_socket = true, .board_count = 1, \
		.cycles_code = CSPMU_CYCLES_CODE,                                                \
		.registers = CSPMU_HAS_FILTER | CSPMU_HAS_CYCLE_FILTER, .program = program

static const struct cspmu_model models[] = {
	{
		GRACE("scf", 0x2cf00, "memory traffic of the CPUs, and the system cache"),
		.fields = scf_fields,
		.events = scf_events,
		.withdrawn = CSPMU_FOR_TOOLS(&withdrawn),
		.metrics = CSPMU_FOR_TOOLS(&scf_set),
	},
	{
		GRACE("pcie", 0x10300, "memory traffic of PCIe devices"),
		.fields = pcie_fields,
		.events = link_events,
		.metrics = CSPMU_FOR_TOOLS(&pcie_set),
	},
	{
		GRACE("nvlink_c2c0", 0x10500, "translated GPU traffic, or the other socket's PCIe"),
		.fields = c2c_fields,
		.events = link_events,
		.metrics = CSPMU_FOR_TOOLS(&c2c0_set),
	},
	{
		GRACE("nvlink_c2c1", 0x10400, "untranslated GPU traffic"),
		.fields = c2c_fields,
		.events = link_events,
		.metrics = CSPMU_FOR_TOOLS(&c2c1_set),
	},
	{
		GRACE("cnvlink", 0x10600,
		      "other sockets' GPU and PCIe traffic; _rem is GPU memory"),
		.fields = cnvlink_fields,
		.events = link_events,
		.metrics = CSPMU_FOR_TOOLS(&cnvlink_set),
	},
	{},
};

const struct cspmu_chip cspmu_grace = {
	.board = "grace",
	.title = "NVIDIA Grace",
	.sockets = 2,
	.most_sockets = 4,
	.products = CSPMU_FOR_TOOLS(products),
	.models = models,
	.platform = CSPMU_FOR_TOOLS(&platform),
};
