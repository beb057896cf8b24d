// SPDX-License-Identifier: GPL-2.0-only OR MIT
/*
 * Marking the phases of a C program.
 *
 *	cc -O2 regions.c $(pkg-config --cflags --libs libcspmu) -o regions
 *	cspmu stat mem --regions -- ./regions [ELEMENTS]
 */
#include <stdio.h>
#include <stdlib.h>

#include <cspmu.h>

int main(int argc, char **argv)
{
	size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 50000000;
	double *x = calloc(count, sizeof(*x)), sum = 0;

	if (!x)
		return 1;
	cspmu_region_begin("setup");
	for (size_t i = 0; i < count; i++)
		x[i] = 1;
	cspmu_region_end("setup");

	for (int step = 0; step < 10; step++) {
		cspmu_region_begin("solve");
		for (size_t i = 0; i < count; i++)
			sum += x[i];
		cspmu_region_end("solve");
	}
	printf("%.0f\n", sum);
	free(x);
	return 0;
}
