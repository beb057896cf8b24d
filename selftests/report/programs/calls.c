// SPDX-License-Identifier: GPL-2.0-only
/*
 * A program whose stacks are known: "calls MILLISECONDS [DEPTH]". Nearly all its time is spent in
 *
 *	main > solve > (sweep > dot, both inlined)
 *	main > solve > (sweep, inlined) > leaf
 *	main > output > leaf
 *	main > descend, DEPTH times > leaf
 *	main > conclude > finish > leaf
 */
#include <stdlib.h>
#include <time.h>

#define KEEP __attribute__((noinline, used))
#define MERGE inline __attribute__((always_inline))
#define ROUNDS 100000

volatile long sink;

/* It calls nothing and needs no stack, so on arm64 it makes no frame. */
KEEP long leaf(long rounds)
{
	while (rounds--)
		sink += rounds;
	return sink;
}

static MERGE void dot(long rounds)
{
	while (rounds--)
		sink ^= rounds;
}

static MERGE void sweep(void)
{
	dot(ROUNDS);
	sink = leaf(2 * ROUNDS);
}

KEEP void solve(void)
{
	sweep();
	sink++;
}

KEEP void output(void)
{
	sink = leaf(ROUNDS);
}

KEEP void descend(int depth)
{
	if (depth > 1)
		descend(depth - 1);
	else
		leaf(2 * ROUNDS);
	sink++;
}

KEEP __attribute__((noreturn)) void finish(clock_t end)
{
	while (clock() < end)
		leaf(5 * ROUNDS);
	exit(0);
}

/* The call is its last instruction, so the return address lies outside it. */
KEEP void conclude(clock_t end)
{
	finish(end);
}

int main(int argc, char **argv)
{
	clock_t start = clock(), length = atol(argv[1]) * (CLOCKS_PER_SEC / 1000);

	while (clock() < start + length * 4 / 5) {
		solve();
		output();
		descend(argc > 2 ? atoi(argv[2]) : 5);
	}
	conclude(clock() + length / 5);
}
