// Tracks below one axis of time, which counts from the start of the first track's call.

const TIMELINE_KEYS = "Click or Enter zooms to a call, and arrow keys move between calls.";
const CAPTION_FONT = "600 12px system-ui, sans-serif";
const MIN_BAR_PIXELS = 1.5;

class Timeline {
	canvas = make("canvas", {tabindex: 0, role: "application"});
	element = make("div.timeline", {}, this.canvas);
	height = AXIS_PIXELS;

	constructor(id, label, tracks) {
		for (const track of tracks) {
			track.top = this.height;
			this.height += track.height;
		}
		this.tracks = tracks;
		this.rows = tracks.flatMap(track => track.rows);
		this.cursor = this.rows[0]?.items[0];
		this.view = new TimeView(this, 0, tracks[0].end);
		Object.assign(this.canvas, {id, ariaLabel: `${label}. ${TIMELINE_KEYS} ${ZOOM_KEYS}`});
		this.canvas.addEventListener("mousemove", event => this.point(event));
		for (const kind of ["focus", "blur"])
			this.canvas.addEventListener(kind, () => this.draw());
		tooltip.endsWith(this.canvas);
		onKeys(this.canvas, {
			ArrowUp: () => this.moveTo(this.inRow(-1)),
			ArrowDown: () => this.moveTo(this.inRow(1)),
			ArrowLeft: () => this.moveTo(this.neighbour(-1)),
			ArrowRight: () => this.moveTo(this.neighbour(1)),
			Enter: () => this.zoomTo(this.cursor),
		});
		keepDrawn(this.element, () => this.draw());
	}

	isInView({start, end}) {
		return end >= this.view.start && start <= this.view.end;
	}

	areaOf({start, end, row}) {
		const left = Math.max(this.view.x(start), 0);
		const right = Math.min(this.view.x(end), this.view.width);

		return {left, width: Math.max(right - left, MIN_BAR_PIXELS), top: row.track.top + row.top,
			height: row.height};
	}

	draw() {
		if (!this.canvas.clientWidth)
			return;
		const context = freshContext(this.canvas, this.canvas.clientWidth, this.height);
		const colours = Object.fromEntries(
			[...Object.keys(STATES), "accent"].map(name => [name, themeColour(name)]));

		this.view.drawAxis(context, 0, this.height, 0);
		for (const row of this.rows) {
			for (const item of row.items.filter(each => this.isInView(each)))
				row.draw(context, item, this.areaOf(item), this.view, colours);
		}
		if (this.cursor && this.isInView(this.cursor) && this.canvas.matches(":focus-visible"))
			drawCursor(context, this.areaOf(this.cursor));
		context.font = CAPTION_FONT;
		context.fillStyle = themeColour("text");
		for (const {caption, top} of this.tracks)
			context.fillText(caption, 4, top + CAPTION_PIXELS / 2);
		this.view.drawDrag(context, this.height);
	}

	// What is too narrow to hit counts from a few pixels away.
	itemAt({offsetX, offsetY}) {
		const row = this.rows.findLast(each => each.track.top + each.top <= offsetY);

		if (!row || offsetY >= row.track.top + row.top + row.height)
			return undefined;
		const time = this.view.time(offsetX), item = nearestTo(time, row.items);
		return gapTo(time, item) <= MARK_PIXELS * this.view.span / this.view.width ? item : undefined;
	}

	point(event) {
		const item = this.itemAt(event);

		this.canvas.style.cursor = item ? "pointer" : "";
		if (item && !this.view.drag)
			tooltip.show(item.row.describe(item), event);
		else
			tooltip.hide();
	}

	click(event) {
		this.zoomTo(this.itemAt(event));
	}

	zoomTo(item) {
		this.cursor = item ?? this.cursor;
		if (item?.end > item?.start)
			this.view.show(item.start, item.end);
	}

	inRow(step) {
		const row = this.rows[this.rows.indexOf(this.cursor?.row) + step];
		const middle = item => (Math.max(item.start, this.view.start) + Math.min(item.end, this.view.end)) / 2;

		return this.cursor && row && nearestTo(middle(this.cursor), row.items);
	}

	neighbour(step) {
		const items = this.cursor?.row.items;

		return items?.[items.indexOf(this.cursor) + step];
	}

	moveTo(item = this.cursor) {
		if (!item)
			return;
		const {element, view} = this;

		this.cursor = item;
		if (!this.isInView(item))
			view.show(item.start - view.span / 2, item.start + view.span / 2);
		const {left, top, height} = this.areaOf(item);
		element.scrollTop = clamp(element.scrollTop, top + height - element.clientHeight, top);
		this.draw();
		tooltip.showIn(item.row.describe(item), this.canvas, left, top + height / 2);
	}
}

const gapTo = (time, {start, end}) => Math.max(start - time, time - end, 0);

function nearestTo(time, items) {
	return items.reduce((best, item) => gapTo(time, item) < gapTo(time, best) ? item : best);
}
