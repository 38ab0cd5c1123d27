// One of the command's tables. It can be sorted and searched, and a row opens to show all its fields.

const FIRST_ROWS = 50;
const MORE_ROWS = 500;
const INDENT_PIXELS = 7;

const CELL_FORMATS = {
	count,
	duration,
	percent: value => `${value.toFixed(1)}%`,
	flag: value => value ? "yes" : "no",
};

const isText = column => column.type === "text" || column.type === "name";

function cellText(column, {value, marks}) {
	const format = CELL_FORMATS[column.key?.endsWith("_ns") ? "duration" : column.type] ?? String;
	return value === null ? "–" : marks + format(value);
}

// A row has its `index` as it was written, its `cells`, and the values of keyed columns as `fields`.
function readRow(columns, written, index) {
	const row = {index, cells: [], fields: {}};

	columns.forEach((column, c) => {
		let [value, marks = "", indent = 0] = [written[c]].flat();

		if (isText(column) && typeof value === "number")
			value = row.cells[value].value;
		row.cells.push({value, marks, indent});
		if (column.key)
			row.fields[column.key] = value;
	});
	return row;
}

function compareValues(a, b) {
	return typeof a === "string" ? a.localeCompare(b, "en", {numeric: true}) : a - b;
}

class Table {
	head = make("tr");
	body = make("tbody");
	foot = make("div.table-foot");
	limit = FIRST_ROWS;
	searched = "";

	// All of `options` are optional:
	//   extra       one more column: its `title`, and `view(row)`
	//   details     gives more for an open row
	//   sortValue   gives what a row sorts by in a column, if that is not its cell's value
	//   cellView    gives a cell's content, in place of its text
	//   rowClass    gives a class for a row
	constructor({columns, rows, leftOut}, options = {}) {
		const all = columns.map((column, index) => ({...column, index}));
		const titled = all.filter(column => column.title);

		this.options = options;
		this.columns = all;
		this.nameColumn = titled.find(column => column.type === "name");
		this.shown = [this.nameColumn, ...titled.filter(column => column !== this.nameColumn)]
			.filter(Boolean);
		this.rows = rows.map((row, index) => readRow(all, row, index));
		// The order of a tree's rows is what says which calls which.
		this.isSortable = !all.some(column => column.key === "depth");
		this.element = make("div", {},
			make("div.scrolls", {}, make("table", {}, make("thead", {}, this.head), this.body)),
			this.foot,
			leftOutNote(leftOut, "later row", "Sorting and searching do not reach them."));
		fill(this.head, this.shown.map(column => this.titleView(column)),
		     options.extra && make("th", {scope: "col"}, options.extra.title));
		this.showRows();
	}

	titleView(column) {
		column.header = make(isText(column) ? "th.text" : "th", {scope: "col"}, this.isSortable
			? make("button", {onclick: () => this.sortBy(column)}, column.title) : column.title);
		return column.header;
	}

	// Figures sort largest first, until they are asked for again. What is not known comes last.
	sortBy(column) {
		const isAscending = column.header.ariaSort ? column.header.ariaSort === "descending"
							   : column === this.nameColumn;
		const valueOf = row => {
			const value = this.options.sortValue?.(row, column);
			return value === undefined ? row.cells[column.index].value : value;
		};

		for (const other of this.shown)
			other.header.ariaSort = null;
		column.header.ariaSort = isAscending ? "ascending" : "descending";
		this.rows.sort((first, second) => {
			const a = valueOf(first), b = valueOf(second);

			if (a === null || b === null)
				return (a === null) - (b === null);
			return (isAscending ? 1 : -1) * compareValues(a, b);
		});
		this.showRows();
	}

	search(text) {
		this.searched = text;
		this.limit = FIRST_ROWS;
		this.showRows();
	}

	matches(row) {
		return this.shown.some(column => isText(column) &&
			row.cells[column.index].value?.toLowerCase().includes(this.searched));
	}

	showRows() {
		const rows = this.searched ? this.rows.filter(row => this.matches(row)) : this.rows;
		const shown = rows.slice(0, this.limit);

		fill(this.body, shown.map(row => this.rowView(row)));
		fill(this.foot,
		     shown.length < rows.length && make("button", {onclick: () => this.showMore()}, "Show more"),
		     shown.length < this.rows.length && make("output", {},
			     `Showing ${count(shown.length)} of ${plural(this.rows.length, "row")}`));
	}

	// The button that had the focus is replaced, so the first new row takes it.
	showMore() {
		const first = this.limit;

		this.limit += MORE_ROWS;
		this.showRows();
		this.body.rows[first].querySelector("button")?.focus();
	}

	rowView(row) {
		return make("tr", {class: this.options.rowClass?.(row)},
			this.shown.map(column => this.cellView(row, column)),
			this.options.extra && make("td", {}, this.options.extra.view(row)));
	}

	cellView(row, column) {
		const cell = row.cells[column.index];
		const content = this.options.cellView?.(row, column);

		if (content)
			return make("td", {}, content);
		if (column === this.nameColumn)
			return make("th.name", {scope: "row"}, make("button", {
				"aria-expanded": false, title: cell.value,
				style: `padding-left: ${cell.indent * INDENT_PIXELS}px`,
				onclick: event => this.toggle(row, event.currentTarget),
			}, this.nameView(cell.value ?? "–")));
		if (column.type === "percent")
			return make("td.share", {style: `--share: ${clamp(cell.value, 0, 100)}%`},
				    cellText(column, cell));
		return make(isText(column) ? "td.text" : cell.value ? "td" : "td.dim", {},
			    cellText(column, cell));
	}

	// Words can come before the name, as in "self time of parse".
	nameView(text) {
		const words = text.match(/^(\[depth \d+\] |self time of |smaller callees of )?/)[0];

		return [words && make("span.words", {}, words), nameView(text.slice(words.length))];
	}

	toggle(row, button) {
		const line = button.closest("tr");
		const opens = button.ariaExpanded === "false";

		button.ariaExpanded = opens;
		if (opens)
			line.after(make("tr.details", {}, make("td", {colspan: line.cells.length},
				make("div", {}, this.options.details?.(row), this.fieldsView(row)))));
		else
			line.nextSibling.remove();
	}

	// The fields that have no column of their own, under their keys in JSON.
	fieldsView(row) {
		const said = new Set();
		const isNews = ({key, title, index}) => {
			const {value} = row.cells[index];
			const isRepeat = typeof value === "string" && said.has(value);

			said.add(value);
			return key && !title && value !== null && value !== false && !isRepeat;
		};

		return make("dl.fields", {}, this.columns.filter(isNews).map(column => [
			make("dt", {}, column.key.replace(/_ns$/, "").replaceAll("_", " ")),
			make("dd", {}, cellText(column, row.cells[column.index]))]));
	}
}
