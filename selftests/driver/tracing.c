// SPDX-License-Identifier: GPL-2.0-only
/* A BPF program that reads an event from a probe inside the driver, while that holds its lock. */
#include <linux/bpf.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "harness.h"

#define LOCKED_FUNCTION "cspmu_counters_read"

static int bpf(enum bpf_cmd command, union bpf_attr *attr)
{
	int result = syscall(SYS_bpf, command, attr, sizeof(*attr));

	CHECK(result >= 0);
	return result;
}

static int map_holding(int event)
{
	union bpf_attr attr;
	int map, key = 0;

	memset(&attr, 0, sizeof(attr));
	attr.map_type = BPF_MAP_TYPE_PERF_EVENT_ARRAY;
	attr.key_size = sizeof(key);
	attr.value_size = sizeof(event);
	attr.max_entries = 1;
	map = bpf(BPF_MAP_CREATE, &attr);

	memset(&attr, 0, sizeof(attr));
	attr.map_fd = map;
	attr.key = (uintptr_t)&key;
	attr.value = (uintptr_t)&event;
	bpf(BPF_MAP_UPDATE_ELEM, &attr);
	return map;
}

/* It returns 1, which makes the probe count a hit, only if the read gave no error. */
static int program_reading(int event)
{
	const struct bpf_insn code[] = {
		{ .code = BPF_LD | BPF_DW, /* of an immediate, whose mode is 0 */
		  .dst_reg = BPF_REG_1,
		  .src_reg = BPF_PSEUDO_MAP_FD,
		  .imm = map_holding(event) },
		{},
		{ .code = BPF_ALU64 | BPF_MOV, .dst_reg = BPF_REG_2 },
		{ .code = BPF_JMP | BPF_CALL, .imm = BPF_FUNC_perf_event_read },
		{ .code = BPF_ALU64 | BPF_RSH, .imm = 63 },
		{ .code = BPF_ALU64 | BPF_XOR, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_KPROBE;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "GPL";
	return bpf(BPF_PROG_LOAD, &attr);
}

TEST(a_read_from_inside_the_lock_does_not_hang, NEEDS_LAB | ONCE, true)
{
	static const struct pmu kprobe = { .name = "kprobe" };
	struct perf_event_attr attr = event_attr(&kprobe, "");
	int fd = start_event(pmu, "%s", unit_event(pmu)), probe;

	run_on(pmu_cpu(pmu));
	attr.kprobe_func = (uintptr_t)LOCKED_FUNCTION;
	probe = try_attr(&attr, -1, pmu_cpu(pmu), NO_GROUP);
	CHECK(probe >= 0);
	CHECK(ioctl(probe, PERF_EVENT_IOC_SET_BPF, program_reading(fd)) == 0);

	send_units(pmu, 5);
	check_ran_throughout(fd, 5);
	CHECK(count_of(probe) > 0);
}
