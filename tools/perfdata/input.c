// SPDX-License-Identifier: GPL-2.0-only
/* Opening files, pipes and directories, and reading their bytes. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "internal.h"

#define SPOOL_BUFFER (1 << 16)

bool perfdata_is_recording(const char *path)
{
	struct stat status;
	u8 magic[MAGIC_SIZE];
	FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;
	bool found = file && fread(magic, sizeof(magic), 1, file) && is_magic(magic);

	if (file)
		fclose(file);
	return found;
}

int part_read(const struct perfdata *data, const struct part *part, u64 offset, void *buffer,
	      size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = pread(part->fd, (u8 *)buffer + done, size - done, offset + done);

		if (got < 0 && errno == EINTR)
			continue;
		if (got <= 0) {
			fail("cannot read %s at offset %" PRIu64 ": %s", data->path, offset + done,
			     got ? strerror(errno) : "the file ends there");
			return -1;
		}
		done += got;
	}
	return 0;
}

int perfdata_read(const struct perfdata *data, u64 offset, void *buffer, size_t size)
{
	return part_read(data, data->reader->parts, offset, buffer, size);
}

static FILE *temporary_file(void)
{
	const char *folder = getenv("TMPDIR");
	/* /tmp is often in memory, and recordings are large. */
	const char *fallback = access("/var/tmp", W_OK) ? "/tmp" : "/var/tmp";
	char *path = xasprintf("%s/cspmu-report.XXXXXX", folder && *folder ? folder : fallback);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		fail("cannot make %s to hold the piped recording: %s; set TMPDIR to another folder",
		     path, strerror(errno));
	else
		unlink(path);
	free(path);
	return fd < 0 ? NULL : fdopen(fd, "w");
}

/* Return: a file with all that @fd delivers, or -1. What is no recording is not read to its end. */
static int spool(const struct perfdata *data, int fd)
{
	FILE *copy = temporary_file();
	u8 buffer[SPOOL_BUFFER], magic[MAGIC_SIZE];
	size_t seen = 0;
	ssize_t got;
	int result = -1;

	if (!copy)
		return -1;
	while ((got = TEMP_FAILURE_RETRY(read(fd, buffer, sizeof(buffer)))) > 0) {
		size_t more = MIN((size_t)got, sizeof(magic) - seen);

		memcpy(magic + seen, buffer, more);
		seen += more;
		if (!fwrite(buffer, got, 1, copy) || (seen == sizeof(magic) && !is_magic(magic)))
			break;
	}
	if (got < 0)
		fail("cannot read %s: %s", data->path, strerror(errno));
	else if (!flush_output(copy, "the temporary copy of the pipe (see TMPDIR)"))
		result = fcntl(fileno(copy), F_DUPFD_CLOEXEC, 0);
	fclose(copy);
	return result;
}

/* Takes over @fd. */
static int add_part(struct perfdata *data, int fd)
{
	struct reader *reader = data->reader;
	struct stat status;
	struct part *part;

	if (!fstat(fd, &status) && !S_ISREG(status.st_mode)) {
		int copy = spool(data, fd);

		close(fd);
		if (copy < 0)
			return -1;
		fd = copy;
	}
	part = ARRAY_APPEND(reader->parts, reader->nr_parts);
	part->fd = fd;
	if (!fstat(fd, &status)) {
		part->size = status.st_size;
		data->written_ns = MAX(data->written_ns,
				       status.st_mtim.tv_sec * NS_PER_S + status.st_mtim.tv_nsec);
	}
	part->end = part->size;
	part->open_ended = true;
	return 0;
}

/* "data" has the header; "data.0", "data.1" and so on have nothing but records. */
static int open_directory(struct perfdata *data, int directory)
{
	char name[32] = "data";

	for (unsigned int i = 0;; i++) {
		int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);

		if (fd < 0 && errno == ENOENT && i)
			return 0;
		if (fd < 0) {
			fail("%s is a directory, but not a recording: cannot open %s in it: %s",
			     data->path, name, strerror(errno));
			return -1;
		}
		if (add_part(data, fd))
			return -1;
		snprintf(name, sizeof(name), "data.%u", i);
	}
}

int input_open(struct perfdata *data, const char *path)
{
	bool standard = !strcmp(path, "-");
	int fd = standard ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	struct stat status;
	int result;

	data->path = intern(standard ? "standard input" : path);
	if (fd < 0) {
		fail("cannot open %s: %s", data->path, strerror(errno));
		return -1;
	}
	if (fstat(fd, &status) || !S_ISDIR(status.st_mode))
		return add_part(data, fd);
	result = open_directory(data, fd);
	close(fd);
	return result;
}
