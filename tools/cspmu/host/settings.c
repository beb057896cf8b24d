// SPDX-License-Identifier: GPL-2.0-only
/* Reading and updating the files in /etc/cspmu. */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "settings.h"

#define MOST_BYTES 65536
#define LOCK_TRIES 300
#define LOCK_PAUSE_US 10000
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

char *settings_read(const char *path, const char *kind)
{
	FILE *file = fopen(path, "re");
	int status = EXIT_DONE;
	char *text;
	size_t size;

	if (!file && errno == ENOENT)
		return xstrdup("");
	text = xcalloc(MOST_BYTES + 2, 1);
	size = file ? fread(text, 1, MOST_BYTES + 1, file) : 0;
	if (!file || ferror(file))
		status = fail("cannot read %s: %s", path, strerror(errno));
	else if (size > MOST_BYTES)
		status = fail("%s is over %d bytes, too long for %s", path, MOST_BYTES, kind);
	else if (strlen(text) < size)
		status = fail("%s is not plain text; if it is UTF-16, save it as UTF-8", path);
	if (file)
		fclose(file);
	if (!status)
		return text;
	free(text);
	return NULL;
}

size_t settings_line_length(const char *text)
{
	size_t length = strcspn(text, "\r\n");

	length += text[length] == '\r';
	return length + (text[length] == '\n');
}

char *settings_line(const char *text)
{
	size_t mark = strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3;
	char *line = xstrndup(text + mark, strcspn(text + mark, "#\r\n")), *space;

	while ((space = strstr(line, NO_BREAK_SPACE)))
		memset(space, ' ', 2);
	return line;
}

/* Remove the lines that are replaced from @text. */
static void drop_lines(char *text, bool (*is_replaced)(const char *line, const void *context),
		       const void *context)
{
	while (*text) {
		size_t length = settings_line_length(text);

		if (is_replaced ? is_replaced(text, context) : *text != '#')
			memmove(text, text + length, strlen(text + length) + 1);
		else
			text += length;
	}
}

static int replace_file(const char *path, const char *kept, const char *lines)
{
	bool open_line = *kept && !strchr("\r\n", kept[strlen(kept) - 1]);
	char *temporary = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC), error = 0;
	struct stat file;

	if (fd < 0 || dprintf(fd, "%s%s%s", kept, open_line ? "\n" : "", lines) < 0 ||
	    fchmod(fd, stat(path, &file) ? 0644 : file.st_mode & 0777) || fsync(fd) ||
	    rename(temporary, path))
		error = errno;
	if (fd >= 0)
		close(fd);
	if (error && fd >= 0)
		unlink(temporary);
	free(temporary);
	return error ? fail("cannot write %s: %s", path, strerror(error)) : EXIT_DONE;
}

/* The lock keeps the lines of two runs at once. Any user can take it, so root waits only so long. */
static int lock_folder(const char *folder)
{
	int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC), tries = LOCK_TRIES;

	while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK && tries--)
		usleep(LOCK_PAUSE_US);
	return fd;
}

int settings_update(const char *path, const char *kind, const char *heading, const char *lines,
		    bool (*is_replaced)(const char *line, const void *context), const void *context)
{
	char *real = realpath(path, NULL) ?: xstrdup(path);
	char *copy = xstrdup(real), *folder = dirname(copy), *old = NULL;
	int lock, status = EXIT_FAILED;
	struct stat file;

	/* Every user must be able to read the folder, whatever root's umask is. */
	if (!mkdir(folder, 0755))
		chmod(folder, 0755);
	lock = lock_folder(folder);
	/* The rename would put a plain file in the place of a device such as /dev/null. */
	if (!stat(real, &file) && !S_ISREG(file.st_mode))
		note("cannot write %s: it is not a regular file", path);
	else
		old = settings_read(real, kind);
	if (old) {
		const char *kept = *old ? old : heading;

		drop_lines(old, is_replaced, context);
		status = replace_file(real, kept, lines);
	}
	if (lock >= 0)
		close(lock);
	free(old);
	free(copy);
	free(real);
	return status;
}
