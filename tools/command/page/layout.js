// The pieces that a command's page is put together from.

function originText({program, mode, files, date, periodNs}) {
	return [program, mode && `${mode} mode`, periodNs && "sampled clock",
		files > 1 && plural(files, "file"), date && `${date} UTC`].filter(Boolean).join(" · ");
}

// `facts` are lines for under the title, and `tools` go beside it.
function pageHeader(command, title, facts, tools) {
	document.title = `${title} · luge ${command}`;
	return make("header.top", {},
		make("div", {},
			make("div.brand", {}, make("b", {}, "luge"), ` ${command}`),
			make("h1", {}, title),
			facts.map(fact => make("div.dim", {}, fact))),
		tools);
}

const isRemark = line => /^(warning|note): /.test(line);

// What the command said on standard error, or those lines of it that the page has no other place for.
function messagesView(lines = part("messages").lines) {
	const {leftOut} = part("messages");
	const isNote = line => line.startsWith("note: ");
	const messageView = line => make(isNote(line) ? "p.message" : "p.message.warning", {},
		isRemark(line) && make("b", {}, isNote(line) ? "Note: " : "Warning: "),
		line.replace(/^(warning|note): /, ""));

	return lines.length + leftOut > 0 &&
	       make("aside", {id: "messages", "aria-label": "Warnings and notes"},
		    lines.sort((a, b) => isNote(a) - isNote(b)).map(messageView),
		    leftOutNote(leftOut, "more message"));
}

function card(title, tools, ...content) {
	return make("section.card", {"aria-label": title},
		make("div.card-head", {}, make("h2", {}, title), tools), content);
}

const hint = (...content) => make("p.hint", {}, content);

function leftOutNote(amount, noun, remark = "") {
	return amount > 0 && make("p.hint.left-out", {},
		`To stay small, this page leaves out ${plural(amount, noun)}. ${remark}`);
}

// A row of buttons of which one is pressed. Each choice has a `title`, and maybe `isDisabled`.
function choices(label, list, first, choose) {
	const press = index => {
		buttons.forEach((button, i) => button.ariaPressed = i === index);
		choose(index);
	};
	const buttons = list.map(({title, isDisabled}, i) =>
		make("button", {onclick: () => press(i), disabled: isDisabled ? "" : undefined}, title));

	press(first);
	return make("div.choices", {role: "group", "aria-label": label}, buttons);
}

// Each entry is a CSS colour and what it stands for.
function legend(entries) {
	return make("div.legend", {}, entries.map(([colour, meaning]) =>
		make("span", {}, make("i", {style: `background: ${colour}`}), meaning)));
}

// The frames of the part "flame", as wide as one of its series. Each has them all in `series`.
function framesOf(flame, callees, widths) {
	return flame.frames.map(([depth, index, lacksCallees, ...figures]) => {
		const series = flame.totals.map((_, i) => ({calls: figures[2 * i], total: figures[2 * i + 1]}));

		return {callee: callees[index], depth, lacksCallees, series, ...series[widths]};
	});
}

function flameCard(title, graph, flame, tools, ...remarks) {
	return card(title, [graph.matches, graph.reset, tools],
		graph.viewport,
		make("div.card-foot", {}, graph.status, hint(FLAME_KEYS)),
		remarks,
		leftOutNote(flame.leftOut, "call path",
			`They are the narrowest, or over ${flame.maxLevels} levels deep. ` +
			"Their callers have their time."));
}
