// SPDX-License-Identifier: GPL-2.0-only
/* Plots of a recording's rows over time, as SVG within HTML. */
#include <inttypes.h>
#include <math.h>

#include "common/text.h"
#include "labels.h"
#include "plot.h"

/* The picture, and the edges of the area for the data. */
#define WIDTH 640
#define HEIGHT 230
#define LEFT 64.0
#define RIGHT 620.0
#define TOP 28.0
#define BOTTOM 204.0

/* About one for each unit of width, which keeps the page small however long the recording is. */
#define MOST_STEPS 500

/* Some consecutive intervals. Each row shows its highest value in them, so no spike is lost. */
struct step {
	u64 begin_ns, end_ns;
	double *values;
};

struct plots {
	FILE *out;
	const struct recording *recording;
	const struct statistics *statistics;
	const struct peaks *peaks;
	u64 intervals_a_step, intervals;
	struct step steps[MOST_STEPS];
	size_t nr_steps;
};

/* The rows of one metric that are drawn, and the value at the top of the axis. */
struct chart {
	size_t rows[PLOT_COLOURS + 1];
	size_t count, hidden;
	double ceiling;
};

void html_text(FILE *out, const char *before, const char *text, const char *after)
{
	fputs(before, out);
	text_write(out, TEXT_HTML, text);
	fputs(after, out);
}

static void add_interval(void *context, const struct interval *interval)
{
	struct plots *plots = context;
	size_t rows = plots->recording->nr_rows;
	struct step *step;

	if (plots->intervals++ % plots->intervals_a_step == 0 && plots->nr_steps < MOST_STEPS) {
		step = &plots->steps[plots->nr_steps++];
		step->begin_ns = interval->begin_ns;
		step->values = xcalloc(rows, sizeof(*step->values));
		for (size_t i = 0; i < rows; i++)
			step->values[i] = NAN;
	}
	step = &plots->steps[plots->nr_steps - 1];
	step->end_ns = interval->end_ns;
	for (size_t i = 0; i < rows; i++)
		step->values[i] = fmax(step->values[i], plots->recording->rows[i].value);
}

/* Return: 1, 2 or 5 times a power of ten, of which @marks or fewer cover @span. */
static double round_stride(double span, int marks)
{
	double least = span / marks, power = pow(10, floor(log10(least)));

	return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

static double x_of(const struct plots *plots, double ns)
{
	const struct statistics *all = plots->statistics;

	return LEFT + (RIGHT - LEFT) * (ns - all->begin_ns) / MAX(all->end_ns - all->begin_ns, 1);
}

static double y_of(const struct chart *chart, double value)
{
	return BOTTOM - (BOTTOM - TOP) * value / chart->ceiling;
}

/* The marks are bare numbers, which always fit, with one unit above them. */
static void draw_value_axis(const struct plots *plots, struct chart *chart)
{
	static const char *const prefixes[] = { "", "k", "M", "G", "T", "P" };
	const struct metric_row *row = &plots->recording->rows[chart->rows[0]];
	enum cspmu_formula formula = row->metric->formula;
	bool scaled = formula == CSPMU_FORMULA_BANDWIDTH || formula == CSPMU_FORMULA_CLOCK;
	double stride = round_stride(chart->ceiling, 5), scale = 1;
	int marks = ceil(chart->ceiling / stride);
	size_t prefix = 0;

	chart->ceiling = marks * stride;
	for (; scaled && chart->ceiling > 1000 * scale && prefix + 1 < ARRAY_SIZE(prefixes);
	     prefix++)
		scale *= 1000;
	fprintf(plots->out, "<text class=unit x=0 y=12>%s%s</text>\n", prefixes[prefix],
		plots->recording->raw ? "/s" : formula_info[formula].unit);
	for (int i = 0; i <= marks; i++) {
		double y = y_of(chart, i * stride);

		fprintf(plots->out,
			"<path class=grid d=\"M%g %.1fH%g\"/><text class=end x=%g y=%.1f>%g</text>\n",
			LEFT, y, RIGHT, LEFT - 8, y + 4, i * stride / scale);
	}
}

static void draw_time_axis(const struct plots *plots)
{
	double begin = plots->statistics->begin_ns, end = plots->statistics->end_ns;
	double stride = round_stride(MAX(end - begin, 1), 8), first = ceil(begin / stride);

	for (int i = 0; i <= 8 && (first + i) * stride <= end; i++) {
		double ns = (first + i) * stride, x = x_of(plots, ns);

		fprintf(plots->out,
			"<path class=grid d=\"M%.1f %gv5\"/><text x=%.1f y=%g>%.10g s</text>\n", x,
			BOTTOM, x, BOTTOM + 19, ns / NS_PER_S);
	}
}

/* Neighbours' numbers would overprint, so only the busier has one. */
static void draw_peaks(const struct plots *plots)
{
	const struct peak *list = plots->peaks->list;

	for (size_t i = 0; i < plots->peaks->count; i++) {
		double left = x_of(plots, list[i].begin_ns), right = x_of(plots, list[i].end_ns);
		double width = MAX(right - left, 2), middle = (left + right) / 2;
		bool crowded = false;

		for (size_t j = 0; j < i; j++)
			crowded |= fabs(x_of(plots, list[j].begin_ns / 2.0 + list[j].end_ns / 2.0) -
					middle) < 10;
		fprintf(plots->out, "<a href=\"#peak%zu\"><title>%zu. ", i + 1, i + 1);
		html_text(plots->out, "", peak_headline(plots->recording, &list[i]), "</title>");
		fprintf(plots->out, "<rect x=\"%.1f\" y=\"%g\" width=\"%.1f\" height=\"%g\"/>",
			middle - width / 2, TOP, width, BOTTOM - TOP);
		if (!crowded)
			fprintf(plots->out, "<text x=%.1f y=%g>%zu</text>", middle, TOP - 7, i + 1);
		fputs("</a>\n", plots->out);
	}
}

static const char *colour(const struct plots *plots, const struct chart *chart, size_t line)
{
	return plots->recording->rows[chart->rows[line]].total ? "all" :
								 intern_printf("c%zu", line);
}

/* A value holds for its whole interval, and a missing one leaves a gap. */
static void draw_line(const struct plots *plots, const struct chart *chart, size_t line)
{
	size_t row = chart->rows[line];
	u64 pen_ns = TIME_NONE;

	fprintf(plots->out, "<path class=\"line %s\" d=\"", colour(plots, chart, line));
	for (const struct step *step = plots->steps; step < plots->steps + plots->nr_steps;
	     step++) {
		if (!isfinite(step->values[row]))
			continue;
		if (pen_ns == step->begin_ns)
			fputc('V', plots->out);
		else
			fprintf(plots->out, "M%.1f ", x_of(plots, step->begin_ns));
		fprintf(plots->out, "%.1fH%.1f", y_of(chart, step->values[row]),
			x_of(plots, step->end_ns));
		pen_ns = step->end_ns;
	}
	fputs("\"/>\n", plots->out);
}

static void draw_legend(const struct plots *plots, const struct chart *chart)
{
	fputs("<ul>", plots->out);
	for (size_t line = 0; line < chart->count; line++) {
		const struct metric_row *row = &plots->statistics->rows[chart->rows[line]].whole;
		const char *note = label_note(row, row->coverage);

		fprintf(plots->out, "<li><i class=%s></i>", colour(plots, chart, line));
		html_text(plots->out, "", label_place(plots->recording, row), "");
		if (*note)
			html_text(plots->out, " <em>", note, "</em>");
	}
	if (chart->hidden)
		fprintf(plots->out, "<li>and %zu lower, in the summary", chart->hidden);
	fputs("</ul>", plots->out);
}

static void draw_chart(const struct plots *plots, struct chart *chart)
{
	const struct plan_metric *metric = plots->recording->rows[chart->rows[0]].metric;

	html_text(plots->out, "<figure><figcaption><b>", metric->name, "</b> ");
	html_text(plots->out, "", metric->help ?: "", "</figcaption>\n");
	fprintf(plots->out, "<svg viewBox=\"0 0 %d %d\" role=img", WIDTH, HEIGHT);
	html_text(plots->out, " aria-label=\"", metric->name, " over time\">\n");
	draw_peaks(plots);
	draw_value_axis(plots, chart);
	draw_time_axis(plots);
	/* The total comes last, and must not cover a part that is all of it. */
	for (size_t line = chart->count; line--;)
		draw_line(plots, chart, line);
	fputs("</svg>", plots->out);
	draw_legend(plots, chart);
	fputs("</figure>\n", plots->out);
}

static double peak_of(const struct plots *plots, size_t row)
{
	return fmax(plots->statistics->rows[row].peak, 0);
}

/* Of the rows from @first up to @end, the total and the parts with the highest peaks, in order. */
static struct chart choose_lines(const struct plots *plots, size_t first, size_t end)
{
	struct chart chart = {};

	for (size_t row = first; row < end; row++) {
		size_t lowest = 0;

		chart.ceiling = MAX(chart.ceiling, peak_of(plots, row));
		if (end - first > PLOT_COLOURS && !peak_of(plots, row)) {
			chart.hidden++;
			continue;
		}
		if (chart.count < PLOT_COLOURS || plots->recording->rows[row].total) {
			chart.rows[chart.count++] = row;
			continue;
		}
		chart.hidden++;
		for (size_t i = 1; i < chart.count; i++)
			if (peak_of(plots, chart.rows[i]) <= peak_of(plots, chart.rows[lowest]))
				lowest = i;
		if (peak_of(plots, row) <= peak_of(plots, chart.rows[lowest]))
			continue;
		memmove(&chart.rows[lowest], &chart.rows[lowest + 1],
			(chart.count - lowest - 1) * sizeof(*chart.rows));
		chart.rows[chart.count - 1] = row;
	}
	return chart;
}

/* Return: the end of the rows that share a chart with @first. */
static size_t chart_end(const struct recording *recording, size_t first)
{
	size_t end = first + 1;

	while (end < recording->nr_rows && !recording->rows[end - 1].total &&
	       !strcmp(recording->rows[end].metric->name, recording->rows[first].metric->name) &&
	       recording->rows[end].metric->formula == recording->rows[first].metric->formula)
		end++;
	return end;
}

static void draw_charts(const struct plots *plots)
{
	size_t flat = 0;

	fputs("<div class=plots>\n", plots->out);
	for (size_t first = 0, end; first < plots->recording->nr_rows; first = end) {
		struct chart chart;

		end = chart_end(plots->recording, first);
		chart = choose_lines(plots, first, end);
		if (chart.ceiling > 0)
			draw_chart(plots, &chart);
		else
			flat++;
	}
	fputs("</div>\n", plots->out);
	if (flat)
		fprintf(plots->out,
			"<p>Not drawn, being zero or missing throughout: %zu more, in the summary.</p>\n",
			flat);
	if (plots->intervals_a_step > 1)
		fprintf(plots->out,
			"<p>Each step shows the highest of %" PRIu64 " intervals.</p>\n",
			plots->intervals_a_step);
}

int plots_write(FILE *out, struct recording *recording, const struct statistics *statistics,
		const struct peaks *peaks)
{
	struct plots plots = {
		.out = out,
		.recording = recording,
		.statistics = statistics,
		.peaks = peaks,
		.intervals_a_step = howmany(statistics->intervals, MOST_STEPS),
	};
	int result = recording_walk(recording, add_interval, &plots);

	if (!result)
		draw_charts(&plots);
	for (size_t i = 0; i < plots.nr_steps; i++)
		free(plots.steps[i].values);
	return result;
}
