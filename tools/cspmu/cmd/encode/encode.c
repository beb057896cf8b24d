// SPDX-License-Identifier: GPL-2.0-only
/* cspmu encode: from event strings to the words of perf_event_attr. */
#include "cmd/command.h"
#include "translate.h"

static const struct translator encoder = {
	.help = "Usage: cspmu encode [OPTION...] EVENT...\n"
		"Show each event's perf_event_attr on every PMU that matches, and the plain\n"
		"string that perf takes for it. An EVENT of - reads one event a line.\n"
		"\n"
		"An event is written as for perf, such as PMU/NAME,FIELD=0x3/ or {EVENT,EVENT};\n"
		"\"cspmu list\" has the names. These terms are added, and set their enable bits:\n"
		"  bdf=81:00.0              one PCI device\n"
		"  ports=0-2+5              some ports\n"
		"  range=0x4000000000+16M   an address window\n",
	.format = SHOW_TABLE,
	.handle = translate_event,
};

static int encode_main(int argc, char **argv)
{
	return translate(&encoder, argc, argv);
}

COMMAND(encode, 20, encode_main, "turn an event into perf_event_attr, and check it");
