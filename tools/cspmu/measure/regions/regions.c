// SPDX-License-Identifier: GPL-2.0-only
/* Admitting a job's processes to the shared table, and clearing up after those that end. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "collector.h"
#include "common/message.h"
#include "host/descriptors.h"
#include "peers.h"
#include "regions.h"

/* After this long without the lock, go back to counting and try again later. */
#define LOCK_WAIT_NS (10 * NS_PER_MS)
#define MOST_ANCESTORS 1000

/**
 * struct marking_process - a process that has called a marker; its index is its number in the table
 * @pid: its pid, or 0 for a number that is free
 * @watch: readable once it has ended
 */
struct marking_process {
	pid_t pid;
	int watch;
};

/**
 * struct region_server - the regions of one measurement
 * @plan: the plan
 * @find: gives its groups' descriptors
 * @context: for @find
 * @peers: the socket, and the processes that have used it
 * @variable: tells the job the socket's name
 * @table: the shared table; it is made when the first process connects
 * @table_fd: its descriptor
 * @runs_on: for each group, what @find said
 * @collector: reads the table
 * @processes: those that use the table
 * @nr_processes: how many numbers have been given out
 * @refusal: why a process of the job was turned away, or NULL
 * @counting: see region_server_set_counting()
 * @pending: what has been collected in this interval so far
 * @collected: the previous interval's regions
 */
struct region_server {
	const struct plan *plan;
	group_finder *find;
	const void *context;
	struct peers peers;
	char *variable;
	struct table_access table;
	int table_fd;
	bool runs_on[TABLE_MOST_GROUPS];
	struct collector *collector;
	struct marking_process *processes;
	size_t nr_processes;
	char *refusal;
	bool counting;
	struct regions pending;
	struct regions collected;
};

struct region_server *region_server_open(const struct plan *plan, group_finder *find,
					 const void *context)
{
	struct region_server *server = xcalloc(1, sizeof(*server));
	struct table_layout *layout = &server->table.layout;
	uint64_t name = 0;

	server->plan = plan;
	server->find = find;
	server->context = context;
	server->counting = true;
	server->table_fd = -1;
	layout->version = TABLE_VERSION;
	layout->process = TABLE_MOST_PROCESSES;
	for (size_t first = 0; first < plan->nr_events; first += plan_group_size(plan, first))
		if (layout->nr_groups++ < TABLE_MOST_GROUPS)
			layout->groups[layout->nr_groups - 1] =
				(struct table_group){ 0, plan_group_size(plan, first), -1 };
	/* A random name cannot be taken beforehand, nor be found again by a rank on another node. */
	if (getrandom(&name, sizeof(name), 0) == sizeof(name)) {
		server->variable = xasprintf(TABLE_VARIABLE "=cspmu-regions-%016" PRIx64, name);
		if (peers_listen(&server->peers, strchr(server->variable, '=') + 1))
			return server;
	}
	note("cannot listen for regions: %s", descriptors_strerror(errno));
	free(server->variable);
	free(server);
	return NULL;
}

void region_server_close(struct region_server *server)
{
	if (!server)
		return;
	if (server->table.head) {
		server->table.head->closed = true;
		close(server->table_fd);
	}
	peers_close(&server->peers);
	for (size_t i = 0; i < server->nr_processes; i++)
		if (server->processes[i].pid)
			close(server->processes[i].watch);
	collector_free(server->collector);
	cspmu__table_unmap(&server->table);
	regions_clear(&server->pending);
	regions_clear(&server->collected);
	free(server->processes);
	free(server->refusal);
	free(server->variable);
	free(server);
}

const char *region_server_variable(const struct region_server *server)
{
	return server ? server->variable : NULL;
}

int region_server_fd(const struct region_server *server)
{
	return server ? server->peers.events : -1;
}

/* A group that was opened again may have its old descriptor's number, but never its id. */
static void identify_groups(struct region_server *server)
{
	struct table_layout *layout = &server->table.layout;

	for (size_t i = 0, leader = 0; i < layout->nr_groups; leader += layout->groups[i++].size) {
		struct table_group *group = &layout->groups[i];
		uint64_t old_id = group->id;

		group->fd = server->find(server->context, leader, &server->runs_on[i]);
		group->id = cspmu__event_id(group->fd);
		if (group->id && group->id != old_id)
			fcntl(group->fd, F_SETSIG, TABLE_GROUP_MARK);
		layout->generation += group->id != old_id;
	}
	server->table.head->generation = layout->generation;
}

/* Given a group that has died with its CPU, a process would ask for another at every call. */
static void withhold_dead_groups(const struct table_access *table, struct table_layout *layout)
{
	uint64_t *reading = xcalloc(table->nr_words, sizeof(*reading));
	const uint64_t *words = reading + WORD_FIRST_GROUP;

	cspmu__table_read(table, reading, NULL);
	for (size_t i = 0; i < layout->nr_groups; i++) {
		layout->groups[i].id = words[GROUP_ID];
		words += GROUP_FIRST_COUNT + layout->groups[i].size;
	}
	free(reading);
}

/* The seals keep the job from shrinking the table, which would end us with SIGBUS. */
static bool make_table(struct region_server *server)
{
	int fd = memfd_create("cspmu-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING), error;

	cspmu__table_measure(&server->table);
	if (fd < 0)
		return false;
	if (ftruncate(fd, table_size(&server->table)) ||
	    fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) ||
	    !cspmu__table_map(&server->table, fd)) {
		error = errno;
		close(fd);
		errno = error;
		return false;
	}
	server->table_fd = fd;
	server->collector = collector_new(server->plan, &server->table, server->runs_on);
	return true;
}

static bool send_table(struct region_server *server, int connection, uint32_t process)
{
	union table_descriptors control = {};
	struct table_layout layout;
	struct iovec data = { &layout, sizeof(layout) };
	struct msghdr message = { .msg_iov = &data, .msg_iovlen = 1, .msg_control = &control };
	int fds[TABLE_MOST_GROUPS + 1] = { server->table_fd };
	size_t nr_fds = 1;

	identify_groups(server);
	layout = server->table.layout;
	layout.process = process;
	withhold_dead_groups(&server->table, &layout);
	for (size_t i = 0; i < layout.nr_groups; i++)
		if (layout.groups[i].id)
			fds[nr_fds++] = layout.groups[i].fd;
	control.header.cmsg_level = SOL_SOCKET;
	control.header.cmsg_type = SCM_RIGHTS;
	control.header.cmsg_len = CMSG_LEN(nr_fds * sizeof(int));
	memcpy(CMSG_DATA(&control.header), fds, nr_fds * sizeof(int));
	message.msg_controllen = CMSG_SPACE(nr_fds * sizeof(int));
	return sendmsg(connection, &message, MSG_DONTWAIT | MSG_NOSIGNAL) >= 0;
}

static pid_t parent_of(pid_t pid)
{
	char path[32], text[512] = "";
	const char *name_end;
	int fd, parent = 0;

	snprintf(path, sizeof(path), "/proc/%d/stat", pid);
	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return 0;
	name_end = read(fd, text, sizeof(text) - 1) > 0 ? strrchr(text, ')') : NULL;
	close(fd);
	return name_end && sscanf(name_end, ") %*c %d", &parent) == 1 ? parent : 0;
}

static bool is_our_descendant(pid_t pid)
{
	for (int steps = 0; pid > 0 && steps < MOST_ANCESTORS; steps++) {
		pid = parent_of(pid);
		if (pid == getpid())
			return true;
	}
	return false;
}

static void refuse(struct region_server *server, char *reason)
{
	free(server->refusal);
	server->refusal = reason;
}

/* The number that the process already has, or a free one, which may be past the last in use. */
static size_t choose_number(const struct region_server *server, pid_t pid)
{
	size_t chosen = server->nr_processes;

	for (size_t i = 0; i < server->nr_processes; i++) {
		if (server->processes[i].pid == pid)
			return i;
		if (!server->processes[i].pid)
			chosen = i;
	}
	return chosen;
}

/* Returns 0 or an errno. */
static int admit(struct region_server *server, int connection, pid_t pid, size_t number)
{
	struct marking_process *process;

	if (!server->table.head && !make_table(server))
		return errno;
	if (number == server->nr_processes)
		ARRAY_APPEND(server->processes, server->nr_processes)->pid = 0;
	process = &server->processes[number];
	if (!process->pid) {
		process->watch = peers_watch_process(&server->peers, pid, number);
		if (process->watch < 0)
			return errno;
		process->pid = pid;
	}
	return send_table(server, connection, number) ? 0 : errno;
}

/* Our own user is served. So is any user that a command of root's has become, as under runuser. */
static void answer(struct region_server *server, int connection)
{
	struct ucred peer = cspmu__socket_peer(connection);
	size_t number = choose_number(server, peer.pid);
	bool same_user = peer.uid == geteuid();
	int error;

	if (!peer.pid || (!same_user && !is_our_descendant(peer.pid)))
		return;
	if (!same_user && geteuid()) {
		refuse(server, xasprintf("it runs as another user, %u", peer.uid));
	} else if (server->table.layout.nr_groups > TABLE_MOST_GROUPS) {
		refuse(server, xasprintf("regions can be measured with at most %d groups of events",
					 TABLE_MOST_GROUPS));
	} else if (number == TABLE_MOST_PROCESSES) {
		refuse(server, xasprintf("at most %d processes can mark regions at once",
					 TABLE_MOST_PROCESSES));
	} else {
		error = admit(server, connection, peer.pid, number);
		if (error == EPIPE || error == ESRCH)
			refuse(server, xstrdup("it did not wait for cspmu's answer"));
		else if (error)
			refuse(server, xstrdup(descriptors_strerror(error)));
	}
}

/* A process that cannot be evicted yet keeps its descriptor readable, and so is tried again. */
static void evict_ended(struct region_server *server)
{
	uint32_t numbers[PEERS_AT_ONCE];
	size_t count = peers_ready(&server->peers, numbers);

	if (count)
		identify_groups(server);
	for (size_t i = 0; i < count; i++) {
		if (!cspmu__table_evict(&server->table, numbers[i], LOCK_WAIT_NS))
			continue;
		peers_unwatch(&server->peers, server->processes[numbers[i]].watch);
		server->processes[numbers[i]].pid = 0;
	}
}

void region_server_serve(struct region_server *server)
{
	int connection;

	if (!server)
		return;
	/* First, so that a region left by one process is closed before the next one can enter it. */
	evict_ended(server);
	connection = peers_accept(&server->peers);
	if (connection < 0)
		return;
	answer(server, connection);
	close(connection);
}

static void update(struct region_server *server)
{
	if (!server->table.head)
		return;
	evict_ended(server);
	identify_groups(server);
	collector_update(server->collector, &server->pending, server->counting);
}

void region_server_set_counting(struct region_server *server, bool counting)
{
	if (!server || counting == server->counting)
		return;
	update(server);
	server->counting = counting;
}

/* Returns whether the regions may lack some of their calls. */
static bool warn_of_problems(const struct region_server *server)
{
	static const struct table_head no_table;
	const struct table_head *head = server->table.head ?: &no_table;

	if (head->problems[PROBLEM_BAD_NAME])
		warning("a region was not measured, because its name is empty or longer than %d bytes",
			CSPMU_MAX_REGION_NAME);
	if (head->problems[PROBLEM_TOO_MANY_NAMES])
		warning("the job has more than %d regions, and the later ones were not measured",
			CSPMU_MAX_REGIONS);
	if (head->problems[PROBLEM_NOT_BEGUN])
		warning("a process ended a region that it had not begun");
	if (head->problems[PROBLEM_STALLED])
		warning("a process was stopped inside a marker and held up the others, so regions were not measured from then on; all are marked as left open");
	if (server->refusal || head->problems[PROBLEM_PROCESS_LOST])
		warning("the regions of a process were not measured, so all are marked as left open: %s",
			server->refusal ?:
				"it ran out of descriptors or memory, or its libcspmu is from another release");
	return server->refusal || head->problems[PROBLEM_PROCESS_LOST] ||
	       head->problems[PROBLEM_STALLED];
}

const struct regions *region_server_collect(struct region_server *server, bool last)
{
	static const struct regions none;

	if (!server)
		return &none;
	/* A process that gave up while we were stopped is still in the socket's queue. */
	if (last)
		region_server_serve(server);
	if (last && server->table.head)
		server->table.head->closed = true;
	update(server);
	if (last) {
		bool incomplete = warn_of_problems(server);

		if (server->collector)
			collector_finish(server->collector, &server->pending, incomplete);
	}
	regions_clear(&server->collected);
	server->collected = server->pending;
	server->pending = (struct regions){};
	return &server->collected;
}
