// One thread's rows of a timeline: a caption, its state, its marks, and its calls by level.

const CAPTION_PIXELS = 22;
const STATE_PIXELS = 10;
const TRACK_GAP_PIXELS = 6;
const MARK_PIXELS = 7;
const SHORT_CALLS = {name: "short calls", isMixed: true};

const STATES = {
	running: "Running",
	runnable: "Runnable",
	blocked: "Blocked",
	paused: "Paused by the tracer",
};

// A row has its `top` and `height` in the track, and `items` in order of time. Each item has `start`,
// `end` and its `row`. A row can `draw` an item in an area, and `describe` it.
class Track {
	rows = [];
	height = CAPTION_PIXELS;

	constructor(written, callees, caption) {
		Object.assign(this, {written, caption});
		const levels = [];

		for (const [level, index, start, width, ns, calls, isCut, lacksCallees, ...values] of written.bars)
			(levels[level] ??= []).push({callee: callees[index] ?? SHORT_CALLS, start,
						     end: start + width, ns, calls, isCut, lacksCallees, values});
		this.end = levels[0]?.at(-1).end ?? 0;
		this.addStates(levels[0] ?? []);
		this.addRow(ROW_PIXELS, written.marks.map(([start, text]) => ({start, end: start, text})),
			    drawMark, mark => [mark.text, `A mark, at ${duration(mark.start)}`]);
		for (const bars of levels)
			this.addRow(ROW_PIXELS, bars ?? [], drawCall, bar => this.describeCall(bar));
		this.height += TRACK_GAP_PIXELS;
	}

	addRow(height, items, draw, describe) {
		const row = {track: this, top: this.height, height, items, draw, describe};

		if (!items.length)
			return;
		items.forEach((item, i) => Object.assign(item, {row, next: items[i + 1]}));
		this.rows.push(row);
		this.height += height;
	}

	// The thread is known to have run only while it had a call open, and up to its last event.
	addStates(outermost) {
		const lulls = this.written.lulls.map(([start, width, blocked, runnable, paused]) =>
			({start, end: start + width, blocked, runnable, paused}));
		const isKnown = this.written.hasWaits && !this.written.canBeParked;
		const seen = outermost.map(({start, end}) =>
			({start, end: Math.min(end, this.end - this.written.unmeasuredNs)}));

		this.addRow(STATE_PIXELS, [...isKnown ? runningBetween(lulls, seen) : [], ...lulls]
			.sort((a, b) => a.start - b.start), drawState, describeState);
	}

	describeCall({callee, start, ns, calls, isCut, lacksCallees, values: [given, result]}) {
		const isUnresolved = !callee.isTimed && ns < this.written.resolutionNs;

		return [callee.name, callee.module,
			calls > 1 && `${plural(calls, "call")} in a row`,
			isUnresolved ? "Too short for samples to resolve"
				     : `${isCut ? "At least " : ""}${duration(ns)}, from ${duration(start)}`,
			given && `With ${given}`, result && `Result ${result}`,
			lacksCallees && "The page leaves out the calls below it"];
	}
}

function runningBetween(lulls, bars) {
	const stretches = [];

	for (const bar of bars) {
		let start = bar.start;

		for (const lull of [...lulls, {start: bar.end, end: bar.end}]) {
			const end = Math.min(lull.start, bar.end);

			if (end > start)
				stretches.push({start, end});
			start = Math.max(start, lull.end);
		}
	}
	return stretches;
}

// Pairs of a state and its time, in the order in which one wait has them.
function statesOf({start, end, blocked = 0, runnable = 0, paused = 0}) {
	return Object.entries({blocked, runnable, paused, running: end - start - blocked - runnable - paused})
		.filter(([, ns]) => ns > 0);
}

function describeState(item) {
	const states = statesOf(item);

	return [...states.map(([state, ns]) => `${STATES[state]} for ${duration(ns)}`),
		`From ${duration(item.start)}`];
}

// Where several waits were joined, their order is lost, and they share the height instead.
function drawState(context, item, {top, height}, view, colours) {
	const states = statesOf(item), whole = item.end - item.start;
	const isJoined = states.length > 1 && states.some(([state]) => state === "running");
	const left = view.x(item.start), width = view.x(item.end) - left, room = height - 3;
	const fillRect = (x, y, across, down) => context.fillRect(
		Math.max(x, 0), y, clamp(x + across, 0, view.width) - Math.max(x, 0), down);
	let before = 0;

	for (const [state, ns] of states) {
		context.fillStyle = colours[state];
		if (isJoined)
			fillRect(left, top + before * room, width, ns / whole * room);
		else
			fillRect(left + before * width, top, ns / whole * width, room);
		before += ns / whole;
	}
}

function drawMark(context, mark, {left, top, height}, view, colours) {
	const middle = top + height / 2, x = Math.min(left, view.width - MARK_PIXELS);
	const pixels = Math.min(view.x(mark.next?.start ?? view.end), view.width) - x - 2 * MARK_PIXELS;
	const room = Math.floor(pixels / context.measureText("m").width);

	context.fillStyle = colours.accent;
	context.fill(new Path2D(`M${x} ${middle - 5} l${MARK_PIXELS} 5 l${-MARK_PIXELS} 5z`));
	if (room > 2)
		context.fillText(mark.text.length > room ? mark.text.slice(0, room - 1) + "…" : mark.text,
				 x + MARK_PIXELS + 3, middle);
}

function drawCall(context, bar, area) {
	const {callee, calls} = bar;

	bar.label ??= calls > 1 ? {name: `${callee.name} [×${count(calls)}]`} : callee;
	drawBar(context, callee.isMixed ? {name: plural(calls, "call")} : bar.label,
		callee.isMixed ? shade(220, 10, 82) : colourOf(callee), area);
}
