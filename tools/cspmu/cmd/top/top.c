// SPDX-License-Identifier: GPL-2.0-only
/* cspmu top: a live view of who is using the bandwidth. */
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "cmd/command.h"
#include "common/message.h"
#include "measure/session.h"
#include "cspmu-tools.h"
#include "screen.h"
#include "measure/request/request.h"
#include "view.h"

static const char help[] =
	"Usage: cspmu top [mem|dma|mmio|link...] [OPTION...]\n"
	"Watch the traffic of each socket, memory, link, root complex and device.\n"
	"\n"
	"  -I, --interval TIME  how often to update (1s); a bare number is milliseconds\n"
	"      --bandwidth      leave out latencies, which spares counters\n"
	"      --all            add every other metric, even if they must take turns\n"
	"      --dev DEVICE     only this PCI device; it can be repeated\n"
	"      --by KEY         split root complexes by device, port or pmu\n"
	"      --capacity RATE  each socket's DRAM capacity, such as 384GB/s\n"
	"      --port-map FILE  the file from \"cspmu map\" (" PORT_MAP_PATH ")\n"
	"      --ascii          draw with ASCII only, as without a UTF-8 locale\n"
	"      --no-color       use no colour, as with NO_COLOR set\n"
	"  -h, --help           show this\n"
	"\n"
	"Keys: arrows choose, Enter drills down, Esc goes back, s sorts, r reverses,\n"
	"d counts each device apart, p pauses, ? explains the screen and q quits.\n"
	"\n"
	"Examples:\n"
	"  sudo cspmu top\n"
	"  sudo cspmu top dma --bandwidth -I 250ms\n"
	"  sudo cspmu top --by port        root ports in place of devices\n";

struct options {
	struct request request;
	bool ascii;
	bool no_colour;
};

enum {
	OPTION_ASCII = 0x100,
	OPTION_NO_COLOUR
};

static int take_option(struct options *options, int option, char **argv)
{
	switch (option) {
	case OPTION_ASCII:
		options->ascii = true;
		return EXIT_DONE;
	case OPTION_NO_COLOUR:
		options->no_colour = true;
		return EXIT_DONE;
	default:
		return request_option(&options->request, option, argv);
	}
}

static int parse(int argc, char **argv, struct options *options)
{
	static const struct option known[] = {
		{ "all", no_argument, NULL, REQUEST_ALL },
		{ "ascii", no_argument, NULL, OPTION_ASCII },
		{ "bandwidth", no_argument, NULL, REQUEST_BANDWIDTH },
		{ "by", required_argument, NULL, REQUEST_BY },
		{ "capacity", required_argument, NULL, REQUEST_CAPACITY },
		{ "dev", required_argument, NULL, REQUEST_DEV },
		{ "help", no_argument, NULL, 'h' },
		{ "interval", required_argument, NULL, 'I' },
		{ "no-color", no_argument, NULL, OPTION_NO_COLOUR },
		{ "no-colour", no_argument, NULL, OPTION_NO_COLOUR },
		{ "port-map", required_argument, NULL, REQUEST_PORT_MAP },
		{ "sysfs", required_argument, NULL, REQUEST_SYSFS },
		{},
	};
	struct request *request = &options->request;
	int option, status = EXIT_DONE;

	while (!status && !request->help &&
	       (option = getopt_long(argc, argv, "-:hI:", known, NULL)) != -1)
		status = take_option(options, option, argv);
	if (status || request->help)
		return status;
	if (optind < argc)
		return fail_usage("top runs no command; \"cspmu stat -- COMMAND\" does");
	if (request->by & (BY_SRC | BY_DST))
		return fail_usage("top cannot split by src or dst; \"cspmu stat -I 1s\" can");
	if (request->targets == CSPMU_MMIO)
		return fail_usage("top shows mmio in the details of dma; name both");
	if (!request->targets && !request->nr_devices)
		request->targets = CSPMU_TARGETS;
	request->whole_pmus = !request->by && !request->nr_devices;
	request->by = request->by ?: BY_DEVICE;
	request->lenient = true;
	return EXIT_DONE;
}

static const char *title_of(const struct request *request)
{
	const struct topology *topology = request->topology;

	/* The sums of sockets and root complexes then lack their other devices. */
	if (request->nr_devices)
		return "chosen devices only";
	for (size_t i = 0; i < topology->nr_pmus; i++) {
		const struct cspmu_model *model = topology->pmus[i].model;

		if (model && cspmu_model_chip(model)->board)
			return cspmu_model_chip(model)->title;
	}
	return "";
}

/* SIGWINCH comes through a descriptor, since a handler could run just before poll() sleeps. */
static int watch_size(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGWINCH);
	sigprocmask(SIG_BLOCK, &set, NULL);
	return signalfd(-1, &set, SFD_CLOEXEC | SFD_NONBLOCK);
}

static void take_interval(struct view *view, struct request *request, struct session *session,
			  bool *missed)
{
	const struct session_interval *interval = session_read(session);

	if (!view->paused) {
		if (*missed)
			lines_update(&view->lines, NULL);
		request_refresh_links(request);
		lines_update(&view->lines, interval->counts);
		lines_sort(&view->lines, view->sort, view->reverse);
	}
	*missed = view->paused;
}

static bool take_keys(struct view *view)
{
	for (int key; (key = screen_key()) >= 0;)
		if (!view_key(view, key))
			return false;
	return true;
}

static void interact(struct view *view, struct request *request, struct session *session)
{
	struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 }, { watch_size(), POLLIN, 0 } };
	struct signalfd_siginfo signal;
	bool missed = false;

	screen_resize();
	do {
		enum session_wake wake;

		view_draw(view);
		wake = session_wait(session, fds, ARRAY_SIZE(fds));
		if (wake == SESSION_END || fds[0].revents & (POLLHUP | POLLERR | POLLNVAL))
			break;
		if (wake == SESSION_TICK)
			take_interval(view, request, session, &missed);
		if (fds[1].revents && read(fds[1].fd, &signal, sizeof(signal)) > 0)
			screen_resize();
	} while (take_keys(view));
	close(fds[1].fd);
}

static int watch(struct options *options, struct session *session, struct view *view)
{
	struct request *request = &options->request;
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail("top needs a terminal; for a pipe or a file, use \"cspmu stat -I 1s\"");
	lines_init(&view->lines, request->plan, request->topology);
	view->capacity_note =
		request->plan->nr_capacities ? plan_capacity_note(request->plan) : NULL;
	status = view->lines.count ? session_start(session, &options->request.timing, NULL) :
				     fail("top has nothing to show of these; try \"cspmu stat\"");
	if (!status)
		status = screen_open(!options->no_colour, !options->ascii);
	if (!status) {
		lines_sort(&view->lines, view->sort, view->reverse);
		view->selected = view->lines.all[0];
		interact(view, request, session);
		screen_close();
	}
	free(view->capacity_note);
	lines_free(&view->lines);
	return status;
}

/* Counting each device apart takes other events, so the key for it starts a new measurement. */
static int top(struct options *options)
{
	struct request *request = &options->request;
	struct view view = {};

	for (;;) {
		int status = request_plan(request);
		struct session *session;

		if (status)
			return status;
		view = (struct view){ .title = title_of(request),
				      .interval_ns = request->timing.interval_ns,
				      .can_split = !request->nr_devices,
				      .sort = view.sort,
				      .reverse = view.reverse };
		session = session_open(request->plan, request->sysfs);
		status = session ? watch(options, session, &view) : EXIT_FAILED;
		session_close(session);
		if (status || !view.switch_split)
			return status;
		request->whole_pmus = !request->whole_pmus;
		request->by = BY_DEVICE;
	}
}

static int top_main(int argc, char **argv)
{
	struct options options = { .request.timing.interval_ns = NS_PER_S,
				   .no_colour = *(getenv("NO_COLOR") ?: "") };
	int status = parse(argc, argv, &options);

	setlocale(LC_CTYPE, "");
	if (options.request.help)
		fputs(help, stdout);
	else if (!status)
		status = top(&options);
	request_free(&options.request);
	return status;
}

COMMAND(top, 70, top_main, "watch who is using the bandwidth");
