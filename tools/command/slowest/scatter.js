// Every call's duration over time. Each dot is a real call: the longest of those that share its cell.

const SCATTER_PIXELS = 170;
const SCALE_PIXELS = 58; // for the labels of the durations
const MARKER_RADIUS = 9;
const DOT_RADIUS = 2;
const REACH_PIXELS = 12;
const FINE_SCALE_DECADES = 2.5;
const SIDE_MARGIN_SHARE = 0.015;

class Scatter {
	canvas = make("canvas", {id: "scatter", tabindex: 0, role: "application",
				 "aria-label": `Durations over time. ${ZOOM_KEYS}`});
	chosen = 0;

	// `choose` gets the index of a slow call that has been clicked.
	constructor({cells, resolutionNs}, slowCalls, choose) {
		Object.assign(this, {resolutionNs, choose});
		this.dots = cells.map(([startNs, durationNs, calls]) => ({startNs, durationNs, calls}));
		this.markers = slowCalls.map((call, index) => ({...call, index}));
		// Calls that samples cannot resolve lie in a row at the bottom.
		const heights = this.dots.map(dot => Math.log10(Math.max(dot.durationNs, resolutionNs, 1)));
		this.low = heights.reduce((a, b) => Math.min(a, b)) - (resolutionNs ? 0.5 : 0.15);
		this.high = Math.max(heights.reduce((a, b) => Math.max(a, b)), this.low + 1);

		const first = this.dots[0].startNs;
		const last = Math.max(this.dots.at(-1).startNs, first + this.dots[0].durationNs);
		const margin = Math.max(last - first, MIN_VIEW_NS) * SIDE_MARGIN_SHARE;
		this.view = new TimeView(this, first - margin, last + margin);
		this.view.left = SCALE_PIXELS;
		this.canvas.addEventListener("mousemove", event => this.point(event));
		tooltip.endsWith(this.canvas);
		keepDrawn(this.canvas, () => this.draw());
	}

	isUnresolved(call) {
		return call.durationNs < this.resolutionNs;
	}

	y(ns) {
		const top = MARKER_RADIUS + 2, bottom = SCATTER_PIXELS - AXIS_PIXELS - 2 * DOT_RADIUS;
		const share = ns < this.resolutionNs
			? 0 : (Math.log10(Math.max(ns, 1)) - this.low) / (this.high - this.low);

		return bottom - share * (bottom - top);
	}

	placeOf(call) {
		return [this.view.x(call.startNs), this.y(call.durationNs)];
	}

	drawScale(context) {
		const factors = this.high - this.low < FINE_SCALE_DECADES ? [1, 2, 5] : [1];
		const line = (ns, label) => {
			context.fillStyle = themeColour("line");
			context.fillRect(SCALE_PIXELS, Math.round(this.y(ns)), this.view.width, 1);
			context.fillStyle = themeColour("dim");
			context.fillText(label, SCALE_PIXELS - 6, this.y(ns));
		};

		context.font = AXIS_FONT;
		context.textAlign = "right";
		for (let power = 1; power <= 10 ** this.high; power *= 10) {
			for (const ns of factors.map(factor => factor * power)) {
				if (ns >= Math.max(10 ** this.low, this.resolutionNs) && ns <= 10 ** this.high)
					line(ns, preciseDuration(ns, power));
			}
		}
		if (this.resolutionNs)
			line(0, "too short");
	}

	drawDisc(context, call, radius, colour) {
		context.fillStyle = colour;
		context.beginPath();
		context.arc(...this.placeOf(call), radius, 0, 2 * Math.PI);
		context.fill();
	}

	drawMarker(context, marker) {
		this.drawDisc(context, marker, MARKER_RADIUS,
			      themeColour(marker.index === this.chosen ? "red" : "dim"));
		context.fillStyle = themeColour("card");
		context.fillText(marker.index + 1, ...this.placeOf(marker));
	}

	draw() {
		const context = freshContext(this.canvas, this.canvas.clientWidth, SCATTER_PIXELS);
		const bottom = SCATTER_PIXELS - AXIS_PIXELS;
		const colours = [themeColour("accent"), themeColour("paused")];

		this.view.drawAxis(context, 0, bottom + AXIS_PIXELS / 2, bottom);
		this.drawScale(context);
		context.beginPath();
		context.rect(SCALE_PIXELS, 0, this.view.width, SCATTER_PIXELS);
		context.clip();
		for (const dot of this.dots) {
			context.globalAlpha = Math.min(0.45 + Math.log10(dot.calls) / 6, 1);
			this.drawDisc(context, dot, DOT_RADIUS, colours[+this.isUnresolved(dot)]);
		}
		context.globalAlpha = 1;
		context.font = `bold ${AXIS_FONT}`;
		context.textAlign = "center";
		for (const marker of [...this.markers].reverse())
			this.drawMarker(context, marker);
		if (this.markers[this.chosen])
			this.drawMarker(context, this.markers[this.chosen]);
		this.view.drawDrag(context, bottom);
	}

	nearest(calls, {offsetX, offsetY}) {
		let found, least = REACH_PIXELS;

		for (const call of calls) {
			const [x, y] = this.placeOf(call), distance = Math.hypot(x - offsetX, y - offsetY);

			if (distance < least)
				[found, least] = [call, distance];
		}
		return found;
	}

	point(event) {
		const marker = this.nearest(this.markers, event);
		const call = marker ?? this.nearest(this.dots, event);

		this.canvas.style.cursor = marker ? "pointer" : "";
		if (!call)
			return tooltip.hide();
		const took = this.isUnresolved(call) ? "Too short for samples to resolve"
						     : duration(call.durationNs);
		tooltip.show([
			marker ? `#${marker.index + 1}: ${took}` : took,
			`${preciseDuration(call.startNs, 1)} into the recording`,
			call.calls > 1 && `The longest of ${plural(call.calls, "call")} like it`], event);
	}

	click(event) {
		const marker = this.nearest(this.markers, event);

		if (marker)
			this.choose(marker.index);
	}
}
