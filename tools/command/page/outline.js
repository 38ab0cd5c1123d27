// The command's text and tables, which lib/render/outline.c writes as a list of nodes.

// Shorter texts than this can be inside a message by chance.
const MIN_REPEATED_CHARACTERS = 16;

// Returns blocks of these kinds:
//   heading, paragraph, remark   with `style`, and `lines` that are arrays of spans
//   table                        as it was written
//   sections                     with `list`, whose items are arrays of blocks, and `leftOut`
function readAnswer() {
	const answer = [];
	let blocks = answer, sections = [];

	for (const node of part("answer")) {
		switch (node.kind) {
		case "heading":
		case "paragraph":
		case "remark":
			blocks.push({kind: node.kind, style: node.style, lines: [[{text: node.text}]]});
			break;
		case "line":
			blocks.at(-1).lines.push([{text: node.text}]);
			break;
		case "span":
			blocks.at(-1).lines.at(-1).push(node);
			break;
		case "table":
			blocks.push(node);
			break;
		case "section":
			sections.push(blocks = []);
			break;
		case "sections":
			answer.push({...node, list: sections});
			[blocks, sections] = [answer, []];
			break;
		}
	}
	return withoutRepeats(answer, part("messages").lines);
}

const lineText = spans => spans.map(span => span.text).join("");

// What is both in the text and on standard error is shown once, among the messages.
function withoutRepeats(blocks, messages) {
	return blocks.filter(block => {
		const gist = block.lines?.map(lineText).join(" ").replace(/^(Warning|Note):|\.$/g, "").trim();

		return !(gist?.length >= MIN_REPEATED_CHARACTERS &&
			 messages.some(message => message.includes(gist)));
	});
}

function spansView(spans) {
	return spans.map(({text, style}) => style ? make(`span.${style}`, {}, text) : text);
}

// A line that text indents is a command to paste.
function wordsView({kind, style, lines}) {
	const lineView = spans => /^ +luge /.test(spans[0].text)
		? make("code", {}, lineText(spans).trim()) : make("div", {}, spansView(spans));

	return make(`div.${kind}${style ? `.${style}` : ""}`, {}, lines.map(lineView));
}

// `tableView` makes the element for a table's block.
function blocksView(blocks, tableView = block => new Table(block).element) {
	return blocks.map(block => {
		if (block.kind === "table")
			return tableView(block);
		if (block.kind !== "sections")
			return wordsView(block);
		return [block.list.map(section => make("div.section", {}, blocksView(section, tableView))),
			leftOutNote(block.leftOut, "more section")];
	});
}
