// SPDX-License-Identifier: GPL-2.0-only
// What the timeline and the plots share: axes, stepped outlines, and the marks of the busiest phases.
/* global svg, PREFIXES, hasPrefixes */
/* exported makeAxes, drawAxes, outline, drawCeiling, drawPhases */

// 1, 2 or 5 times a power of ten, of which this many marks or fewer cover the span.
function roundStride(span, marks) {
	const least = span / marks, power = 10 ** Math.floor(Math.log10(least));

	return power * [1, 2, 5, 10].find(factor => least <= factor * power * (1 + 1e-9));
}

// For times from view.begin to view.end, and values from 0 to highest, in a picture of that size.
function makeAxes(width, height, view, highest) {
	const left = 52, right = width - 18, top = 32, bottom = height - 24;
	const stride = roundStride(highest || 1, 6), marks = Math.ceil((highest || 1) / stride - 1e-9);
	const span = Math.max(view.end - view.begin, 1e-9);
	const clamp = share => Math.min(Math.max(share, 0), 1);

	return {
		...view, left, right, top, bottom, stride, marks,
		x: time => left + (right - left) * clamp((time - view.begin) / span),
		y: value => bottom - (bottom - top) * value / (stride * marks),
		timeAt: x => view.begin + span * clamp((x - left) / (right - left)),
	};
}

function tidy(number) {
	return String(Number(number.toPrecision(10)));
}

// The marks are bare numbers, which always fit, with one unit above them.
function drawAxes(axes, unit) {
	const { left, right, bottom, stride, marks } = axes;
	const thousands = hasPrefixes(unit) ? Math.floor(Math.log10(stride * marks * 0.999) / 3) : 0;
	const prefix = Math.min(Math.max(thousands, 0), PREFIXES.length - 1);
	const timeStride = roundStride(Math.max(axes.end - axes.begin, 1e-6), Math.max((right - left) / 80, 2));
	const parts = [svg("text", { x: 0, y: 12 }, PREFIXES[prefix] + unit)];

	for (let mark = 0; mark <= marks; mark++) {
		const y = axes.y(mark * stride);

		parts.push(svg("path", { class: "grid", d: `M${left} ${y}H${right}` }),
			svg("text", { x: left - 8, y: y + 4, "text-anchor": "end" },
				tidy(mark * stride / 1000 ** prefix)));
	}
	for (let i = 0; i <= (axes.end - axes.begin) / timeStride; i++) {
		const time = (Math.ceil(axes.begin / timeStride) + i) * timeStride, x = axes.x(time);

		if (time <= axes.end)
			parts.push(svg("path", { class: "grid", d: `M${x} ${bottom}v5` }),
				svg("text", { x, y: bottom + 18, "text-anchor": "middle" }, `${tidy(time)} s`));
	}
	return parts;
}

// A path in which each value holds for its column and null leaves a gap. An area reaches down to 0.
function outline(axes, columns, values, area) {
	return columns.map((column, i) => {
		const has = index => Number.isFinite(values[index]);

		if (!has(i))
			return "";
		const left = column.left.toFixed(1);
		const start = has(i - 1) ? "V" : area ? `M${left} ${axes.bottom}V` : `M${left} `;
		const end = area && !has(i + 1) ? `V${axes.bottom}` : "";
		return `${start}${axes.y(values[i]).toFixed(1)}H${column.right.toFixed(1)}${end}`;
	}).join("");
}

function drawCeiling(axes, capacity) {
	const y = axes.y(capacity);

	return y >= axes.top - 0.5 && svg("path", { class: "ceiling", d: `M${axes.left} ${y}H${axes.right}` });
}

// Neighbours' numbers would overprint, so only the busier has one.
function drawPhases(axes, run, shaded) {
	const middles = [];

	return run.phases.list.map((phase, index) => {
		const left = axes.x(phase.begin), right = axes.x(phase.end);
		const width = Math.max(right - left - 2, 2), x = (left + right) / 2;
		const height = shaded ? axes.bottom - axes.top : 2;

		if (phase.end <= axes.begin || phase.begin >= axes.end)
			return false;
		const crowded = middles.some(middle => Math.abs(middle - x) < 12);
		middles.push(x);
		return svg("g", { class: shaded ? "phase shaded" : "phase" },
			svg("title", {}, `${index + 1}. ${phase.headline}`),
			svg("rect", { x: x - width / 2, y: axes.top - (shaded ? 0 : 5), width, height }),
			!crowded && svg("text", { x, y: axes.top - 8, "text-anchor": "middle" }, `${index + 1}`));
	});
}
