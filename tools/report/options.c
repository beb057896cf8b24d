// SPDX-License-Identifier: GPL-2.0-only
/* The command line. */
#include <getopt.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/message.h"
#include "common/rate.h"
#include "common/units.h"
#include "hist/key.h"
#include "counts/counts.h"
#include "options.h"

#define DEFAULT_TIME_QUANTUM (100 * NS_PER_MS)
#define GO_ON (-1)

enum {
	OPTION_JSON = 256,
	OPTION_CSV,
	OPTION_HIERARCHY,
	OPTION_MEM_MODE,
	OPTION_NO_BRANCH_STACK,
	OPTION_PERCENT_LIMIT,
	OPTION_TIME_QUANTUM,
	OPTION_TOP,
	OPTION_REGIONS,
	OPTION_REGION,
	OPTION_CAPACITY,
	OPTION_FAIL_IF,
	OPTION_CLOCK,
	OPTION_CHILDREN,
	OPTION_NO_CHILDREN,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_FOLDED,
	OPTION_SYMFS,
	OPTION_BUILDID_DIR,
	OPTION_KALLSYMS,
	OPTION_IGNORED,
	OPTION_VERSION,
	/* Plus an &enum filter_kind. */
	OPTION_FILTER = 512,
	/* Plus an &enum report_mode. */
	OPTION_MODE = 768,
};

static const struct option long_options[] = {
	{ "stats", no_argument, NULL, OPTION_MODE + MODE_STATS },
	{ "header", no_argument, NULL, OPTION_MODE + MODE_HEADER },
	{ "header-only", no_argument, NULL, OPTION_MODE + MODE_HEADER },
	{ "cap", required_argument, NULL, OPTION_MODE + MODE_CAP },
	{ "total-cycles", no_argument, NULL, OPTION_MODE + MODE_TOTAL_CYCLES },
	{ "timeline", no_argument, NULL, OPTION_MODE + MODE_TIMELINE },
	{ "peak", no_argument, NULL, OPTION_MODE + MODE_PEAK },
	{ "diff", no_argument, NULL, OPTION_MODE + MODE_DIFF },
	{ "html", required_argument, NULL, OPTION_MODE + MODE_HTML },
	{ "perfetto", required_argument, NULL, OPTION_MODE + MODE_PERFETTO },
	{ "archive", optional_argument, NULL, OPTION_MODE + MODE_ARCHIVE },
	{ "regions", no_argument, NULL, OPTION_REGIONS },
	{ "region", required_argument, NULL, OPTION_REGION },
	{ "capacity", required_argument, NULL, OPTION_CAPACITY },
	{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
	{ "clock", required_argument, NULL, OPTION_CLOCK },
	{ "call-graph", optional_argument, NULL, 'g' },
	{ "children", no_argument, NULL, OPTION_CHILDREN },
	{ "no-children", no_argument, NULL, OPTION_NO_CHILDREN },
	{ "inline", no_argument, NULL, OPTION_INLINE },
	{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
	{ "folded", no_argument, NULL, OPTION_FOLDED },
	{ "metric", required_argument, NULL, 'M' },
	{ "top", required_argument, NULL, OPTION_TOP },
	{ "input", required_argument, NULL, 'i' },
	{ "sort", required_argument, NULL, 's' },
	{ "event", required_argument, NULL, 'e' },
	{ "parent", required_argument, NULL, 'p' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "csv", no_argument, NULL, OPTION_CSV },
	{ "hierarchy", no_argument, NULL, OPTION_HIERARCHY },
	{ "mem-mode", no_argument, NULL, OPTION_MEM_MODE },
	{ "no-branch-stack", no_argument, NULL, OPTION_NO_BRANCH_STACK },
	{ "percent-limit", required_argument, NULL, OPTION_PERCENT_LIMIT },
	{ "time-quantum", required_argument, NULL, OPTION_TIME_QUANTUM },
	{ "comms", required_argument, NULL, OPTION_FILTER + FILTER_COMM },
	{ "dsos", required_argument, NULL, OPTION_FILTER + FILTER_DSO },
	{ "symbols", required_argument, NULL, OPTION_FILTER + FILTER_SYMBOL },
	{ "sym", required_argument, NULL, OPTION_FILTER + FILTER_SYMBOL },
	{ "pid", required_argument, NULL, OPTION_FILTER + FILTER_PID },
	{ "tid", required_argument, NULL, OPTION_FILTER + FILTER_TID },
	{ "cpu", required_argument, NULL, OPTION_FILTER + FILTER_CPU },
	{ "socket-filter", required_argument, NULL, OPTION_FILTER + FILTER_SOCKET },
	{ "time", required_argument, NULL, OPTION_FILTER + FILTER_TIME },
	{ "symfs", required_argument, NULL, OPTION_SYMFS },
	{ "buildid-dir", required_argument, NULL, OPTION_BUILDID_DIR },
	{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS },
	{ "vmlinux", required_argument, NULL, 'k' },
	/* These ask perf for what happens here anyway. */
	{ "stdio", no_argument, NULL, OPTION_IGNORED },
	{ "show-nr-samples", no_argument, NULL, OPTION_IGNORED },
	{ "branch-stack", no_argument, NULL, OPTION_IGNORED },
	{ "help", no_argument, NULL, 'h' },
	{ "version", no_argument, NULL, OPTION_VERSION },
	{ NULL, 0, NULL, 0 },
};

static const char usage[] =
	"Usage: cspmu report [-i FILE] [OPTION...] [FILE...]\n"
	"Report on a perf.data recording: FILE, or - for a pipe (default: perf.data).\n"
	"\n"
	"What to show\n"
	"  -s, --sort KEY,...       a histogram by these keys (default: comm,dso,sym)\n"
	"      --total-cycles       hot blocks, from branch records or CoreSight trace\n"
	"      --stats              the number of records of each kind\n"
	"      --header             the machine, the events and the PMUs' capabilities\n"
	"      --cap PMU:NAME       one capability\n"
	"\n"
	"Call graphs\n"
	"  -g, --call-graph [HOW]   a tree under each row (default: graph,0.5,caller)\n"
	"      --children           count a sample for its callers too (default with -g)\n"
	"      --no-children        only for the function that was sampled\n"
	"      --inline             show inlined functions in stacks\n"
	"      --folded             a line for each stack, for flame graph tools\n"
	"\n"
	"For \"cspmu record\"'s files (default: each metric's mean, p95 and peak)\n"
	"      FILE FILE...         a row for each host, the total and the imbalance\n"
	"      --regions            the regions that the program marked\n"
	"      --region NAME        only this one\n"
	"      --timeline           every interval, as \"cspmu stat -I\" prints it\n"
	"      --peak               the busiest phases, and the code sampled in them\n"
	"      --top N              how many of those (default: 5)\n"
	"      --diff BEFORE AFTER  two recordings (default: perf.data.old perf.data)\n"
	"      --fail-if EXPR       with --diff, exit with 3 if, say, 'dram_total.bytes>+5%'\n"
	"      --html PAGE          write one page with the plots and the tables\n"
	"      --perfetto FILE      write a timeline for Perfetto\n"
	"      --clock NAME         the clock of that timeline\n"
	"      --capacity RATE      each socket's DRAM capacity, such as 384GB/s\n"
	"  -M, --metric NAME,...    only these metrics or events; wildcards are allowed\n"
	"\n"
	"How\n"
	"      --json, --csv        one object or line for each row, instead of a table\n"
	"      --hierarchy          nest the rows, one level for each key\n"
	"      --percent-limit N    hide rows below N percent\n"
	"      --time-quantum TIME  the length of a row of the key time (default: 100ms)\n"
	"  -p, --parent REGEX       the callers that the key parent looks for\n"
	"      --mem-mode           weigh samples by their cost, as a memory key does\n"
	"      --no-branch-stack    count samples even if they have branch records\n"
	"\n"
	"Which samples\n"
	"  -e, --event NAME         -c, --comms NAME,...     --pid N,...\n"
	"  -d, --dsos NAME,...      -S, --symbols NAME,...   --tid N,...\n"
	"  -C, --cpu N,N-N,...      --socket-filter N,...    --time START,STOP\n"
	"\n"
	"Where symbols are\n"
	"      --symfs DIR          the root of the recorded machine's files\n"
	"      --buildid-dir DIR    perf's build-id cache (default: ~/.debug)\n"
	"      --kallsyms FILE      the recorded kernel's /proc/kallsyms\n"
	"  -k, --vmlinux FILE       the recorded kernel\n"
	"      --archive[=WHAT]     store in the recording: names, symbols (default), debug\n"
	"\n"
	"Keys, besides any field of a tracepoint\n";

static const struct option *find_option(int value)
{
	const struct option *option = long_options;

	while (option->name && option->val != value)
		option++;
	return option;
}

static const char *mode_option(enum report_mode mode)
{
	return find_option(OPTION_MODE + mode)->name;
}

/* Keys, metrics, conditions and filters add up. Any other option takes one value. */
static int check_repeat(const char **values, int value)
{
	const struct option *option = find_option(value);
	const char **earlier = &values[option - long_options];

	if (option->has_arg != required_argument || value == 's' || value == 'M' ||
	    value == OPTION_FAIL_IF || (value >= OPTION_FILTER && value < OPTION_MODE))
		return GO_ON;
	if (*earlier && strcmp(*earlier, optarg))
		return fail_usage("--%s can be given only once, not as both %s and %s%s",
				  option->name, *earlier, optarg,
				  value == 'i' ? "; --diff BEFORE AFTER compares two recordings" :
						 "");
	*earlier = optarg;
	return GO_ON;
}

static int set_mode(struct options *options, enum report_mode mode)
{
	options->diff |= mode == MODE_DIFF;
	/* The page can show a difference. */
	if (mode == MODE_DIFF && options->mode == MODE_HTML)
		return GO_ON;
	if (options->mode != MODE_DEFAULT && options->mode != mode &&
	    !(options->mode == MODE_DIFF && mode == MODE_HTML))
		return fail_usage("--%s and --%s cannot be combined", mode_option(options->mode),
				  mode_option(mode));
	if (mode == MODE_CAP && !strchr(optarg, ':'))
		return fail_usage("--cap takes PMU:NAME, such as cpu:branches, not %s", optarg);
	options->mode = mode;
	options->mode_argument = optarg;
	return GO_ON;
}

static int set_format(struct options *options, enum rows_format format)
{
	if (options->format != ROWS_TABLE && options->format != format)
		return fail_usage("--json and --csv cannot be combined");
	options->format = format;
	return GO_ON;
}

static int set_percent_limit(struct options *options)
{
	char *end;

	options->percent_limit = strtod(optarg, &end);
	if (end == optarg || end[strspn(end, " %")] ||
	    !(options->percent_limit >= 0 && options->percent_limit <= 100))
		return fail_usage("--percent-limit takes a number from 0 to 100, not %s", optarg);
	return GO_ON;
}

static int set_capacity(struct options *options)
{
	const char *fault = parse_rate(optarg, &options->capacity);

	return fault ? fail_usage("--capacity %s: %s", optarg, fault) : GO_ON;
}

/* perf takes the word after -g as its argument. Here that word may be a recording instead. */
static int set_graph(struct options *options, const char *next)
{
	const char *text = optarg ?: "";

	if (!optarg && next && *next != '-' &&
	    (graph_options_parse(&options->graph, next) || access(next, F_OK))) {
		text = next;
		optind++;
	}
	if (graph_options_parse(&options->graph, text))
		return GO_ON;
	return fail_usage("-g takes " GRAPH_SYNTAX ", not %s%s", text,
			  optarg ? "" : ", and there is no such file");
}

/* A mistyped path would otherwise only show as missing symbols. */
static int set_path(const char **path, const char *option)
{
	*path = optarg;
	return access(optarg, R_OK) ? fail("%s %s: %m", option, optarg) : GO_ON;
}

static int add_filter(struct options *options, enum filter_kind kind)
{
	return filter_add(&options->filter, kind, optarg) ? EXIT_USAGE : GO_ON;
}

static int apply(struct options *options, int option)
{
	if (option >= OPTION_MODE)
		return set_mode(options, option - OPTION_MODE);
	if (option >= OPTION_FILTER)
		return add_filter(options, option - OPTION_FILTER);

	switch (option) {
	case 'i':
		if (!options->nr_inputs)
			*ARRAY_APPEND(options->inputs, options->nr_inputs) = optarg;
		break;
	case OPTION_REGION:
		options->region = optarg;
		options->regions = true;
		break;
	case OPTION_REGIONS:
		options->regions = true;
		break;
	case OPTION_CAPACITY:
		return set_capacity(options);
	case OPTION_FAIL_IF:
		*ARRAY_APPEND(options->fail_ifs, options->nr_fail_ifs) = optarg;
		break;
	case OPTION_CLOCK:
		options->clock = optarg;
		break;
	case OPTION_CHILDREN:
	case OPTION_NO_CHILDREN:
		options->children = option == OPTION_CHILDREN;
		options->children_chosen = true;
		break;
	case OPTION_INLINE:
	case OPTION_NO_INLINE:
		options->inlined = option == OPTION_INLINE;
		break;
	case OPTION_FOLDED:
		options->folded = true;
		break;
	case 's':
		options->sort =
			options->sort ? intern_printf("%s,%s", options->sort, optarg) : optarg;
		break;
	case 'e':
		options->event = optarg;
		break;
	case 'M':
		options->metric =
			options->metric ? intern_printf("%s,%s", options->metric, optarg) : optarg;
		break;
	case OPTION_TOP:
		return counts_set_top(options, optarg) ?: GO_ON;
	case 'p':
		options->parent = optarg;
		break;
	case 'c':
		return add_filter(options, FILTER_COMM);
	case 'd':
		return add_filter(options, FILTER_DSO);
	case 'S':
		return add_filter(options, FILTER_SYMBOL);
	case 'C':
		return add_filter(options, FILTER_CPU);
	case OPTION_JSON:
		return set_format(options, ROWS_JSON);
	case OPTION_CSV:
		return set_format(options, ROWS_CSV);
	case OPTION_HIERARCHY:
		options->hierarchy = true;
		break;
	case OPTION_MEM_MODE:
		options->mem_mode = true;
		break;
	case OPTION_NO_BRANCH_STACK:
		options->no_branch_stack = true;
		break;
	case OPTION_PERCENT_LIMIT:
		return set_percent_limit(options);
	case OPTION_TIME_QUANTUM:
		if (!parse_duration(optarg, NS_PER_MS, &options->time_quantum))
			return fail_duration("--time-quantum", optarg, "milliseconds");
		if (!options->time_quantum)
			return fail_usage("--time-quantum takes a duration above 0");
		break;
	case OPTION_SYMFS:
		return set_path(&options->paths.symfs, "--symfs");
	case OPTION_BUILDID_DIR:
		return set_path(&options->paths.buildid_dir, "--buildid-dir");
	case OPTION_KALLSYMS:
		return set_path(&options->paths.kallsyms, "--kallsyms");
	case 'k':
		return set_path(&options->paths.vmlinux, "--vmlinux");
	case 'h':
		fputs(usage, stdout);
		keys_list(stdout);
		return EXIT_DONE;
	case OPTION_VERSION:
		puts("cspmu-report " CSPMU_VERSION);
		return EXIT_DONE;
	}
	return GO_ON;
}

/* Recordings may also be named without -i, and one may be piped in. */
static int choose_inputs(struct options *options, char **operands)
{
	enum report_mode mode = options->mode;
	bool several = mode == MODE_DEFAULT || mode == MODE_HTML || mode == MODE_PERFETTO;
	size_t most = options->diff ? 2 : several ? SIZE_MAX : 1;
	struct stat status;

	while (*operands)
		*ARRAY_APPEND(options->inputs, options->nr_inputs) = *operands++;
	if (options->nr_inputs > most)
		return fail_usage("unexpected argument %s; try cspmu report --help",
				  options->inputs[most]);
	if (!options->nr_inputs)
		*ARRAY_APPEND(options->inputs, options->nr_inputs) =
			options->diff ? "perf.data.old" :
			!fstat(STDIN_FILENO, &status) && S_ISFIFO(status.st_mode) ? "-" :
										    "perf.data";
	if (options->diff && options->nr_inputs == 1)
		*ARRAY_APPEND(options->inputs, options->nr_inputs) = "perf.data";
	return GO_ON;
}

/* Refuses what does not go with stacks. As in perf, -g brings --children. */
static int settle_stacks(struct options *options)
{
	struct graph_options *graph = &options->graph;
	enum report_mode mode = options->mode;

	if (options->folded && (graph->style != GRAPH_NONE || options->children))
		return fail_usage("--folded cannot be combined with -g or --children");
	if (options->folded && (options->format != ROWS_TABLE || options->sort || options->parent ||
				options->hierarchy || options->percent_limit || options->mem_mode))
		return fail_usage(
			"--folded has one format, so it takes filters but no keys or other formats");
	if (asks_for_stacks(options) &&
	    ((mode >= MODE_STATS && mode <= MODE_TOTAL_CYCLES) || mode == MODE_ARCHIVE))
		return fail_usage("-g, --children and --folded cannot be combined with --%s",
				  mode_option(mode));
	if (graph->style != GRAPH_NONE && options->format == ROWS_CSV)
		return fail_usage("a call graph does not fit in --csv; try --json or --folded");
	if (options->children && options->hierarchy)
		return fail_usage("--children and --hierarchy cannot be combined");
	if (graph->style != GRAPH_NONE && !options->children_chosen && !options->hierarchy)
		options->children = true;
	return GO_ON;
}

int options_parse(struct options *options, int argc, char **argv)
{
	const char *values[ARRAY_SIZE(long_options)] = { NULL };
	int option, status = GO_ON;

	*options = (struct options){ .time_quantum = DEFAULT_TIME_QUANTUM };
	while (status == GO_ON && (option = getopt_long(argc, argv, ":i:s:e:M:p:c:d:S:C:k:g::bnh",
							long_options, NULL)) != -1) {
		if (option == ':')
			return fail_usage("%s needs an argument", argv[optind - 1]);
		if (option == '?')
			return fail_usage("unknown or ambiguous option %s; try cspmu report --help",
					  argv[optind - 1]);
		status = check_repeat(values, option);
		if (status == GO_ON)
			status = option == 'g' ? set_graph(options, argv[optind]) :
						 apply(options, option);
	}
	if (status == GO_ON)
		status = choose_inputs(options, argv + optind);
	if (status == GO_ON)
		status = settle_stacks(options);
	return status == GO_ON ? counts_check_options(options) ?: GO_ON : status;
}

void options_clear(struct options *options)
{
	filter_clear(&options->filter);
	free(options->inputs);
	free(options->fail_ifs);
}
