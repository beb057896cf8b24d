// SPDX-License-Identifier: GPL-2.0-only
/* A program to take samples of: it has functions, calls into libc, and static data of known types. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEEP __attribute__((noinline, used))

struct point {
	long x, y;
};

struct account {
	long id;
	struct point home;
	char name[104];
	long balance;
};

struct account ledger = { .id = 1 };
/* Zero-filled, and so large that most of it has no file behind it. */
struct point trail[4096];
volatile unsigned int counter = 3;

KEEP long read_id(void)
{
	return ledger.id;
}

KEEP long read_home(void)
{
	return ledger.home.y;
}

KEEP long read_balance(void)
{
	return ledger.balance;
}

KEEP unsigned int read_counter(void)
{
	return counter;
}

/* The name that C++ gives to shapes::Circle<int, long>::area(int). */
long area(int rounds) __asm__("_ZN6shapes6CircleIilE4areaEi");

KEEP long area(int rounds)
{
	long sum = 0;

	for (int i = 0; i < rounds; i++)
		sum += trail[i % 4096].y * counter;
	return sum;
}

KEEP long spin(int rounds)
{
	long sum = 0;

	for (int i = 0; i < rounds; i++) {
		sum += counter;
		sum ^= sum << 3;
	}
	return sum;
}

KEEP size_t measure(const char *text)
{
	size_t sum = 0;

	for (int i = 0; i < 20000; i++)
		sum += strlen(text + counter % 2) + strtoul(text, NULL, 10);
	return sum;
}

/* Uses the CPU for as many milliseconds as its argument says. */
int main(int argc, char **argv)
{
	clock_t end = argc > 1 ? atol(argv[1]) * (CLOCKS_PER_SEC / 1000) : 0;

	while (clock() < end)
		trail[0].x += spin(400000) + area(400000) + measure(argv[1]);
	return 0;
}
