// SPDX-License-Identifier: GPL-2.0-only
/*
 * callers MILLISECONDS: spend that much CPU time in relax(), which calls nothing, under sweep() and
 * solve(). Those two are only ever callers, and never_called() does not run at all.
 */
#include <stdlib.h>
#include <time.h>

static volatile unsigned long sink;

__attribute__((noipa)) static void relax(void)
{
	for (int i = 0; i < 2000000; i++)
		sink += i;
}

__attribute__((noipa)) static void sweep(void)
{
	relax();
	sink++;
}

__attribute__((noipa)) static void solve(long milliseconds)
{
	while (clock() < milliseconds * (CLOCKS_PER_SEC / 1000))
		sweep();
}

__attribute__((noipa, used)) static void never_called(void)
{
	sink = 0;
}

int main(int argc, char **argv)
{
	solve(argc > 1 ? strtol(argv[1], NULL, 10) : 0);
	return sink == 1;
}
