// Colours, and small helpers for searching, wording and drawing.

export const INK = "#14202b";
export const FAINT = "#4d5a66";
export const ALARM = "#a4001d";
export const HIGHLIGHT = "#f0e442";
export const SANS = "Helvetica, Arial, sans-serif";

// The palette of Okabe and Ito, which colour-blind viewers can tell apart, as in the reports.
// It has too few for C's causes, three of which take theirs from Paul Tol's muted palette.
export const CAUSES = {
  compute: { label: "working", fill: "#0072b2", text: "#fff", tint: "#e6f1f8" },
  send_stall: { label: "send stall", fill: "#d55e00", text: "#fff", tint: "#fbe9dc" },
  receive_stall: { label: "receive stall", fill: "#e69f00", text: "#000", tint: "#fdf4dd" },
  dma_wait: { label: "DMA wait", fill: "#009e73", text: "#000", tint: "#e0f5ee" },
  barrier: { label: "barrier", fill: "#cc79a7", text: "#000", tint: "#f9edf4" },
  network: { label: "network", fill: "#56b4e9", text: "#000", tint: "#eaf6fd" },
  dependence: { label: "dependence", fill: "#332288", text: "#fff", tint: "#ebe9f3" },
  busy_pipe: { label: "busy pipe", fill: "#999933", text: "#000", tint: "#f5f5e6" },
  branch: { label: "branch", fill: "#f0e442", text: "#000", tint: "#fdfce3" },
  direct_access: { label: "direct access", fill: "#882255", text: "#fff", tint: "#f3e9ee" },
  fault: { label: "fault", fill: "#000", text: "#fff", tint: "#fde3e7" },
  idle: { label: "idle", fill: "#d9dcdf", text: "#3a454f", tint: "#f7f8f9" },
};

export const byId = (id) => document.getElementById(id);
export const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
export const range = (count) => Array.from({ length: count }, (_, n) => n);
export const withCommas = new Intl.NumberFormat("en-US").format;
export const counted = (count, noun) => `${withCommas(count)} ${noun}${count === 1 ? "" : "s"}`;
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
