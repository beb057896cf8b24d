// SPDX-License-Identifier: GPL-2.0-only
/* What keeps cspmu.ko from loading, and the command that gives it the devices. */
#include <stdlib.h>
#include <string.h>

#include "chips.h"
#include "kmod.h"
#include "module.h"

#define INSTALL "sudo make -C /path/to/cspmu install"
#define LOAD "sudo modprobe cspmu"
#define EFI_VARIABLES "/sys/firmware/efi/efivars/"
#define LOCKDOWN "/sys/kernel/security/lockdown"
/* Where DKMS and "make modules_install" put a module, on Debian, Ubuntu, Red Hat and SUSE. */
#define MODULE_PATTERN "/lib/modules/%s/{updates/dkms,updates,extra,weak-updates}/cspmu.ko*"

/* What is built in has no initstate. */
bool module_is_loaded(const struct host *host, const char *module)
{
	return host_has(host, "/sys/module/%s/initstate", module);
}

/* Red Hat's 5.14.0-503.el9.aarch64+64k has its headers in kernel-64k-devel-5.14.0-503.el9.aarch64. */
static char *headers_command(const struct host *host)
{
	const char *flavour = strchr(host->release, '+');

	if (host_has(host, "/etc/debian_version"))
		return xstrdup("sudo apt install linux-headers-$(uname -r) && ");
	if (flavour && flavour[1])
		return xasprintf("sudo dnf install kernel-%s-devel-%.*s && ", flavour + 1,
				 (int)(flavour - host->release), host->release);
	return xasprintf("sudo dnf install kernel-%sdevel-$(uname -r) && ",
			 strstr(host->release, "uek") ? "uek-" : "");
}

/* The newest version that DKMS has, or else could add; to be freed, or NULL. */
static char *dkms_version(const struct host *host)
{
	static const char *const stems[] = { "/var/lib/dkms/cspmu/", "/usr/src/cspmu-" };
	static const char *const files[] = { "source", "dkms.conf" };
	char *newest = NULL;

	for (size_t i = 0; !newest && i < ARRAY_SIZE(stems); i++) {
		AUTO_FREE_ALL char **paths = host_find_all(host, "%s*/%s", stems[i], files[i]);

		for (char **path = paths; *path; path++) {
			char *version = *path + strlen(stems[i]);

			*strchr(version, '/') = '\0';
			if (newest && strverscmp(version, newest) < 0)
				continue;
			free(newest);
			newest = xstrdup(version);
		}
	}
	return newest;
}

static char *rebuild_command(const struct host *host)
{
	AUTO_FREE char *version = dkms_version(host);
	AUTO_FREE char *headers = host_has(host, "/lib/modules/%s/build/Makefile", host->release) ?
					  xstrdup("") :
					  headers_command(host);

	if (!version)
		return xasprintf("%s" INSTALL, headers);
	return xasprintf("%ssudo dkms install --force cspmu/%s", headers, version);
}

static struct obstacle absent_module(const struct host *host)
{
	AUTO_FREE char *source = dkms_version(host);
	AUTO_FREE_ALL char **others = host_find_all(host, MODULE_PATTERN, "*");

	if (source || *others)
		return (struct obstacle){
			.code = "module-not-built",
			.message = xasprintf("the cspmu module is not built for this kernel, %s",
					     host->release),
			.fix = rebuild_command(host),
		};
	return (struct obstacle){
		.code = "module-not-installed",
		.message = xstrdup("the cspmu module (package cspmu-dkms) is not installed"),
		.fix = rebuild_command(host),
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

static struct obstacle present_module(const struct host *host, const char *path, bool indexed)
{
	struct module_file file = module_examine(path);
	AUTO_FREE char *release = file.release;
	bool is_unsigned = release && !file.is_signed;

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
		.fix = xstrdup(indexed ? "" : "sudo depmod"),
	};
}

struct obstacle obstacle_find(const struct host *host)
{
	AUTO_FREE_ALL char **unindexed = host_find_all(host, MODULE_PATTERN, host->release);
	AUTO_FREE char *path = NULL;

	if (host_has(host, "/sys/module/cspmu") || !modules_are_visible(host))
		return (struct obstacle){ .code = "module-not-loaded",
					  .message = xstrdup("the cspmu module is not loaded"),
					  .fix = xstrdup("") };
	path = module_find(host, "cspmu");
	if (path)
		return present_module(host, path, true);
	if (!*unindexed)
		return absent_module(host);
	path = host_locate(host, *unindexed);
	return present_module(host, path, false);
}

void obstacle_release(struct obstacle *obstacle)
{
	free(obstacle->message);
	free(obstacle->fix);
}

char *obstacle_fix(const struct host *host, const struct obstacle *obstacle)
{
	const char *then = *obstacle->fix ? " && " : "", *module;
	char *fix;

	if (host_kernel_driver_owns(host) && !module_is_loaded(host, "arm_cspmu_module"))
		return xasprintf(
			"%s%ssudoedit /etc/default/grub, add initcall_blacklist=arm_cspmu_init to the kernel's command line (arm_cspmu is built in), update GRUB and reboot",
			obstacle->fix, then);
	if (obstacle->reboot)
		return xstrdup(obstacle->fix);
	if (!host_kernel_driver_owns(host))
		return xasprintf("%s%s" LOAD, obstacle->fix, then);
	/* If ours came second it has no devices, and only loading it again makes it look. */
	fix = xasprintf("%s%ssudo rmmod%s", obstacle->fix, then,
			module_is_loaded(host, "cspmu") ? " cspmu" : "");
	for (size_t i = 0; (module = vendor_module(i)); i++)
		if (module_is_loaded(host, module))
			xappend(&fix, " %s", module);
	xappend(&fix, " arm_cspmu_module && " LOAD);
	return fix;
}
