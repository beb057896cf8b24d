// SPDX-License-Identifier: GPL-2.0-only
/* --html: the page's markup, style and script, followed by the recordings as data for that script. */
#include "counts/comparison.h"
#include "counts/output.h"
#include "page/hosts.h"
#include "page/page.h"
#include "page/run.h"
#include "page/template.h"

/* With the template, and a margin for what is only estimated, the page stays under 5 MB. */
#define DATA_BYTES 4600000

static int write_one(struct page_data *data, struct report *report)
{
	struct recording *recording = recording_open(report->data, report->options);
	int regions = recording ? run_write(data, report, recording, DATA_BYTES) : -1;

	recording_close(recording);
	if (!regions && report->options->regions)
		return fail_no_regions(report->options, report->data->path);
	return MIN(regions, 0);
}

/* The script pairs the rows for whatever is selected; the comparison checks that some do pair. */
static int write_two(struct page_data *data, struct report *before)
{
	const struct options *options = before->options;
	struct recording *recordings[SIDES] = { recording_open(before->data, options) };
	struct comparison *comparison = NULL;
	struct report after = {};
	int result = -1;

	if (recordings[BEFORE] && !report_open(&after, options, options->inputs[AFTER]))
		recordings[AFTER] = recording_open(after.data, options);
	if (recordings[AFTER])
		comparison = comparison_new(recordings[BEFORE], recordings[AFTER]);
	if (comparison && options->regions && !comparison->pairs[comparison->nr_pairs - 1].region)
		fail_no_regions(options, "either recording");
	else if (comparison &&
		 run_write(data, before, recordings[BEFORE], DATA_BYTES / SIDES) >= 0 &&
		 run_write(data, &after, recordings[AFTER], DATA_BYTES / SIDES) >= 0)
		result = 0;
	comparison_free(comparison);
	recording_close(recordings[BEFORE]);
	recording_close(recordings[AFTER]);
	report_close(&after);
	return result;
}

static int save_page(const char *path, struct page_data *data)
{
	size_t size = data_size(data);
	FILE *out = output_open(path);

	if (!out)
		return -1;
	fputs(page_template, out);
	/* The template ends inside a <script> element, which a "<" in a name could otherwise close. */
	for (size_t i = 0; i < size; i++) {
		if (data->text[i] == '<')
			fputs("\\u003c", out);
		else
			putc_unlocked(data->text[i], out);
	}
	fputs("</script>\n</html>\n", out);
	return output_close(out, path);
}

/* The data is complete before the file is opened, so a failure leaves an earlier page as it was. */
int html_report(struct report *report)
{
	const struct options *options = report->options;
	struct page_data data;
	size_t unread = 0;
	int result;

	if (output_check("--html", options->mode_argument))
		return -1;
	data_init(&data);
	data_begin_object(&data, NULL);
	if (options->nr_inputs > 1 && !options->diff) {
		result = hosts_write(&data, options, DATA_BYTES, &unread);
	} else {
		data_begin_array(&data, "runs");
		result = options->diff ? write_two(&data, report) : write_one(&data, report);
		data_end(&data);
	}
	data_end(&data);
	result = result ?: save_page(options->mode_argument, &data);
	data_free(&data);
	return fail_if_left_out(options, unread) ?: result;
}
