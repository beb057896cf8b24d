// SPDX-License-Identifier: GPL-2.0-only
/*
 * Several processes open, group, toggle, read and close events at random, under traffic and CPU
 * hotplug. $CSPMU_STRESS_SECONDS and $CSPMU_STRESS_SEED set the length and the choices.
 *
 * A ledger records every burst. Workers hold its lock for the operations that they will check, so
 * they know exactly what was sent meanwhile; all other operations race freely with the traffic.
 * On the first PMU there are more events than counters but fewer settings, so none may take turns.
 */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "harness.h"

#define WORKERS 3
#define TARGETS 4
#define KINDS 4
#define ALL_KINDS KINDS
#define LARGEST_GROUP 3
#define SHARED_TARGET 0
#define LARGEST_BURST (1 << 22)

struct ledger {
	pthread_mutex_t lock;
	uint64_t sent[TARGETS][KINDS + 1];
	uint64_t exact, shared, partial;
	atomic_ulong moves; /* twice their number, and odd during one */
	bool failed;
};

struct group {
	unsigned int target, size, kind[LARGEST_GROUP];
	int fds[LARGEST_GROUP];
	bool enabled;
	bool in_doubt; /* it is to be enabled again */
	/* Set at the last check; false once an unlocked operation has made them unknown. */
	bool known;
	uint64_t moves;
	uint64_t sent[LARGEST_GROUP];
	struct reading last[LARGEST_GROUP];
};

static const struct pmu *targets[TARGETS];
static unsigned int target_count, seed;
static struct ledger *ledger;
static uint64_t deadline;

static unsigned int pick(unsigned int choices)
{
	return (rand_r(&seed) >> 4) % choices;
}

static bool goes_on(void)
{
	return now_ns() < deadline && !ledger->failed;
}

static void lock_ledger(void)
{
	if (pthread_mutex_lock(&ledger->lock))
		FAIL("another process has failed");
}

static void unlock_ledger(void)
{
	pthread_mutex_unlock(&ledger->lock);
}

/* Each kind differs from the others in everything that any model can filter by. */
static void send_bursts(void)
{
	while (goes_on()) {
		unsigned int target = pick(target_count), kind = pick(KINDS);
		uint64_t count = 1 + pick(LARGEST_BURST);
		struct lab_traffic traffic = {
			.port = is_model(targets[target], "c2c") ? kind % 2 : kind,
			.bdf = kind,
			.rank = kind,
			.address = kind << 12,
			.tag = 1 << kind,
		};

		lock_ledger();
		send_traffic(targets[target], traffic, count);
		ledger->sent[target][kind] += count;
		ledger->sent[target][ALL_KINDS] += count;
		unlock_ledger();
		usleep(100);
	}
}

static void switch_cpus(uint32_t cpus, bool online)
{
	ledger->moves++;
	set_online(cpus, online);
	ledger->moves++;
}

static void move_cpus(void)
{
	while (goes_on()) {
		uint32_t cpus = pick(3) ? 1 << pick(4) : 3 << 2 * pick(2);

		switch_cpus(cpus, false);
		usleep(pick(50000));
		switch_cpus(cpus, true);
		usleep(pick(200000));
	}
}

static bool moved_since(uint64_t moves)
{
	return moves % 2 || ledger->moves != moves;
}

static void toggle(struct group *group)
{
	uint64_t moves = ledger->moves;

	(group->enabled ? disable : enable)(group->fds[0]);
	/* perf can drop an enable that meets the end of a move; Documentation/reference/driver.rst says why. */
	group->in_doubt = !group->enabled && moved_since(moves);
	group->enabled = !group->enabled && !group->in_doubt;
	group->known = false;
}

static void describe(const struct pmu *pmu, unsigned int *kind, char *terms, size_t size)
{
	/* A port mask makes the PCIe target's events distinct, and would add to its window. */
	bool plain = is_model(pmu, "pcie-target") && *kind != ALL_KINDS;
	unsigned int number = plain ? 0 : pick(MIN(pmu->is.counters, 4));
	int length =
		snprintf(terms, size, "%s,", plain ? unit_event(pmu) : distinct_event(pmu, number));

	terms += length;
	size -= length;
	if (*kind == ALL_KINDS)
		return;
	if (is_model(pmu, "pcie"))
		snprintf(terms, size, "src_bdf_en,src_bdf=%u", *kind);
	else if (is_model(pmu, "pcie-target"))
		snprintf(terms, size, "dst_addr_en,dst_addr_mask=0x3000,dst_addr_base=%u",
			 *kind << 12);
	else if (is_model(pmu, "ampere"))
		snprintf(terms, size, "rank=%u", 1 << *kind);
	else if (is_model(pmu, "generic") || is_model(pmu, "grace-pcie"))
		snprintf(terms, size, "config1=%u", 1 << *kind);
	else
		*kind = ALL_KINDS;
}

static void close_group(struct group *group)
{
	unsigned int first = pick(LARGEST_GROUP);

	for (unsigned int i = 0; i < group->size; i++)
		close_event(group->fds[(first + i) % group->size]);
	group->size = 0;
}

static void open_group(struct group *group)
{
	unsigned int target = pick(target_count), size = 1 + pick(LARGEST_GROUP);
	const struct pmu *pmu = targets[target];
	bool shared = is_model(pmu, "pcie") || is_model(pmu, "ampere");
	char terms[128];

	*group = (struct group){ .target = target };
	for (unsigned int i = 0; i < MIN(size, pmu->is.counters); i++) {
		unsigned int kind = target != SHARED_TARGET && pick(3) ? pick(KINDS) : ALL_KINDS;

		group->kind[i] = i && shared ? group->kind[0] : kind;
		describe(pmu, &group->kind[i], terms, sizeof(terms));
		/* perf refuses an open whose CPU or leader is moved under it; a second try works. */
		for (int attempt = 0; attempt < 5; attempt++) {
			group->fds[i] = try_event(pmu, i ? group->fds[0] : NO_GROUP, terms);
			if (group->fds[i] != -EINVAL && group->fds[i] != -ENODEV)
				break;
		}
		if (group->fds[i] < 0)
			FAIL("cannot open %s/%s/: %s", pmu->name, terms, strerror(-group->fds[i]));
		group->size++;
	}
}

static void check_member(struct group *group, unsigned int i, struct reading now, uint64_t sent)
{
	uint64_t count = now.count - group->last[i].count;
	uint64_t enabled = now.enabled - group->last[i].enabled;
	uint64_t running = now.running - group->last[i].running;

	test_context("%s, member %u of %u, kind %u, ran %" PRIu64 " of %" PRIu64 " ns",
		     targets[group->target]->name, i, group->size, group->kind[i], running,
		     enabled);
	if (!group->enabled) {
		CHECK_EQUAL(count, 0);
		/* A move enables it for a moment, in which it counts nothing. */
		if (!moved_since(group->moves))
			CHECK_EQUAL(enabled, 0);
	} else if (group->target == SHARED_TARGET && stays_powered(targets[group->target])) {
		CHECK_EQUAL(running, enabled);
		CHECK_EQUAL(count, sent);
		ledger->shared += sent > 0;
	} else if (running == enabled) {
		CHECK_EQUAL(count, sent);
		ledger->exact += sent > 0;
	} else {
		CHECK_WITHIN(count, 0, sent);
		ledger->partial++;
	}
}

static void check_group(struct group *group)
{
	uint64_t moves = ledger->moves;
	struct reading now[MAX_GROUP];

	lock_ledger();
	CHECK_EQUAL(read_group(group->fds[0], now), group->size);
	for (unsigned int i = 0; i < group->size; i++) {
		uint64_t sent = ledger->sent[group->target][group->kind[i]];

		if (group->known)
			check_member(group, i, now[i], sent - group->sent[i]);
		group->last[i] = now[i];
		group->sent[i] = sent;
	}
	unlock_ledger();
	group->known = true;
	group->moves = moves;
}

static void work(void)
{
	struct group groups[4] = {};

	while (goes_on()) {
		struct group *group = &groups[pick(ARRAY_SIZE(groups))];
		unsigned int action = pick(16);

		if (!group->size)
			open_group(group);
		else if (action == 0)
			close_group(group);
		else if (action < 5 || group->in_doubt)
			toggle(group);
		else if (action < 8)
			count_of(group->fds[pick(group->size)]);
		else
			check_group(group);
		usleep(pick(1000));
	}
}

static void spawn(void (*job)(void))
{
	pid_t child;

	seed = rand_r(&seed);
	fflush(stdout);
	child = fork();
	CHECK(child >= 0);
	if (!child) {
		job();
		exit(0);
	}
}

static void open_ledger(void)
{
	pthread_mutexattr_t attr;

	ledger = mmap(NULL, sizeof(*ledger), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1,
		      0);
	CHECK(ledger != MAP_FAILED);
	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setpshared(&attr, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attr, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(&ledger->lock, &attr);
}

/* Few, so that they are contended: one of each kind, from a random place in the list. */
static void choose_targets(void)
{
	size_t start = pick(pmu_count);

	for (size_t i = 0; i < pmu_count && target_count < TARGETS; i++) {
		const struct pmu *pmu = &pmus[(start + i) % pmu_count];
		bool wanted = pmu->is.width >= 32;

		for (unsigned int t = 0; t < target_count; t++)
			wanted &= *pmu->is.label || !is_model(pmu, targets[t]->is.model) ||
				  (is_model(pmu, "ampere") &&
				   pmu->is.socket != targets[t]->is.socket);
		if (wanted)
			targets[target_count++] = pmu;
	}
}

static bool has_proved_enough(void)
{
	return ledger->exact >= 20 && ledger->moves &&
	       (ledger->shared >= 20 || !stays_powered(targets[SHARED_TARGET]));
}

TEST(random_users_under_traffic_and_hotplug, NEEDS_LAB | ONCE, true)
{
	uint64_t seconds = strtoul(getenv("CSPMU_STRESS_SECONDS") ?: "5", NULL, 10);
	int status;

	seed = strtoul(getenv("CSPMU_STRESS_SEED") ?: "1", NULL, 10);
	test_note("seed %u", seed);
	open_ledger();
	choose_targets();

	/* On a slow host, go on until the run has proved something. */
	for (int round = 0; round < 20 && !ledger->failed && !has_proved_enough(); round++) {
		deadline = now_ns() + seconds * NS_PER_S;
		spawn(send_bursts);
		spawn(move_cpus);
		for (int i = 0; i < WORKERS; i++)
			spawn(work);
		while (wait(&status) > 0)
			ledger->failed |= status != 0;
	}
	test_note("%" PRIu64 " exact checks, %" PRIu64 " more on shared counters, %" PRIu64
		  " of multiplexed events, %" PRIu64 " hotplugs",
		  ledger->exact, ledger->shared, ledger->partial, ledger->moves / 2);
	CHECK(!ledger->failed);
	CHECK(has_proved_enough());
}
