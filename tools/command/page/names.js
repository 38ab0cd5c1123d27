// How a function looks in a graph: its colour, and as much of its name as there is room for.

const MIN_LABEL_PIXELS = 24;
const MIN_GAPPED_PIXELS = 3; // a narrower bar has no gap before the next
const LABEL_PADDING_PIXELS = 4;
const LONG_NAME_CHARACTERS = 32;
const MATCH_COLOUR = "#e17bf5";
// Where each module's range of hues begins. None comes near the purple of a match.
const WARM_HUES = [16, 192, 150, 218, 50];
const COOL_HUES = [192, 150, 218];
const HUE_RANGE = 28;

function hash(text) {
	let value = 0;
	for (const character of text)
		value = (Math.imul(value, 31) + character.codePointAt(0)) >>> 0;
	return value;
}

// Black text can be read on any of these, in either scheme.
function shade(hue, strength, lightness) {
	return darkScheme.matches ? `hsl(${hue} ${strength * 0.7}% ${lightness - 12}%)`
				  : `hsl(${hue} ${strength}% ${lightness}%)`;
}

function colourOf({moduleNumber, hash}, hues = WARM_HUES) {
	const firstHue = hues[moduleNumber % hues.length];
	return shade(firstHue + hash % HUE_RANGE, firstHue === WARM_HUES[0] ? 88 : 60, 70 + hash % 9);
}

// Turns pairs of a name and a module into what the other functions here take.
function calleesOf(pairs) {
	const modules = new Map();

	return pairs.map(([name, module]) => {
		if (!modules.has(module))
			modules.set(module, modules.size);
		return {name, module, moduleNumber: modules.get(module), hash: hash(name)};
	});
}

function withoutArguments(name) {
	let depth = 0;
	return name.replace(/operator(\(\)|[<>=-]+)|->|./gs, token => {
		if (token === "<" || token === "(")
			depth++;
		else if (depth && (token === ">" || token === ")"))
			depth--;
		else if (!depth)
			return token;
		return "";
	});
}

// "V& std::map<K, V>::at<T>(T) const [partial]" has the path "std::map::at", the own name "at" and
// the tags " [partial]".
function partsOf(name) {
	const tags = name.match(/( \*| \[([^[\]]|\[[^[\]]*\])*\])*$/)[0];
	const bare = withoutArguments(name.slice(0, name.length - tags.length))
		.replace(/\[abi:\w+\]|( const| volatile| &&?)+(?=$|::)/g, "");
	// An operator's name can have spaces and colons of its own.
	const [, start, operator] = bare.match(/^(.*?)(\boperator\b(?:\W*| .*))?$/s);
	const scope = start.slice(start.lastIndexOf(" ") + 1).replace(/^::/, "");
	const path = scope + (operator ?? "") || name;

	return {path, tags, own: operator ?? path.split("::").pop()};
}

// The function's own name is the last part to go.
function labelOf(callee, room) {
	if (callee.name.length <= room)
		return callee.name;
	const {path, tags, own} = callee.parts ??= partsOf(callee.name);
	if (path.length <= room)
		return path.length + tags.length <= room ? path + tags : path;
	if (own.length < room)
		return "…" + path.slice(path.length - room + 1);
	return own.length === room ? own : own.slice(0, room - 1) + "…";
}

// A long name without its arguments. If that is still too long for its place, its scope gives way.
function nameView(name) {
	if (name.length <= LONG_NAME_CHARACTERS)
		return make("span.own", {}, name);
	const {path, own, tags} = partsOf(name);
	return [make("span.scope", {}, make("bdi", {dir: "ltr"}, path.slice(0, -own.length))),
		make("span.own", {}, own), make("span.tags", {}, tags.replace(" [shortened]", ""))];
}

// A call, or a path of calls: a bar with a label if that fits.
function drawBar(context, callee, colour, {left, top, width, height}) {
	context.fillStyle = colour;
	context.fillRect(left, top, Math.max(width > MIN_GAPPED_PIXELS ? width - 1 : width, 0.5), height - 1);
	if (width < MIN_LABEL_PIXELS)
		return;
	const room = (width - 2 * LABEL_PADDING_PIXELS) / context.measureText("m").width;
	context.fillStyle = "#000";
	context.fillText(labelOf(callee, Math.floor(room)), left + LABEL_PADDING_PIXELS,
			 top + height / 2);
}

// Around the bar that the keyboard has reached.
function drawCursor(context, {left, top, width, height}) {
	context.strokeStyle = themeColour("text");
	context.lineWidth = 2;
	context.strokeRect(left + 1, top + 1, Math.max(width - 3, 1), height - 3);
}
