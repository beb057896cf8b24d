/* SPDX-License-Identifier: GPL-2.0-only */
/* Lists of capacities, and their file, whose lines are "[SOCKET] [LINK] RATE". */
#ifndef CSPMU_HOST_CAPACITY_FILE_H
#define CSPMU_HOST_CAPACITY_FILE_H

#include "metrics/plan.h"
#include "settings.h"

#define CAPACITY_PATH SETTINGS_FOLDER "/capacity"
#define CAPACITY_DRAM "dram"
#define EVERY_SOCKET (-1)

/**
 * struct capacity - one figure
 * @name: CAPACITY_DRAM, or a link as its metrics' names begin, such as "c2c0"; not owned
 * @socket: the socket's rank, or EVERY_SOCKET
 * @rate: bytes a second: of reads and writes together for DRAM, and each way for a link
 * @source: who says so
 */
struct capacity {
	const char *name;
	int socket;
	uint64_t rate;
	enum capacity_source source;
};

/* Where several apply to a socket, the first counts. */
struct capacities {
	struct capacity *items;
	size_t count;
};

void capacities_add(struct capacities *capacities, const char *name, int socket, uint64_t rate,
		    enum capacity_source source);
/* The figure that counts, or NULL if there is none. */
const struct capacity *capacities_get(const struct capacities *capacities, const char *name,
				      int socket);
void capacities_free(struct capacities *capacities);

/*
 * Add a file's figures, or after printing a fault none of them. A missing file has none. The machine
 * has @sockets sockets, or 0 if that is not known. Returns an exit status.
 */
int capacity_file_read(struct capacities *capacities, const char *path, int sockets,
		       enum capacity_source source);
/* Replace the file's lines for the DRAM of the sockets in @measured. Returns an exit status. */
int capacity_file_save(const struct capacities *measured, const char *path);

#endif
