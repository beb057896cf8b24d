// SPDX-License-Identifier: GPL-2.0-only
/* interface SYSFS: the calls that the commands do not make, on a copy of a Tegra410's sysfs. */
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cspmu-tools.h"

#define PCIE "nvidia_pcie_pmu_0_rc_1"
#define PCIE_TYPE 50001

/* Unlike assert(), this is meant for calls with effects. */
#define CHECK(condition) check(condition, #condition, __LINE__)

static struct cspmu_error error;

static void check(bool holds, const char *text, int line)
{
	if (holds)
		return;
	fprintf(stderr, "line %d: %s (last error: %s)\n", line, text, error.message);
	exit(1);
}

static bool reads(const struct cspmu_event *event, const char *expected)
{
	char text[256];

	return cspmu_event_format(event, text, sizeof(text), NULL) == (int)strlen(expected) &&
	       !strcmp(text, expected);
}

static struct cspmu_event *new_pcie_event(struct cspmu_set *set)
{
	struct cspmu_pmu *pmu;

	CHECK(cspmu_set_match(set, "nvidia_pcie_1", &pmu, 1, &error) == 1);
	return cspmu_event_new(pmu, &error);
}

static void fields_make_an_attribute_that_decodes(struct cspmu_set *set)
{
	struct cspmu_event *event = new_pcie_event(set);
	struct perf_event_attr attr;
	uint64_t value;

	CHECK(!cspmu_event_apply(event, "rd_req", &error));
	CHECK(!cspmu_event_set(event, "src_bdf", 0x2709, &error));
	CHECK(cspmu_event_attr(event, &attr, sizeof(attr), &error) == -1);
	CHECK(error.code == CSPMU_ERROR_CONFLICT && strstr(error.message, "src_bdf_en"));
	CHECK(!cspmu_event_set(event, "SRC_BDF_EN", 1, &error));
	memset(&attr, 0xff, sizeof(attr));
	CHECK(!cspmu_event_attr(event, &attr, sizeof(attr), &error));
	CHECK(attr.type == PCIE_TYPE && attr.size == sizeof(attr) && !attr.sample_period);
	CHECK(attr.config == 2 && attr.config1 == 0x1270900 && !attr.config2 && !attr.exclude_user);
	cspmu_event_free(event);

	event = cspmu_decode(set, &attr, sizeof(attr), &error);
	CHECK(event && reads(event, PCIE "/rd_req,src_bdf=0x2709,src_bdf_en/"));
	CHECK(!cspmu_event_get(event, "src_bdf", &value, &error) && value == 0x2709);
	CHECK(!cspmu_event_get(event, "config1", &value, &error) && value == 0x1270900);
	cspmu_event_free(event);
}

static void setting_replaces_and_failing_changes_nothing(struct cspmu_set *set)
{
	struct cspmu_event *event = new_pcie_event(set);

	CHECK(!cspmu_event_apply(event, "wr_bytes,ports=0,dst_rem,name=a", &error));
	CHECK(!cspmu_event_apply(event, "rd_req,name=b", &error));
	CHECK(!cspmu_event_set(event, "src_rp_mask", 2, &error));
	CHECK(cspmu_event_set(event, "src_rp_mask", 0x100, &error) == -1);
	CHECK(error.code == CSPMU_ERROR_VALUE && strstr(error.message, "0xff"));
	CHECK(cspmu_event_set(event, "dst_rme", 1, NULL) == -1);
	CHECK(cspmu_event_apply(event, "cycles,name=c,oops", &error) == -1);
	CHECK(error.code == CSPMU_ERROR_NO_NAME && error.offset == 14 && error.length == 4);
	CHECK(reads(event, PCIE "/rd_req,src_rp_mask=0x2,dst_rem,name=b/"));
	cspmu_event_free(event);
}

static void small_buffers_are_respected(struct cspmu_set *set)
{
	struct cspmu_event *event = new_pcie_event(set);
	void *attr = malloc(PERF_ATTR_SIZE_VER0);
	char text[5];

	CHECK(cspmu_event_format(event, NULL, 0, NULL) == strlen(PCIE "/rd_bytes/"));
	CHECK(cspmu_event_format(event, text, sizeof(text), NULL) > 4 && !strcmp(text, "nvid"));
	CHECK(cspmu_pmu_read(cspmu_event_pmu(event), "type", text, sizeof(text), &error) == -1);
	CHECK(error.code == CSPMU_ERROR_LIMIT);
	CHECK(cspmu_set_match(set, "nvidia_pcie", NULL, 0, NULL) == 12);
	CHECK(!cspmu_event_attr(event, attr, PERF_ATTR_SIZE_VER0, &error));
	CHECK(!cspmu_event_set(event, "dst_rem", 1, &error));
	CHECK(cspmu_event_attr(event, attr, PERF_ATTR_SIZE_VER0, &error) == -1);
	CHECK(strstr(error.message, "config2"));
	free(attr);
	cspmu_event_free(event);
}

static void list_outlives_its_text_and_empties_on_failure(struct cspmu_set *set)
{
	char *text = strdup("{nvidia_ucf/cycles/,nvidia_ucf/dst_rem=0,name=x/}");
	struct cspmu_list *list = cspmu_list_new();

	CHECK(!cspmu_encode(set, text, list, &error));
	free(text);
	CHECK(cspmu_list_count(list) == 4 && !cspmu_list_event(list, 4));
	CHECK(cspmu_list_leader(list, 1) == 0 && cspmu_list_leader(list, 3) == 2);
	CHECK(!strcmp(cspmu_event_text(cspmu_list_event(list, 2)), "nvidia_ucf/cycles/"));
	CHECK(!strcmp(cspmu_event_name(cspmu_list_event(list, 3)), "x"));
	CHECK(cspmu_list_warning(list, 0)->offset == 31 && !cspmu_list_warning(list, 1));
	CHECK(cspmu_encode(set, "nvidia_ucf/dst_rem=0/,nvidia_ucf/oops/", list, NULL) == -1);
	CHECK(!cspmu_list_count(list) && !cspmu_list_warning(list, 0));
	cspmu_list_free(list);
}

static void set_is_made_from_names_and_identifiers(void)
{
	struct cspmu_set *set = cspmu_set_new();
	struct perf_event_attr attr = { .type = 7, .config = 0x13 };
	struct cspmu_event *event;

	CHECK(cspmu_set_add(set, "nvidia_uncore_pmu_4", 0x1070036b, 7, 1, &error));
	CHECK(cspmu_set_add(set, "nvidia_pcie_pmu_1_rc_5", 0, 8, -1, &error));
	CHECK(!cspmu_set_add(set, "cpu", 0, 4, -1, &error));
	CHECK(!strcmp(cspmu_pmu_alias(cspmu_set_pmu(set, 0)), "nvidia_pcie_105"));
	event = cspmu_decode(set, &attr, sizeof(attr), &error);
	CHECK(event && reads(event, "nvidia_uncore_pmu_4/wr_req,dst_rp_mask=0x2/"));
	cspmu_event_free(event);
	cspmu_set_free(set);
}

int main(int argc, char **argv)
{
	struct cspmu_set *set = argc == 2 ? cspmu_set_open(argv[1], &error) : NULL;

	CHECK(set);
	fields_make_an_attribute_that_decodes(set);
	setting_replaces_and_failing_changes_nothing(set);
	small_buffers_are_respected(set);
	list_outlives_its_text_and_empties_on_failure(set);
	set_is_made_from_names_and_identifiers();
	cspmu_set_free(set);
	puts("ok");
	return 0;
}
