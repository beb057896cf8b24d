// SPDX-License-Identifier: GPL-2.0-only
// The figures of what is selected, and the tables of metrics, regions and phases.
// "shown" lists one run, or two that are compared, each as { run, stack, label }.
/* global html, linkButton, swatch, table, formatValue, formatAmount, formatShare, formatChange,
   formatTime, formatSeconds, formatCount, formatNote, NO_READING, extentOf, partMean */
/* exported drawFigures, drawValues, drawRegions, drawPhaseList */

function drawFigures({ run, stack, label }, extent, colourOf) {
	const total = run.series[stack.total], { unit, capacity } = total;
	const figure = (name, value) => html("div", {}, html("dt", {}, name), html("dd", {}, value));

	if (!extent)
		return html("dl", { class: "figures" }, figure(label, "not in this run"));
	const reading = extent.read(total), note = formatNote(total, reading);
	const parts = stack.parts.length < 2 ? [] : stack.parts.filter(part =>
		part.series.some(index => run.series[index].whole.peak));
	return [
		html("dl", { class: "figures" },
			figure(label ? `${label}: time` : "Time", formatSeconds(extent.seconds)),
			extent.region && figure("Calls", extent.region.calls.toLocaleString("en")),
			figure("Mean", formatValue(reading.mean, unit)),
			capacity && figure("Of capacity", formatShare(reading.mean, capacity)),
			!extent.region && figure("Peak", formatValue(reading.peak, unit)),
			unit.endsWith("/s") && figure("Total", formatAmount(reading.amount, unit)),
			parts.map(part =>
				figure([swatch(colourOf(part)), part.name], formatValue(partMean(run, part, extent.read), unit)))),
		note && html("p", {}, `${total.metric}: ${note}.`),
	];
}

// One column for one run. For two, a column each and then the change, unless that has no meaning.
function columnsFor(shown, heading, numberOf, format, withChange = true) {
	const column = (title, cell) => ({ heading: title, number: true, cell });
	const sides = shown.map(({ label }, side) => column(`${heading} ${label.toLowerCase()}`.trim(),
		row => format(numberOf(row, side), row, side)));

	return shown.length < 2 || !withChange ? sides :
		[...sides, column("Change", row => formatChange(numberOf(row, 0), numberOf(row, 1)))];
}

// A row has { series, readings }, both with an entry for each run, and its unit.
function readingColumns(shown, rows) {
	const member = name => (row, side) => row.readings[side][name];
	const anyCapacity = rows.some(row => row.series.some(series => series && series.capacity));

	return [
		...columnsFor(shown, "Mean", member("mean"), (value, row) => formatValue(value, row.unit)),
		...!anyCapacity ? [] : columnsFor(shown, "Of capacity", member("mean"),
			(value, row, side) => formatShare(value, row.series[side] && row.series[side].capacity), false),
		...columnsFor(shown, "Total", member("amount"), (value, row) => formatAmount(value, row.unit)),
	];
}

// The doubts of either run hold for the pair.
function noteOf(shown, { series, readings }, extra = []) {
	const notes = readings.map((reading, side) =>
		(reading === NO_READING ? `only ${shown[1 - side].label.toLowerCase()}` : formatNote(series[side], reading)));

	return [...new Set([...extra, ...notes].flatMap(note => note.split(", ")))].filter(Boolean).join(", ");
}

// Rows with the same key are paired. Of equal rows in one run, only the first gets a partner.
function pairRows(shown) {
	const rows = [], unpaired = new Map();

	shown.forEach(({ run }, side) => {
		for (const series of run.series.filter(({ listed }) => listed)) {
			let row = side && unpaired.get(series.key);

			if (row)
				unpaired.delete(series.key);
			else
				rows.push(row = { ...series, series: shown.map(() => null) });
			if (!side && !unpaired.has(series.key))
				unpaired.set(series.key, row);
			row.series[side] = series;
		}
	});
	return rows;
}

function drawValues(shown, extents) {
	const rows = pairRows(shown).map(row => ({
		...row,
		readings: row.series.map((series, side) => (series && extents[side] ? extents[side].read(series) : NO_READING)),
	})).filter(row => row.readings.some(reading => reading !== NO_READING));
	const optional = (heading, name, format) =>
		(rows.some(row => row.readings.some(reading => reading[name] !== null)) ?
			columnsFor(shown, heading, (row, side) => row.readings[side][name], format) : []);
	const value = (number, row) => formatValue(number, row.unit);

	return table([
		{ heading: shown[0].run.raw ? "Event" : "Metric", cell: row => row.metric },
		{ heading: "Where", cell: row => row.place },
		...readingColumns(shown, rows),
		...shown.length > 1 ? [] : optional("p95", "p95", value),
		...optional("Peak", "peak", value),
		...shown.length > 1 ? [] : optional("At (s)", "peakTime", time => formatTime(shown[0].run, time)),
		{ heading: "Note", cell: row => noteOf(shown, row) },
	], rows);
}

function drawRegions(shown, select) {
	const names = new Set(shown.flatMap(({ run }) => run.regions.map(region => region.name)));
	const series = shown.map(({ run, stack }) => run.series[stack.total]);
	const rows = [...names].map(name => {
		const extents = shown.map(({ run }) => extentOf(run, { region: name }));

		return {
			name, series, unit: series[0].unit,
			regions: extents.map(extent => extent && extent.region),
			readings: extents.map((extent, side) => (extent ? extent.read(series[side]) : NO_READING)),
		};
	});
	const member = name => (row, side) => row.regions[side] && row.regions[side][name];

	return table([
		{ heading: "Region", cell: row => linkButton(row.name, () => select({ region: row.name })) },
		...columnsFor(shown, "Calls", member("calls"),
			calls => (calls === null ? "-" : calls.toLocaleString("en")), false),
		...columnsFor(shown, "Time", member("seconds"), formatSeconds),
		...readingColumns(shown, rows),
		{
			heading: "Note",
			cell: row => noteOf(shown, row, row.regions.some(region => region && region.leftOpen) ? ["left open"] : []),
		},
	], rows);
}

function drawPhaseList({ run, label }, select) {
	const { list, rankedBy, caveat } = run.phases;
	const column = key => ({
		heading: key === "percent" ? "share" : key,
		number: /(percent|samples)$/.test(key),
		cell: row => (key.endsWith("percent") ? formatShare(row[key], 100) : `${row[key] === null ? "-" : row[key]}`),
	});

	return html("div", {}, list.length > 0 && [
		html("h2", {}, "The busiest phases ", html("span", {}, label)),
		html("p", {}, `They are ranked by ${rankedBy}, and numbered in the plots. ${caveat}`),
		list.map(({ headline, begin, end, samples, code }, index) => [
			html("h3", {}, linkButton(`${index + 1}. ${headline}`, () => select({ begin, end }))),
			html("p", {}, `From ${formatTime(run, begin)} to ${formatTime(run, end)} s`,
				run.profile && `, with ${formatCount(samples, "sample")} of code`),
			code.length > 0 && html("div", { class: "scroll" }, table(Object.keys(code[0]).map(column), code)),
		]),
	]);
}
