// Colours, and small helpers for searching, wording and drawing.

export const darkScheme = matchMedia("(prefers-color-scheme: dark)");
/** A canvas cannot follow the scheme by itself, so it is given the style sheet's colours. */
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(name).trim();
export const PAPER = colour("--paper");
export const INK = colour("--ink");
export const FAINT = colour("--faint");
export const RULE = colour("--rule");
export const EDGE = colour("--edge");
export const ALARM = colour("--alarm");
export const RESERVED = colour("--reserved");
export const HIGHLIGHT = "#f0e442";
export const SANS = "Helvetica, Arial, sans-serif";

// The palette of Okabe and Ito, which colour-blind viewers can tell apart, as in the reports.
// It has too few for C's causes, three of which take theirs from Paul Tol's muted palette.
export const CAUSES = {
  compute: { label: "working", fill: "#0072b2", text: "#fff" },
  send_stall: { label: "send stall", fill: "#d55e00", text: "#fff" },
  receive_stall: { label: "receive stall", fill: "#e69f00", text: "#000" },
  dma_wait: { label: "DMA wait", fill: "#009e73", text: "#000" },
  barrier: { label: "barrier", fill: "#cc79a7", text: "#000" },
  network: { label: "network", fill: "#56b4e9", text: "#000" },
  dependence: { label: "dependence", fill: "#332288", text: "#fff" },
  busy_pipe: { label: "busy pipe", fill: "#999933", text: "#000" },
  branch: { label: "branch", fill: "#f0e442", text: "#000" },
  direct_access: { label: "direct access", fill: "#882255", text: "#fff" },
  fault: { label: "fault", fill: "#000", text: "#fff" },
  idle: { label: "idle", fill: "#d9dcdf", text: "#3a454f" },
};
if (darkScheme.matches) {
  Object.assign(CAUSES.dependence, { fill: "#8877dd", text: "#000" });
  Object.assign(CAUSES.direct_access, { fill: "#b8447e" });
  Object.assign(CAUSES.fault, { fill: "#fff", text: "#000" });
  Object.assign(CAUSES.idle, { fill: "#484d53", text: "#e4e6e9" });
}

export const byId = (id) => document.getElementById(id);
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
export const range = (count) => Array.from({ length: count }, (_, n) => n);
export const withCommas = new Intl.NumberFormat("en-US").format;
export const counted = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
export const percent = (part, whole) => {
  const share = (100 * part) / whole;
  return part && share < 0.1 ? "<0.1%" : `${share.toFixed(1)}%`;
};
export const remPx = () => parseFloat(getComputedStyle(document.documentElement).fontSize);

/** How many of the items, which are sorted by `key`, have a key of at most `limit`. */
export function countUpTo(items, limit, key = (item) => item) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (key(items[middle]) <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Strings among the children become text, so nothing from a trace is ever read as markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter((child) => child || child === 0));
  return made;
}

export const paragraph = (className, ...children) => element("p", { className }, ...children);
/** controls.js knows by its `name` what it does with its `value`. */
export const choice = (name, value, ...children) => element("button", { name, value }, ...children);

/** Keeps the children that are unchanged, and the focus, so that a button can be used in play. */
export function updateChildren(parent, children) {
  const { name, value } = parent.contains(document.activeElement) ? document.activeElement : {};
  children.forEach((child, place) => {
    const old = parent.children[place];
    if (!old) parent.append(child);
    else if (!old.isEqualNode(child)) old.replaceWith(child);
  });
  while (parent.children.length > children.length) parent.lastChild.remove();
  if (!name) return;
  const isSame = (button) => button.name === name && button.value === value;
  [...parent.querySelectorAll("button")].find(isSame)?.focus({ preventScroll: true });
}

export const tableRow = (heading, ...cells) =>
  element("tr", {}, heading, ...cells.map((cell) => element("td", {}, ...[cell].flat())));

export function stateBadge(cause, ...children) {
  const { fill, text } = CAUSES[cause];
  const style = `background:${fill};color:${text}`;
  return element("span", { className: "state", style }, ...children);
}

/** Gives the canvas one pixel for each of the screen's, and a context that counts in CSS pixels. */
export function fittedContext(canvas) {
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(canvas.clientHeight * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  return pen;
}

export function widthOf(pen, text, font) {
  pen.font = font;
  return pen.measureText(text).width;
}

export function write(pen, text, x, y, { font, colour = INK, align = "left", maxWidth }) {
  pen.font = font;
  pen.fillStyle = colour;
  pen.textAlign = align;
  pen.fillText(text, x, y, maxWidth);
}

export function strokeLine(pen, start, end, colour, width) {
  pen.strokeStyle = colour;
  pen.lineWidth = width;
  pen.beginPath();
  pen.moveTo(start.x, start.y);
  pen.lineTo(end.x, end.y);
  pen.stroke();
}
