// SPDX-License-Identifier: GPL-2.0-only
/*
 * How the ranks on a node agree which of them measures. They all try to listen on one socket, whose
 * name comes from the user and the job. The one that succeeds measures, and the others connect to it.
 */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/message.h"
#include "common/units.h"
#include "host/descriptors.h"
#include "launcher.h"
#include "lib/regions/socket.h"
#include "peers.h"
#include "ranks.h"
#include "stand-in.h"

/* How long to wait for ranks that the launcher has announced, which may not run cspmu at all. */
#define ARRIVAL_SECONDS 10
/* How long the end of our own command may be kept from the launcher, while other ranks run. */
#define LINGER_SECONDS 5
/* A rank that has taken the name begins to listen a moment later. */
#define MOST_TRIES 1000
#define TRY_AGAIN_US 10000
#define MOST_NAMES 64
#define LINGER_TIMER_TAG (UINT32_MAX - 1)

/**
 * enum rank_verdict - what a rank that asks to join is to do
 * @VERDICT_NONE: ask again; the measurement was over
 * @VERDICT_ELSEWHERE: try another socket; a second measurement runs beside this one
 * @VERDICT_WAIT: wait for VERDICT_RUN; if that never comes, the measurement could not start
 * @VERDICT_RUN: run the command
 */
enum rank_verdict {
	VERDICT_NONE,
	VERDICT_ELSEWHERE,
	VERDICT_WAIT,
	VERDICT_RUN,
};

/**
 * struct rank_answer - what the measuring rank tells another
 * @verdict: an enum rank_verdict
 * @variable: for the command's environment, or empty
 */
struct rank_answer {
	uint8_t verdict;
	char variable[127];
};

/**
 * struct other_rank - a rank that has connected to us
 * @rank: its local rank
 * @connection: -1 once it has been told to run
 * @watch: readable once its command has ended; -1 if it is not running
 */
struct other_rank {
	int rank;
	int connection;
	int watch;
};

/**
 * struct ranks - the state of the rank that measures
 * @self: this rank
 * @peers: the socket, and the other ranks' processes
 * @others: the ranks that have connected
 * @nr_others: how many
 * @nr_running: how many of them are part of this measurement, and have not ended
 * @answer: what they are told
 * @stand_in: the process that the launcher watches, if that is not this one; else 0
 * @status: that of our own command, or -1 until it has ended
 * @linger_timer: -1, or readable LINGER_SECONDS after that
 */
struct ranks {
	struct local_rank self;
	struct peers peers;
	struct other_rank *others;
	size_t nr_others;
	size_t nr_running;
	struct rank_answer answer;
	pid_t stand_in;
	int status;
	int linger_timer;
};

bool ranks_are_several(void)
{
	struct local_rank self = launcher_local_rank();

	return self.count > 1 || self.rank > 0;
}

bool ranks_span_nodes(void)
{
	return launcher_local_rank().spans_nodes;
}

static void send_answer(int *connection, const struct rank_answer *answer)
{
	send(*connection, answer, sizeof(*answer), MSG_DONTWAIT | MSG_NOSIGNAL);
	if (answer->verdict == VERDICT_WAIT)
		return;
	close(*connection);
	*connection = -1;
}

static void stop_watching(struct ranks *ranks, struct other_rank *other)
{
	if (other->watch < 0)
		return;
	peers_unwatch(&ranks->peers, other->watch);
	other->watch = -1;
	ranks->nr_running--;
}

/* -1 if the connection is not from a rank of our user's. */
static int receive_rank(int connection)
{
	struct pollfd readable = { connection, POLLIN };
	int rank;

	if (cspmu__socket_peer(connection).uid != geteuid() ||
	    poll(&readable, 1, ARRIVAL_SECONDS * 1000) != 1 ||
	    recv(connection, &rank, sizeof(rank), 0) != sizeof(rank))
		return -1;
	return rank;
}

static const struct other_rank *find_rank(const struct ranks *ranks, int rank)
{
	for (size_t i = 0; i < ranks->nr_others; i++)
		if (ranks->others[i].rank == rank)
			return &ranks->others[i];
	return NULL;
}

static bool is_running(const struct other_rank *other)
{
	return other->watch >= 0 && !poll(&(struct pollfd){ other->watch, POLLIN }, 1, 0);
}

static void admit(struct ranks *ranks, int connection)
{
	int rank = receive_rank(connection);
	const struct other_rank *earlier = find_rank(ranks, rank);
	bool ours = rank == ranks->self.rank;
	struct other_rank *other;

	if (rank < 0 || (ours && ranks->status < 0) || (earlier && is_running(earlier))) {
		send_answer(&connection, &(struct rank_answer){ VERDICT_ELSEWHERE });
		return;
	}
	other = ARRAY_APPEND(ranks->others, ranks->nr_others);
	*other = (struct other_rank){ rank, connection, -1 };
	/* It has gone on to a script's next measurement, and waits unanswered for this one to end. */
	if (ours || earlier)
		return;
	other->watch = peers_watch_process(&ranks->peers, cspmu__socket_peer(connection).pid,
					   ranks->nr_others - 1);
	if (other->watch >= 0)
		ranks->nr_running++;
	else if (errno != ESRCH)
		warning("cannot watch local rank %d, so the measurement may end before it does: %s",
			rank, descriptors_strerror(errno));
	send_answer(&other->connection, &ranks->answer);
}

/* The other ranks may be waiting for ours, and only the launcher can end them. */
static void stop_lingering(struct ranks *ranks)
{
	peers_unwatch(&ranks->peers, ranks->linger_timer);
	ranks->linger_timer = -1;
	if (!ranks->status) {
		stand_in_dismiss(ranks->stand_in);
		return;
	}
	if (ranks->nr_running)
		warning("the command of the rank that measures has failed, so the measurement ends while %zu other rank%s on this node still run%s",
			ranks->nr_running, ranks->nr_running == 1 ? "" : "s",
			ranks->nr_running == 1 ? "s" : "");
	for (size_t i = 0; i < ranks->nr_others; i++)
		stop_watching(ranks, &ranks->others[i]);
}

void ranks_serve(struct ranks *ranks)
{
	uint32_t tags[PEERS_AT_ONCE];
	int connection;

	if (!ranks)
		return;
	for (size_t i = peers_ready(&ranks->peers, tags); i--;) {
		if (tags[i] == LINGER_TIMER_TAG)
			stop_lingering(ranks);
		else
			stop_watching(ranks, &ranks->others[tags[i]]);
	}
	connection = peers_accept(&ranks->peers);
	if (connection >= 0)
		admit(ranks, connection);
}

/* A short command could otherwise be over before a late rank came, which would then measure again. */
static void await_ranks(struct ranks *ranks)
{
	uint64_t deadline_ns = clock_ns(CLOCK_MONOTONIC) + ARRIVAL_SECONDS * NS_PER_S;
	struct pollfd events = { ranks->peers.events, POLLIN };

	while ((int)ranks->nr_others + 1 < ranks->self.count) {
		uint64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now >= deadline_ns) {
			note("only %zu of this node's %d ranks have started cspmu after %d s; measuring now, and any other joins when it comes",
			     ranks->nr_others + 1, ranks->self.count, ARRIVAL_SECONDS);
			return;
		}
		poll(&events, 1, (deadline_ns - now) / NS_PER_MS + 1);
		ranks_serve(ranks);
	}
}

/* Leaves the last answer in @answer, and returns its verdict. */
static enum rank_verdict ask_to_join(const char *name, int rank, struct rank_answer *answer)
{
	int connection = cspmu__socket_connect(name, ARRIVAL_SECONDS);
	ssize_t length;

	if (connection < 0)
		return errno == ECONNREFUSED ? VERDICT_NONE : VERDICT_ELSEWHERE;
	answer->verdict = VERDICT_ELSEWHERE;
	if (cspmu__socket_peer(connection).uid == geteuid()) {
		answer->verdict = VERDICT_NONE;
		send(connection, &rank, sizeof(rank), MSG_NOSIGNAL);
		do
			length = recv(connection, answer, sizeof(*answer), 0);
		while (length < 0 ? errno == EINTR || errno == EAGAIN :
				    length && answer->verdict == VERDICT_WAIT);
	}
	close(connection);
	return answer->verdict;
}

/* False if another user, or another measurement of this rank's, has the name. */
static bool meet_at(const char *name, struct ranks *ranks, enum rank_role *role)
{
	for (int tries = 0; tries < MOST_TRIES; tries++) {
		enum rank_verdict verdict;

		if (peers_listen(&ranks->peers, name)) {
			ranks->answer = (struct rank_answer){ VERDICT_WAIT };
			*role = RANK_MEASURES;
			return true;
		}
		if (errno != EADDRINUSE) {
			note("cannot listen for the other ranks: %s", descriptors_strerror(errno));
			*role = RANK_FAILED;
			return true;
		}
		verdict = ask_to_join(name, ranks->self.rank, &ranks->answer);
		/* Each rank that tried in its turn would wait for the others, only to fail as well. */
		if (verdict == VERDICT_WAIT)
			note("local rank %d gives up, because the rank that measures could not start",
			     ranks->self.rank);
		if (verdict != VERDICT_NONE) {
			*role = verdict == VERDICT_RUN ? RANK_JOINED : RANK_FAILED;
			return verdict != VERDICT_ELSEWHERE;
		}
		usleep(TRY_AGAIN_US);
	}
	return false;
}

static enum rank_role meet(const char *subcommand, struct ranks *ranks)
{
	for (int i = 0; i < MOST_NAMES; i++) {
		char *name = xasprintf("cspmu-%s-%u-%016" PRIx64 "-%d", subcommand, geteuid(),
				       ranks->self.job, i);
		enum rank_role role;
		bool met = meet_at(name, ranks, &role);

		free(name);
		if (met)
			return role;
	}
	note("cannot meet the other ranks: all %d sockets for this job are taken", MOST_NAMES);
	return RANK_FAILED;
}

enum rank_role ranks_join(const char *subcommand, struct ranks **measured, char **variable)
{
	struct ranks ranks = { .self = launcher_local_rank(), .status = -1, .linger_timer = -1 };
	enum rank_role role;

	*measured = NULL;
	*variable = NULL;
	if (ranks.self.rank < 0 || ranks.self.count == 1)
		return RANK_MEASURES;
	role = meet(subcommand, &ranks);
	if (role == RANK_JOINED && *ranks.answer.variable)
		*variable = xstrndup(ranks.answer.variable, sizeof(ranks.answer.variable));
	if (role != RANK_MEASURES)
		return role;
	if (ranks.self.needs_stand_in)
		ranks.stand_in = stand_in_start(&ranks.peers);
	if (ranks.stand_in < 0)
		die("cannot start a process: %m");
	await_ranks(&ranks);
	*measured = xcalloc(1, sizeof(ranks));
	**measured = ranks;
	return role;
}

void ranks_start(struct ranks *ranks, const char *variable)
{
	if (!ranks)
		return;
	ranks->answer.verdict = VERDICT_RUN;
	snprintf(ranks->answer.variable, sizeof(ranks->answer.variable), "%s", variable ?: "");
	for (size_t i = 0; i < ranks->nr_others; i++)
		if (ranks->others[i].connection >= 0)
			send_answer(&ranks->others[i].connection, &ranks->answer);
}

int ranks_fd(const struct ranks *ranks)
{
	return ranks ? ranks->peers.events : -1;
}

void ranks_command_ended(struct ranks *ranks, int status)
{
	struct itimerspec wait = { .it_value.tv_sec = LINGER_SECONDS };

	if (!ranks)
		return;
	/* MPICH's launcher learns that a rank has gone when its connection closes. */
	if (ranks->self.pmi_fd >= 0)
		close(ranks->self.pmi_fd);
	ranks->self.pmi_fd = -1;
	ranks->status = status;
	if (!ranks->nr_running || (!status && !ranks->stand_in))
		return;
	ranks->linger_timer = peers_watch(
		&ranks->peers, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC), LINGER_TIMER_TAG);
	if (timerfd_settime(ranks->linger_timer, 0, &wait, NULL))
		stop_lingering(ranks);
}

bool ranks_are_running(const struct ranks *ranks)
{
	return ranks && ranks->nr_running;
}

void ranks_free(struct ranks *ranks)
{
	if (!ranks)
		return;
	for (size_t i = 0; i < ranks->nr_others; i++) {
		stop_watching(ranks, &ranks->others[i]);
		if (ranks->others[i].connection >= 0)
			close(ranks->others[i].connection);
	}
	if (ranks->linger_timer >= 0)
		close(ranks->linger_timer);
	peers_close(&ranks->peers);
	free(ranks->others);
	free(ranks);
}
