// SPDX-License-Identifier: GPL-2.0-only
/*
 * A job for the tests of regions. Each argument is a step:
 *
 *	+NAME, -NAME	begin or end a region; a failure prints "STEP ERRNO"
 *	=N		read N lines of 64 bytes from socket 0's DRAM
 *	VERB[:TEXT]	see verbs[]; where TEXT is more steps, spaces separate them
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cspmu.h"
#include "lab.h"

#define MOST_THREADS 16
#define MOST_FILES 64

static pthread_t threads[MOST_THREADS];
static size_t nr_threads;

static void run_step(const char *step);

static void require(bool condition, const char *what)
{
	if (condition)
		return;
	perror(what);
	exit(99);
}

static void run_list(const char *text, const char *separator)
{
	char *copy = strdup(text), *rest = copy;

	while (rest)
		run_step(strsep(&rest, separator));
	free(copy);
}

static void *run_steps(void *text)
{
	run_list(text, " ");
	return NULL;
}

static void do_fork(const char *steps)
{
	if (fork())
		return;
	run_steps((void *)steps);
	_exit(0);
}

static void do_thread(const char *steps)
{
	require(nr_threads < MOST_THREADS &&
			!pthread_create(&threads[nr_threads++], NULL, run_steps, (void *)steps),
		"thread");
}

static void do_join(const char *unused __attribute__((unused)))
{
	while (nr_threads)
		pthread_join(threads[--nr_threads], NULL);
	while (wait(NULL) > 0)
		;
}

/* COUNT:STEP,STEP... */
static void do_repeat(const char *text)
{
	char *steps;

	for (long count = strtol(text, &steps, 10); count > 0; count--)
		run_list(steps + 1, ",");
}

static void do_post(const char *file)
{
	require(!close(creat(file, 0666)), file);
}

static void do_await(const char *file)
{
	while (access(file, F_OK))
		usleep(5000);
}

static void do_sleep(const char *ms)
{
	usleep(1000 * strtol(ms, NULL, 10));
}

static void do_shell(const char *line)
{
	require(system(line) >= 0, line);
}

static void do_exec(const char *line)
{
	execlp("sh", "sh", "-c", line, NULL);
	require(false, line);
}

static void do_exit(const char *status)
{
	exit((int)strtol(status, NULL, 10));
}

static void do_raise(const char *number)
{
	raise((int)strtol(number, NULL, 10));
}

/* Close every descriptor above the standard ones, or with a file, put that in their place. */
static void do_reuse(const char *file)
{
	for (int fd = 3; fd < MOST_FILES; fd++) {
		close(fd);
		require(!*file || open(file, O_RDONLY) == fd, file);
	}
}

/* Check that the descriptors of "reuse" are still open, and that nothing has read them. */
static void do_unread(const char *unused __attribute__((unused)))
{
	for (int fd = 3; fd < MOST_FILES; fd++)
		require(!lseek(fd, 0, SEEK_CUR), "unread");
}

/* Begin and end this many regions, each with its number as its name. */
static void do_names(const char *count)
{
	for (long i = 0; i < strtol(count, NULL, 10); i++) {
		char step[32];

		snprintf(step, sizeof(step), "+%ld", i);
		run_step(step);
		*step = '-';
		run_step(step);
	}
}

/* As a stray pointer would, fill the start of the shared table with noise from this seed. */
static void do_scribble(const char *seed)
{
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned char *table = NULL;
	char line[512];

	while (fgets(line, sizeof(line), maps))
		if (strstr(line, "cspmu-regions"))
			sscanf(line, "%p", (void **)&table);
	fclose(maps);
	require(table, "no table");
	srand(strtol(seed, NULL, 10));
	for (size_t i = 0; i < 50000; i++)
		table[i] = rand() % 4 ? 0 : rand();
}

/* "Init", "Barrier" or "Finalize", in Open MPI. Loading it here spares the build its headers. */
static void do_mpi(const char *name)
{
	void *library = dlopen("libmpi.so.40", RTLD_NOW | RTLD_GLOBAL);
	int (*function)(void *first, void *second);
	char symbol[32];

	require(library, "libmpi.so.40");
	snprintf(symbol, sizeof(symbol), "MPI_%s", name);
	function = dlsym(library, symbol);
	require(!function(strcmp(name, "Barrier") ? NULL : dlsym(library, "ompi_mpi_comm_world"),
			  NULL),
		symbol);
}

static const struct {
	const char *name;
	void (*run)(const char *text);
} verbs[] = {
	{ "fork", do_fork },   { "thread", do_thread },	    { "join", do_join },
	{ "post", do_post },   { "await", do_await },	    { "sleep", do_sleep },
	{ "sh", do_shell },    { "exec", do_exec },	    { "exit", do_exit },
	{ "raise", do_raise }, { "reuse", do_reuse },	    { "unread", do_unread },
	{ "names", do_names }, { "scribble", do_scribble }, { "repeat", do_repeat },
	{ "mpi", do_mpi },
};

static void run_step(const char *step)
{
	size_t length = strcspn(step, ":");

	if (*step == '+' || *step == '-') {
		if (*step == '+' ? cspmu_region_begin(step + 1) : cspmu_region_end(step + 1))
			dprintf(STDOUT_FILENO, "%.20s %d\n", step, errno);
		return;
	}
	if (*step == '=') {
		require(!lab_send("nvidia_scf_pmu_0", &(struct lab_traffic){ .size = 64 },
				  strtoull(step + 1, NULL, 10)),
			step);
		return;
	}
	for (size_t i = 0; i < sizeof(verbs) / sizeof(*verbs); i++) {
		if (strlen(verbs[i].name) == length && !strncmp(step, verbs[i].name, length)) {
			verbs[i].run(step + length + !!step[length]);
			return;
		}
	}
	require(false, step);
}

int main(int argc, char **argv)
{
	for (int i = 1; i < argc; i++)
		run_step(argv[i]);
	return 0;
}
