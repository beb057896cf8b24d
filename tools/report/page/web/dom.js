// SPDX-License-Identifier: GPL-2.0-only
// Making elements. Strings only ever become text nodes or attribute values, never markup.
/* exported byId, html, svg, linkButton, swatch, table, showTooltip, hideTooltip, hashOf */

function byId(id) {
	return document.getElementById(id);
}

// An attribute such as "onclick" takes a function. Children may be nested, and false is left out.
function fill(element, attributes, children) {
	for (const [name, value] of Object.entries(attributes)) {
		if (typeof value === "function")
			element[name] = value;
		else
			element.setAttribute(name, value);
	}
	for (const child of children.flat(Infinity))
		if (child)
			element.append(child);
	return element;
}

function html(tag, attributes, ...children) {
	return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
	return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function linkButton(text, onclick) {
	return html("button", { class: "link", onclick }, text);
}

function swatch(colour) {
	return html("i", { class: `swatch ${colour}` });
}

// A column is { heading, cell(row), number }. One that has sortKey(row) can be sorted by.
function table(columns, rows) {
	const body = html("tbody", {});
	const style = column => (column.number ? { class: "number" } : {});
	const lines = new Map(rows.map(row => [row, html("tr", {},
		columns.map(column => html("td", style(column), column.cell(row))))]));

	function sortBy(column, heading) {
		const sign = heading.getAttribute("aria-sort") === "descending" ? 1 : -1;
		const keys = new Map(rows.map(row => [row, column.sortKey(row)]));

		for (const other of heading.parentNode.children)
			other.removeAttribute("aria-sort");
		heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
		const order = (a, b) => sign * ((keys.get(a) > keys.get(b)) - (keys.get(a) < keys.get(b)));
		fill(body, {}, [...rows].sort(order).map(row => lines.get(row)));
	}

	const headings = columns.map(column => html("th", style(column), !column.sortKey ? column.heading :
		linkButton(column.heading, event => sortBy(column, event.target.parentNode))));
	return html("table", {}, html("thead", {}, html("tr", {}, headings)),
		fill(body, {}, [...lines.values()]));
}

function showTooltip(event, ...lines) {
	const tooltip = byId("tooltip");

	tooltip.replaceChildren(...lines.filter(Boolean).map(line => html("div", {}, line)));
	tooltip.hidden = false;
	tooltip.style.left = tooltip.style.top = 0;
	const { width, height } = tooltip.getBoundingClientRect();
	const fits = event.clientX + width + 32 < window.innerWidth;
	tooltip.style.left = `${Math.max(0, event.clientX + (fits ? 16 : -16 - width))}px`;
	tooltip.style.top = `${Math.min(event.clientY + 16, window.innerHeight - height)}px`;
}

function hideTooltip() {
	byId("tooltip").hidden = true;
}

// From 0 up to 1, so that a name has the same colour wherever it is.
function hashOf(text) {
	let hash = 0;

	for (let i = 0; i < text.length; i++)
		hash = Math.imul(hash ^ text.charCodeAt(i), 0x9e3779b1);
	return (hash >>> 0) / 2 ** 32;
}
