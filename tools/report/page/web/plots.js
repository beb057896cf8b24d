// SPDX-License-Identifier: GPL-2.0-only
// A small plot for each metric, with a line for each of its rows.
/* global html, svg, swatch, formatValue, formatShare, formatNote, readSteps, pixelColumns, makeAxes,
   drawAxes, outline, drawCeiling, drawPhases */
/* exported drawPlots */

const PLOT_WIDTH = 640;
const PLOT_HEIGHT = 220;
const PLOT_COLOURS = 7;
// A ceiling that is further above the data than this would flatten them, so the axis leaves it out.
const FURTHEST_CEILING = 4;

// The rows of a metric follow each other, and end with their total if there is one.
function groupByMetric(rows) {
	const groups = [];

	rows.forEach((row, i) => {
		if (i && !rows[i - 1].total && rows[i - 1].metric === row.metric && rows[i - 1].unit === row.unit)
			groups[groups.length - 1].push(row);
		else
			groups.push([row]);
	});
	return groups;
}

// The total, and the parts with the highest peaks, in their order.
function chooseLines(rows) {
	const highest = rows.filter(row => !row.total && (row.whole.peak || rows.length <= PLOT_COLOURS))
		.sort((a, b) => b.whole.peak - a.whole.peak).slice(0, PLOT_COLOURS);

	return rows.filter(row => row.total || highest.includes(row));
}

function legendEntry(row, colour) {
	const { capacity, whole } = row;
	const share = capacity && `peak ${formatShare(whole.peak, capacity)} of ${formatValue(capacity, row.unit)}`;

	return html("li", {}, swatch(colour), row.place, " ",
		html("em", {}, [share, formatNote(row, whole)].filter(Boolean).join(", ")));
}

// A column of pixels shows its highest interval, so that no spike is lost.
function drawPlot(run, rows, view) {
	const lines = chooseLines(rows), [{ metric, help, unit }] = rows;
	const colours = lines.map((row, index) => (row.total ? "all" : `c${index}`));
	const highest = Math.max(...lines.map(({ capacity, whole: { peak } }) =>
		Math.max(peak, capacity <= FURTHEST_CEILING * peak ? capacity : 0)));
	const axes = makeAxes(PLOT_WIDTH, PLOT_HEIGHT, view, highest), columns = pixelColumns(run, axes);
	const paths = lines.map((row, index) => svg("path", {
		class: `line ${colours[index]}`,
		d: outline(axes, columns, columns.map(({ first, end }) => readSteps(run, row, first, end).peak), false),
	}));
	const capacities = [...new Set(lines.map(row => row.capacity))].filter(Boolean);

	// The total comes last, and must not cover a part that is all of it.
	return html("figure", {}, html("figcaption", {}, html("b", {}, metric), " ", help),
		svg("svg", { viewBox: `0 0 ${PLOT_WIDTH} ${PLOT_HEIGHT}`, role: "img", "aria-label": `${metric} over time` },
			drawPhases(axes, run, true), drawAxes(axes, unit),
			capacities.map(capacity => drawCeiling(axes, capacity)), paths.reverse()),
		html("ul", { class: "legend" }, lines.map((row, index) => legendEntry(row, colours[index])),
			lines.length < rows.length && html("li", {}, `and ${rows.length - lines.length} lower, in the table`)));
}

function drawPlots(run, view, label) {
	const groups = groupByMetric(run.series.filter(series => series.listed));
	const busy = groups.filter(rows => rows.some(row => row.whole.peak > 0));

	return html("div", {}, html("h2", {}, "Each metric over time ", html("span", {}, label)),
		html("p", {}, "A line shows the highest interval at each point, and a dashed one a capacity. ",
			busy.length < groups.length &&
			`Not drawn, being zero or missing throughout: ${groups.length - busy.length} more, in the table.`),
		html("div", { class: "plots" }, busy.map(rows => drawPlot(run, rows, view))));
}
