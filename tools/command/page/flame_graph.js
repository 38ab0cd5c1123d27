// A flame graph, with callers above their callees. The page places its four elements.

const ROW_PIXELS = 20;
const MIN_FRAME_PIXELS = 0.5;
const STATUS_NAME_CHARACTERS = 100;
const FLAME_KEYS = "Click or Enter zooms, arrow keys move, and Escape resets.";

// The index of the first frame of a level that ends after this time.
function firstAfter(level, time) {
	let low = 0;
	for (let high = level.length; low < high;) {
		const middle = (low + high) >>> 1;
		if (level[middle].start + level[middle].total > time)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

class FlameGraph {
	// The canvas is only as tall as the viewport, and is redrawn as the rows scroll past.
	canvas = make("canvas", {id: "graph", tabindex: 0, role: "application",
				 "aria-label": `Flame graph. ${FLAME_KEYS}`});
	rows = make("div", {}, this.canvas);
	viewport = make("div.flame", {onscroll: () => this.draw()}, this.rows);
	status = make("output", {id: "focus"});
	matches = make("output", {id: "matches"});
	reset = make("button", {onclick: () => this.zoom(this.root)}, "Reset zoom");
	searched = "";

	// A time under `roughBelow` rests on only a few samples.
	constructor(callees, roughBelow) {
		this.callees = callees;
		this.roughBelow = roughBelow;
		this.canvas.addEventListener("click", event => this.zoom(this.frameAt(event)));
		this.canvas.addEventListener("mousemove", event => this.point(event));
		for (const kind of ["focus", "blur"])
			this.canvas.addEventListener(kind, () => this.draw());
		tooltip.endsWith(this.canvas);
		onKeys(this.canvas, {
			ArrowUp: () => this.moveTo(this.cursor.caller),
			ArrowDown: () => this.moveTo(this.widestCallee(this.cursor)),
			ArrowLeft: () => this.moveTo(this.neighbour(this.cursor, -1)),
			ArrowRight: () => this.moveTo(this.neighbour(this.cursor, 1)),
			Enter: () => this.zoom(this.cursor),
		});
		addEventListener("keydown", event => event.key === "Escape" && this.zoom(this.root));
		keepDrawn(this.viewport, () => this.draw());
	}

	// Each frame has `callee`, `depth` from 0, `calls` and `total`, and maybe `lacksCallees`.
	// Callers come before their callees. `look` can have a `total` for the root, and functions of
	// a frame: its `colour`, and the lines of its `details`.
	show(frames, look = {}) {
		this.root = {callee: {name: "all"}, level: 0, start: 0, below: 0};
		this.frames = frames.filter(frame => frame.total);
		this.levels = [[this.root]];
		this.look = look;
		for (const frame of this.frames) {
			const caller = this.levels[frame.depth].at(-1);

			Object.assign(frame, {caller, level: frame.depth + 1, below: 0,
					      start: caller.start + caller.below});
			caller.below += frame.total;
			(this.levels[frame.level] ??= []).push(frame);
		}
		this.root.total = look.total ?? this.root.below;
		this.rows.style.height = `${this.levels.length * ROW_PIXELS}px`;
		this.zoom(this.root);
		this.search(this.searched);
	}

	time(ns) {
		return (ns < this.roughBelow ? "~" : "") + duration(ns);
	}

	timeAndShare(ns) {
		return `${this.time(ns)} (${percent(ns, this.root.total)})`;
	}

	details(frame) {
		return [plural(frame.calls, "call"), `Total ${this.timeAndShare(frame.total)}`,
			`Self ${this.timeAndShare(frame.total - frame.below)}` +
				(frame.lacksCallees ? ", with callees that the page leaves out" : "")];
	}

	describe(frame) {
		if (frame === this.root)
			return [frame.callee.name, `Total ${this.timeAndShare(frame.total)}`];
		return [frame.callee.name, frame.callee.module,
			...this.look.details?.(frame) ?? this.details(frame)];
	}

	areaOf(frame) {
		const scale = this.viewport.clientWidth / (this.zoomed.total || 1);

		return {left: Math.max(frame.start - this.zoomed.start, 0) * scale,
			width: Math.min(frame.total, this.zoomed.total) * scale,
			top: frame.level * ROW_PIXELS - this.viewport.scrollTop, height: ROW_PIXELS};
	}

	colour(frame) {
		if (frame === this.root)
			return shade(220, 10, 82);
		if (frame.callee.matches)
			return MATCH_COLOUR;
		return this.look.colour?.(frame) ?? colourOf(frame.callee);
	}

	draw() {
		const {clientWidth, clientHeight, scrollTop} = this.viewport;
		const height = Math.min(clientHeight, this.levels.length * ROW_PIXELS);
		const context = freshContext(this.canvas, clientWidth, height);
		const first = Math.floor(scrollTop / ROW_PIXELS);
		const {start, total} = this.zoomed;

		for (const level of this.levels.slice(first, first + Math.ceil(height / ROW_PIXELS) + 1)) {
			for (let i = firstAfter(level, start); level[i]?.start < start + total; i++) {
				const frame = level[i], area = this.areaOf(frame);

				context.globalAlpha = frame.level < this.zoomed.level ? 0.55 : 1;
				if (area.width >= MIN_FRAME_PIXELS)
					drawBar(context, frame.callee, this.colour(frame), area);
			}
		}
		context.globalAlpha = 1;
		if (this.canvas.matches(":focus-visible"))
			drawCursor(context, this.areaOf(this.cursor));
	}

	frameAt({offsetX, offsetY}) {
		const row = Math.floor((offsetY + this.viewport.scrollTop) / ROW_PIXELS);
		const level = this.levels[row] ?? [];
		const time = this.zoomed.start + offsetX / this.canvas.clientWidth * this.zoomed.total;
		const frame = level[firstAfter(level, time)];

		return frame?.start <= time ? frame : undefined;
	}

	point(event) {
		const frame = this.frameAt(event);

		this.canvas.style.cursor = frame ? "pointer" : "";
		if (frame)
			tooltip.show(this.describe(frame), event);
		else
			tooltip.hide();
	}

	zoom(frame = this.zoomed) {
		this.zoomed = this.cursor = frame;
		this.status.textContent =
			`${labelOf(frame.callee, STATUS_NAME_CHARACTERS)}: ${this.timeAndShare(frame.total)}`;
		this.reset.disabled = frame === this.root;
		tooltip.hide();
		this.draw();
	}

	isInView(frame) {
		return frame.start < this.zoomed.start + this.zoomed.total &&
		       frame.start + frame.total > this.zoomed.start;
	}

	widestCallee(caller) {
		return this.levels[caller.level + 1]
			?.filter(frame => frame.caller === caller && this.isInView(frame))
			.sort((a, b) => b.total - a.total)[0];
	}

	neighbour(frame, step) {
		const level = this.levels[frame.level];
		const next = level[level.indexOf(frame) + step];

		return next && this.isInView(next) ? next : undefined;
	}

	moveTo(frame = this.cursor) {
		const top = frame.level * ROW_PIXELS, {viewport} = this;

		this.cursor = frame;
		viewport.scrollTop = clamp(viewport.scrollTop, top + ROW_PIXELS - viewport.clientHeight, top);
		this.draw();
		const area = this.areaOf(frame);
		tooltip.showIn(this.describe(frame), this.canvas, area.left, area.top + ROW_PIXELS / 2);
	}

	search(text) {
		let matched = 0;
		let countedUpTo = 0; // a match inside another adds no time

		this.searched = text;
		for (const callee of this.callees)
			callee.matches = text !== "" && callee.name.toLowerCase().includes(text);
		for (const frame of this.frames) {
			if (frame.callee.matches && frame.start >= countedUpTo) {
				matched += frame.total;
				countedUpTo = frame.start + frame.total;
			}
		}
		this.matches.textContent = text && `Matched ${this.timeAndShare(matched)}`;
		this.draw();
	}
}
