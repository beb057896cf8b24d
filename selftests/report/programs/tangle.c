// SPDX-License-Identifier: GPL-2.0-only
/*
 * The benchmark's program: 64 functions that call each other, 8 to 23 deep, in 4,096 ways. It runs
 * until a file has some size: "tangle FILE BYTES".
 */
#include <stdint.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FUNCTIONS 64
#define WAYS 4096

typedef void step_fn(uint64_t way, int depth);
static step_fn *const steps[FUNCTIONS];
static volatile uint64_t sink;

/* clang-format off */
#define STEP(n) \
	static void step##n(uint64_t way, int depth) \
	{ \
		for (int i = depth ? 20 : 200; i; i--) \
			sink += n; \
		if (depth) \
			steps[(way + depth * 7) % FUNCTIONS](way >> (depth % 3 == 0) * 2, depth - 1); \
		sink++; \
	}
#define NAME(n) step##n,
#define EIGHT(f, n) f(n##0) f(n##1) f(n##2) f(n##3) f(n##4) f(n##5) f(n##6) f(n##7)
#define ALL(f) EIGHT(f, 1) EIGHT(f, 2) EIGHT(f, 3) EIGHT(f, 4) \
	EIGHT(f, 5) EIGHT(f, 6) EIGHT(f, 7) EIGHT(f, 8)

ALL(STEP)
static step_fn *const steps[FUNCTIONS] = { ALL(NAME) };
/* clang-format on */

int main(int argc, char **argv)
{
	struct stat status;

	while (argc == 3 && !stat(argv[1], &status) && status.st_size < atoll(argv[2]))
		for (uint64_t way = 0; way < WAYS; way++)
			steps[way % FUNCTIONS](way, 7 + way * 37 / 8 % 16);
	return 0;
}
