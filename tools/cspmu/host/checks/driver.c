// SPDX-License-Identifier: GPL-2.0-only
/* Which driver has the PMUs, and why some or all of them have none. */
#include <stdlib.h>
#include <string.h>

#include "apmt.h"
#include "checks.h"
#include "chips.h"
#include "kmod.h"
#include "module.h"

#define SEE_LOG "sudo dmesg | grep cspmu, for the reasons"

/* The command that loads the kernel's driver for this vendor; NULL if there is none left to load. */
static char *vendor_command(const struct host *host)
{
	const char *own = host_vendor_module(host), *module;
	char *command = NULL;

	for (size_t i = 0; (module = vendor_module(i)); i++) {
		AUTO_FREE char *path = module_find(host, module);

		/* A copy of /sys does not say what is installed. */
		if ((path || !modules_are_visible(host)) && !module_is_loaded(host, module) &&
		    (!own || !strcmp(own, module)))
			xappend(&command, "%ssudo modprobe %s", command ? " && " : "", module);
	}
	return command;
}

static bool kernel_driver_is_registered(const struct host *host)
{
	return module_is_loaded(host, "arm_cspmu_module") || host_bound(host, KERNEL_DRIVER) ||
	       host_has(host, "/sys/bus/platform/drivers/" KERNEL_DRIVER);
}

char *driver_switch_command(const struct host *host)
{
	AUTO_RELEASE struct obstacle obstacle = obstacle_find(host);

	return obstacle_fix(host, &obstacle);
}

/* The kernel's driver is ready, and yet has left some devices, or all, without a PMU. */
static void explain_unbound(const struct host *host, struct findings *findings)
{
	enum severity severity = host->nr_pmus ? FINDING_WARNING : FINDING_PROBLEM;
	AUTO_FREE char *fix = driver_switch_command(host);
	AUTO_FREE char *what =
		xasprintf("the kernel's arm_cspmu left out %zu of %zu PMUs%s", host_bound(host, ""),
			  host->nr_devices, host->nr_pmus ? ", so totals lack their traffic" : "");
	const struct cspmu_chip *chip = host_chip(host);
	int orphans = apmt_count_orphans(host);
	AUTO_FREE char *known = NULL;

	if (chip && chip->platform->bad_firmware)
		known = xasprintf(", as %s's %s does", chip->title, chip->platform->bad_firmware);
	if (orphans > 0 || (orphans < 0 && known))
		found_fault(
			findings, "firmware", severity, "old-firmware", fix,
			"%s: %sthe firmware ties them to no CPUs%s; cspmu's driver or newer firmware finds them",
			what, orphans > 0 ? "" : "probably ", known ?: "");
	else if (host_count(host, is_mistaken))
		found_fault(findings, "driver", severity, "devices-refused", fix,
			    "%s: it gives several the same name", what);
	else
		found_fault(findings, "driver", severity, "devices-refused", fix, "%s", what);
}

static void explain_no_pmu(const struct host *host, struct findings *findings)
{
	AUTO_RELEASE struct obstacle obstacle = obstacle_find(host);
	AUTO_FREE char *vendor = vendor_command(host);
	AUTO_FREE char *fix = obstacle_fix(host, &obstacle);
	bool registered = kernel_driver_is_registered(host);
	bool ours_loaded = host_has(host, "/sys/module/cspmu");
	bool ours_absent = !strcmp(obstacle.code, "module-not-installed");

	if (host_chip(host) == &cspmu_jetson)
		found_fault(findings, "driver", FINDING_PROBLEM, "jetson",
			    vendor ?: "boot NVIDIA's own kernel, which has that driver",
			    "this is a Jetson, whose PMUs cspmu leaves to NVIDIA's driver");
	else if (vendor && (registered || ours_absent) && apmt_count_orphans(host) <= 0)
		found_fault(
			findings, "driver", FINDING_PROBLEM, "vendor-module-not-loaded", vendor,
			"the kernel's arm_cspmu shows no PMU until its vendor's module is loaded");
	else if (ours_loaded)
		found_fault(findings, "driver", FINDING_PROBLEM, "devices-refused", SEE_LOG,
			    "the cspmu module is loaded, but took none of the firmware's PMUs");
	else if (host_bound(host, KERNEL_DRIVER))
		found_fault(findings, "driver", FINDING_PROBLEM, "arm-cspmu-owns", fix,
			    "the kernel's arm_cspmu owns the devices, but shows no PMU");
	else if (registered && host->nr_devices)
		explain_unbound(host, findings);
	else if (vendor && !strcmp(obstacle.code, "module-not-built"))
		found_fault(findings, "driver", FINDING_PROBLEM, obstacle.code, fix,
			    "%s; until then, \"%s\" loads the kernel's own driver",
			    obstacle.message, vendor);
	else
		found_fault(findings, "driver", FINDING_PROBLEM, obstacle.code, fix, "%s",
			    obstacle.message);
}

static void check_kernel_driver(const struct host *host, struct findings *findings)
{
	AUTO_RELEASE struct obstacle obstacle = obstacle_find(host);
	AUTO_FREE char *fix = obstacle_fix(host, &obstacle);
	bool stands_in =
		!strcmp(obstacle.code, "module-not-built") || !strcmp(obstacle.code, "secure-boot");

	if (host_count(host, is_jetson_pmu) == host->nr_pmus) {
		found_ok(findings, "driver", "the kernel's arm_cspmu owns the devices");
		return;
	}
	found_fault(
		findings, "driver", FINDING_WARNING, "arm-cspmu-owns", fix,
		"the kernel's arm_cspmu owns the devices%s%s; cspmu works with it, but it has no aliases and loses counts when users share a PMU",
		stands_in ? ", because " : "", stands_in ? obstacle.message : "");
	if (host_bound(host, ""))
		explain_unbound(host, findings);
}

static void check_our_driver(const struct host *host, struct findings *findings)
{
	AUTO_FREE char *version = host_line(host, "/sys/module/cspmu/version");
	size_t refused = host_bound(host, "");

	if (refused)
		found_fault(
			findings, "driver", FINDING_WARNING, "devices-refused", SEE_LOG,
			"the cspmu module left out %zu of %zu devices; totals lack their traffic",
			refused, host->nr_devices);
	else
		found_ok(findings, "driver", "cspmu%s%s owns the devices", *version ? " " : "",
			 version);
}

bool check_driver(const struct host *host, struct findings *findings)
{
	if (!host->nr_pmus)
		explain_no_pmu(host, findings);
	else if (host_kernel_driver_owns(host))
		check_kernel_driver(host, findings);
	else
		check_our_driver(host, findings);
	return host->nr_pmus;
}

void check_fallback(const struct host *host, struct findings *findings)
{
	AUTO_FREE char *theirs = NULL;
	AUTO_FREE char *file = NULL;
	AUTO_FREE char *fix = NULL;

	/* Without DKMS, cspmu is not installed for good, and the blacklist is someone's own choice. */
	if (!host_has(host, "/var/lib/dkms/cspmu"))
		return;
	theirs = module_find(host, "arm_cspmu_module");
	file = module_blacklisted_by(host, "arm_cspmu_module");
	if (!theirs || !file)
		return;
	fix = xasprintf("sudoedit %s, and delete the line \"blacklist arm_cspmu_module\"", file);
	found_fault(
		findings, "fallback", FINDING_WARNING, "fallback-blacklisted", fix,
		"the kernel's arm_cspmu is blacklisted, so there are no PMUs whenever the cspmu module cannot load");
}
