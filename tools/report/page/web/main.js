// SPDX-License-Identifier: GPL-2.0-only
// What the reader has chosen to see, the controls that change it, and redrawing the page to match.
/* global byId, html, swatch, showTooltip, hideTooltip, formatTime, formatCount, runEnd, stepAt,
   extentOf, Timeline, CallTree, FlameGraph, drawPlots, drawFigures, drawValues, drawRegions,
   drawPhaseList, drawHosts */

// By default the timeline reaches up to the capacity only if the peak is at least this share of it.
const SHARE_FOR_CEILING = 0.1;
const DRAG_PIXELS = 4;
const KEY_STEPS_A_VIEW = 100;

const state = {
	// One run, or two that are compared, each as { run, stack, label }.
	shown: [],
	timelines: [],
	// The visible times, as { begin, end }.
	view: null,
	// See extentOf().
	selection: {},
	// What each entry of the list "Select" selects.
	choices: [],
	// The steps at which a selection by keys began and now ends.
	anchor: null,
	cursor: null,
};

function wholeView() {
	return {
		begin: Math.min(...state.shown.map(({ run }) => run.edges[0])),
		end: Math.max(...state.shown.map(({ run }) => runEnd(run))),
	};
}

function totals() {
	return state.shown.map(({ run, stack }) => run.series[stack.total]);
}

function drawTimelines() {
	const { shown, view } = state, whole = wholeView();
	const colours = [...new Set(shown.flatMap(({ stack }) => stack.parts.map(part => part.name)))];
	const highest = Math.max(...totals().map(total =>
		Math.max(total.whole.peak, byId("scale").checked ? total.capacity : 0)));
	const width = Math.max(byId("charts").clientWidth, 320), height = shown.length > 1 ? 220 : 300;

	state.timelines = shown.map(({ run, stack, label }) =>
		new Timeline(run, stack, colours, { width, height, view, highest, label }));
	byId("charts").replaceChildren(...state.timelines.map(timeline => timeline.element));
	byId("legend").replaceChildren(
		...colours.map(name => html("li", {}, swatch(state.timelines[0].colourOf({ name })), name)),
		...byId("charts").querySelector(".highest:not([d=''])") ?
			[html("li", {}, swatch("all"), "highest interval, where several share a point")] : [],
		...byId("charts").querySelector(".phase") ?
			[html("li", {}, html("b", {}, "1"), " marks the busiest phase")] : []);
	byId("zoom-out").disabled = view.begin <= whole.begin && view.end >= whole.end;
	for (const timeline of state.timelines)
		timeline.showSelection(state.selection);
}

function setView(begin, end) {
	const whole = wholeView();

	state.view = { begin: Math.max(begin, whole.begin), end: Math.min(end, whole.end) };
	drawTimelines();
	byId("plots").replaceChildren(...state.shown.map(({ run, label }) => drawPlots(run, state.view, label)));
}

// From the first to the last moment that is selected in any run; null if there is none.
function selectedSpan() {
	const stretches = state.shown.map(({ run }) => extentOf(run, state.selection))
		.filter(extent => extent && extent.stretches.length).map(extent => extent.stretches);

	return !stretches.length ? null : {
		begin: Math.min(...stretches.map(list => list[0][0])),
		end: Math.max(...stretches.map(list => list[list.length - 1][1])),
	};
}

function zoomIn() {
	const span = selectedSpan();

	if (!span)
		return;
	const margin = Math.max((span.end - span.begin) / 20, state.shown[0].run.interval / 2);
	setView(span.begin - margin, span.end + margin);
}

function zoomOut() {
	setView(-Infinity, Infinity);
}

function flameNotes(run, extent, tree, baseline) {
	return [
		`${formatCount(tree.samples, "sample")} of code.`,
		baseline && "Red frames have a larger share than before, and blue ones a smaller.",
		tree.estimated &&
			"The page has room for only some of them, so shares are estimates; a shorter --time keeps more.",
		tree.isIncomplete() && "The stacks below [incomplete] could not be followed to their outermost caller.",
		extent.region && extent.region.merged &&
			"The region was entered too often to keep every call's time, so this includes code between its calls.",
		!run.profile.hasCallers && "\"cspmu record --profile -g\" adds the callers.",
	].filter(Boolean).join(" ");
}

function drawFlame(run, extent, tree, baseline) {
	if (!run.profile)
		return html("p", {}, run.phases.caveat);
	if (!tree || !tree.samples)
		return html("p", {}, "No code was sampled here.");
	return [
		new FlameGraph(tree, { baseline, grey: state.shown.length > 1 }).element,
		html("p", {}, flameNotes(run, extent, tree, baseline)),
	];
}

function drawFlames(extents) {
	const trees = state.shown.map(({ run }, side) =>
		run.profile && extents[side] && new CallTree(run.profile, extents[side].samples));
	const before = trees[0] && trees[0].samples ? trees[0] : null;

	byId("flames").replaceChildren(...state.shown.map(({ run, label }, side) =>
		html("div", {}, label && html("h3", {}, label), drawFlame(run, extents[side], trees[side], side && before))));
}

function select(selection) {
	state.selection = selection;
	state.anchor = state.cursor = null;
	const { shown } = state, extents = shown.map(({ run }) => extentOf(run, selection));
	const span = selectedSpan(), time = end => (span ? formatTime(shown[0].run, span[end]) : "");
	const title = "region" in selection ? `Region ${selection.region}` :
		!("begin" in selection) ? "Whole run" : span ? `From ${time("begin")} to ${time("end")} s` : "Outside the run";

	byId("selected").textContent = byId("values-of").textContent = title;
	byId("from").value = time("begin");
	byId("to").value = time("end");
	byId("choice").selectedIndex =
		state.choices.findIndex(choice => JSON.stringify(choice) === JSON.stringify(selection));
	byId("zoom-in").disabled = !span || !Object.keys(selection).length;
	for (const timeline of state.timelines)
		timeline.showSelection(selection);
	byId("figures").replaceChildren(...shown.map((entry, side) =>
		html("div", {}, drawFigures(entry, extents[side], part => state.timelines[side].colourOf(part)))));
	byId("values").replaceChildren(drawValues(shown, extents));
	drawFlames(extents);
}

// For controls further down the page, from which the result would be out of sight.
function selectAndShow(selection) {
	select(selection);
	if (state.view.begin > wholeView().begin || state.view.end < wholeView().end)
		zoomOut();
	byId("charts").focus({ preventScroll: true });
	byId("timeline").scrollIntoView();
}

function takeKey(event) {
	const { run } = state.shown.reduce((a, b) => (runEnd(b.run) > runEnd(a.run) ? b : a));
	const { view } = state, first = stepAt(run, view.begin), last = stepAt(run, view.end);
	const stride = Math.ceil((last - first + 1) / KEY_STEPS_A_VIEW), span = selectedSpan();
	const start = span && Object.keys(state.selection).length ? stepAt(run, span.begin) : first;
	const from = by => (state.cursor === null ? start : state.cursor + by);
	const target = { ArrowLeft: from(-stride), ArrowRight: from(stride), Home: first, End: last }[event.key];
	const action = { "+": zoomIn, "=": zoomIn, "Enter": zoomIn, "-": zoomOut, "Escape": () => select({}) }[event.key];

	if (event.ctrlKey || event.altKey || event.metaKey || (target === undefined && !action))
		return;
	event.preventDefault();
	if (action) {
		action();
		return;
	}
	const cursor = Math.min(Math.max(target, first), last);
	const anchor = !event.shiftKey ? cursor : state.anchor === null ? start : state.anchor;
	select({ begin: run.edges[Math.min(anchor, cursor)], end: run.edges[Math.max(anchor, cursor) + 1] });
	Object.assign(state, { anchor, cursor });
}

function watchPointer(charts) {
	const timelineOf = event => state.timelines.find(({ element }) => element.contains(event.target));
	const regionOf = event => (event.target.closest(".region") || { dataset: {} }).dataset.region;
	let drag = null;

	function dragged(event) {
		const times = [drag.time, drag.timeline.timeOf(event)];

		if (Math.abs(event.clientX - drag.x) >= DRAG_PIXELS)
			return { begin: Math.min(...times), end: Math.max(...times) };
		return drag.region === undefined ? { begin: drag.time, end: drag.time } : { region: drag.region };
	}

	charts.onpointerdown = event => {
		const timeline = timelineOf(event);

		if (!timeline || event.button)
			return;
		drag = { timeline, time: timeline.timeOf(event), x: event.clientX, region: regionOf(event) };
		charts.setPointerCapture(event.pointerId);
		hideTooltip();
	};
	charts.onpointermove = event => {
		const timeline = timelineOf(event), region = regionOf(event);

		if (drag)
			state.timelines.forEach(each => each.showSelection(dragged(event)));
		else if (timeline)
			showTooltip(event, ...region === undefined ? timeline.describeTime(timeline.timeOf(event)) :
				timeline.describeRegion(region));
	};
	charts.onpointerup = charts.onpointercancel = event => {
		if (drag)
			select(event.type === "pointerup" ? dragged(event) : state.selection);
		drag = null;
	};
	charts.onpointerleave = hideTooltip;
}

function setOptions(id, names) {
	byId(id).replaceChildren(...names.map(name => html("option", {}, name)));
	byId(id).parentNode.hidden = names.length < 2;
}

function drawIntroduction({ run, label }) {
	return html("div", {}, html("p", {}, label && html("b", {}, `${label}: `), run.title),
		html("p", {}, html("code", {}, run.command.map(word => (word.includes(" ") ? `'${word}'` : word)).join(" "))),
		run.cut && html("p", {}, html("b", {}, "The recording was cut short; these are its whole intervals.")));
}

function timelineNotes(run) {
	const steps = run.edges.length - 1;

	return [
		run.capacityNote, run.stackNote,
		run.intervals > steps &&
			`${formatCount(run.intervals, "interval")} are kept as ${formatCount(steps, "step")}, ` +
			"each with its mean and its highest interval; a shorter --time keeps more.",
	];
}

function showSocket() {
	for (const entry of state.shown)
		entry.stack = entry.run.stacks.find(({ name }) => name === byId("socket").value) || entry.run.stacks[0];
	byId("scale").parentNode.hidden = !totals().some(total => total.capacity);
	byId("scale").checked = totals().some(total => total.whole.peak >= SHARE_FOR_CEILING * total.capacity);
	byId("region-table").replaceChildren(drawRegions(state.shown, selectAndShow));
	drawTimelines();
	select(state.selection);
}

function showRuns(runs) {
	const labels = runs.length > 1 ? ["Before", "After"] : [""];
	const regions = [...new Set(runs.flatMap(run => run.regions.map(region => region.name)))];
	const phases = runs.length > 1 ? [] : runs[0].phases.list;
	const sockets = runs[0].stacks.map(stack => stack.name)
		.filter(name => runs.every(run => run.stacks.some(stack => stack.name === name)));

	state.shown = runs.map((run, side) => ({ run, label: labels[side] }));
	state.view = wholeView();
	state.selection = regions.includes(state.selection.region) ? state.selection : {};
	state.choices = [{}, ...regions.map(region => ({ region })), ...phases.map(({ begin, end }) => ({ begin, end }))];
	setOptions("choice", [
		"whole run", ...regions.map(name => `region ${name}`), ...phases.map((_, i) => `busy phase ${i + 1}`),
	]);
	setOptions("socket", sockets);
	byId("title").textContent = runs[0].heading + (runs.length > 1 ? ", before and after" : "");
	byId("recordings").replaceChildren(...state.shown.map(drawIntroduction));
	byId("timeline-notes").textContent = [...new Set(runs.flatMap(timelineNotes))].filter(Boolean).join(" ");
	byId("regions").hidden = !regions.length;
	byId("phases").replaceChildren(...state.shown.map(entry => drawPhaseList(entry, selectAndShow)));
	showSocket();
	zoomOut();
}

function showHosts({ hosts, runs }) {
	const choice = byId("host");

	byId("timeline").prepend(html("h2", {}, "One host"), byId("recordings"));
	setOptions("host", runs.map(run => hosts.list.find(host => host.path === run.path).name));
	choice.onchange = () => showRuns([runs[choice.selectedIndex]]);
	drawHosts(hosts, runs, index => {
		choice.selectedIndex = index;
		choice.onchange();
		selectAndShow(state.selection);
	});
	choice.onchange();
}

function selectTypedRange() {
	const whole = wholeView(), typed = (id, otherwise) => (byId(id).value ? byId(id).valueAsNumber : otherwise);
	const times = [typed("from", whole.begin), typed("to", whole.end)];

	// While one end is being changed, it can be beyond the other.
	if (times[0] <= times[1])
		select({ begin: times[0], end: times[1] });
}

// Only control characters and "<" are written as \u. The former are made visible, as in a terminal.
function readData() {
	const visible = (escape, code) => (!code || code === "003c" ? escape :
		code < "0080" ? `\\\\x${code.slice(2)}` : `\\${escape}`);

	return JSON.parse(byId("data").textContent.replace(/\\(?:u(....)|.)/g, visible));
}

document.addEventListener("DOMContentLoaded", () => {
	const data = readData();

	document.title = `${data.runs[0].path} - cspmu report`;
	document.querySelector("main").hidden = false;
	if (data.hosts)
		showHosts(data);
	else
		showRuns(data.runs);
	watchPointer(byId("charts"));
	byId("charts").onkeydown = takeKey;
	byId("socket").onchange = showSocket;
	byId("choice").onchange = () => select(state.choices[byId("choice").selectedIndex]);
	byId("from").onchange = byId("to").onchange = selectTypedRange;
	byId("zoom-in").onclick = zoomIn;
	byId("zoom-out").onclick = zoomOut;
	byId("scale").onchange = window.onresize = drawTimelines;
});
