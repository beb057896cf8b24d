// SPDX-License-Identifier: GPL-2.0-only
/* lab-traffic: the library's calls, for shells. */
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lab.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

struct order {
	struct lab_traffic traffic;
	uint64_t count, rate;
	uint32_t nth, offset;
};

struct field {
	const char *name;
	size_t offset, size;
	bool flag;
	const char *words[6];
};

#define FIELD(text, member, ...)                                                              \
	{                                                                                     \
		text, offsetof(struct order, member), sizeof(((struct order *)NULL)->member), \
			__VA_ARGS__                                                           \
	}
#define NUMBER(member) FIELD(#member, traffic.member, .flag = false)
#define FLAG(member) FIELD(#member, traffic.member, .flag = true)
#define CHOICE(member, ...) FIELD(#member, traffic.member, .words = { __VA_ARGS__ })

static const struct field fields[] = {
	FIELD("count", count, .flag = false),
	FIELD("rate", rate, .flag = false),
	FIELD("nth", nth, .flag = false),
	FIELD("offset", offset, .flag = false),
	NUMBER(size),
	NUMBER(latency),
	NUMBER(address),
	NUMBER(tag),
	NUMBER(tag2),
	NUMBER(event),
	NUMBER(bdf),
	NUMBER(port),
	NUMBER(rank),
	NUMBER(bank),
	NUMBER(queue),
	FLAG(write),
	FLAG(hit),
	FLAG(cxl),
	CHOICE(source, "cpu", "noncpu", "remote"),
	CHOICE(destination, "cmem", "gmem", "p2p", "cxl", "remote"),
	CHOICE(pace, "interrupt", "always", "never"),
};

static uint64_t parse_number(const char *text, uint64_t largest)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
	if (*text < '0' || *text > '9' || *end || errno || value > largest)
		errx(2, "'%s' is not a number from 0 to %" PRIu64, text, largest);
	return value;
}

static uint64_t field_value(const struct field *field, const char *text)
{
	if (!field->words[0])
		return parse_number(text, field->flag ? 1 : UINT64_MAX >> (64 - 8 * field->size));
	for (unsigned int i = 0; field->words[i]; i++)
		if (!strcmp(text, field->words[i]))
			return i;
	errx(2, "there is no %s '%s'", field->name, text);
}

static struct order parse_order(char **args)
{
	struct order order = { .traffic.size = 64, .nth = 1, .offset = LAB_ANY_REGISTER };

	for (; *args; args++) {
		const char *name = strsep(args, "=");
		const struct field *field = fields;
		uint64_t value;

		while (field < fields + COUNT_OF(fields) && strcmp(field->name, name))
			field++;
		if (field == fields + COUNT_OF(fields) || !*args)
			errx(2, "'%s' is not a known FIELD=VALUE", name);
		value = field_value(field, *args);
		/* The guest is little-endian. */
		memcpy((char *)&order + field->offset, &value, field->size);
	}
	return order;
}

static int64_t must(int64_t result, const char *subject)
{
	if (result == -ENODEV)
		errx(1, "this machine is not a lab guest");
	if (result == -ENOENT)
		errx(1, "%s: the board has no such PMU or stream", subject);
	if (result == -ETIMEDOUT)
		errx(1, "%s: the traffic is held back by an overflow that nobody clears", subject);
	if (result < 0)
		errx(1, "%s: %s", subject ?: "/dev/mem", strerror(-result));
	return result;
}

static void print(int64_t result, const char *subject)
{
	printf("%" PRId64 "\n", must(result, subject));
}

static void do_send(char **args)
{
	struct order order = parse_order(args + 1);
	const char *pmu = args[0];

	if (!order.count)
		errx(2, "send needs count=");
	if (order.rate)
		must(lab_finish(must(lab_start(pmu, &order.traffic, order.rate, order.count), pmu)),
		     pmu);
	else
		must(lab_send(pmu, &order.traffic, order.count), pmu);
	printf("%" PRIu64 "\n", order.count * order.traffic.size);
}

static void do_after(char **args)
{
	struct order order = parse_order(args + 1);

	must(lab_send_after(args[0], &order.traffic, order.count, order.nth, order.offset),
	     args[0]);
}

static void do_start(char **args)
{
	struct order order = parse_order(args + 1);

	if (!order.rate)
		errx(2, "start needs rate=");
	print(lab_start(args[0], &order.traffic, order.rate, order.count), args[0]);
}

static void do_sent(char **args)
{
	print(lab_sent(parse_number(args[0], INT32_MAX)), args[0]);
}

static void do_stop(char **args)
{
	print(lab_stop(parse_number(args[0], INT32_MAX)), args[0]);
}

static void do_stats(char **args)
{
	struct lab_stats stats;

	must(lab_get_stats(args[0], &stats), args[0]);
#define SHOW(member) printf(#member "=%" PRIu64 "\n", stats.member)
	SHOW(accesses);
	SHOW(writes);
	SHOW(forbidden);
	SHOW(running_writes);
	SHOW(ignored_writes);
	SHOW(interrupts);
	SHOW(lost_wraps);
	SHOW(transactions);
	SHOW(bytes);
	SHOW(held);
}

static void do_check(char **args)
{
	struct lab_stats stats;

	must(lab_get_stats(args[0], &stats), args[0]);
	if (stats.forbidden)
		errx(1, "%" PRIu64 " forbidden accesses, such as %s", stats.forbidden,
		     stats.first_forbidden);
}

static void do_reset(char **args)
{
	must(lab_reset(args[0]), args[0]);
}

static void do_dirty(char **args)
{
	must(lab_dirty(args[0]), args[0]);
}

static void do_peek(char **args)
{
	printf("0x%" PRIx64 "\n",
	       must(lab_peek(args[0], parse_number(args[1], UINT32_MAX)), args[0]));
}

static void do_log(char **args)
{
	struct lab_access access;
	struct lab_pmu info;

	must(lab_pmu_find(args[0], &info), args[0]);
	for (int age = 255; age >= 0; age--)
		if (!lab_recent(args[0], age, &access))
			printf("%s%d 0x%03x 0x%" PRIx64 "\n", access.write ? "write" : "read",
			       access.size * 8, access.offset, access.value);
}

static void do_power(char **args)
{
	static const struct field state = { "state", .words = { "off", "on" } };

	must(lab_power(args[0], field_value(&state, args[1])), args[0]);
}

static void do_suspend(char **args)
{
	static const struct field level = { "level", .words = { "devices", "platform" } };
	static const struct field loss = { "loss", .words = { "none", "reset", "junk" } };

	must(lab_suspend(level.words[field_value(&level, args[0])], field_value(&loss, args[1])),
	     "suspend");
}

static void do_list(char **args __attribute__((unused)))
{
	static const char *const interrupts[] = { "none", "level", "edge" };
	struct lab_pmu info;
	int error;

	for (unsigned int i = 0; (error = lab_pmu_at(i, &info)) != -ENOENT; i++) {
		must(error, NULL);
		printf("%s model=%s socket=%u counters=%u cycles=%d width=%u interrupt=%s",
		       info.name, info.model, info.socket, info.counters, info.cycles, info.width,
		       interrupts[info.interrupt]);
		printf(" cpus=%#x clock=%" PRIu64 " label=%s\n", info.cpus, info.clock_hz,
		       info.label);
	}
}

static const struct command {
	const char *name, *usage;
	int least, most;
	void (*run)(char **args);
} commands[] = {
	{ "send", "PMU count=N [rate=N] [FIELD=VALUE...]", 1, INT32_MAX, do_send },
	{ "after", "PMU count=N [nth=N] [offset=N] [FIELD=VALUE...]", 1, INT32_MAX, do_after },
	{ "start", "PMU rate=N [count=N] [FIELD=VALUE...]", 1, INT32_MAX, do_start },
	{ "sent", "STREAM", 1, 1, do_sent },
	{ "stop", "STREAM", 1, 1, do_stop },
	{ "stats", "[PMU]", 0, 1, do_stats },
	{ "check", "[PMU]", 0, 1, do_check },
	{ "reset", "[PMU]", 0, 1, do_reset },
	{ "dirty", "[PMU]", 0, 1, do_dirty },
	{ "peek", "PMU OFFSET", 2, 2, do_peek },
	{ "log", "PMU", 1, 1, do_log },
	{ "power", "PMU on|off", 2, 2, do_power },
	{ "suspend", "devices|platform none|reset|junk", 2, 2, do_suspend },
	{ "list", "", 0, 0, do_list },
};

int main(int argc, char **argv)
{
	for (const struct command *c = commands; c < commands + COUNT_OF(commands); c++) {
		if (argc - 2 >= c->least && argc - 2 <= c->most && !strcmp(argv[1], c->name)) {
			c->run(argv + 2);
			return 0;
		}
	}
	for (size_t i = 0; i < COUNT_OF(commands); i++)
		fprintf(stderr, "%s lab-traffic %s %s\n", i ? "      " : "usage:", commands[i].name,
			commands[i].usage);
	fputs("fields:", stderr);
	for (size_t i = 0; i < COUNT_OF(fields); i++)
		fprintf(stderr, " %s", fields[i].name);
	fputc('\n', stderr);
	return 2;
}
