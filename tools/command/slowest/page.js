// The page of `luge slowest`. The address ends in the rank of the call that it shows, as in #3.

// These lines of a call's text say where it was, and the others say why it was slow.
const PLACE_LABELS = ["When", "Where", "Under", "Source", "From", "Trigger"];

// In text, each paragraph of a call begins with a label, or with blanks if it continues another.
function linesOf(section) {
	const groups = [];

	for (const {lines} of section.filter(block => block.kind === "paragraph")) {
		const [first, ...spans] = lines[0], label = first.text.trim();

		if (label || !groups.length)
			groups.push({label, lines: []});
		groups.at(-1).lines.push(spans, ...lines.slice(1));
	}
	return groups;
}

function linesView(groups) {
	const lineView = spans => make(lineText(spans).startsWith(" ") ? "div.detail" : "div", {},
				       spansView(spans));

	return make("dl", {}, groups.map(({label, lines}) =>
		[make("dt", {}, label), make("dd", {"data-label": label}, lines.map(lineView))]));
}

function statesView({durationNs, states}, slowestNs) {
	const pieces = Object.entries(states ?? {paused: durationNs});

	return make("span.states", {"aria-hidden": true}, pieces.map(([state, ns]) =>
		make("i", {style: `width: ${percent(ns, slowestNs)}; background: var(--${state})`})));
}

function threadCaption({tid, thread}) {
	return `Thread ${tid} "${thread}"`;
}

function paneView(title, timeline) {
	return make("div.pane", {},
		make("div.card-head", {}, make("h3", {}, title), timeline.view.reset), timeline.element);
}

// Sentences on what some of these tracks lack.
function limitsOf(tracks) {
	const most = key => Math.max(...tracks.map(track => track[key] ?? 0));

	return [
		most("grainNs") && "To stay small, this page " +
			`joins calls under ${duration(most("grainNs"))} where there are many.`,
		most("cutAtLevel") && `Calls over ${most("cutAtLevel")} levels deep are left out.`,
		most("marksLeftOut") &&
			`A thread has up to ${plural(most("marksLeftOut"), "later mark")} that the page leaves out.`,
		most("canBeParked") &&
			"Nothing says when a call on a coroutine was parked, so it has no states.",
		tracks.some(track => !track.hasWaits) && "This recording does not say when threads waited.",
		most("resolutionNs") && "Times are sampled, so " +
			`a bar under ${duration(most("resolutionNs"))} shows only that the call was made.`,
	].filter(Boolean);
}

function timelinesView(timelines, index) {
	const written = timelines.calls[index];

	if (!written)
		return hint(`To stay small, this page has timelines for the slowest ${timelines.calls.length} calls only.`);
	const track = (each, role) => new Track(each, timelines.callees, threadCaption(each) + role);
	const tracks = [track(written, ""), ...written.others.map(other =>
		track(other, other.isHolder ? " held the lock" : ", meanwhile"))];
	const typical = timelines.typicals[written.typical];
	const typicalTrack = typical && track(typical, "");
	const limits = limitsOf([...tracks, typicalTrack].filter(Boolean).map(each => each.written));

	if (!typical)
		limits.push("There is no typical call with a known duration to draw.");
	return [
		make("div.panes", {},
			paneView("This call", new Timeline("timeline", "Timeline of this call", tracks)),
			typical && paneView("A typical call",
					    new Timeline("typical", "Timeline of a typical call", [typicalTrack]))),
		make("div.card-foot", {},
			legend(Object.entries(STATES).map(([state, name]) => [`var(--${state})`, name])),
			hint("Each pane has its own scale. ", TIMELINE_KEYS, " ", ZOOM_KEYS)),
		limits.length > 0 && make("p.hint.left-out", {}, limits.join(" ")),
	];
}

function callView(section, timelines, index) {
	const groups = linesOf(section), isPlace = ({label}) => PLACE_LABELS.includes(label);
	const causes = section.filter(block => block.kind === "table");

	return [
		make("h2", {}, spansView(section[0].lines[0])),
		linesView(groups.filter(group => !isPlace(group))),
		timelinesView(timelines, index),
		causes.map(block => new Table(block).element),
		linesView(groups.filter(isPlace)),
	];
}

// A list of tabs, of which only the chosen one is a stop for the Tab key.
class SlowCalls {
	panel = make("section.card.call", {id: "call", role: "tabpanel"});

	constructor(sections, calls, timelines) {
		Object.assign(this, {sections, timelines});
		this.tabs = sections.map((section, i) => this.tabView(section, calls, i));
		this.list = make("div.calls", {role: "tablist", "aria-label": "The slowest calls",
					       "aria-orientation": "vertical"}, this.tabs);
		onKeys(this.list, {ArrowUp: () => this.step(-1), ArrowDown: () => this.step(1)});
	}

	tabView(section, calls, index) {
		const call = calls[index];
		const why = linesOf(section).find(({label}) => label === "Why")?.lines[0];

		return make("button", {role: "tab", "aria-controls": "call", onclick: () => this.choose(index)},
			make("span.dim", {}, `#${index + 1}`),
			make("b", {}, (call.isLowerBound ? ">" : "") + duration(call.durationNs)),
			statesView(call, calls[0].durationNs),
			why && make("span.why", {}, lineText(why)));
	}

	choose(index) {
		this.chosen = index;
		this.tabs.forEach((tab, i) =>
			Object.assign(tab, {ariaSelected: i === index, tabIndex: i === index ? 0 : -1}));
		fill(this.panel, callView(this.sections[index], this.timelines, index));
		this.onChoice?.(index);
	}

	step(by) {
		this.choose(clamp(this.chosen + by, 0, this.tabs.length - 1));
		this.tabs[this.chosen].focus();
	}
}

function readTimelines() {
	const timelines = part("timelines");

	timelines.callees = calleesOf(timelines.functions);
	timelines.callees.forEach((callee, i) => callee.isTimed = timelines.functions[i][2]);
	return timelines;
}

showPage(() => {
	const view = part("view"), cells = part("scatter"), answer = readAnswer();
	const middle = answer.findIndex(block => block.kind === "sections");
	const {list: sections, leftOut} = answer[middle];
	const calls = new SlowCalls(sections, view.calls, readTimelines());
	const scatter = cells.cells.length > 0 &&
		new Scatter(cells, view.calls.slice(0, sections.length), index => calls.choose(index));
	const closing = answer.slice(middle + 1);

	calls.onChoice = index => {
		scatter.chosen = index;
		if (!scatter.canvas.isConnected)
			return;
		scatter.draw();
		history.replaceState(null, "", `#${index + 1}`);
	};
	if (sections.length)
		calls.choose(clamp(parseInt(location.hash.slice(1)) || 1, 1, sections.length) - 1);
	return [
		pageHeader("slowest", `The slowest calls of ${view.pattern}`, [originText(part("origin"))]),
		messagesView(),
		make("main", {},
			card("Every call's duration over time", scatter && scatter.view.reset,
			     scatter && scatter.canvas,
			     make("div.card-foot", {}, make("div", {}, blocksView(answer.slice(0, middle))),
				  scatter && hint("A dot is the longest of the calls near it. ", ZOOM_KEYS))),
			sections.length > 0 && make("div.split", {},
				make("nav", {}, calls.list, leftOutNote(leftOut, "more call")), calls.panel),
			closing.length > 0 && make("footer.dim", {}, blocksView(closing))),
	];
});
