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
/* How long the end of a rank's command may be kept from the launcher, while other ranks run. */
#define LINGER_SECONDS 5
/* How long a rank that has failed waits in all, as a recording's symbols may take a while. */
#define RESULTS_SECONDS 60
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
 * struct rank_request - what a rank tells the one that measures
 * @rank: its local rank
 * @has_failed: it does not ask to join, but says that its command has failed
 */
struct rank_request {
	int rank;
	int has_failed;
};

/**
 * struct rank_answer - what the measuring rank tells another
 * @verdict: an enum rank_verdict
 * @variable: for the command's environment, or empty
 */
struct rank_answer {
	uint8_t verdict;
	char variable[RANK_VARIABLE_SIZE];
};

/**
 * struct other_rank - a rank that has connected to us
 * @rank: its local rank
 * @pid: its process
 * @connection: -1 from when it is told to run until it says that it has failed
 * @watch: readable once its command has ended; -1 if it is not running
 */
struct other_rank {
	int rank;
	pid_t pid;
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
 * @own_has_ended: our own command has
 * @failed_rank: the first whose command has failed, or -1
 * @linger_timer: -1, or readable LINGER_SECONDS after either
 * @given_up: that time has passed since a failure
 */
struct ranks {
	struct local_rank self;
	struct peers peers;
	struct other_rank *others;
	size_t nr_others;
	size_t nr_running;
	struct rank_answer answer;
	pid_t stand_in;
	bool own_has_ended;
	int failed_rank;
	int linger_timer;
	bool given_up;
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

/* Its rank is -1 if the connection is not from a rank of our user's. */
static struct rank_request receive_request(int connection)
{
	struct pollfd readable = { connection, POLLIN };
	struct rank_request request;

	if (cspmu__socket_peer(connection).uid != geteuid() ||
	    poll(&readable, 1, ARRIVAL_SECONDS * 1000) != 1 ||
	    recv(connection, &request, sizeof(request), 0) != sizeof(request))
		return (struct rank_request){ -1 };
	return request;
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

static void admit(struct ranks *ranks, int connection, int rank)
{
	const struct other_rank *earlier = find_rank(ranks, rank);
	bool ours = rank == ranks->self.rank;
	struct other_rank *other;

	if (rank < 0 || (ours && !ranks->own_has_ended) || (earlier && is_running(earlier))) {
		send_answer(&connection, &(struct rank_answer){ VERDICT_ELSEWHERE });
		return;
	}
	other = ARRAY_APPEND(ranks->others, ranks->nr_others);
	*other = (struct other_rank){ rank, cspmu__socket_peer(connection).pid, connection, -1 };
	/* It has gone on to a script's next measurement, and waits unanswered for this one to end. */
	if (ours || earlier)
		return;
	other->watch = peers_watch_process(&ranks->peers, other->pid, ranks->nr_others - 1);
	if (other->watch >= 0)
		ranks->nr_running++;
	else if (errno != ESRCH)
		warning("cannot watch local rank %d, so the measurement may end before it does: %s",
			rank, descriptors_strerror(errno));
	send_answer(&other->connection, &ranks->answer);
}

/* The ranks that still run may be waiting for one that has ended, and only the launcher can end them. */
static void stop_lingering(struct ranks *ranks)
{
	size_t running = ranks->nr_running + !ranks->own_has_ended;

	peers_unwatch(&ranks->peers, ranks->linger_timer);
	ranks->linger_timer = -1;
	if (ranks->failed_rank < 0) {
		stand_in_dismiss(ranks->stand_in);
		return;
	}
	if (running)
		warning("the command of local rank %d has failed, so the measurement ends while %zu other rank%s on this node still run%s",
			ranks->failed_rank, running, running == 1 ? "" : "s",
			running == 1 ? "s" : "");
	ranks->given_up = true;
}

/* The command of @rank has ended. The time runs from the first failure, if there is one. */
static void linger(struct ranks *ranks, int rank, bool has_failed)
{
	struct itimerspec wait = { .it_value.tv_sec = LINGER_SECONDS };

	if (ranks->failed_rank >= 0)
		return;
	if (has_failed)
		ranks->failed_rank = rank;
	if (ranks->linger_timer < 0)
		ranks->linger_timer =
			peers_watch(&ranks->peers, timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC),
				    LINGER_TIMER_TAG);
	if (timerfd_settime(ranks->linger_timer, 0, &wait, NULL))
		stop_lingering(ranks);
}

/* The rank waits until the connection is closed. One of an earlier measurement's need not. */
static void take_failure(struct ranks *ranks, int connection)
{
	pid_t pid = cspmu__socket_peer(connection).pid;

	for (size_t i = 0; i < ranks->nr_others; i++) {
		struct other_rank *other = &ranks->others[i];

		if (other->pid != pid || other->connection >= 0)
			continue;
		other->connection = connection;
		stop_watching(ranks, other);
		linger(ranks, other->rank, true);
		return;
	}
	close(connection);
}

void ranks_serve(struct ranks *ranks)
{
	uint32_t tags[PEERS_AT_ONCE];
	struct rank_request request;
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
	if (connection < 0)
		return;
	request = receive_request(connection);
	if (request.has_failed)
		take_failure(ranks, connection);
	else
		admit(ranks, connection, request.rank);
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

static void send_request(int connection, struct rank_request request)
{
	send(connection, &request, sizeof(request), MSG_NOSIGNAL);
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
		send_request(connection, (struct rank_request){ rank });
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

/* Leaves the socket's name in @joined. */
static enum rank_role meet(const char *subcommand, struct ranks *ranks, struct joined_rank *joined)
{
	for (int i = 0; i < MOST_NAMES; i++) {
		enum rank_role role;

		snprintf(joined->socket, sizeof(joined->socket), "cspmu-%s-%u-%016" PRIx64 "-%d",
			 subcommand, geteuid(), ranks->self.job, i);
		if (meet_at(joined->socket, ranks, &role))
			return role;
	}
	note("cannot meet the other ranks: all %d sockets for this job are taken", MOST_NAMES);
	return RANK_FAILED;
}

enum rank_role ranks_join(const char *subcommand, struct ranks **measured,
			  struct joined_rank *joined)
{
	struct ranks ranks = { .self = launcher_local_rank(),
			       .failed_rank = -1,
			       .linger_timer = -1 };
	enum rank_role role;

	*measured = NULL;
	*joined = (struct joined_rank){ ranks.self.rank,
					.reports_failure = ranks.self.ends_failed_job };
	if (ranks.self.rank < 0 || ranks.self.count == 1)
		return RANK_MEASURES;
	role = meet(subcommand, &ranks, joined);
	memcpy(joined->variable, ranks.answer.variable, sizeof(joined->variable) - 1);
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

void ranks_report_failure(const struct joined_rank *joined)
{
	int connection = cspmu__socket_connect(joined->socket, RESULTS_SECONDS);

	if (connection < 0)
		return;
	if (cspmu__socket_peer(connection).uid == geteuid()) {
		send_request(connection, (struct rank_request){ joined->rank, true });
		TEMP_FAILURE_RETRY(recv(connection, &(char){ 0 }, 1, 0));
	}
	close(connection);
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
	if (!ranks)
		return;
	/* MPICH's launcher learns that a rank has gone when its connection closes. A failure must wait. */
	if (ranks->self.pmi_fd >= 0 && !status)
		close(ranks->self.pmi_fd);
	ranks->own_has_ended = true;
	if (ranks->nr_running && (status || ranks->stand_in))
		linger(ranks, ranks->self.rank, status);
}

bool ranks_are_over(const struct ranks *ranks, bool own_has_ended)
{
	return ranks ? ranks->given_up || (own_has_ended && !ranks->nr_running) : own_has_ended;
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
