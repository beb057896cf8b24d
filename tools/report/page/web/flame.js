// SPDX-License-Identifier: GPL-2.0-only
// The flame graph of some samples, with the callers above the functions that they call.
/* global html, hashOf, showTooltip, hideTooltip, formatShare, formatCount */
/* exported CallTree, FlameGraph */

const FRAME_HEIGHT = 22;
// As shares of the graph's width.
const NARROWEST_FRAME = 0.002;
const NARROWEST_LABEL = 0.015;

function frameStyle({ depth, left, width }) {
	return `left: ${100 * left}%; width: ${100 * width}%; top: ${depth * FRAME_HEIGHT}px;`;
}

// Node 0 is the root, and a node comes after its parent. samples.h describes the lists of samples.
class CallTree {
	constructor(profile, lists) {
		const { parents } = profile;

		Object.assign(this, { profile, samples: 0, estimated: false });
		this.totals = new Float64Array(parents.length);
		for (const list of lists)
			this.add(list);
		this.children = parents.map(() => []);
		for (let node = parents.length - 1; node > 0; node--) {
			if (!this.totals[node])
				continue;
			this.totals[parents[node]] += this.totals[node];
			this.children[parents[node]].push(node);
		}
	}

	add(list) {
		let kept = 0;

		for (let i = 1; i < list.length; i += 2)
			kept += list[i + 1];
		for (let i = 1; i < list.length; i += 2)
			this.totals[list[i]] += list[i + 1] * list[0] / kept;
		this.samples += list[0];
		this.estimated = this.estimated || kept !== list[0];
	}

	name(node) {
		return this.profile.names[this.profile.frames[node]];
	}

	isIncomplete() {
		return this.children[0].flatMap(command => this.children[command])
			.some(node => this.name(node) === "[incomplete]");
	}

	// The nodes from the root down to this one.
	path(node) {
		const path = [node];

		while (path[0])
			path.unshift(this.profile.parents[path[0]]);
		return path;
	}

	// The share of all samples that were taken in a stack of these names, below the root.
	shareOf(names) {
		let node = 0;

		for (const name of names) {
			node = this.children[node].find(child => this.name(child) === name);
			if (!node)
				return 0;
		}
		return this.totals[node] / this.samples;
	}
}

class FlameGraph {
	// With a baseline, which is another tree, a frame's colour tells how its share differs from that.
	// A grey graph has no colours that could be taken for those.
	constructor(tree, { baseline, grey }) {
		Object.assign(this, { tree, baseline, grey });
		this.element = html("div", {
			class: "flame", role: "group", "aria-label": "Flame graph. Arrows move, and Enter zooms.",
			onkeydown: event => this.takeKey(event), onpointerleave: hideTooltip,
		});
		this.draw(0);
	}

	// The zoomed node and its callers take the whole width.
	draw(zoomed) {
		const { tree } = this, path = tree.path(zoomed);
		const pending = [{ node: zoomed, depth: path.length - 1, left: 0, width: 1 }];
		const byName = (a, b) => (tree.name(a) < tree.name(b) ? -1 : 1);
		const widthOf = node => tree.totals[node] / tree.totals[zoomed];
		let rows = 0;

		this.frames = path.slice(0, -1).map((node, depth) => ({ node, depth, left: 0, width: 1 }));
		this.element.replaceChildren();
		for (const frame of pending) {
			const callees = tree.children[frame.node], depth = frame.depth + 1;
			const narrow = callees.filter(node => widthOf(node) < NARROWEST_FRAME);
			const width = narrow.reduce((sum, node) => sum + widthOf(node), 0);
			let { left } = frame;

			this.frames.push(frame);
			for (const node of callees.filter(callee => widthOf(callee) >= NARROWEST_FRAME).sort(byName)) {
				pending.push({ node, depth, left, width: widthOf(node) });
				left += widthOf(node);
			}
			if (width >= NARROWEST_FRAME)
				this.element.append(this.drawNarrow(narrow, { depth, left, width }));
			rows = Math.max(rows, depth + (width >= NARROWEST_FRAME));
		}
		for (const frame of this.frames)
			this.element.append(frame.button = this.drawFrame(frame, frame.node === zoomed));
		this.element.style.height = `${rows * FRAME_HEIGHT}px`;
	}

	// Left blank, the place of callees that are too narrow to draw would read as their caller's own time.
	drawNarrow(nodes, place) {
		const { tree } = this, name = formatCount(nodes.length, "narrow frame");
		const share = formatShare(nodes.reduce((sum, node) => sum + tree.totals[node], 0), tree.samples);

		return html("div", {
			class: "frame narrow", "aria-label": `${name}: ${share}`, role: "img", style: frameStyle(place),
			onpointermove: event => showTooltip(event, name, share),
		}, place.width > NARROWEST_LABEL && name);
	}

	// In points of a hundred, or null if there is nothing to compare with.
	changeOf(node) {
		const { tree, baseline } = this;

		if (!baseline)
			return null;
		const names = tree.path(node).slice(1).map(caller => tree.name(caller));
		return 100 * (tree.totals[node] / tree.samples - baseline.shareOf(names));
	}

	drawFrame(frame, zoomed) {
		const { node, depth, width } = frame, { tree } = this;
		const name = tree.name(node), change = this.changeOf(node);
		const samples = formatCount(Math.round(tree.totals[node]), "sample");
		const figures = `${formatShare(tree.totals[node], tree.samples)}, ${tree.estimated ? "about " : ""}${samples}` +
			(change === null ? "" : `, ${change < 0 ? "" : "+"}${change.toFixed(1)} points`);
		const hue = change === null ? 8 + 40 * hashOf(name) : change < 0 ? 210 : 4;
		const saturation = change !== null ? Math.min(90, 18 * Math.sqrt(Math.abs(change))) :
			this.grey || depth < 2 ? 0 : 80;

		return html("button", {
			class: "frame", tabindex: zoomed ? 0 : -1, "aria-label": `${name}: ${figures}`,
			style: `${frameStyle(frame)} --hue: ${hue}; --saturation: ${saturation}%`,
			onclick: () => this.zoom(node),
			onpointermove: event => showTooltip(event, name, figures),
			onblur: hideTooltip,
			onfocus: ({ target }) => {
				const box = target.getBoundingClientRect();

				showTooltip({ clientX: box.left, clientY: box.top + 8 }, name, figures);
			},
		}, width > NARROWEST_LABEL && name);
	}

	zoom(node) {
		this.draw(node);
		this.frames.find(frame => frame.node === node).button.focus();
	}

	// The frames are in order of depth, and then from left to right.
	takeKey(event) {
		const { frames, tree: { profile: { parents } } } = this;
		const index = frames.findIndex(frame => frame.button === event.target), here = frames[index];
		const beside = frame => frame && frame.depth === here.depth && frame;
		const moves = {
			ArrowLeft: () => beside(frames[index - 1]),
			ArrowRight: () => beside(frames[index + 1]),
			ArrowUp: () => frames.find(frame => frame.node === parents[here.node]),
			ArrowDown: () => frames.filter(frame => frame.node && parents[frame.node] === here.node)
				.sort((a, b) => b.width - a.width)[0],
		};

		if (event.key === "Escape")
			this.zoom(0);
		if (!(event.key in moves))
			return;
		const next = moves[event.key]() || here;
		event.preventDefault();
		here.button.tabIndex = -1;
		next.button.tabIndex = 0;
		next.button.focus();
	}
}
