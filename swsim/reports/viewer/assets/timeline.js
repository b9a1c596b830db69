// The strip to scrub along: the busy CPEs' states from start to end.

import {
  byId,
  CAUSES,
  counted,
  FAINT,
  fittedContext,
  INK,
  PAPER,
  range,
  remPx,
  SANS,
  strokeLine,
  widthOf,
  withCommas,
  write,
} from "./basics.js";
import { pipelines } from "./issues.js";
import {
  activityAt,
  cpesOfInterest,
  firstCycle,
  forEachSpan,
  isNamed,
  lastCycle,
} from "./replay.js";
import { lastPosition, longestQuietCycles, positionOf, squeezes, timeAt } from "./scale.js";

// More rows than this would be too thin to read, so more CPEs share one.
const MAX_ROWS = 4;

export function drawTimeline() {
  const canvas = byId("history");
  const pen = fittedContext(canvas);
  const rem = remPx();
  const left = byId("track").offsetLeft;
  const strip = { x: left, w: canvas.clientWidth - left, h: canvas.clientHeight - rem };
  if (strip.w <= 0) return;
  strip.xOf = (time) => (positionOf(time) / (lastPosition + 1)) * strip.w;
  const shown = cpesOfInterest;
  const rows = shown.length > MAX_ROWS ? [shown] : shown.map((cpe) => [cpe]);
  const rowHeight = strip.h / rows.length;
  const style = { font: `${Math.min(0.8 * rem, rowHeight)}px ${SANS}`, colour: FAINT };
  rows.forEach((group, row) => {
    const top = row * rowHeight;
    drawShares(pen, strip, group, Math.round(top), Math.round(rowHeight) - 1);
    const name = group.length > 1 ? counted(group.length, "CPE") : `CPE ${group[0].id}`;
    write(pen, name, 0, top + rowHeight / 2, { ...style, maxWidth: left - 4 });
  });
  drawSqueezes(pen, strip, style);
  drawScale(pen, strip, shown[0], style, rem);
  pen.fillStyle = INK;
  for (const { start, end } of pipelines)
    pen.fillRect(
      strip.x + strip.xOf(start),
      strip.h - 1,
      Math.max(4, strip.xOf(end) - strip.xOf(start)),
      3,
    );
}

/** Each column of pixels is divided among the causes by their cycles there. */
function drawShares(pen, strip, group, top, height) {
  const columns = Math.ceil(strip.w);
  const shares = new Map(Object.keys(CAUSES).map((cause) => [cause, new Float64Array(columns)]));
  for (const cpe of group) {
    forEachSpan(cpe, ({ cause }, start, end) => {
      const [from, to, share] = [strip.xOf(start), strip.xOf(end), shares.get(cause)];
      for (let x = Math.floor(from); x < to; x++)
        share[x] += Math.min(to, x + 1) - Math.max(from, x);
    });
    // The last cycle has a position of its own, which shows how the run ends.
    const share = shares.get(activityAt(cpe, lastCycle).cause);
    const from = strip.xOf(lastCycle);
    for (let x = Math.floor(from); x < columns; x++) share[x] += x + 1 - Math.max(from, x);
  }
  const stacked = new Float64Array(columns);
  const yOf = (share) => top + Math.round(height * (1 - share / group.length));
  // Idle goes on top, where it reads as the absence of the rest.
  for (const [cause, share] of shares) {
    pen.fillStyle = CAUSES[cause].fill;
    share.forEach((part, x) => {
      const bottom = yOf(stacked[x]);
      stacked[x] += part;
      if (part) pen.fillRect(strip.x + x, yOf(stacked[x]), 1, bottom - yOf(stacked[x]));
    });
  }
}

function runsOf(values) {
  const runs = [];
  values.forEach((value, place) => {
    if (runs.at(-1)?.value === value) runs.at(-1).to++;
    else runs.push({ from: place, to: place + 1, value });
  });
  return runs;
}

/** A break in the strip, with the cycles that it stands for if there is room. */
function drawSqueezes(pen, strip, style) {
  const pxPerPosition = strip.w / (lastPosition + 1);
  const roomPx = longestQuietCycles * pxPerPosition;
  for (const { cycles, middle } of squeezes) {
    const x = strip.x + middle * pxPerPosition;
    strokeLine(pen, { x: x + 4, y: 0 }, { x: x - 4, y: strip.h }, PAPER, Math.min(3, roomPx / 15));
    const text = counted(cycles, "cycle");
    const width = widthOf(pen, text, style.font) + 8;
    if (width > 0.8 * roomPx) continue;
    pen.fillStyle = PAPER;
    pen.fillRect(x - width / 2, strip.h * 0.33, width, strip.h * 0.34);
    write(pen, text, x, strip.h / 2, { ...style, align: "center" });
  }
}

/** The phases of this CPE if the program names any, or else the first and the last cycle. */
function drawScale(pen, strip, cpe, style, rem) {
  const y = strip.h + 0.6 * rem;
  const cycleAt = (x) => Math.floor(timeAt((x / strip.w) * (lastPosition + 1)));
  const phases = range(strip.w).map((x) => activityAt(cpe, cycleAt(x)).phase);
  const named = runsOf(phases).filter(({ value }) => isNamed(value));
  for (const { from, to, value } of named) {
    const x = strip.x + from;
    strokeLine(pen, { x, y: strip.h }, { x, y: strip.h + rem }, FAINT, 1);
    if (widthOf(pen, value, style.font) + 6 < to - from) write(pen, value, x + 4, y, style);
  }
  if (named.length) return;
  const end = { ...style, maxWidth: 0.45 * strip.w };
  write(pen, withCommas(firstCycle), strip.x, y, end);
  write(pen, withCommas(lastCycle), strip.x + strip.w, y, { ...end, align: "right" });
}
