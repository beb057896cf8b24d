// SPDX-License-Identifier: GPL-2.0-only
// The timeline of one run: stacked traffic, its ceiling, the regions below, and what is selected.
/* global svg, swatch, hashOf, formatValue, formatShare, formatTime, formatNote, formatSeconds,
   formatCount, runEnd, stepAt, readSteps, extentOf, pixelColumns, makeAxes, drawAxes, outline,
   drawCeiling, drawPhases */
/* exported Timeline, partMean */

const LANE_HEIGHT = 22;
const MOST_LANES = 6;
const MOST_REGIONS_DRAWN = 64;
const CHARACTER_WIDTH = 7.5;

// A part of the stack is the sum of some series, one for each socket.
function partMean(run, part, read) {
	const means = part.series.map(index => read(run.series[index]).mean);

	return means.includes(null) ? null : means.reduce((a, b) => a + b, 0);
}

// Both are lists of [begin, end, ...] in order of time.
function overlap(these, those) {
	for (let i = 0, j = 0; i < these.length && j < those.length;) {
		if (these[i][1] <= those[j][0])
			i++;
		else if (those[j][1] <= these[i][0])
			j++;
		else
			return true;
	}
	return false;
}

// Regions that are never open together share a lane. The longest go first, so outer ones are on top.
function packLanes(regions) {
	const lanes = [];

	for (const region of [...regions].sort((a, b) => b.seconds - a.seconds).slice(0, MOST_REGIONS_DRAWN)) {
		const lane = lanes.find(others => !others.some(other => overlap(other.stretches, region.stretches)));

		if (lane)
			lane.push(region);
		else if (lanes.length < MOST_LANES)
			lanes.push([region]);
	}
	return lanes;
}

// The visible stretches in pixels, each at least one wide. Those that then touch are joined.
function pixelStretches(axes, stretches) {
	const joined = [];

	for (const [begin, end, merged] of stretches) {
		const left = axes.x(begin), right = Math.max(axes.x(end), left + 1);
		const last = joined[joined.length - 1];

		if (end < axes.begin || begin > axes.end)
			continue;
		if (last && left < last.right)
			Object.assign(last, { right, partly: true });
		else
			joined.push({ left, right, partly: merged });
	}
	return joined;
}

function boxes(stretches, top, height) {
	return stretches.map(({ left, right }) =>
		`M${left.toFixed(1)} ${top}H${right.toFixed(1)}v${height}H${left.toFixed(1)}z`).join("");
}

function drawRegion(axes, region, top) {
	const stretches = pixelStretches(axes, region.stretches);
	const labels = stretches.map(({ left, right }) => {
		const room = Math.floor((right - left - 8) / CHARACTER_WIDTH);
		const text = region.name.length <= room ? region.name : `${region.name.slice(0, room - 1)}\u2026`;

		return room >= 4 && svg("text", { x: left + 5, y: top + 14 }, text);
	});

	return svg("g", { class: "region", "data-region": region.name, style: `--hue: ${360 * hashOf(region.name)}` },
		svg("path", { d: boxes(stretches.filter(stretch => !stretch.partly), top, LANE_HEIGHT - 2) }),
		svg("path", { class: "partly", d: boxes(stretches.filter(stretch => stretch.partly), top, LANE_HEIGHT - 2) }),
		labels);
}

class Timeline {
	// stack is one of run.stacks; colours lists the names of the parts of all runs that are shown.
	constructor(run, stack, colours, { width, height, view, highest, label }) {
		const lanes = packLanes(run.regions);
		const axes = makeAxes(width, height, view, highest);

		Object.assign(this, { run, stack, colours, axes, total: run.series[stack.total] });
		this.overlay = svg("g", {});
		this.element = svg("svg", { viewBox: `0 0 ${width} ${height + lanes.length * LANE_HEIGHT + 2}` },
			drawAxes(axes, this.total.unit), this.drawStack(), this.overlay, this.drawCapacity(),
			drawPhases(axes, run, false),
			svg("text", { class: "run-label", x: axes.left, y: 12 }, label),
			lanes.map((lane, index) =>
				lane.map(region => drawRegion(axes, region, height + index * LANE_HEIGHT))));
	}

	colourOf(part) {
		return `c${this.colours.indexOf(part.name) % 7}`;
	}

	// Each area reaches down to 0, so the topmost is drawn first.
	drawStack() {
		const { run, axes } = this, columns = pixelColumns(run, axes);
		const readers = columns.map(({ first, end }) => series => readSteps(run, series, first, end));
		const totals = readers.map(read => read(this.total));
		let tops = totals.map(total => (total.mean === null ? null : 0));
		const areas = this.stack.parts.map(part => {
			tops = tops.map((top, i) => (top === null ? null : top + partMean(run, part, readers[i])));
			return svg("path", { class: `area ${this.colourOf(part)}`, d: outline(axes, columns, tops, true) });
		});
		const peaks = totals.map(({ mean, peak }) => (axes.y(mean) - axes.y(peak) >= 1 ? peak : null));
		const gaps = totals.map(total => (total.coverage ? null : 0));

		return [
			svg("path", { class: "highest all", d: outline(axes, columns, peaks, true) }), areas.reverse(),
			svg("path", { class: "missing", d: outline(axes, columns, gaps, false) }),
		];
	}

	drawCapacity() {
		const { axes, total: { capacity, unit } } = this;

		if (!capacity)
			return false;
		const line = drawCeiling(axes, capacity);
		return [line, svg("text",
			{ class: "ceiling-label", x: axes.right, y: line ? axes.y(capacity) + 15 : 10, "text-anchor": "end" },
			`capacity ${formatValue(capacity, unit)}${line ? "" : ", above this scale"}`)];
	}

	// Veils whatever is not selected.
	showSelection(selection) {
		const { axes } = this, extent = extentOf(this.run, selection);
		const chosen = pixelStretches(axes, extent ? extent.stretches : []);
		const rest = [...chosen, { left: axes.right }].map((stretch, i) =>
			({ left: i ? chosen[i - 1].right : axes.left, right: stretch.left }));
		const bracket = chosen.map(({ left, right }) => `M${left} ${axes.bottom + 2}H${right}`).join("");

		this.overlay.replaceChildren(...!Object.keys(selection).length ? [] : [
			svg("path", { class: "veil", d: boxes(rest, axes.top, axes.bottom - axes.top) }),
			svg("path", { class: "bracket", d: bracket }),
		]);
		for (const group of this.element.querySelectorAll(".region"))
			group.classList.toggle("chosen", group.dataset.region === selection.region);
	}

	timeOf(event) {
		const box = this.element.getBoundingClientRect();

		return this.axes.timeAt((event.clientX - box.left) * this.element.viewBox.baseVal.width / box.width);
	}

	// The lines of the tooltip for the column of pixels at a time.
	describeTime(time) {
		const { run, total } = this, step = stepAt(run, time);
		const column = pixelColumns(run, this.axes).find(({ end }) => end > step);

		if (!column || time > runEnd(run))
			return ["After the end of this run"];
		const read = series => readSteps(run, series, column.first, column.end);
		const reading = read(total), value = number => formatValue(number, total.unit);
		const share = number => (total.capacity ? `, ${formatShare(number, total.capacity)} of capacity` : "");
		return [
			`${formatTime(run, run.edges[column.first])} to ${formatTime(run, run.edges[column.end])} s`,
			`${total.metric}: ${value(reading.mean)}${share(reading.mean)}`,
			reading.peak > reading.mean * 1.001 && `highest interval: ${value(reading.peak)}${share(reading.peak)}`,
			...this.stack.parts.length < 2 ? [] : this.stack.parts.map(part =>
				[swatch(this.colourOf(part)), `${part.name}: ${value(partMean(run, part, read))}`]),
			formatNote(total, reading),
		];
	}

	describeRegion(name) {
		const { region, read } = extentOf(this.run, { region: name }), reading = read(this.total);

		return [
			name, `${formatCount(region.calls, "call")} in ${formatSeconds(region.seconds)}`,
			`${this.total.metric}: ${formatValue(reading.mean, this.total.unit)}`, formatNote(this.total, reading),
		];
	}
}
