// The page of `luge diff`. The flame's series, and the view's sides, are the old and then the new.

const SIDES = ["Old", "New"];
const [OLD, NEW] = SIDES.keys();
const FAILURE_NAME_CHARACTERS = 70;
const GROWTH_HUE = 4;
const SHRINKAGE_HUE = 214;

// The change from -1 for a path that is gone to 1 for a new one.
function changeOf({series}) {
	const [before, after] = series.map(side => side.total);
	return (after - before) / (Math.max(before, after) || 1);
}

function changeColour(change) {
	const depth = Math.abs(change) ** 0.75;
	return shade(change > 0 ? GROWTH_HUE : SHRINKAGE_HUE, 90 * depth, 88 - 20 * depth);
}

function changeCard(graph, flame, {sides}, time) {
	// Nothing can be said of a change in a partial function, or in a time of only a few samples.
	const doubtOf = frame => {
		if (frame.callee.name.endsWith("[partial]"))
			return "The change is not known: only some of its calls were recorded";
		return frame.series.every(side => side.total < graph.roughBelow) &&
		       "Too few samples to show a change";
	};
	const changeText = ({series: [before, after]}) => {
		const ns = Math.abs(after.total - before.total), sign = after.total < before.total ? "−" : "+";

		if (!before.calls && !before.total)
			return "A new path";
		if (!after.calls && !after.total)
			return "A path that is gone";
		return `Change ${sign}${duration(ns)}${before.total ? ` (${sign}${percent(ns, before.total)})` : ""}`;
	};
	const details = frame => [
		...frame.series.map(({calls, total}, side) =>
			`${SIDES[side]} ${graph.time(total)} in ${plural(calls, "call")}`),
		doubtOf(frame) || changeText(frame)];
	const colour = frame => changeColour(doubtOf(frame) ? 0 : changeOf(frame));
	const tools = choices("Width", SIDES.map(side => ({title: `${side} widths`})), NEW, side =>
		graph.show(framesOf(flame, graph.callees, side), {total: flame.totals[side], colour, details}));

	return flameCard("What changed, by path of calls", graph, flame, tools,
		make("div.card-foot", {},
			legend([[1, "New"], [0.5, "Twice the time"], [0, "The same, or not known"],
				[-0.5, "Half the time"], [-1, "Gone"]]
				.map(([change, meaning]) => [changeColour(change), meaning])),
			hint(`Width is total ${time}`, sides.some(side => side.runs > 1) &&
			     ", as the mean of the runs. Only the table allows for drift and spread", ".")));
}

// A function's failure begins with its name, which in C++ can fill many lines.
function failureView(line) {
	const [, name, rest] = line.match(/^(.*)(@[^@]*: .* grew by .*)$/) ?? [];

	return make("li", {title: line},
		    name ? [make("span.name", {}, labelOf({name}, FAILURE_NAME_CHARACTERS)), rest] : line);
}

function verdictView({limit, hasFailed}, failures) {
	if (limit === null)
		return hint("There is no verdict, since --fail-above was not given.");
	return make(hasFailed ? "div.verdict.failed" : "div.verdict", {id: "verdict"},
		make("p", {}, make("b", {}, hasFailed ? "Failed" : "Passed"),
		     hasFailed ? `, with a limit of ${limit}.`
			       : `. No function is shown to have grown by more than ${limit} and the floor.`),
		failures.length > 0 && make("ul", {}, failures.map(failureView)));
}

// Text has a change as "+12%", "40x", "new" or "gone". Anything else is no known change.
function changeIn(row, column) {
	const text = row.cells[column.index].value?.trim() ?? "";

	if (text.endsWith("x"))
		return 100 * (parseFloat(text) - 1);
	return {"new": Number.MAX_VALUE, "gone": -100, "=": 0}[text] ??
	       (text.endsWith("%") ? parseFloat(text) : null);
}

const isChange = column => ["Calls", "Total", "Self", "Net"].includes(column.title);

const TABLE_OPTIONS = {
	sortValue: (row, column) => isChange(column) ? changeIn(row, column) : undefined,
	rowClass: row => row.fields.failed ? "failed" : undefined,
	cellView(row, column) {
		if (!isChange(column))
			return undefined;
		const style = ["blue", "dim", "red"][Math.sign(changeIn(row, column)) + 1];
		return make(`span.${style}`, {}, row.cells[column.index].value?.trim());
	},
};

showPage(() => {
	const view = part("view"), flame = part("flame"), origins = [part("old"), part("new")];
	const roughBelow = Math.max(...origins.map(origin => origin.roughBelowNs));
	const graph = flame && new FlameGraph(calleesOf(flame.functions), roughBelow);
	const searchable = graph ? [graph] : [];
	const answer = blocksView(readAnswer(), block => {
		searchable.push(new Table(block, TABLE_OPTIONS));
		return searchable.at(-1).element;
	});
	const said = part("messages").lines, isFailure = line => view.hasFailed && !isRemark(line);
	const facts = view.sides.map(({path, runs}, side) =>
		`${SIDES[side]}: ${path} · ${runs > 1 ? `${runs} runs · ` : ""}${originText(origins[side])}`);

	return [
		pageHeader("diff", `What changed in ${origins[NEW].program}`, facts,
			   searchBox(text => searchable.forEach(each => each.search(text)))),
		verdictView(view, said.filter(isFailure)),
		messagesView(said.filter(line => !isFailure(line))),
		make("main", {},
			graph ? changeCard(graph, flame, view, origins[NEW].time) : card("Flame graph", null, hint(
				"Counts have no times and no callers, so there is no flame graph. " +
				"LUGE_MODE=profile records both.")),
			card("By function", null, answer)),
	];
});
