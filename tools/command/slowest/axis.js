// What the charts over time share: an axis, and a view of a part of it that can be zoomed and moved.

const AXIS_PIXELS = 22;
const TICK_SPACING_PIXELS = 110;
const MIN_TICKS = 4;
const ZOOM_STEP = 2;
const PAN_SHARE = 0.25;
const DRAG_PIXELS = 4; // a shorter drag is a click
const MIN_VIEW_NS = 10;
const AXIS_FONT = "11px system-ui, sans-serif";
const ZOOM_KEYS = "Drag or press + and − to zoom, a and d to move, and Escape to reset.";

// With as many digits as it takes to tell it from a time that is `step` away.
function preciseDuration(ns, step) {
	const unit = clamp(Math.floor(Math.log10(Math.max(ns, 1)) / 3), 0, 3);
	const decimals = clamp(3 * unit - Math.floor(Math.log10(step)), 0, 3 * unit);

	return ns ? `${(ns / 1000 ** unit).toFixed(decimals)} ${["ns", "us", "ms", "s"][unit]}` : "0";
}

class TimeView {
	reset = make("button", {disabled: "", onclick: () => this.show(this.first, this.last)},
		     "Reset zoom");
	left = 0; // pixels before the time begins

	// `chart` has a canvas, draw() and click(event).
	constructor(chart, first, last) {
		const {canvas} = chart;

		Object.assign(this, {chart, first, last: Math.max(last, first + MIN_VIEW_NS)});
		[this.start, this.end] = [this.first, this.last];
		canvas.addEventListener("pointerdown", event => this.beginDrag(event));
		canvas.addEventListener("pointermove", event => this.moveDrag(event));
		canvas.addEventListener("pointerup", event => this.endDrag(event));
		canvas.addEventListener("pointercancel", () => this.drag = null);
		canvas.addEventListener("wheel", event => this.turnWheel(event), {passive: false});
		onKeys(canvas, {
			"+": () => this.zoom(1 / ZOOM_STEP),
			"=": () => this.zoom(1 / ZOOM_STEP),
			"-": () => this.zoom(ZOOM_STEP),
			a: () => this.pan(-PAN_SHARE),
			d: () => this.pan(PAN_SHARE),
			Escape: () => this.show(this.first, this.last),
		});
	}

	get span() {
		return this.end - this.start;
	}

	get width() {
		return this.chart.canvas.clientWidth - this.left;
	}

	x(time) {
		return this.left + (time - this.start) / this.span * this.width;
	}

	time(x) {
		return this.start + (x - this.left) / this.width * this.span;
	}

	show(start, end) {
		const span = clamp(end - start, MIN_VIEW_NS, this.last - this.first);

		this.start = clamp(start, this.first, this.last - span);
		this.end = this.start + span;
		this.reset.disabled = span === this.last - this.first;
		tooltip.hide();
		this.chart.draw();
	}

	zoom(factor, about = this.start + this.span / 2) {
		this.show(about - (about - this.start) * factor, about + (this.end - about) * factor);
	}

	pan(share) {
		this.show(this.start + share * this.span, this.end + share * this.span);
	}

	// A plain turn scrolls the page. A pinch comes as a turn with Ctrl.
	turnWheel(event) {
		if (event.ctrlKey || event.metaKey)
			this.zoom(ZOOM_STEP ** clamp(event.deltaY / 100, -1, 1), this.time(event.offsetX));
		else if (Math.abs(event.deltaX) > Math.abs(event.deltaY))
			this.pan(event.deltaX / this.width);
		else
			return;
		event.preventDefault();
	}

	beginDrag(event) {
		if (event.button)
			return;
		this.drag = [event.offsetX, event.offsetX];
		this.chart.canvas.setPointerCapture(event.pointerId);
	}

	moveDrag(event) {
		if (!this.drag)
			return;
		this.drag[1] = event.offsetX;
		this.chart.draw();
	}

	endDrag(event) {
		const edges = this.drag?.sort((a, b) => a - b);

		this.drag = null;
		if (edges && edges[1] - edges[0] >= DRAG_PIXELS)
			this.show(...edges.map(x => this.time(x)));
		else if (edges)
			this.chart.click(event);
	}

	// Lines from `top` to `bottom`, and their labels in the AXIS_PIXELS from `labelTop`.
	drawAxis(context, top, bottom, labelTop) {
		const least = Math.max(this.span / Math.max(this.width / TICK_SPACING_PIXELS, MIN_TICKS), 1);
		const power = 10 ** Math.floor(Math.log10(least));
		const step = [1, 2, 5, 10].map(factor => factor * power).find(each => each >= least);

		context.save();
		context.font = AXIS_FONT;
		for (let time = Math.ceil(this.start / step) * step; time <= this.end; time += step) {
			const x = Math.round(this.x(time)), label = preciseDuration(time, step);

			context.fillStyle = themeColour("line");
			context.fillRect(x, top, 1, bottom - top);
			context.fillStyle = themeColour("dim");
			if (x + context.measureText(label).width + 4 <= this.left + this.width)
				context.fillText(label, x + 4, labelTop + AXIS_PIXELS / 2);
		}
		context.restore();
	}

	drawDrag(context, height) {
		if (!this.drag)
			return;
		context.globalAlpha = 0.2;
		context.fillStyle = themeColour("accent");
		context.fillRect(this.drag[0], 0, this.drag[1] - this.drag[0], height);
		context.globalAlpha = 1;
	}
}
