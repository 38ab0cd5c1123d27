"use strict";
// What every page has: its data, figures for people to read, elements, canvases and the tooltip.
// Names and texts are untrusted. They reach a page only as text nodes, attributes and fillText().

const POINTER_GAP_PIXELS = 14;
const CANVAS_FONT = "12px ui-monospace, Menlo, Consolas, monospace";
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

// The data that luge wrote under this name, or null.
function part(name) {
	return JSON.parse(document.getElementById(`${name}-part`)?.textContent ?? "null");
}

// As the command prints them: "950 ns", "1.25 ms".
function duration(ns) {
	const units = ["ns", "us", "ms", "s"];
	let unit = 0;
	for (; ns >= 999.5 && unit < units.length - 1; unit++)
		ns /= 1000;
	return `${ns.toFixed(unit ? (ns < 9.995) + (ns < 99.95) : 0)} ${units[unit]}`;
}

const countFormat = new Intl.NumberFormat("en");
const count = number => countFormat.format(number);
const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const percent = (share, whole) => `${(100 * share / (whole || 1)).toFixed(1)}%`;
const clamp = (value, least, most) => Math.max(least, Math.min(value, most));

// Makes an element such as "p.hint". An attribute named "onclick" is a listener. Children can be
// nested in arrays, and those that are false, null or undefined are left out.
function make(selector, attributes = {}, ...children) {
	const [tag, ...classes] = selector.split(".");
	const element = document.createElement(tag);

	element.classList.add(...classes);
	for (const [name, value] of Object.entries(attributes)) {
		if (name.startsWith("on"))
			element.addEventListener(name.slice("on".length), value);
		else if (value !== undefined)
			element.setAttribute(name, value);
	}
	return fill(element, children);
}

function fill(element, ...children) {
	element.replaceChildren(...children.flat(Infinity).filter(child => child || child === 0));
	return element;
}

const themeColour = name =>
	getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

// Clears the canvas, and gives a context that draws in CSS pixels.
function freshContext(canvas, width, height) {
	const context = canvas.getContext("2d");

	canvas.width = width * devicePixelRatio;
	canvas.height = height * devicePixelRatio;
	canvas.style.height = `${height}px`;
	context.scale(devicePixelRatio, devicePixelRatio);
	context.font = CANVAS_FONT;
	context.textBaseline = "middle";
	return context;
}

// Calls `draw` whenever the element has another size, or the page other colours.
function keepDrawn(element, draw) {
	new ResizeObserver(draw).observe(element);
	darkScheme.addEventListener("change", draw);
}

// Runs the action that `actions` has for the key, if any. Shortcuts stay the browser's.
function onKeys(element, actions) {
	element.addEventListener("keydown", event => {
		if (!Object.hasOwn(actions, event.key) || event.ctrlKey || event.metaKey || event.altKey)
			return;
		event.preventDefault();
		actions[event.key]();
	});
}

const tooltip = {
	element: make("div", {id: "tooltip", role: "tooltip", "aria-live": "polite", hidden: ""}),

	// `at` has clientX and clientY, as a mouse event does.
	show(lines, at) {
		const {style} = this.element;
		const place = (pointer, size, limit) =>
			`${clamp(pointer + POINTER_GAP_PIXELS, 0, limit - size)}px`;

		this.element.hidden = false;
		this.element.textContent = lines.filter(Boolean).join("\n");
		style.left = 0; // or its last place would limit the width measured next
		style.left = place(at.clientX, this.element.offsetWidth, innerWidth);
		style.top = place(at.clientY, this.element.offsetHeight, innerHeight);
	},

	// For what the keyboard has reached, at this place in an element.
	showIn(lines, element, x, y) {
		const area = element.getBoundingClientRect();
		this.show(lines, {clientX: area.left + x, clientY: area.top + y});
	},

	hide() {
		this.element.hidden = true;
	},

	endsWith(element) {
		for (const kind of ["mouseleave", "blur"])
			element.addEventListener(kind, () => this.hide());
	},
};

// "/" goes to the box, and Escape empties it. `search` gets plain text in lower case rather than a
// pattern, since C++ names are full of a pattern's punctuation.
function searchBox(search) {
	const box = make("input", {
		id: "search", type: "search", placeholder: "Search functions  /",
		"aria-label": "Search functions", oninput: () => search(box.value.toLowerCase()),
	});

	addEventListener("keydown", event => {
		if (event.key === "Escape" && box.value) {
			box.value = "";
			search("");
		} else if (event.key === "/" && event.target !== box) {
			event.preventDefault();
			box.focus();
		}
	});
	return box;
}

// Once the data has been read, fills the body with what `build` returns.
function showPage(build) {
	addEventListener("DOMContentLoaded", () => fill(document.body, build(), tooltip.element));
}
