// SPDX-License-Identifier: GPL-2.0-only
/* Reading sysfs. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "sysfs.h"

bool sysfs_text(const char *folder, const char *file, char *text, size_t size)
{
	char *path = xasprintf("%s/%s", folder, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	ssize_t length;

	free(path);
	if (fd < 0)
		return false;
	length = read(fd, text, size - 1);
	close(fd);
	if (length < 0)
		return false;
	while (length && isspace((unsigned char)text[length - 1]))
		length--;
	text[length] = '\0';
	return true;
}

long long sysfs_number(const char *folder, const char *file, long long otherwise)
{
	char text[32], *end;
	long long value;

	if (!sysfs_text(folder, file, text, sizeof(text)))
		return otherwise;
	value = strtoll(text, &end, 0);
	return end == text || *end ? otherwise : value;
}

bool sysfs_exists(const char *folder, const char *file)
{
	char *path = xasprintf("%s/%s", folder, file);
	bool exists = !access(path, F_OK);

	free(path);
	return exists;
}

char *sysfs_resolve(const char *folder, const char *file)
{
	char *path = xasprintf("%s/%s", folder, file);
	char *real = realpath(path, NULL);

	free(path);
	return real;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

char **sysfs_list(const char *folder, const char *subfolder)
{
	char *path = xasprintf("%s/%s", folder, subfolder);
	struct dirent **entries = NULL;
	int count = scandir(path, &entries, is_visible, versionsort);
	char **names = xcalloc(MAX(count, 0) + 1, sizeof(*names));

	for (int i = 0; i < count; i++) {
		names[i] = xstrdup(entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
	free(path);
	return names;
}

void sysfs_list_free(char **names)
{
	for (char **name = names; *name; name++)
		free(*name);
	free(names);
}
