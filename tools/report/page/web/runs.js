// SPDX-License-Identifier: GPL-2.0-only
// Reading values from a run, which is one recording as run.h describes it.
/* exported NO_READING, runEnd, stepAt, readSteps, extentOf, pixelColumns */

const NO_READING = {
	mean: null, amount: null, p95: null, peak: null, peakTime: null, coverage: 0, upperBound: false,
};

// A column is an array with a number for each step or region, or one number that holds for all.
function cell(column, index) {
	return Array.isArray(column) ? column[index] : column;
}

function runEnd(run) {
	return run.edges[run.edges.length - 1];
}

// The step that has this time, or the nearest.
function stepAt(run, time) {
	let low = 0, high = run.edges.length - 2;

	while (low < high) {
		const middle = (low + high + 1) >> 1;

		if (run.edges[middle] <= time)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

function nearestEdge(run, time) {
	const step = stepAt(run, time);

	return time - run.edges[step] < run.edges[step + 1] - time ? step : step + 1;
}

// How long counting was enabled in a step.
function countedTime(run, step) {
	return run.edges[step + 1] - run.edges[step] - run.paused[step];
}

// The steps from first up to end. Each weighs as much as the time, or the requests, that it counted.
function readSteps(run, series, first, end) {
	const { steps } = series;
	let seconds = 0, sum = 0, weights = 0, counted = 0, peak = null, upperBound = false;

	for (let i = first; i < end; i++) {
		const mean = cell(steps.mean, i), time = countedTime(run, i);
		const weight = time * cell(steps.coverage, i) * cell(steps.weight, i);

		if (time < 1e-9)
			continue;
		seconds += time;
		counted += time * cell(steps.coverage, i);
		if (mean === null)
			continue;
		sum += mean * weight;
		weights += weight;
		peak = Math.max(peak, mean, cell(steps.peak, i));
		upperBound = upperBound || cell(steps.upperBound, i) > 0;
	}
	const mean = weights ? sum / weights : null;
	return {
		...NO_READING, mean, peak, upperBound, seconds,
		amount: weights ? mean * seconds : null,
		coverage: seconds ? counted / seconds : 0,
	};
}

function rangeExtent(run, range) {
	let first = nearestEdge(run, range.begin), end = nearestEdge(run, range.end);

	if (range.begin >= runEnd(run) || range.end < run.edges[0])
		return null;
	if (first === end) {
		first = stepAt(run, (range.begin + range.end) / 2);
		end = first + 1;
	}
	return {
		seconds: readSteps(run, run.series[0], first, end).seconds,
		stretches: [[run.edges[first], run.edges[end]]],
		read: series => readSteps(run, series, first, end),
		samples: run.profile ? run.profile.steps.slice(first, end) : [],
	};
}

// A region's figures come from the counts taken in its calls, and not from the steps around it.
function regionExtent(run, name) {
	const index = run.regions.findIndex(region => region.name === name);
	const region = run.regions[index];

	return index < 0 ? null : {
		region,
		seconds: region.seconds,
		stretches: region.stretches,
		read: series => ({
			...NO_READING,
			...Object.fromEntries(Object.entries(series.regions).map(
				([member, column]) => [member, cell(column, index)])),
		}),
		samples: run.profile ? [run.profile.regions[index]] : [],
	};
}

/*
 * The part of a run that a selection stands for, or null if there is none. The selection is
 * { region: name }, { begin, end } in seconds, or {} for the whole run.
 */
function extentOf(run, selection) {
	if ("region" in selection)
		return regionExtent(run, selection.region);
	if ("begin" in selection)
		return rangeExtent(run, selection);
	return {
		seconds: run.seconds,
		stretches: [[run.edges[0], runEnd(run)]],
		read: series => series.whole,
		samples: run.profile ? run.profile.whole : [],
	};
}

// The visible steps, with neighbours joined until each group is a pixel wide.
function pixelColumns(run, axes) {
	const columns = [], last = stepAt(run, axes.end);

	for (let first = stepAt(run, axes.begin), end = first + 1; end <= last + 1; end++) {
		const left = axes.x(run.edges[first]), right = axes.x(run.edges[end]);

		if (right - left < 1 && end <= last)
			continue;
		if (right > left)
			columns.push({ first, end, left, right });
		first = end;
	}
	return columns;
}
