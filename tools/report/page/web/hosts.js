// SPDX-License-Identifier: GPL-2.0-only
// Several hosts, as hosts.h describes them: a strip of each one's traffic, and their figures.
/* global byId, html, linkButton, table, showTooltip, hideTooltip, formatValue, formatAmount,
   formatShare, formatSeconds, formatCount, formatNote */
/* exported drawHosts */

const HEATMAP_WIDTH = 1200;
const HEATMAP_HEIGHT = 360;
const LABEL_HEIGHT = 18;

// Hosts are aligned by their clocks if they all ran at one time, and otherwise by their starts.
function alignHosts(list) {
	const least = pick => list.reduce((lowest, host) => Math.min(lowest, pick(host)), Infinity);
	const firstStart = least(host => host.unixStart), firstEnd = least(host => host.unixStart + host.span);
	const byClock = list.every(host => host.unixStart && host.unixStart < firstEnd);
	const offset = host => (byClock ? host.unixStart - firstStart : 0);

	return { byClock, offset, span: -least(host => -offset(host) - host.span) || 1 };
}

// The host's highest interval in the pixel that begins at a time; null if it was not counting.
function stripValue(host, time, pixelSeconds) {
	const cellsASecond = host.strip.length / host.span;
	const end = Math.min((time + pixelSeconds) * cellsASecond, host.strip.length);
	let level = null;

	for (let i = Math.max(Math.floor(time * cellsASecond), 0); i < end; i++)
		if (host.strip[i] !== null)
			level = Math.max(level, host.strip[i]);
	return level === null ? null : level / 1000 * host.peak;
}

function drawHeatmap(list, { offset, span }, highest, open) {
	const rowHeight = Math.max(1, Math.min(LABEL_HEIGHT, Math.floor(HEATMAP_HEIGHT / list.length)));
	const pixelSeconds = span / HEATMAP_WIDTH;
	const canvas = html("canvas", {
		width: HEATMAP_WIDTH, height: list.length, style: `height: ${list.length * rowHeight}px`,
		role: "img", "aria-label": "Traffic of each host over time",
	});
	const context = canvas.getContext("2d"), image = context.createImageData(HEATMAP_WIDTH, list.length);

	// One colour that shows on light and on dark paper; more traffic makes it more opaque.
	list.forEach((host, y) => {
		for (let x = 0; x < HEATMAP_WIDTH; x++) {
			const value = stripValue(host, x * pixelSeconds - offset(host), pixelSeconds);
			const at = 4 * (y * HEATMAP_WIDTH + x);

			image.data[at + 1] = 125;
			image.data[at + 2] = 210;
			image.data[at + 3] = value === null ? 0 : 20 + 235 * value / (highest || 1);
		}
	});
	context.putImageData(image, 0, 0);

	const hostAt = event => list[Math.min(Math.max(Math.floor(event.offsetY / rowHeight), 0), list.length - 1)];
	canvas.onclick = event => open(hostAt(event));
	canvas.onpointerleave = hideTooltip;
	canvas.onpointermove = event => {
		const host = hostAt(event), time = event.offsetX / canvas.clientWidth * span;

		showTooltip(event, host.name, `at ${formatSeconds(time)}`,
			`up to about ${formatValue(stripValue(host, time - offset(host), pixelSeconds), host.unit)}`);
	};
	return [
		html("ul", { style: `line-height: ${LABEL_HEIGHT}px` },
			rowHeight === LABEL_HEIGHT && list.map(host => html("li", {}, host.name))),
		canvas, html("p", {}, html("span", {}, "0 s"), html("span", {}, formatSeconds(span))),
	];
}

function numberColumn(heading, sortKey, format) {
	return { heading, number: true, sortKey, cell: row => format(sortKey(row), row) };
}

function drawHostTable(list, hasRun, open) {
	const alike = list.every(host => host.metric === list[0].metric);
	const value = (number, host) => formatValue(number, host.unit);

	return table([
		{
			heading: "Host", sortKey: host => host.name,
			cell: host => (!hasRun(host) ? host.name : linkButton(host.name, () => open(host))),
		},
		...alike ? [] : [{ heading: "Metric", cell: host => host.metric }],
		numberColumn("Time", host => host.seconds, formatSeconds),
		numberColumn("Mean", host => host.mean, value),
		numberColumn("Of capacity", host => host.capacity && host.mean / host.capacity,
			(_, host) => formatShare(host.mean, host.capacity)),
		numberColumn("Peak", host => host.peak, value),
		numberColumn("Total", host => host.amount, (amount, host) => formatAmount(amount, host.unit)),
		{ heading: "Note", cell: host => [host.cut && "cut short", formatNote(host, host)].filter(Boolean).join(", ") },
		{ heading: "Recording", cell: host => host.path },
	], list);
}

function drawJobTable(totals) {
	return table([
		{ heading: "All hosts", cell: total => (total.region === null ? html("em", {}, "whole run") : total.region) },
		{ heading: "Metric", cell: total => total.metric },
		numberColumn("Hosts", total => total.hosts, String),
		numberColumn("Total", total => total.amount, (amount, total) => formatAmount(amount, total.unit)),
		numberColumn("Longest time", total => total.seconds, formatSeconds),
		numberColumn("Imbalance", total => total.imbalance, share => formatShare(share, 1)),
		{ heading: "Slowest host", cell: total => total.slowest },
		{ heading: "Note", cell: total => total.note },
	], totals);
}

// openRun() is given the index of the run whose timeline is wanted.
function drawHosts({ list, totals, leftOut }, runs, openRun) {
	const runOf = host => runs.findIndex(run => run.path === host.path), hasRun = host => runOf(host) >= 0;
	const alignment = alignHosts(list);
	const highest = list.reduce((most, host) => Math.max(most, host.peak), 0);
	const open = host => hasRun(host) && openRun(runOf(host));

	byId("hosts").hidden = false;
	byId("hosts-note").append(
		!leftOut ? "" :
			html("b", {}, `${formatCount(leftOut, "recording")} could not be used; cspmu report gave the reasons. `),
		`Each row is a host's ${list[0].metric}, `,
		`from nothing (faint) to ${formatValue(highest, list[0].unit)} (full colour). `,
		`They are aligned by their ${alignment.byClock ? "clocks" : "starts"}. `,
		list.every(hasRun) ? "" : "The slowest, the busiest and the least busy host have " +
			"timelines below; for another, run cspmu report --html on its recording.");
	byId("heatmap").append(...drawHeatmap(list, alignment, highest, open));
	byId("host-table").append(drawHostTable(list, hasRun, open));
	if (totals.length)
		byId("host-regions").append(drawJobTable(totals));
}
