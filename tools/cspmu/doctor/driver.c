// SPDX-License-Identifier: GPL-2.0-only
/* Which driver has the PMUs and, if none has, what keeps cspmu.ko from loading. */
#include <stdlib.h>
#include <string.h>

#include "checks.h"

#define INSTALL "sudo make -C /path/to/cspmu install"
#define LOAD "sudo modprobe cspmu"
#define EFI_VARIABLES "/sys/firmware/efi/efivars/"
#define LOCKDOWN "/sys/kernel/security/lockdown"
#define SIGNATURE_MARK "~Module signature appended~\n"
/* Where DKMS and "make modules_install" put a module, on Debian, Ubuntu, Red Hat and SUSE. */
#define MODULE_PATTERN "/lib/modules/%s/{updates/dkms,updates,extra,weak-updates}/cspmu.ko*"

/**
 * struct obstacle - why our module is not loaded
 * @code: the case
 * @message: one line
 * @fix: the commands that end with it loaded, less the loading itself; "" if there are none
 * @reboot: @fix ends with a reboot, which loads it
 */
struct obstacle {
	const char *code;
	char *message;
	char *fix;
	bool reboot;
};

static bool is_debian(const struct host *host)
{
	return host_has(host, "/etc/debian_version");
}

static char *find_module(const struct host *host)
{
	AUTO_FREE char *index = host_read(host, NULL, "/lib/modules/%s/modules.dep", host->release);
	char *rest = index;

	for (char *line; (line = strsep(&rest, "\n"));) {
		line[strcspn(line, ":")] = '\0';
		if (!strncmp(basename(line), "cspmu.ko", strlen("cspmu.ko")) &&
		    host_has(host, "/lib/modules/%s/%s", host->release, line))
			return xasprintf("/lib/modules/%s/%s", host->release, line);
	}
	return host_find(host, MODULE_PATTERN, host->release);
}

static char *rebuild_command(const struct host *host)
{
	AUTO_FREE char *source = host_find(host, "/usr/src/cspmu-*/dkms.conf");
	const char *headers = "";

	if (!host_has(host, "/lib/modules/%s/build/Makefile", host->release))
		headers = is_debian(host) ? "sudo apt install linux-headers-$(uname -r) && " :
					    "sudo dnf install kernel-devel-$(uname -r) && ";
	if (!source)
		return xasprintf("%s" INSTALL, headers);
	*strrchr(source, '/') = '\0';
	return xasprintf("%ssudo dkms install --force cspmu/%s", headers,
			 source + strlen("/usr/src/cspmu-"));
}

static struct obstacle absent_module(const struct host *host)
{
	AUTO_FREE char *source = host_find(host, "/usr/src/cspmu-*/dkms.conf");
	AUTO_FREE char *other = host_find(host, MODULE_PATTERN, "*");

	if (source || other)
		return (struct obstacle){
			.code = "module-not-built",
			.message = xasprintf("the cspmu module is not built for this kernel, %s",
					     host->release),
			.fix = rebuild_command(host),
		};
	return (struct obstacle){
		.code = "module-not-installed",
		.message = xstrdup("the cspmu module (package cspmu-dkms) is not installed"),
		.fix = xstrdup(INSTALL),
	};
}

static bool secure_boot_is_on(const struct host *host)
{
	size_t size;
	AUTO_FREE char *value = host_read(
		host, &size, EFI_VARIABLES "SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c");

	/* Four bytes of attributes come first. */
	return value && size == 5 && value[4];
}

/* Secure Boot alone refuses nothing: distributions' kernels answer it with a lockdown. */
static bool signatures_are_required(const struct host *host)
{
	AUTO_FREE char *lockdown = host_line(host, LOCKDOWN);

	if (host_contains(host, "/sys/module/module/parameters/sig_enforce", "Y"))
		return true;
	return *lockdown ? !strstr(lockdown, "[none]") : secure_boot_is_on(host);
}

/* The certificate with which DKMS signs: Ubuntu's, or else its own. */
static const char *signing_key(const struct host *host)
{
	static const char ubuntu[] = "/var/lib/shim-signed/mok/MOK.der";

	return host_has(host, ubuntu) ? ubuntu : "/var/lib/dkms/mok.pub";
}

/* The lists hold whole certificates, so a search for the bytes will do. */
static bool key_is_enrolled(const struct host *host)
{
	static const char *const lists[] = {
		"/sys/firmware/efi/mok-variables/MokListRT",
		EFI_VARIABLES "MokListRT-605dab50-e046-4300-abb6-3dd810dd8b23",
		EFI_VARIABLES "db-d719b2cb-3d3a-4596-a3bc-dad00e67656f",
	};
	size_t key_size, size;
	AUTO_FREE char *key = host_read(host, &key_size, "%s", signing_key(host));

	for (size_t i = 0; key && key_size && i < ARRAY_SIZE(lists); i++) {
		AUTO_FREE char *list = host_read(host, &size, "%s", lists[i]);

		if (list && memmem(list, size, key, key_size))
			return true;
	}
	return false;
}

static struct obstacle refused_module(const struct host *host, bool is_unsigned)
{
	AUTO_FREE char *rebuild = is_unsigned ? rebuild_command(host) : NULL;
	struct obstacle obstacle = { .code = "secure-boot", .reboot = !key_is_enrolled(host) };

	obstacle.message = xasprintf(
		"%s refuses the cspmu module, %s",
		secure_boot_is_on(host) ? "Secure Boot" : "the kernel, as under Secure Boot,",
		is_unsigned ? "which is not signed" : "whose signing key is not enrolled");
	if (obstacle.reboot)
		obstacle.fix = xasprintf("%s%ssudo mokutil --import %s, then reboot and choose "
					 "\"Enroll MOK\" on the console",
					 rebuild ?: "", rebuild ? " && " : "", signing_key(host));
	else
		obstacle.fix = rebuild_command(host);
	return obstacle;
}

/* The release that an uncompressed module was built for, within @image, or NULL. */
static const char *built_for(char *image, size_t size)
{
	char *release = memmem(image, size, "\0vermagic=", sizeof("vermagic="));

	if (!release)
		return NULL;
	release += sizeof("vermagic=");
	release[strcspn(release, " ")] = '\0';
	return release;
}

static struct obstacle present_module(const struct host *host, const char *path)
{
	bool compressed = strcmp(basename(path), "cspmu.ko");
	size_t size = 0, mark = strlen(SIGNATURE_MARK);
	AUTO_FREE char *image = compressed ? NULL : host_read(host, &size, "%s", path);
	AUTO_FREE char *index = xasprintf("/lib/modules/%s/modules.dep", host->release);
	bool is_unsigned = image && (size < mark || strcmp(image + size - mark, SIGNATURE_MARK));
	const char *release = image ? built_for(image, size) : NULL;

	/* Red Hat links modules of other releases into weak-updates when they fit. */
	if (release && strcmp(release, host->release) && !strstr(path, "/weak-updates/"))
		return (struct obstacle){
			.code = "module-not-built",
			.message = xasprintf("the cspmu module is not built for this kernel, %s, "
					     "but for %s",
					     host->release, release),
			.fix = rebuild_command(host),
		};
	if (signatures_are_required(host) && (is_unsigned || !key_is_enrolled(host)))
		return refused_module(host, is_unsigned);
	return (struct obstacle){
		.code = "module-not-loaded",
		.message = xstrdup("the cspmu module is installed but not loaded"),
		.fix = xstrdup(host_contains(host, index, "/cspmu.ko") ? "" : "sudo depmod"),
	};
}

static struct obstacle find_obstacle(const struct host *host)
{
	AUTO_FREE char *path = NULL;

	if (!host->root || host_has(host, "/sys/module/cspmu"))
		return (struct obstacle){ .code = "module-not-loaded",
					  .message = xstrdup("the cspmu module is not loaded"),
					  .fix = xstrdup("") };
	path = find_module(host);
	return path ? present_module(host, path) : absent_module(host);
}

/* The fix for @obstacle and then @command, which a reboot makes needless. It frees @obstacle. */
static char *finish(struct obstacle *obstacle, const char *command)
{
	AUTO_FREE char *fix = obstacle->fix;

	free(obstacle->message);
	if (obstacle->reboot)
		return xstrdup(fix);
	return xasprintf("%s%s%s", fix, *fix ? " && " : "", command);
}

/* What is built in has no initstate. */
static bool is_loaded(const struct host *host, const char *module)
{
	return host_has(host, "/sys/module/%s/initstate", module);
}

char *driver_switch_command(const struct host *host)
{
	struct obstacle obstacle = find_obstacle(host);
	AUTO_FREE char *command = NULL;

	if (!is_loaded(host, "arm_cspmu_module")) {
		obstacle.reboot = false;
		return finish(&obstacle,
			      "sudoedit /etc/default/grub, add "
			      "initcall_blacklist=arm_cspmu_init to the kernel's command "
			      "line (arm_cspmu is built in), update GRUB and reboot");
	}
	/* If ours came second it has no devices, and only loading it again makes it look. */
	command = xasprintf("sudo rmmod %s%s%sarm_cspmu_module && " LOAD,
			    is_loaded(host, "cspmu") ? "cspmu " : "",
			    is_loaded(host, "nvidia_cspmu") ? "nvidia_cspmu " : "",
			    is_loaded(host, "ampere_cspmu") ? "ampere_cspmu " : "");
	return finish(&obstacle, command);
}

static void explain_not_loaded(const struct host *host, struct findings *findings)
{
	struct obstacle obstacle = find_obstacle(host);
	AUTO_FREE char *message = xstrdup(obstacle.message);
	AUTO_FREE char *fix = finish(&obstacle, LOAD);

	found_fault(findings, "driver", FINDING_PROBLEM, obstacle.code, fix, "%s", message);
}

static void check_our_driver(const struct host *host, struct findings *findings)
{
	AUTO_FREE char *version = host_line(host, "/sys/module/cspmu/version");
	size_t refused = host_bound(host, "");

	if (!host->nr_pmus)
		found_fault(findings, "driver", FINDING_PROBLEM, "devices-refused",
			    "sudo dmesg | grep cspmu, for the reasons",
			    "the cspmu module is loaded, but took none of the firmware's PMUs");
	else if (refused)
		found_fault(
			findings, "driver", FINDING_WARNING, "devices-refused",
			"sudo dmesg | grep cspmu, for the reasons",
			"the cspmu module left out %zu of %zu devices; totals lack their traffic",
			refused, host->nr_devices);
	else
		found_ok(findings, "driver", "cspmu%s%s owns the devices", *version ? " " : "",
			 version);
}

/* A copy of /sys may hold the PMUs' folders and nothing else. Only our driver makes caps/. */
static bool kernel_driver_owns(const struct host *host)
{
	if (host->nr_devices || !host->nr_pmus)
		return host_bound(host, KERNEL_DRIVER);
	return !host_has(host, "/sys/bus/event_source/devices/%s/caps",
			 cspmu_pmu_name(host->pmus[0]));
}

bool check_driver(const struct host *host, struct findings *findings)
{
	if (kernel_driver_owns(host)) {
		AUTO_FREE char *fix = driver_switch_command(host);

		found_fault(findings, "driver", host->nr_pmus ? FINDING_WARNING : FINDING_PROBLEM,
			    "arm-cspmu-owns", fix, "the kernel's arm_cspmu owns the devices%s",
			    host->nr_pmus ?
				    "; cspmu works with it, but it has no aliases and loses "
				    "counts when users share a PMU" :
				    ", but shows no PMU");
	} else if (host->nr_pmus || host_has(host, "/sys/module/cspmu")) {
		check_our_driver(host, findings);
	} else {
		explain_not_loaded(host, findings);
	}
	return host->nr_pmus;
}
