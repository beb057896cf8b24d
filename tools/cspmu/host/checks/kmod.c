// SPDX-License-Identifier: GPL-2.0-only
/*
 * Asking libkmod. It brings libcrypto, libzstd and liblzma with it, and loading those takes longer
 * than all the rest of starting "cspmu stat". So it is loaded only when there is a fault to explain.
 */
#include <dlfcn.h>
#include <libkmod.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/message.h"
#include "kmod.h"

#define LIBKMOD "libkmod.so.2"
#define MODPROBE_FILES "/{etc,run,usr/local/lib,usr/lib,lib}/modprobe.d/*.conf"

/* The library's function kmod_<name>, with its own type. */
#define KMOD(name) ((typeof(&kmod_##name))dlsym(library(), "kmod_" #name))

static void *library(void)
{
	static void *handle;
	static bool tried;

	if (!tried) {
		handle = dlopen(LIBKMOD, RTLD_LAZY);
		if (!handle)
			warning("cannot tell which kernel modules are installed: %s", dlerror());
	}
	tried = true;
	return handle;
}

bool modules_are_visible(const struct host *host)
{
	return host->root && library();
}

/* @config lists the files of modprobe.d to read, then NULL. */
static struct kmod_ctx *open_context(const char *modules, const char *const *config)
{
	struct kmod_ctx *context = KMOD(new)(modules, config);

	if (!context)
		die("out of memory");
	KMOD(set_log_priority)(context, 0);
	return context;
}

char *module_find(const struct host *host, const char *name)
{
	AUTO_FREE char *modules = NULL;
	struct kmod_module *module;
	struct kmod_ctx *context;
	char *found = NULL;

	if (!modules_are_visible(host))
		return NULL;
	modules = xasprintf("%s/lib/modules/%s", host->root, host->release);
	context = open_context(modules, (const char *[]){ NULL });
	if (!KMOD(module_new_from_name)(context, name, &module)) {
		const char *path = KMOD(module_get_path)(module);

		if (path && !access(path, F_OK))
			found = xstrdup(path);
		KMOD(module_unref)(module);
	}
	KMOD(unref)(context);
	return found;
}

struct module_file module_examine(const char *path)
{
	struct kmod_ctx *context = open_context("/dev/null", (const char *[]){ NULL });
	struct kmod_list *facts = NULL;
	struct module_file file = {};
	struct kmod_module *module;

	if (!KMOD(module_new_from_path)(context, path, &module)) {
		KMOD(module_get_info)(module, &facts);
		KMOD(module_unref)(module);
	}
	for (struct kmod_list *fact = facts; fact; fact = KMOD(list_next)(facts, fact)) {
		const char *key = KMOD(module_info_get_key)(fact);
		const char *value = KMOD(module_info_get_value)(fact);

		file.is_signed |= !strcmp(key, "sig_id");
		if (!file.release && !strcmp(key, "vermagic"))
			file.release = xstrndup(value, strcspn(value, " "));
	}
	KMOD(module_info_free_list)(facts);
	KMOD(unref)(context);
	return file;
}

/* libkmod always adds the running kernel's command line, so the count need not start at 0. */
static size_t count_blacklistings(const char *const *config, const char *name)
{
	struct kmod_ctx *context = open_context("/dev/null", config);
	struct kmod_config_iter *entries = KMOD(config_get_blacklists)(context);
	size_t count = 0;

	while (KMOD(config_iter_next)(entries))
		count += !strcmp(KMOD(config_iter_get_key)(entries), name);
	KMOD(config_iter_free_iter)(entries);
	KMOD(unref)(context);
	return count;
}

/* A file hides those of its name in the later folders. */
static bool is_hidden(char *const *files, char *const *file)
{
	for (; files < file; files++)
		if (!strcmp(basename(*files), basename(*file)))
			return true;
	return false;
}

char *module_blacklisted_by(const struct host *host, const char *name)
{
	AUTO_FREE_ALL char **files = host_find_all(host, MODPROBE_FILES);
	size_t without_files;

	if (!*files || !modules_are_visible(host))
		return NULL;
	without_files = count_blacklistings((const char *[]){ NULL }, name);
	for (char **file = files; *file; file++) {
		AUTO_FREE char *path = host_locate(host, *file);

		if (!is_hidden(files, file) &&
		    count_blacklistings((const char *[]){ path, NULL }, name) > without_files)
			return xstrdup(*file);
	}
	return NULL;
}
