// SPDX-License-Identifier: GPL-2.0-only OR MIT
/* AmpereOne: one PMU in each memory controller. */
#include "model.h"

enum {
	THRESHOLD = 1,
	RANK,
	BANK
};

static const struct cspmu_model_field fields[] = {
	CSPMU_EVENT_FIELD,
	[THRESHOLD] = CSPMU_FIELD(threshold, VALUE, 1, 0, 7, "queue threshold; the PMU shares it"),
	[RANK] = CSPMU_FIELD(rank, VALUE, 1, 8, 23, "rank filter; the PMU shares it"),
	[BANK] = CSPMU_FIELD(bank, VALUE, 1, 24, 55, "bank filter; the PMU shares it"),
	{},
};

static const struct cspmu_model_register shared_registers[] = {
	{ 0xd80, &fields[THRESHOLD] },
	{ 0xd84, &fields[RANK] },
	{ 0xd88, &fields[BANK] },
	{},
};

/* The help lines are read from the names and are unconfirmed. */
static const struct cspmu_model_event events[] = {
	CSPMU_EVENT(cycle_count, 0x0, "cycles of the controller's clock"),
	CSPMU_EVENT(act_sent, 0x1, "activate commands"),
	CSPMU_EVENT(pre_sent, 0x2, "precharge commands"),
	CSPMU_EVENT(rd_sent, 0x3, "read commands"),
	CSPMU_EVENT(rda_sent, 0x4, "read commands with auto-precharge"),
	CSPMU_EVENT(wr_sent, 0x5, "write commands"),
	CSPMU_EVENT(wra_sent, 0x6, "write commands with auto-precharge"),
	CSPMU_EVENT(pd_entry_vld, 0x7, "entries into power-down"),
	CSPMU_EVENT(sref_entry_vld, 0x8, "entries into self-refresh"),
	CSPMU_EVENT(prea_sent, 0x9, "precharge commands to all banks"),
	CSPMU_EVENT(pre_sb_sent, 0xa, "same-bank precharge commands"),
	CSPMU_EVENT(ref_sent, 0xb, "refresh commands"),
	CSPMU_EVENT(rfm_sent, 0xc, "refresh management commands"),
	CSPMU_EVENT(ref_sb_sent, 0xd, "same-bank refresh commands"),
	CSPMU_EVENT(rfm_sb_sent, 0xe, "same-bank refresh management commands"),
	CSPMU_EVENT(rd_rda_sent, 0xf, "read commands of both kinds"),
	CSPMU_EVENT(wr_wra_sent, 0x10, "write commands of both kinds"),
	CSPMU_EVENT(raw_hazard, 0x11, "read-after-write hazards"),
	CSPMU_EVENT(war_hazard, 0x12, "write-after-read hazards"),
	CSPMU_EVENT(waw_hazard, 0x13, "write-after-write hazards"),
	CSPMU_EVENT(rar_hazard, 0x14, "read-after-read hazards"),
	CSPMU_EVENT(raw_war_waw_hazard, 0x15, "hazards that involve a write"),
	CSPMU_EVENT(hprd_lprd_wr_req_vld, 0x16, "read and write requests"),
	CSPMU_EVENT(lprd_req_vld, 0x17, "low-priority read requests"),
	CSPMU_EVENT(hprd_req_vld, 0x18, "high-priority read requests"),
	CSPMU_EVENT(hprd_lprd_req_vld, 0x19, "read requests of either priority"),
	CSPMU_EVENT(prefetch_tgt, 0x1a, "prefetch requests"),
	CSPMU_EVENT(wr_req_vld, 0x1b, "write requests"),
	CSPMU_EVENT(partial_wr_req_vld, 0x1c, "partial write requests"),
	CSPMU_EVENT(rd_retry, 0x1d, "retried reads"),
	CSPMU_EVENT(wr_retry, 0x1e, "retried writes"),
	CSPMU_EVENT(retry_gnt, 0x1f, "retries granted"),
	CSPMU_EVENT(rank_change, 0x20, "changes of rank"),
	CSPMU_EVENT(dir_change, 0x21, "changes between reading and writing"),
	CSPMU_EVENT(rank_dir_change, 0x22, "changes of rank or direction"),
	CSPMU_EVENT(rank_active, 0x23, "time that a rank is active"),
	CSPMU_EVENT(rank_idle, 0x24, "time that a rank is idle"),
	CSPMU_EVENT(rank_pd, 0x25, "time that a rank is powered down"),
	CSPMU_EVENT(rank_sref, 0x26, "time that a rank is in self-refresh"),
	CSPMU_EVENT(queue_fill_gt_thresh, 0x27, "queue entries exceed the threshold"),
	CSPMU_EVENT(queue_rds_gt_thresh, 0x28, "queued reads exceed the threshold"),
	CSPMU_EVENT(queue_wrs_gt_thresh, 0x29, "queued writes exceed the threshold"),
	CSPMU_EVENT(phy_updt_complt, 0x2a, "completed PHY updates"),
	CSPMU_EVENT(tz_fail, 0x2b, "failed TrustZone checks"),
	CSPMU_EVENT(dram_errc, 0x2c, "corrected DRAM errors"),
	CSPMU_EVENT(dram_errd, 0x2d, "deferred DRAM errors"),
	CSPMU_EVENT(read_data_return, 0x32, "returns of read data"),
	CSPMU_EVENT(chi_wr_data_delta, 0x33, "delay of write data on the CHI bus"),
	CSPMU_EVENT(zq_start, 0x34, "ZQ calibration start commands"),
	CSPMU_EVENT(zq_latch, 0x35, "ZQ calibration latch commands"),
	CSPMU_EVENT(wr_fifo_full, 0x36, "the write FIFO is full"),
	CSPMU_EVENT(info_fifo_full, 0x37, "the information FIFO is full"),
	CSPMU_EVENT(cmd_fifo_full, 0x38, "the command FIFO is full"),
	CSPMU_EVENT(dfi_nop, 0x39, "idle slots on the PHY interface"),
	CSPMU_EVENT(dfi_cmd, 0x3a, "commands on the PHY interface"),
	CSPMU_EVENT(rd_run_len, 0x3b, "length of runs of reads"),
	CSPMU_EVENT(wr_run_len, 0x3c, "length of runs of writes"),
	CSPMU_CYCLES_EVENT(CSPMU_CYCLES_CODE),
	{},
};

#ifndef __KERNEL__
static const struct cspmu_basis one_script = { false, "one user's script" };
static const struct cspmu_basis by_analogy = { false, "by analogy with Tegra410" };

static const struct cspmu_model_metric controller_metrics[] = {
	CSPMU_DRAM(0, 64, "rd_rda_sent", 64, "wr_wra_sent", one_script),
	CSPMU_CLOCK("controller_clock", CSPMU_MEM, by_analogy,
		    "clock of the memory controller's PMU"),
	{},
};

static const struct cspmu_metric_set metrics = { .metrics = controller_metrics };

static const struct cspmu_sign vendor_signs[] = {
	{ "/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "0x00000000c0" },
	{},
};

static const struct cspmu_platform platform = {
	.vendor_signs = vendor_signs,
	.kernel_module = "ampere_cspmu",
};
#endif

static void program(const struct cspmu_model *model, const struct cspmu_config *config,
		    struct cspmu_setting *setting)
{
	setting->shared = config->word[model->fields[THRESHOLD].word];
}

static const struct cspmu_model models[] = {
	{
		.name = "ampere_mcu_pmu",
		.alias = "ampere_mcu",
		.help = CSPMU_HELP("one memory controller"),
		.naming = CSPMU_NAMING_INDEX,
		.pmiidr = CSPMU_AMPERE,
		.pmiidr_mask = CSPMU_PMIIDR_IMPLEMENTER,
		.always_powered = true,
		.board_count = 8,
		.most_per_socket = 16,
		.fields = fields,
		.events = events,
		.metrics = CSPMU_FOR_TOOLS(&metrics),
		.cycles_code = CSPMU_CYCLES_CODE,
		.shared_registers = shared_registers,
		.program = program,
	},
	{},
};

const struct cspmu_chip cspmu_ampere = {
	.board = "ampere",
	.title = "AmpereOne",
	.sockets = 2,
	.most_sockets = 2,
	.models = models,
	.platform = CSPMU_FOR_TOOLS(&platform),
};
