// @ts-check
"use strict";

/**
 * @typedef {{header: number, first: number, end: number, depth: number, title: string, mix: string, bytes: string}} Loop
 * @typedef {{row: number, level: string, text: string}} Remark
 * @typedef {{name: string, subtitle: string, registers: string[][], sentences: string[],
 *   declared_vgprs: number | null, mix: string, loops: Loop[], addresses: number[], texts: string[],
 *   live: number[][], sources: Record<number, string[]>, labels: Record<number, string>,
 *   targets: Record<number, number>, covers: Record<number, number[]>, marks: Remark[]}} Kernel
 */

const ROW_HEIGHT = 20;
/** The side panel lists at most this many of each thing. The keys reach all of them. */
const MOST_LISTED = 100;
/** The plot's margins, and the height of its strips for loops and marks, in pixels. */
const PLOT = { left: 36, top: 8, loops: 20, marks: 10 };
const FILES = ["vgprs", "agprs", "sgprs"];

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const listing = byId("listing");
const plot = /** @type {HTMLCanvasElement} */ (byId("plot"));
/** @type {Kernel[]} */
const kernels = JSON.parse(byId("data").textContent ?? "[]").filter((/** @type {Kernel} */ it) => it.texts.length);

let kernel = kernels[0];
let current = 0;
/** @type {number[]} The rows that jumps came from. */
let trail = [];
/** @type {ReturnType<typeof indexOf>} */
let index;
/** @type {HTMLCanvasElement} The plot without its cursor, which is drawn only when it changes. */
let backdrop;

/**
 * An element. Strings among its children become text, never markup.
 * @param {string} tag @param {string} className @param {(string | Node)[]} children
 */
function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** @param {number} row */
const placeOf = (row) => kernel.sources[row]?.[0] ?? "0x" + kernel.addresses[row].toString(16);

/** @param {number} row @param {string | Node} label */
function link(row, label = element("code", "", `${placeOf(row)}  ${kernel.texts[row]}`)) {
  const button = element("button", "", label);
  button.onclick = () => (jump(row), listing.focus());
  return button;
}

/** @template T @param {Map<number, T[]>} map @param {number} key @param {T} value */
function addTo(map, key, value) {
  map.get(key)?.push(value) ?? map.set(key, [value]);
}

/** What the page looks up by row. @param {Kernel} of */
function indexOf(of) {
  /** @type {Map<number, Remark[]>} */
  const remarks = new Map();
  /** @type {Map<number, number[]>} */
  const waits = new Map();
  of.marks.forEach((mark) => addTo(remarks, mark.row, mark));
  Object.entries(of.covers).forEach(([wait, loads]) => loads.forEach((load) => addTo(waits, load, +wait)));
  const depths = new Int32Array(of.texts.length + 1);
  of.loops.forEach((loop) => (depths[loop.first]++, depths[loop.end]--));
  depths.forEach((_, row) => (depths[row] += depths[row - 1] ?? 0));
  const peak = of.live[0].reduce((a, b) => Math.max(a, b));
  const marked = (/** @type {boolean} */ isAdvice) =>
    of.marks.filter((mark) => (mark.level === "advice") === isAdvice).map((mark) => mark.row);
  /** @type {Record<string, number[]>} The rows that each key steps through. */
  const stops = {
    f: marked(false),
    a: marked(true),
    l: of.loops.map((loop) => loop.header).sort((a, b) => a - b),
    w: Object.keys(of.covers).map(Number),
    p: [...of.live[0].keys()].filter((row) => of.live[0][row] === peak && of.live[0][row - 1] !== peak),
  };
  return { remarks, waits, depths, stops };
}

/** The loads that the current wait covers, or the waits that cover the current load. */
const linkedRows = () => kernel.covers[current] ?? index.waits.get(current) ?? [];

function visibleRows() {
  const first = Math.floor(listing.scrollTop / ROW_HEIGHT);
  return [first, Math.min(kernel.texts.length, first + Math.ceil(listing.clientHeight / ROW_HEIGHT) + 1)];
}

/** Only the rows in view exist as elements. */
function drawRows() {
  const [first, end] = visibleRows();
  const linked = new Set(linkedRows());
  const rows = [];
  for (let row = first; row < end; row++) {
    const remark = index.remarks.get(row)?.[0];
    const cells = [
      kernel.sources[row]?.[0].split(":").pop() ?? kernel.addresses[row].toString(16),
      ...kernel.live.map((counts) => String(counts[row] || "")),
      "│".repeat(Math.min(index.depths[row], 4)),
      row in kernel.labels ? kernel.labels[row] + ":" : "",
      kernel.texts[row],
      remark ? `${remark.level}: ${remark.text}` : "",
    ];
    const classes = `row ${remark?.level ?? ""} ${linked.has(row) ? "linked" : ""}`;
    const line = element("div", classes, ...cells.map((cell) => element("span", "", cell)));
    Object.assign(line, { id: `row${row}`, role: "option", ariaSelected: String(row === current) });
    line.style.top = `${row * ROW_HEIGHT}px`;
    line.onclick = () => select(row);
    rows.push(line);
  }
  byId("rows").replaceChildren(...rows);
  listing.setAttribute("aria-activedescendant", `row${current}`);
}

/** @template T @param {string} title @param {T[]} items @param {(item: T) => Node} show */
function list(title, items, show) {
  const more = items.length > MOST_LISTED ? [element("p", "dim", `and ${items.length - MOST_LISTED} more`)] : [];
  return items.length ? [element("h2", "", title), ...items.slice(0, MOST_LISTED).map(show), ...more] : [];
}

function drawCurrent() {
  const source = kernel.sources[current]?.[1];
  const live = FILES.map((file, at) => `${kernel.live[at][current]} ${file}`).join(", ");
  const rowLink = (/** @type {number} */ row) => element("p", "", link(row));
  byId("current").replaceChildren(
    element("h2", "", placeOf(current)),
    element("p", "", element("code", "", source ?? kernel.texts[current])),
    element("p", "dim", `Live here: ${live}.`),
    ...(index.remarks.get(current) ?? []).map((it) => element("p", `remark ${it.level}`, `${it.level}: ${it.text}`)),
    ...list("Goes to", current in kernel.targets ? [kernel.targets[current]] : [], rowLink),
    ...list("Waits for", kernel.covers[current] ?? [], rowLink),
    ...list("Is waited for by", index.waits.get(current) ?? [], rowLink),
  );
}

function drawOverview() {
  const shortPlace = (/** @type {string} */ cell) => cell.replace(/^.*:(\d+)$/, "line $1");
  const cells = kernel.registers.map((row, at) =>
    element("tr", "", ...row.map((cell) => element(at ? "td" : "th", "", shortPlace(cell)))));
  const ofLoop = (/** @type {Loop} */ loop) => {
    const bytes = loop.bytes ? `. Bytes for each wave and round: ${loop.bytes}.` : ".";
    const item = element("p", "remark loop", link(loop.header, loop.title), element("br", ""), loop.mix + bytes);
    item.style.marginLeft = `${12 * Math.min(loop.depth - 1, 8)}px`;
    return item;
  };
  const ofRemark = (/** @type {Remark} */ it) =>
    element("p", `remark ${it.level}`, link(it.row, placeOf(it.row)), ` ${it.text}`);
  byId("overview").replaceChildren(
    element("h2", "", "Resources"),
    element("table", "", ...cells),
    ...[...kernel.sentences, kernel.mix].map((sentence) => element("p", "", sentence)),
    ...list("Loops", kernel.loops, ofLoop),
    ...list("Findings", kernel.marks.filter((it) => it.level !== "advice"), ofRemark),
    ...list("Waits and nops that could be weaker", kernel.marks.filter((it) => it.level === "advice"), ofRemark),
  );
}

/** @param {string} name */
const colour = (name) => getComputedStyle(plot).getPropertyValue(`--${name}`);
const plotWidth = () => plot.clientWidth - PLOT.left;
/** @param {number} row */
const xOf = (row) => PLOT.left + (row / kernel.texts.length) * plotWidth();

/** @param {HTMLCanvasElement} canvas */
function clearedContext(canvas) {
  canvas.width = plot.clientWidth * devicePixelRatio;
  canvas.height = plot.clientHeight * devicePixelRatio;
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.scale(devicePixelRatio, devicePixelRatio);
  return context;
}

/**
 * Where several rows share a pixel, the curve shows their highest count, so no peak is lost.
 * @param {CanvasRenderingContext2D} context @param {number[]} counts @param {(count: number) => number} yOf
 */
function drawCurve(context, counts, yOf) {
  const step = Math.max(1, Math.floor(counts.length / plotWidth()));
  context.beginPath();
  for (let row = 0; row < counts.length; row += step) {
    const y = yOf(Math.max(...counts.slice(row, row + step)));
    context.lineTo(xOf(row), y);
    context.lineTo(xOf(row + step), y);
  }
  context.stroke();
}

function drawBackdrop() {
  backdrop = document.createElement("canvas");
  const context = clearedContext(backdrop);
  const floor = plot.clientHeight - PLOT.loops - PLOT.marks;
  const peaks = kernel.live.map((counts) => counts.reduce((a, b) => Math.max(a, b)));
  const most = 4 * Math.ceil(Math.max(1, kernel.declared_vgprs ?? 0, ...peaks) / 4);
  const yOf = (/** @type {number} */ count) => floor - (count / most) * (floor - PLOT.top);
  Object.assign(context, { font: "11px system-ui, sans-serif", textAlign: "right", textBaseline: "middle" });
  for (let count = 0; count <= most; count += most / 4) {
    context.fillStyle = colour("rule");
    context.fillRect(PLOT.left, Math.round(yOf(count)), plotWidth(), 1);
    context.fillStyle = colour("dim");
    context.fillText(String(count), PLOT.left - 6, yOf(count));
  }
  context.lineWidth = 1.5;
  for (const at of [2, 1, 0].filter((file) => peaks[file])) {
    context.strokeStyle = colour(FILES[at]);
    drawCurve(context, kernel.live[at], yOf);
  }
  context.fillStyle = colour("loop");
  for (const { first, end, depth } of kernel.loops) {
    context.fillRect(xOf(first), floor + 5 * Math.min(depth, 3), Math.max(1, xOf(end) - xOf(first) - 1), 3);
  }
  for (const level of ["advice", "warning", "error"]) {
    context.fillStyle = colour(level);
    for (const mark of kernel.marks.filter((it) => it.level === level)) {
      context.fillRect(xOf(mark.row + 0.5) - 1, floor + PLOT.loops, 2, PLOT.marks);
    }
  }
}

function drawPlot() {
  const context = clearedContext(plot);
  const [first, end] = visibleRows();
  const height = plot.clientHeight;
  context.fillStyle = colour("panel");
  context.fillRect(xOf(first), 0, Math.max(2, xOf(end) - xOf(first)), height);
  context.fillStyle = colour("linked");
  linkedRows().forEach((row) => context.fillRect(xOf(row), 0, Math.max(2, xOf(1) - xOf(0)), height));
  context.drawImage(backdrop, 0, 0, plot.clientWidth, height);
  context.fillStyle = colour("text");
  context.fillRect(xOf(current + 0.5), 0, 1, height);
}

/** @param {number} row @param {boolean} centres Whether to scroll it to the middle. */
function select(row, centres = false) {
  current = Math.max(0, Math.min(row, kernel.texts.length - 1));
  const top = current * ROW_HEIGHT;
  const nearest = Math.min(top, Math.max(listing.scrollTop, top + ROW_HEIGHT - listing.clientHeight));
  listing.scrollTop = centres ? top - listing.clientHeight / 2 : nearest;
  drawRows();
  drawCurrent();
  drawPlot();
}

/** Goes to a row, if there is one, so that Backspace comes back. @param {number | undefined} row */
function jump(row) {
  if (row !== undefined) {
    trail.push(current);
    select(row, true);
  }
}

/** @param {KeyboardEvent} event @returns {(() => void) | undefined} */
function actionOf(event) {
  const page = Math.floor(listing.clientHeight / ROW_HEIGHT) - 1;
  /** @type {Record<string, number>} */
  const moves = { ArrowUp: -1, ArrowDown: 1, PageUp: -page, PageDown: page, Home: -Infinity, End: Infinity };
  const stops = index.stops[event.key.toLowerCase()];
  if (event.key in moves) return () => select(current + moves[event.key]);
  if (event.key === "Enter") return () => jump(kernel.targets[current] ?? linkedRows()[0]);
  if (event.key === "Backspace") return () => select(trail.pop() ?? current, true);
  if (stops && event.shiftKey) return () => jump(stops.filter((row) => row < current).pop() ?? stops.at(-1));
  return stops && (() => jump(stops.find((row) => row > current) ?? stops[0]));
}

/** @param {Kernel} chosen */
function show(chosen) {
  [kernel, index, trail] = [chosen, indexOf(chosen), []];
  document.title = `${kernel.name} - gfxas analyze`;
  byId("name").textContent = byId("name").title = kernel.name;
  byId("place").textContent = 0 in kernel.sources ? "line" : "address";
  byId("subtitle").textContent = kernel.subtitle;
  byId("rows").style.height = `${kernel.texts.length * ROW_HEIGHT}px`;
  drawOverview();
  drawBackdrop();
  select(0);
}

function start() {
  const menu = /** @type {HTMLSelectElement} */ (byId("kernel"));
  kernels.forEach((it) => menu.add(new Option(`${it.name.slice(0, 200)} (${it.subtitle})`)));
  menu.hidden = kernels.length < 2;
  menu.onchange = () => show(kernels[menu.selectedIndex]);
  listing.onscroll = () => (drawRows(), drawPlot());
  listing.onkeydown = (event) => {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : actionOf(event);
    if (action) event.preventDefault();
    action?.();
  };
  plot.onpointerdown = plot.onpointermove = (event) => {
    if (event.buttons !== 1) return;
    select(Math.floor(((event.offsetX - PLOT.left) / plotWidth()) * kernel.texts.length), true);
  };
  plot.onclick = () => listing.focus();
  onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => (drawBackdrop(), select(current));
  show(kernel);
  listing.focus();
}

if (kernel) start();
