// The page of `luge export --format flamegraph`: one graph that fills the window.

function notesView({distortion, starvation}) {
	const notes = [distortion, starvation && `Note: ${starvation}.`].filter(Boolean);

	return notes.length > 0 && make("aside.message.warning", {}, notes.join("\n"));
}

showPage(() => {
	const profile = part("profile");
	const graph = new FlameGraph(calleesOf(profile.functions), profile.roughBelow ?? 0);

	document.title = `Flame graph of ${profile.title}${profile.time ? `: ${profile.time}` : ""}` +
			 (profile.sampling ? ` (${profile.sampling})` : "");
	document.body.classList.add("full");
	graph.show(profile.frames.map(([depth, index, calls, total]) =>
		({callee: graph.callees[index], depth, calls, total})));
	return [
		notesView(profile),
		make("header.card-head", {}, make("h1", {id: "title"}, document.title), graph.matches,
		     searchBox(text => graph.search(text)), graph.reset),
		graph.viewport,
		make("footer.card-foot", {}, graph.status,
		     make("span.hint", {id: "legend"}, `Width is total time. ${profile.legend} ${FLAME_KEYS}`)),
	];
});
