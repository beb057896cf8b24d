// SPDX-License-Identifier: GPL-2.0-only
/* Reading sysfs. */
#include <ctype.h>
#include <dirent.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "sysfs.h"

/* A copy of /sys can hold anything, such as a link to /dev/zero. */
#define READ_LIMIT (16 << 20)
/* Far more CPUs or nodes than Linux can be built for. */
#define MOST_IDS 65536

/* A copy can hold a FIFO, which must not block us. */
static int open_file(const char *folder, const char *file)
{
	char *path = xasprintf("%s/%s", folder, file);
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	free(path);
	return fd;
}

/* Files in /proc and /sys do not know their size. */
char *sysfs_read(const char *folder, const char *file, size_t *size)
{
	int fd = open_file(folder, file);
	size_t room = 0, used = 0;
	char *data = NULL;
	ssize_t length;

	if (fd < 0)
		return NULL;
	do {
		if (used == room) {
			room = room ? 2 * room : 4096;
			data = xreallocarray(data, room + 1, 1);
		}
		length = read(fd, data + used, room - used);
		used += MAX(length, 0);
	} while (length > 0 && used < READ_LIMIT);
	close(fd);
	if (length) {
		free(data);
		return NULL;
	}
	data[used] = '\0';
	if (size)
		*size = used;
	return data;
}

bool sysfs_text(const char *folder, const char *file, char *text, size_t size)
{
	int fd = open_file(folder, file);
	ssize_t length;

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

char *sysfs_value(const char *folder, const char *file, const char *label)
{
	char *text = sysfs_read(folder, file, NULL);
	char *value = text ? strstr(text, label) : NULL;

	if (value) {
		value += strlen(label);
		value += strspn(value, " \t");
		value = xstrndup(value, strcspn(value, "\n"));
	}
	free(text);
	return value;
}

static bool take_id(char **text, long *id)
{
	if (!isdigit((unsigned char)**text))
		return false;
	*id = strtol(*text, text, 10);
	return *id < MOST_IDS;
}

bool id_list_parse(const char *text, struct id_list *list)
{
	char *next = (char *)text;
	long first = 0, last = -1;

	*list = (struct id_list){};
	while (*next) {
		bool valid = take_id(&next, &first) && first > last;

		last = first;
		if (valid && *next == '-') {
			next++;
			valid = take_id(&next, &last) && last >= first;
		}
		if (!valid) {
			id_list_free(list);
			return false;
		}
		while (first <= last)
			*ARRAY_APPEND(list->ids, list->count) = (int)first++;
		next += *next == ',';
	}
	return true;
}

bool sysfs_ids(const char *folder, const char *file, struct id_list *list)
{
	char text[4096];

	*list = (struct id_list){};
	return sysfs_text(folder, file, text, sizeof(text)) && id_list_parse(text, list);
}

bool id_list_has(const struct id_list *list, int id)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->ids[i] == id)
			return true;
	return false;
}

void id_list_free(struct id_list *list)
{
	free(list->ids);
	*list = (struct id_list){};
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
