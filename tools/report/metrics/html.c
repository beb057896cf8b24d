// SPDX-License-Identifier: GPL-2.0-only
/* --html: one page with the plots, the summary and the peaks. It loads nothing and has no script. */
#include <inttypes.h>
#include <sys/stat.h>

#include "common/message.h"
#include "labels.h"
#include "metrics.h"
#include "plot.h"

/* The colours are Okabe and Ito's, which most colour-blind people can tell apart. */
static const char head[] =
	"<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n"
	"<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<meta name=viewport content=\"width=device-width, initial-scale=1\">\n<style>\n"
	":root { color-scheme: light dark; --ink: #1c2430; --dim: #5a6675; --rule: #dde2e8; --paper: #fff }\n"
	"@media (prefers-color-scheme: dark) {\n"
	" :root { --ink: #e4e8ee; --dim: #9aa6b5; --rule: #343c48; --paper: #14181e } }\n"
	"body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper);\n"
	" max-width: 1320px; margin: 1.5em auto; padding: 0 1em }\n"
	"h1 { font-size: 1.5em; margin: 0 } h2 { font-size: 1.2em; margin: 1.6em 0 .5em }\n"
	"h3 { font-size: 1em; margin: 1.3em 0 0 } h3:target { background: #e69f0033 }\n"
	"p { color: var(--dim); margin: .3em 0 } h1, h3, p, figcaption { overflow-wrap: anywhere }\n"
	".plots { display: grid; gap: 1.2em 2em;\n"
	" grid-template-columns: repeat(auto-fill, minmax(min(100%, 520px), 1fr)) }\n"
	"figure { margin: 0 } figcaption { color: var(--dim) } b { color: var(--ink) }\n"
	"ul { display: flex; flex-wrap: wrap; gap: 0 1.3em; list-style: none; margin: 0; padding: 0;\n"
	" font-size: .87em } em { color: var(--dim) }\n"
	"i { display: inline-block; width: 1.2em; margin-right: .4em; vertical-align: middle;\n"
	" border-top: 3px solid }\n"
	"svg { display: block; width: 100% } rect { fill: #e69f00; opacity: .16 }\n"
	"text { fill: var(--dim); font-size: 12px; text-anchor: middle } .end { text-anchor: end }\n"
	".unit { text-anchor: start }\n"
	"a text { fill: var(--ink); font-weight: bold } .grid { stroke: var(--rule) }\n"
	".line { fill: none; stroke: currentColor; stroke-width: 1.6; pointer-events: none }\n"
	".all { color: var(--dim); stroke-width: 4; opacity: .45 }\n"
	".c0 { color: #0072b2 } .c1 { color: #d55e00 } .c2 { color: #009e73 } .c3 { color: #cc79a7 }\n"
	".c4 { color: #56b4e9 } .c5 { color: #e69f00 } .c6 { color: var(--ink) }\n"
	".table { overflow-x: auto } table { border-collapse: collapse; font-size: .93em }\n"
	"th, td { text-align: left; padding: .2em 1.4em .2em 0; border-bottom: 1px solid var(--rule) }\n"
	".n { text-align: right; white-space: nowrap; font-variant-numeric: tabular-nums }\n"
	"</style>\n";

static void write_introduction(FILE *out, const struct recording *recording,
			       const struct statistics *statistics)
{
	const struct environment *env = &recording->data->env;

	fputs(head, out);
	html_text(out, "<title>", recording->data->path, " - cspmu report</title>\n");
	fputs("<h1>Traffic over time</h1>\n", out);
	html_text(out, "<p>", statistics_title(recording, statistics), "</p>\n<p><code>");
	for (size_t i = 0; i < env->nr_command; i++) {
		bool phrase = strchr(env->command[i], ' ');

		html_text(out, phrase ? " '" : " ", env->command[i], phrase ? "'" : "");
	}
	fputs("</code></p>\n", out);
	if (recording->data->cut || !recording->finished)
		fputs("<p><b>The recording was cut short; these are its whole intervals.</b></p>\n",
		      out);
}

static void write_summary(FILE *out, const struct recording *recording,
			  const struct statistics *statistics)
{
	fprintf(out,
		"<h2>Summary</h2>\n<div class=table><table>\n<tr><th>%s<th>Where<th class=n>Mean"
		"<th class=n>p95<th class=n>Peak<th class=n>At (s)<th>Note\n",
		recording->raw ? "Event" : "Metric");
	for (size_t i = 0; i < recording->nr_rows; i++) {
		const struct statistic *statistic = &statistics->rows[i];
		const struct metric_row *row = &statistic->whole;
		const char *const numbers[] = {
			label_value(recording, row, row->value),
			label_value(recording, row, statistic->p95),
			label_value(recording, row, statistic->peak),
			statistic->peak > 0 ? label_time(recording, statistic->peak_ns) : "-",
		};

		html_text(out, "<tr><td>", row->metric->name, "");
		html_text(out, "<td>", label_place(recording, row), "");
		for (size_t j = 0; j < ARRAY_SIZE(numbers); j++)
			html_text(out, "<td class=n>", numbers[j], "");
		html_text(out, "<td>", label_note(row, row->coverage), "\n");
	}
	fputs("</table></div>\n", out);
}

static void write_code(FILE *out, const struct peaks *peaks, const struct peak *peak)
{
	fputs("<div class=table><table>\n<tr><th class=n>Share<th class=n>Samples", out);
	for (size_t key = 0; key < peaks->nr_keys; key++)
		html_text(out, "<th>", peaks->keys[key], "");
	for (const struct peak_code *code = peak->code; code < peak->code + peak->nr_code; code++) {
		fprintf(out, "\n<tr><td class=n>%.1f%%<td class=n>%" PRIu64, code->percent,
			code->samples);
		for (size_t key = 0; key < peaks->nr_keys; key++)
			html_text(out, "<td>", code->values[key] ?: "-", "");
	}
	fputs("\n</table></div>\n", out);
}

static void write_peaks(FILE *out, const struct recording *recording, const struct peaks *peaks)
{
	if (!peaks->count)
		return;
	html_text(out, "<h2>The busiest phases</h2>\n<p>They are ranked by ", peaks->ranked_by, "");
	html_text(out, ", and shaded in the plots. ",
		  peaks->profiled ? PEAK_CAVEAT : PEAK_NO_PROFILE, "</p>\n");
	for (size_t i = 0; i < peaks->count; i++) {
		const struct peak *peak = &peaks->list[i];

		fprintf(out, "<h3 id=peak%zu>%zu. ", i + 1, i + 1);
		html_text(out, "", peak_headline(recording, peak), "</h3>\n");
		fprintf(out, "<p>From %s to %s s", label_time(recording, peak->begin_ns),
			label_time(recording, peak->end_ns));
		if (peaks->profiled)
			fprintf(out, ", with %" PRIu64 " samples of code", peak->samples);
		fputs("</p>\n", out);
		if (peak->nr_code)
			write_code(out, peaks, peak);
	}
}

static int write_page(FILE *out, struct report *report, struct recording *recording)
{
	struct statistics *statistics = statistics_new(recording);
	struct peaks *peaks = statistics ? peaks_new(report, recording) : NULL;
	int result = -1;

	if (peaks) {
		write_introduction(out, recording, statistics);
		fputs("<h2>Timeline</h2>\n", out);
		result = plots_write(out, recording, statistics, peaks);
		write_peaks(out, recording, peaks);
		write_summary(out, recording, statistics);
		fputs("</html>\n", out);
	}
	free(peaks);
	statistics_free(statistics);
	return result;
}

/* "--html perf.data" is an easy slip, and the recording cannot be made again. */
static bool holds_recording(const char *path)
{
	char magic[9] = "";
	struct stat status;
	FILE *file;

	if (stat(path, &status) || !S_ISREG(status.st_mode))
		return false;
	file = fopen(path, "re");
	if (!file)
		return false;
	magic[fread(magic, 1, sizeof(magic) - 1, file)] = '\0';
	fclose(file);
	return !strcmp(magic, "PERFILE2") || !strcmp(magic, "2ELIFREP");
}

static int save_page(const char *path, const char *page, size_t size)
{
	FILE *out = strcmp(path, "-") ? fopen(path, "we") : stdout;
	bool written = out && fwrite(page, 1, size, out) == size;

	if (out && out != stdout && fclose(out))
		written = false;
	if (!written)
		fail("cannot write %s: %m", path);
	return written ? 0 : -1;
}

int html_report(struct report *report)
{
	const char *path = report->options->mode_argument;
	struct recording *recording;
	char *page = NULL;
	size_t size = 0;
	int result;
	FILE *out;

	if (holds_recording(path)) {
		fail("%s is a recording, and is left alone; --html takes the name of the page to write",
		     path);
		return -1;
	}
	/* In memory first, so that a recording that cannot be read leaves an earlier page as it was. */
	out = open_memstream(&page, &size);
	if (!out)
		die("out of memory");
	recording = recording_open(report->data, report->options);
	result = recording ? write_page(out, report, recording) : -1;
	if (fclose(out))
		die("out of memory");
	if (!result)
		result = save_page(path, page, size);
	recording_close(recording);
	free(page);
	return result;
}
