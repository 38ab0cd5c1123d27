// The page of `luge report`.

// In the order of the flame's series.
const TIMES = [
	{title: "Wall", hues: WARM_HUES, meaning: "Width is wall time, which includes waiting."},
	{title: "CPU", hues: WARM_HUES, meaning: "Width is CPU time, without waiting."},
	{title: "Off-CPU", hues: COOL_HUES, meaning: "Width is the time spent blocked or runnable."},
];

function timesCard(graph, flame, firstSeries) {
	const meaning = hint();
	const list = TIMES.map(({title}, i) => ({title, isDisabled: i >= flame.totals.length}));
	const tools = choices("Kind of time", list, firstSeries, series => {
		graph.show(framesOf(flame, graph.callees, series), {
			total: flame.totals[series],
			colour: frame => colourOf(frame.callee, TIMES[series].hues),
		});
		fill(meaning, TIMES[series].meaning,
		     !flame.totals[series] && " The selected calls have none.",
		     flame.totals.length === 1 &&
			" This recording cannot tell CPU time from waiting; record with LUGE_WAITS=on.");
	});

	return flameCard("Flame graph", graph, flame, tools, meaning);
}

// What the table of functions has beyond its text.
function histogramOptions(histograms) {
	const binsFor = row => binsOf(histograms[row.index] ?? [], row.fields.timing === "sampled");
	const excuseFor = row => {
		if (row.index >= histograms.length)
			return "To stay small, this page leaves out this function's histogram.";
		return histograms[row.index]
			? "No call was recorded from start to end, so none has a duration."
			: "A profile has no histogram of the calls that this selection keeps.";
	};

	return {
		extra: {title: "Durations", view: row => barsView(binsFor(row), {"aria-hidden": true})},
		details: row => binsFor(row).length ? histogramView(binsFor(row)) : hint(excuseFor(row)),
	};
}

// Text draws the bars of --histogram with characters.
function binsView(block) {
	const columns = block.columns.map(column => column.type === "name" ? {type: "name"} : column);
	const table = new Table({...block, columns});
	const bins = table.rows.map(({fields}) => ({
		from: fields.from_ns, calls: fields.calls, below: fields.below_ns,
		isUnresolved: fields.timing === "sampled" && fields.from_ns === 0,
	}));

	return [bins.length > 0 && histogramView(bins), table.element];
}

showPage(() => {
	const origin = part("origin"), view = part("view"), flame = part("flame");
	const histograms = part("histograms");
	const graph = flame && new FlameGraph(calleesOf(flame.functions), origin.roughBelowNs);
	const searchable = graph ? [graph] : [];
	const tableView = block => {
		if (block.key === "bins")
			return binsView(block);
		searchable.push(new Table(block, histograms ? histogramOptions(histograms.rows) : {}));
		return searchable.at(-1).element;
	};
	const answer = blocksView(readAnswer(), tableView);
	const isOverview = view.hasTimes && view.hasFlame;
	const title = `${isOverview ? "Where the time went" : "Calls"} in ${origin.program}`;

	return [
		pageHeader("report", title, [originText(origin)], searchable.length > 0 &&
			   searchBox(text => searchable.forEach(each => each.search(text)))),
		messagesView(),
		make("main", {},
			graph && timesCard(graph, flame, view.series),
			view.hasFlame && !flame && card("Flame graph", null, hint(
				"Counts have no times and no callers, so there is no flame graph and there are " +
				"no histograms. LUGE_MODE=profile records both.")),
			card(isOverview || view.series ? `Figures, in ${origin.time}` : "Figures",
			     histograms && hint("Open a row for its histogram."), answer)),
	];
});
