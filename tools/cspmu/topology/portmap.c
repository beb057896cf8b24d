// SPDX-License-Identifier: GPL-2.0-only
/* Reading and updating the port map, whose lines are "ADDRESS SOCKET PORT [inferred]". */
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "names.h"
#include "portmap.h"

#define MOST_BYTES 65536
#define SEPARATORS " \t,;"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"
#define HEADING "# Root port, socket, and bit of nvidia_pcie's root_port mask. See cspmu-map(1).\n"

struct entry {
	struct pci_port *port; /* NULL for a line that names nothing on this machine */
	int socket;
	int number;
	bool inferred;
};

bool port_map_applies(const struct topology *topology)
{
	return topology_pcie_pmu(topology, CSPMU_DMA, -1, -1);
}

/* The file's text, empty if there is no file; NULL after printing why not. */
static char *read_map(const char *path)
{
	char *text = xcalloc(MOST_BYTES + 2, 1);
	FILE *file = fopen(path, "re");
	size_t size = file ? fread(text, 1, MOST_BYTES + 1, file) : 0;
	int status = EXIT_DONE;

	if (file ? ferror(file) : errno != ENOENT)
		status = fail("cannot read %s: %s", path, strerror(errno));
	else if (size > MOST_BYTES)
		status = fail("%s is over %d bytes, too long for a port map", path, MOST_BYTES);
	else if (strlen(text) < size)
		status = fail("%s is not plain text; if it is UTF-16, save it as UTF-8", path);
	if (file)
		fclose(file);
	if (!status)
		return text;
	free(text);
	return NULL;
}

/* With its ending, which may be LF, CRLF or CR. */
static size_t line_length(const char *text)
{
	size_t length = strcspn(text, "\r\n");

	length += text[length] == '\r';
	return length + (text[length] == '\n');
}

static bool parse_small(const char *word, int *value)
{
	if (strlen(word) > 4 || word[strspn(word, "0123456789")])
		return false;
	*value = (int)strtol(word, NULL, 10);
	return true;
}

static bool parse_line(const struct topology *topology, const char *text, struct entry *entry)
{
	size_t mark = strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3, count = 0;
	char *line = xstrndup(text + mark, strcspn(text + mark, "#\r\n")), *words[5], *rest;
	struct pci_address address;
	bool valid;

	while ((rest = strstr(line, NO_BREAK_SPACE)))
		memset(rest, ' ', 2);
	while (count < ARRAY_SIZE(words) &&
	       (words[count] = strtok_r(count ? NULL : line, SEPARATORS, &rest)))
		count++;
	*entry = (struct entry){ .inferred = count == 4 };
	valid = (count == 3 || (count == 4 && !strcasecmp(words[3], "inferred"))) &&
		pci_parse_address(words[0], &address) && address.segment >= 0 &&
		parse_small(words[1], &entry->socket) && parse_small(words[2], &entry->number);
	if (valid)
		topology_lookup(topology, address.text, &entry->port);
	free(line);
	return valid || !count;
}

/* Returns what is wrong with the entry, or NULL. */
static char *apply(struct topology *topology, const struct entry *entry)
{
	const struct metric_pmu *pmu = topology_pcie_pmu(topology, CSPMU_DMA, entry->socket, -1);
	struct pci_port *port = entry->port;

	if (!pmu)
		return xasprintf("socket %d has no PCIe PMU; sockets count from 0", entry->socket);
	if (entry->number > 63 || !(topology_all_ports(pmu) >> entry->number & 1))
		return xasprintf("%s has no port %d; its last is %d", pmu->id.name, entry->number,
				 __builtin_popcountll(topology_all_ports(pmu)) - 1);
	for (size_t i = 0; i < topology->nr_ports; i++) {
		const struct pci_port *other = &topology->ports[i];
		bool same_bit = other->dma == pmu && other->number == entry->number;

		if (other->dma && same_bit != (other == port))
			return xasprintf("an earlier line makes root port %s port %d of socket %d",
					 other->address, other->number, other->dma->id.socket);
	}
	port->dma = pmu;
	port->number = entry->number;
	port->inferred = entry->inferred;
	return NULL;
}

int port_map_load(struct topology *topology, const char *path)
{
	char *text, *fault = NULL;
	size_t number = 0;
	int status;

	path = path ?: PORT_MAP_PATH;
	text = read_map(path);
	if (!text)
		return EXIT_FAILED;
	for (const char *line = text; *line && !fault; line += line_length(line), number++) {
		struct entry entry;

		if (!parse_line(topology, line, &entry))
			fault = xstrdup("expected a PCI address, a socket and a port, "
					"such as \"0002:00:00.0 0 2\"");
		else if (entry.port)
			fault = apply(topology, &entry);
	}
	status = fault ? fail("%s:%zu: %s", path, number, fault) : EXIT_DONE;
	free(fault);
	free(text);
	return status;
}

static void write_map(FILE *out, const struct topology *topology, const char *old,
		      const struct entry *fresh)
{
	bool open_line = false;

	fputs(*old ? "" : HEADING, out);
	for (size_t length; *old; old += length) {
		struct entry entry;

		length = line_length(old);
		if (parse_line(topology, old, &entry) && entry.port == fresh->port)
			continue;
		fwrite(old, 1, length, out);
		open_line = !strchr("\r\n", old[length - 1]);
	}
	fprintf(out, "%s%s %d %d inferred\n", open_line ? "\n" : "", fresh->port->address,
		fresh->socket, fresh->number);
}

/* Through a new file, so that a full disk or a kill leaves the old map. */
static int replace_map(const struct topology *topology, const char *path, const char *old,
		       const struct entry *fresh)
{
	char *temporary = xasprintf("%s.XXXXXX", path);
	int fd = mkostemp(temporary, O_CLOEXEC), error = 0;
	FILE *out = fd < 0 ? NULL : fdopen(fd, "w");
	struct stat file;

	if (!out) {
		error = errno;
	} else {
		write_map(out, topology, old, fresh);
		if (fflush(out) || fchmod(fd, stat(path, &file) ? 0644 : file.st_mode & 0777) ||
		    fsync(fd) || rename(temporary, path))
			error = errno;
		fclose(out);
	}
	if (error && fd >= 0)
		unlink(temporary);
	free(temporary);
	return error ? fail("cannot write %s: %s", path, strerror(error)) : EXIT_DONE;
}

int port_map_store(const struct topology *topology, const char *path, const struct pci_port *port,
		   const struct metric_pmu *pmu, int number)
{
	const struct entry fresh = { (struct pci_port *)port, pmu->id.socket, number, true };
	char *real = realpath(path ?: PORT_MAP_PATH, NULL) ?: xstrdup(path ?: PORT_MAP_PATH);
	char *copy = xstrdup(real), *folder = dirname(copy), *old;
	int lock, status = EXIT_FAILED;

	/* A failure of these shows when the file is written. The lock keeps two runs' entries. */
	mkdir(folder, 0755);
	lock = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (lock >= 0)
		flock(lock, LOCK_EX);
	old = read_map(real);
	if (old)
		status = replace_map(topology, real, old, &fresh);
	if (lock >= 0)
		close(lock);
	free(old);
	free(copy);
	free(real);
	return status;
}
