// SPDX-License-Identifier: GPL-2.0-only
/* What sysfs shows, against the board and against what Linux 7.3's arm_cspmu shows. */
#include <dirent.h>
#include <stdio.h>

#include "harness.h"

#define PMCFGR 0xe00

static uint64_t number_in(const struct pmu *pmu, const char *file, int base)
{
	return strtoull(pmu_file(pmu, file), NULL, base);
}

static unsigned int count_files(const struct pmu *pmu, const char *folder)
{
	unsigned int count = 0;
	struct dirent *entry;
	char path[256];
	DIR *dir;

	snprintf(path, sizeof(path), PMU_FOLDER "/%s/%s", pmu->name, folder);
	dir = opendir(path);
	CHECK(dir);
	while ((entry = readdir(dir)))
		count += entry->d_name[0] != '.';
	closedir(dir);
	return count;
}

/* In a pattern, <socket>, <rc> and <n> stand for a number. */
static bool has_name(const struct pmu *pmu, const char *pattern)
{
	const char *name = pmu->name;

	for (; *pattern && *name; pattern++, name++) {
		if (*pattern == '<') {
			pattern += strcspn(pattern, ">");
			name += strspn(name + 1, "0123456789");
		} else if (*pattern != *name) {
			return false;
		}
	}
	return !*pattern && !*name;
}

static bool is_known(const struct pmu *pmu)
{
	return strncmp(pmu->name, "arm_cspmu", 9) && strncmp(pmu->name, "nvidia_uncore", 13);
}

static unsigned int check_table(const struct pmu *pmu, const char *table)
{
	char pattern[64], file[64], content[64];
	FILE *rows = fopen(table, "r");
	unsigned int count = 0;

	CHECK(rows);
	while (fscanf(rows, "%63s %63s %63s", pattern, file, content) == 3) {
		if (!has_name(pmu, pattern))
			continue;
		test_context("%s", file);
		CHECK_TEXT(pmu_file(pmu, file), content);
		count++;
	}
	fclose(rows);
	return count;
}

TEST(formats_and_events_are_the_kernels, 0, is_known(pmu) && pmu->is.cycles)
{
	unsigned int expected = check_table(pmu, "abi/grace.tsv") +
				check_table(pmu, "abi/tegra410.tsv") +
				check_table(pmu, "abi/ampere.tsv");

	if (has_file(pmu, "format/root_port")) {
		CHECK_TEXT(pmu_file(pmu, "format/src_rp_mask"), "config1:0-9");
		expected++;
	}
	CHECK_EQUAL(count_files(pmu, "format") + count_files(pmu, "events"), expected);
}

TEST(an_unknown_pmu_has_the_generic_fields, 0, !is_known(pmu))
{
	bool wide = pmu->is.ext64;

	CHECK_TEXT(pmu_file(pmu, "format/event"), wide ? "config:0-63" : "config:0-32");
	CHECK_TEXT(pmu_file(pmu, "format/filter"), wide ? "config1:0-63" : "config1:0-31");
	CHECK_TEXT(pmu_file(pmu, "format/filter2"), wide ? "config2:0-63" : "config2:0-31");
	CHECK_EQUAL(count_files(pmu, "format"), 3);
	CHECK_EQUAL(count_files(pmu, "events"), pmu->is.cycles);
	if (pmu->is.cycles)
		CHECK_TEXT(pmu_file(pmu, "events/cycles"), "event=0x100000000");
}

static void check_cpus(const struct pmu *pmu)
{
	int first = __builtin_ctz(pmu->is.cpus), last = 31 - __builtin_clz(pmu->is.cpus);
	char list[16];

	snprintf(list, sizeof(list), first == last ? "%d" : "%d-%d", first, last);
	CHECK_TEXT(pmu_file(pmu, "associated_cpus"), list);
	CHECK(pmu->is.cpus >> pmu_cpu(pmu) & 1);
}

static void check_alias(const struct pmu *pmu)
{
	const char *tail = strstr(pmu->name, "_pmu_"), *rc = strstr(pmu->name, "_rc_");
	unsigned long number;
	char alias[64];

	if (!tail) {
		CHECK(!has_file(pmu, "alias"));
		return;
	}
	number = strtoul(tail + 5, NULL, 10);
	if (rc) {
		CHECK_TEXT(pmu_file(pmu, "caps/root_complex"), rc + 4);
		number = 100 * number + strtoul(rc + 4, NULL, 10);
	}
	snprintf(alias, sizeof(alias), "%.*s_%lu", (int)(tail - pmu->name), pmu->name, number);
	CHECK_TEXT(pmu_file(pmu, "alias"), alias);
}

/* Also run in a guest booted with numa=off. */
TEST(it_is_what_the_board_says, NEEDS_LAB | EVERY_PMU, true)
{
	const char *overflow = pmu->is.interrupt == LAB_IRQ_NONE ? "timer" : "interrupt";

	CHECK_EQUAL(number_in(pmu, "identifier", 16), pmu->is.identifier);
	CHECK_EQUAL(number_in(pmu, "caps/counters", 10), pmu->is.counters);
	CHECK_EQUAL(number_in(pmu, "caps/cycle_counter", 10), pmu->is.cycles);
	CHECK_EQUAL(number_in(pmu, "caps/width", 10), pmu->is.width);
	CHECK_EQUAL(number_in(pmu, "caps/socket", 10), pmu->is.socket);
	CHECK_TEXT(pmu_file(pmu, "caps/overflow"), pmu->is.width == 64 ? "none" : overflow);
	CHECK_EQUAL(number_in(pmu, "caps/pmcfgr", 16), lab_peek(pmu->name, PMCFGR));
	CHECK_EQUAL(number_in(pmu, "caps/write_while_running", 10), !pmu->is.lock);
	CHECK_EQUAL(number_in(pmu, "caps/counter_reset", 10), pmu->is.resets);
	CHECK_TEXT(pmu_file(pmu, "caps/shared_counters"), "1");
	CHECK_TEXT(pmu_file(pmu, "caps/affinity"),
		   getenv("CSPMU_SOCKET_AFFINITY") ? "socket" : "firmware");
	if (is_model(pmu, "pcie-target"))
		CHECK_TEXT(pmu_file(pmu, "caps/windows"), "8");
	check_cpus(pmu);
	check_alias(pmu);
}
