// SPDX-License-Identifier: GPL-2.0-only
// Numbers as the commands print them. A missing one is null, and shows as "-".
/* exported PREFIXES, hasPrefixes, formatValue, formatAmount, formatShare, formatChange, formatTime,
   formatSeconds, formatCount, formatNote */

const PREFIXES = ["", "k", "M", "G", "T", "P"];
const FIXED_DECIMALS = new Map([["ns", 1], ["%", 1], ["req/cycle", 6]]);

function hasPrefixes(unit) {
	return !FIXED_DECIMALS.has(unit);
}

function formatValue(value, unit) {
	let prefix = 0;

	if (value === null)
		return "-";
	if (!hasPrefixes(unit))
		return `${value.toFixed(value ? FIXED_DECIMALS.get(unit) : 0)} ${unit}`;
	for (; value >= 999.995 && prefix < PREFIXES.length - 1; prefix++)
		value /= 1000;
	return `${value ? value.toFixed(2) : 0} ${PREFIXES[prefix]}${unit}`.trim();
}

// What a rate comes to over some time: bytes, or the count of a raw event.
function formatAmount(amount, unit) {
	return unit.endsWith("/s") ? formatValue(amount, unit.slice(0, -2)) : "-";
}

function formatShare(part, whole) {
	return part === null || !whole ? "-" : `${(100 * part / whole).toFixed(1)}%`;
}

function formatChange(before, after) {
	if (before === null || after === null || (!before && after))
		return "-";
	const change = before === after ? 0 : 100 * (after - before) / before;
	return `${change < 0 ? "" : "+"}${change.toFixed(1)}%`;
}

function formatTime(run, seconds) {
	return seconds === null ? "-" : seconds.toFixed(run.interval < 0.01 ? 6 : 3);
}

function formatSeconds(seconds) {
	return seconds === null ? "-" : `${seconds.toFixed(seconds < 0.0995 ? 6 : 3)} s`;
}

function formatCount(count, noun) {
	return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

// What limits trust in a reading. Coverage is rounded down, so that only the whole reads as 100%.
function formatNote(series, reading) {
	const percent = (Math.floor(reading.coverage * 1000 + 1e-9) / 10).toFixed(1);

	return [
		!reading.coverage && "not counted",
		reading.coverage && reading.coverage < 1 - 1e-9 && `scaled from ${percent}%`,
		reading.upperBound && "upper bound",
		series.note,
	].filter(Boolean).join(", ");
}
