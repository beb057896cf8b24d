// SPDX-License-Identifier: GPL-2.0-only
/*
 * The file of "doctor --report". It is made from a list of what to include, never from whole folders
 * or logs, so that nothing which names one machine or its owner can get in.
 */
#include <endian.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/klog.h>

#include "common/message.h"
#include "common/text.h"
#include "examination.h"
#include "host/checks/apmt.h"
#include "host/topology.h"

#define SYSLOG_ACTION_READ_ALL 3
#define SYSLOG_ACTION_SIZE_BUFFER 10

static void PRINTF_LIKE(2, 3) line(FILE *out, const char *format, ...)
{
	char text[1024];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	text_write(out, TEXT_TERMINAL, text);
	fputc('\n', out);
}

/* " name=value" for each of @files, in @folder, that has a value. */
static void write_files(FILE *out, const struct host *host, const char *folder,
			const char *const *files)
{
	for (; *files; files++) {
		AUTO_FREE char *value = host_line(host, "%s/%s", folder, *files);

		if (!*value)
			continue;
		fprintf(out, " %s=", basename(*files));
		text_write(out, TEXT_TERMINAL, value);
	}
	fputc('\n', out);
}

static void write_machine(FILE *out, const struct host *host)
{
	static const char *const files[] = {
		"/sys/class/dmi/id/sys_vendor",
		"/sys/class/dmi/id/product_name",
		"/sys/class/dmi/id/bios_vendor",
		"/sys/class/dmi/id/bios_version",
		"/sys/class/dmi/id/bios_date",
		"/sys/devices/soc0/soc_id",
		"/sys/devices/system/cpu/cpu0/regs/identification/midr_el1",
		"/sys/devices/system/cpu/online",
		"/sys/devices/system/cpu/isolated",
		"/sys/devices/system/node/has_cpu",
		"/sys/module/cspmu/version",
		"/sys/kernel/security/lockdown",
		"/proc/sys/kernel/perf_event_paranoid",
	};

	line(out, "kernel: %s %s", host->release, host->architecture);
	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO_FREE char *value = host_line(host, "%s", files[i]);

		if (*value)
			line(out, "%s: %s", files[i], value);
	}
}

static void write_node(FILE *out, const struct apmt_node *node)
{
	line(out,
	     "node id=%u type=%u flags=0x%x primary=0x%" PRIx64 " secondary=0x%x page0=0x%" PRIx64
	     " page1=0x%" PRIx64 " interrupt=%u interrupt_flags=0x%x affinity=%u implementer=0x%x",
	     le32toh(node->id), node->type, node->flags, le64toh(node->primary),
	     le32toh(node->secondary), le64toh(node->pages[0]), le64toh(node->pages[1]),
	     le32toh(node->interrupt), le32toh(node->interrupt_flags), le32toh(node->affinity),
	     le32toh(node->implementer));
}

static void write_apmt(FILE *out, const struct host *host)
{
	size_t size, length;
	AUTO_FREE char *table = host_read(host, &size, APMT_PATH);

	if (!table || size < APMT_HEADER_SIZE) {
		line(out, "APMT: %s",
		     table		       ? "truncated" :
		     host_has(host, APMT_PATH) ? "only root can read it" :
						 "none");
		return;
	}
	line(out, "APMT: %zu bytes, OEM \"%.6s\", table \"%.8s\"", size, table + APMT_OEM_OFFSET,
	     table + APMT_OEM_OFFSET + 6);
	for (size_t at = APMT_HEADER_SIZE; at < size; at += length) {
		struct apmt_node node;
		bool whole = apmt_node_at(table, size, at, &node);

		length = le16toh(node.length);
		if (whole) {
			write_node(out, &node);
			continue;
		}
		line(out, "damaged node at offset %zu, of length %zu", at, length);
		if (!length)
			break;
	}
}

/* A property of a device tree node, as the 32-bit cells that its source would show. */
static void write_cells(FILE *out, const struct host *host, const char *folder, const char *name)
{
	size_t size;
	AUTO_FREE uint32_t *cells = (void *)host_read(host, &size, "%s/of_node/%s", folder, name);

	if (!cells)
		return;
	fprintf(out, " %s=<", name);
	for (size_t i = 0; i < size / sizeof(*cells); i++)
		fprintf(out, "%s0x%x", i ? " " : "", be32toh(cells[i]));
	fputc('>', out);
}

static void write_devices(FILE *out, const struct host *host)
{
	static const char *const properties[] = { "reg", "reg-io-width", "interrupts", "cpus" };
	static const char *const files[] = { "firmware_node/hid", "firmware_node/path", NULL };

	for (size_t i = 0; i < host->nr_devices; i++) {
		const struct host_device *device = &host->devices[i];
		AUTO_FREE char *folder = xasprintf("/sys/bus/platform/devices/%s", device->name);
		AUTO_FREE char *start = xasprintf("device %s driver=%s", device->name,
						  *device->driver ? device->driver : "none");

		text_write(out, TEXT_TERMINAL, start);
		for (size_t j = 0; j < ARRAY_SIZE(properties); j++)
			write_cells(out, host, folder, properties[j]);
		write_files(out, host, folder, files);
	}
}

static void write_pmus(FILE *out, const struct host *host)
{
	static const char *const files[] = {
		"identifier",
		"alias",
		"cpumask",
		"associated_cpus",
		"caps/counters",
		"caps/width",
		"caps/cycle_counter",
		"caps/overflow",
		"caps/socket",
		"caps/windows",
		"caps/root_complex",
		"caps/poll_interval_us",
		"caps/pmcfgr",
		"caps/write_while_running",
		"caps/counter_reset",
		"caps/shared_counters",
		"caps/affinity",
		NULL,
	};

	for (size_t i = 0; i < host->nr_pmus; i++) {
		const char *name = cspmu_pmu_name(host->pmus[i]);
		AUTO_FREE char *folder = xasprintf("/sys/bus/event_source/devices/%s", name);

		text_write(out, TEXT_TERMINAL, name);
		write_files(out, host, folder, files);
	}
}

static void write_ports(FILE *out, const struct host *host)
{
	struct topology *topology = topology_open(host->live ? NULL : host->sysfs, NULL);

	/* This machine's port map says nothing about a copy of another. */
	if (topology && !topology_scan_pci(topology, host->live ? NULL : "/dev/null")) {
		for (size_t i = 0; i < topology->nr_ports; i++) {
			const struct pci_port *port = &topology->ports[i];

			if (port->number < 0 || !port->dma)
				line(out, "%s functions=%zu port=unknown", port->address,
				     port->nr_devices);
			else
				line(out, "%s functions=%zu port=%d%s pmu=%s", port->address,
				     port->nr_devices, port->number,
				     port->inferred ? " inferred" : "", port->dma->id.name);
		}
	}
	topology_free(topology);
}

static void write_trial(FILE *out, const char *pmu, const struct trial *trial)
{
	static const char *const outcomes[TRIAL_OUTCOMES] = {
		[TRIAL_PASSED] = "passed",
		[TRIAL_IDLE] = "idle",
		[TRIAL_BUSY] = "busy",
		[TRIAL_FAILED] = "failed",
	};
	const struct plan_count *counts = trial->counts;
	char more[64] = "";

	if (trial->outcome == TRIAL_NOT_OFFERED)
		return;
	if (trial->error) {
		line(out, "%s/%s/ failed: %s", pmu, trial->event, strerror(trial->error));
		return;
	}
	if (trial->nr_events > 1)
		snprintf(more, sizeof(more), " halves=%" PRIu64 "+%" PRIu64, counts[1].count,
			 counts[2].count);
	else if (trial->is_clock && counts->running_ns)
		snprintf(more, sizeof(more), " MHz=%.1f", 1e3 * counts->count / counts->running_ns);
	line(out, "%s/%s/ count=%" PRIu64 " running_ns=%" PRIu64 "%s %s", pmu, trial->event,
	     counts->count, counts->running_ns, more, outcomes[trial->outcome]);
}

static void write_trials(FILE *out, const struct host *host, const struct pmu_trials *trials)
{
	for (size_t i = 0; i < host->nr_pmus; i++)
		for (enum trial_kind kind = 0; kind < TRIAL_KINDS; kind++)
			write_trial(out, cspmu_pmu_name(host->pmus[i]), &trials[i].of[kind]);
}

/* Only what the two drivers said themselves: other lines may name the machine. */
static void write_log(FILE *out)
{
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	AUTO_FREE char *log = xcalloc(MAX(size, 0) + 1, 1);
	char *rest = log;

	if (size < 0 || klogctl(SYSLOG_ACTION_READ_ALL, log, size) < 0)
		line(out, "only root can read the kernel's log");
	for (const char *text; (text = strsep(&rest, "\n"));) {
		text += strspn(text, "<>[] .0123456789TC");
		if (!strncmp(text, OUR_DRIVER, strlen(OUR_DRIVER)) ||
		    !strncmp(text, KERNEL_DRIVER, strlen(KERNEL_DRIVER)))
			line(out, "%s", text);
	}
}

void bug_report_write(FILE *out, const struct examination *examination)
{
	const struct host *host = &examination->host;

	fputs("Report of cspmu doctor " CSPMU_VERSION "\n\n== Findings\n", out);
	findings_print(out, &examination->findings);
	fputs("\n== Machine\n", out);
	write_machine(out, host);
	fputs("\n== Firmware\n", out);
	write_apmt(out, host);
	write_devices(out, host);
	if (host->nr_pmus) {
		fputs("\n== PMUs\n", out);
		write_pmus(out, host);
		fputs("\n== PCIe root ports\n", out);
		write_ports(out, host);
	}
	if (examination->trials) {
		fputs("\n== Self-check\n", out);
		write_trials(out, host, examination->trials);
	}
	if (examination->calibration.nr_loads) {
		fputs("\n== Calibration\n", out);
		calibration_print(out, ROWS_TABLE, &examination->calibration);
	}
	if (host->live) {
		fputs("\n== Driver messages\n", out);
		write_log(out);
	}
}
