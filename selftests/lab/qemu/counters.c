// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counting, overflow and the interrupt line.
 *
 * Nothing ticks. Whoever looks at a PMU first brings it up to date with pmu_advance(), and a timer
 * does so when the next overflow interrupt is due.
 */
#include "qemu/osdep.h"
#include "hw/irq.h"

#include "pmu.h"

#define SOONEST_TIMER_NS 20000

#define for_each_counter(n, regs)                                                               \
	for (unsigned int n = (regs)->running ? find_first_bit((regs)->enabled, MAX_COUNTERS) : \
						MAX_COUNTERS;                                   \
	     n < MAX_COUNTERS; n = find_next_bit((regs)->enabled, MAX_COUNTERS, n + 1))

static uint64_t in_time(int64_t ns, uint64_t per_second)
{
	return (__uint128_t)ns * per_second / NANOSECONDS_PER_SECOND;
}

static void add(struct pmu *pmu, unsigned int n, __uint128_t amount)
{
	__uint128_t total = pmu->regs.value[n] + amount;
	uint64_t wraps = total >> pmu->info.width;

	pmu->regs.value[n] = total & pmu_counter_mask(pmu);
	if (wraps)
		pmu->stats.lost_wraps += wraps - !test_and_set_bit(n, pmu->regs.overflowed);
}

void pmu_send(struct pmu *pmu, const struct lab_traffic *traffic, uint64_t count)
{
	pmu->stats.transactions += count;
	pmu->stats.bytes += count * traffic->size;
	for_each_counter(n, &pmu->regs)
		add(pmu, n, (__uint128_t)count * pmu_weight(pmu, n, traffic));
}

static bool interrupts(const struct pmu *pmu, unsigned int n)
{
	return pmu->irq && test_bit(n, pmu->regs.interrupting);
}

/* Cut a stream's next transactions to what every counter has room for; see enum lab_pace. */
static uint64_t pace(const struct pmu *pmu, const struct lab_traffic *traffic, uint64_t count)
{
	__uint128_t range = (__uint128_t)1 << pmu->info.width;

	if (traffic->pace == LAB_PACE_NEVER)
		return count;
	for_each_counter(n, &pmu->regs) {
		bool flagged = test_bit(n, pmu->regs.overflowed);
		__uint128_t end = range / 2 - 1 + (flagged ? 0 : range);
		__uint128_t room = end - MIN(end, pmu->regs.value[n]);
		uint64_t weight = pmu_weight(pmu, n, traffic);

		if (weight && (traffic->pace == LAB_PACE_ALWAYS || interrupts(pmu, n)))
			count = MIN(count, MAX(room / weight, !flagged));
	}
	return count;
}

static void advance_stream(struct pmu *pmu, struct stream *stream, int64_t now)
{
	uint64_t offered = in_time(now - stream->start_ns, stream->rate);
	uint64_t due = offered - stream->offered;
	uint64_t count;

	if (stream->limit)
		due = MIN(due, stream->limit - stream->sent);
	count = pace(pmu, &stream->traffic, due);
	pmu_send(pmu, &stream->traffic, count);
	pmu->stats.held += due - count;
	stream->offered = offered;
	stream->sent += count;
}

void pmu_advance(struct pmu *pmu)
{
	int64_t now = qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL);
	uint64_t ticks = in_time(now, pmu->info.clock_hz);

	for_each_counter(n, &pmu->regs)
		if (pmu_counts_clock(pmu, n))
			add(pmu, n, ticks - pmu->ticks);
	pmu->ticks = ticks;
	for (unsigned int i = 0; i < MAX_STREAMS; i++)
		if (pmu->streams[i].id)
			advance_stream(pmu, &pmu->streams[i], now);
}

static void drive_line(struct pmu *pmu)
{
	bool raised = bitmap_intersects(pmu->regs.overflowed, pmu->regs.interrupting, MAX_COUNTERS);
	bool line = false;

	if (raised == pmu->raised)
		return;
	pmu->raised = raised;
	pmu->stats.interrupts += raised;
	for (unsigned int i = 0; i < lab_pmu_count; i++)
		line |= lab_pmus[i]->spi == pmu->spi && lab_pmus[i]->raised;
	qemu_set_irq(pmu->irq, line);
}

static double counts_per_second(const struct pmu *pmu, unsigned int n)
{
	double rate = pmu_counts_clock(pmu, n) ? pmu->info.clock_hz : 0;

	for (const struct stream *s = pmu->streams; s < pmu->streams + MAX_STREAMS; s++)
		if (s->id && (!s->limit || s->sent < s->limit))
			rate += (double)s->rate * pmu_weight(pmu, n, &s->traffic);
	return rate;
}

/* Bring the line up to date, and make sure that the timer fires by the next interrupt. */
void pmu_settle(struct pmu *pmu)
{
	double seconds = 3600;
	bool any = false;

	if (!pmu->irq)
		return;
	drive_line(pmu);
	for_each_counter(n, &pmu->regs) {
		double rate = counts_per_second(pmu, n);

		if (!rate || !interrupts(pmu, n) || test_bit(n, pmu->regs.overflowed))
			continue;
		seconds = MIN(seconds, (pmu_counter_mask(pmu) - pmu->regs.value[n] + 1.0) / rate);
		any = true;
	}
	if (any)
		timer_mod_anticipate(pmu->timer,
				     qemu_clock_get_ns(QEMU_CLOCK_VIRTUAL) +
					     (int64_t)MAX(seconds * 1e9, SOONEST_TIMER_NS));
}
