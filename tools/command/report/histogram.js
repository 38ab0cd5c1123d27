// How long one function's calls took, as bars.

const AXIS_LABELS = 7;

// `written` has the edges of the bins and their calls in turn.
function binsOf(written, isSampled) {
	const bins = [];

	for (let i = 1; i < written.length; i += 2)
		bins.push({from: written[i - 1], calls: written[i], below: written[i + 1],
			   isUnresolved: isSampled && written[i - 1] === 0});
	return bins;
}

// A bin with a single slow call is still visible.
function barsView(bins, attributes) {
	const tallest = Math.max(...bins.map(bin => bin.calls));

	return make("div.bars", attributes, bins.map(({calls, isUnresolved}) =>
		make(isUnresolved ? "div.unresolved" : "div",
		     {style: `--height: ${calls ? `max(2px, ${percent(calls, tallest)})` : 0}`})));
}

// Bins grow wider as they go, so each label is at the start of the bin that it names.
function axisView(bins) {
	const step = Math.ceil(bins.length / AXIS_LABELS);

	return make("div.axis", {}, bins.map((bin, i) =>
		make("span", {}, i % step === 0 && duration(bin.from))));
}

function histogramView(bins) {
	const calls = bins.reduce((sum, bin) => sum + bin.calls, 0);
	const describe = bin => [
		bin.isUnresolved ? `Under ${duration(bin.below)}: too short for samples to resolve`
				 : `From ${duration(bin.from)} to below ${duration(bin.below)}`,
		`${plural(bin.calls, "call")} (${percent(bin.calls, calls)})`];
	const bars = barsView(bins, {tabindex: 0, role: "application",
				     "aria-label": "Histogram. Arrow keys move between its bins."});
	let current = -1;
	const move = step => {
		bars.children[current]?.classList.remove("current");
		current = clamp(current + step, 0, bins.length - 1);
		bars.children[current].classList.add("current");
		tooltip.showIn(describe(bins[current]), bars.children[current], 0, 0);
	};

	bins.forEach((bin, i) => bars.children[i].addEventListener(
		"mousemove", event => tooltip.show(describe(bin), event)));
	onKeys(bars, {ArrowLeft: () => move(-1), ArrowRight: () => move(1)});
	tooltip.endsWith(bars);
	return make("figure.histogram", {},
		make("figcaption", {}, `Durations of ${plural(calls, "whole call")}`),
		bars,
		axisView(bins));
}
