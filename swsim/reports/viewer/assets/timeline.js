// The strip to scrub along: each CPE's states from start to end.
//
// A position along it counts cycles, except that a long stretch in which nothing changes is
// squeezed. Otherwise one evaluation would leave a whole exchange a few pixels.

import {
  byId,
  CAUSES,
  counted,
  countUpTo,
  FAINT,
  fittedContext,
  range,
  remPx,
  SANS,
  strokeLine,
  withCommas,
  write,
} from "./basics.js";
import { activityAt, busyCpes, changeCycles, cpes, firstCycle, lastCycle } from "./replay.js";

const LONGEST_QUIET_CYCLES = Math.max(300, Math.round(changeCycles.length / 20));
const MAX_NAMED_ROWS = 4;

const changePositions = [0];
for (let place = 1; place < changeCycles.length; place++) {
  const gap = changeCycles[place] - changeCycles[place - 1];
  changePositions.push(changePositions[place - 1] + Math.min(gap, LONGEST_QUIET_CYCLES));
}
export const lastPosition = changePositions.at(-1);

function interpolate(value, from, to) {
  const place = countUpTo(from, value) - 1;
  if (place === from.length - 1) return to[place];
  const scale = (to[place + 1] - to[place]) / (from[place + 1] - from[place]);
  return to[place] + (value - from[place]) * scale;
}
export const positionOf = (time) => interpolate(time, changeCycles, changePositions);
export const timeAt = (position) => interpolate(position, changePositions, changeCycles);

export function drawTimeline() {
  const canvas = byId("history");
  const pen = fittedContext(canvas);
  const rem = remPx();
  const left = byId("track").offsetLeft;
  const strip = { x: left, y: 0, w: canvas.clientWidth - left, h: canvas.clientHeight - rem };
  const cycles = range(Math.max(0, strip.w)).map((x) =>
    Math.floor(timeAt((x / strip.w) * (lastPosition + 1))),
  );
  const shown = busyCpes.length ? busyCpes : cpes;
  const rowHeight = strip.h / shown.length;
  const style = { font: `${0.8 * rem}px ${SANS}`, colour: FAINT };
  shown.forEach((cpe, row) => {
    const top = row * rowHeight;
    // Thin rows overlap, or the white would show between them.
    const height = rowHeight > 5 ? rowHeight - 1 : rowHeight + 1;
    for (const { from, to, value } of runsOf(cycles.map((cycle) => activityAt(cpe, cycle).cause))) {
      pen.fillStyle = CAUSES[value].fill;
      pen.fillRect(strip.x + from, top, to - from, height);
    }
    if (shown.length <= MAX_NAMED_ROWS) write(pen, `CPE ${cpe.id}`, 0, top + height / 2, style);
  });
  if (shown.length > MAX_NAMED_ROWS) {
    write(pen, `CPE ${shown[0].id}`, 0, 0.45 * rem, style);
    write(pen, `CPE ${shown.at(-1).id}`, 0, strip.h - 0.4 * rem, style);
  }
  drawSqueezes(pen, strip, style);
  const phases = cycles.map((cycle) => activityAt(shown[0], cycle).phase);
  drawScale(pen, strip, phases, style, rem);
}

function runsOf(values) {
  const runs = [];
  values.forEach((value, place) => {
    if (runs.at(-1)?.value === value) runs.at(-1).to++;
    else runs.push({ from: place, to: place + 1, value });
  });
  return runs;
}

/** A white break in the strip, with the cycles that it stands for if there is room. */
function drawSqueezes(pen, strip, style) {
  const pxPerPosition = strip.w / (lastPosition + 1);
  changeCycles.slice(1).forEach((end, place) => {
    const quietCycles = end - changeCycles[place];
    if (quietCycles <= LONGEST_QUIET_CYCLES) return;
    const x = strip.x + (changePositions[place] + LONGEST_QUIET_CYCLES / 2) * pxPerPosition;
    strokeLine(pen, { x: x + 4, y: 0 }, { x: x - 4, y: strip.h }, "#fff", 4);
    const text = counted(quietCycles, "cycle");
    pen.font = style.font;
    const width = pen.measureText(text).width + 8;
    if (width > LONGEST_QUIET_CYCLES * pxPerPosition) return;
    pen.fillStyle = "#fff";
    pen.fillRect(x - width / 2, strip.h * 0.33, width, strip.h * 0.34);
    write(pen, text, x, strip.h / 2, { ...style, align: "center" });
  });
}

/** The program's phases if it names any, or else the first and the last cycle. */
function drawScale(pen, strip, phases, style, rem) {
  const y = strip.h + 0.6 * rem;
  const named = runsOf(phases).filter(({ value }) => value && value !== "unnamed");
  for (const { from, to, value } of named) {
    const x = strip.x + from;
    strokeLine(pen, { x, y: strip.h }, { x, y: strip.h + rem }, FAINT, 1);
    pen.font = style.font;
    if (pen.measureText(value).width + 6 < to - from) write(pen, value, x + 4, y, style);
  }
  if (named.length) return;
  write(pen, withCommas(firstCycle), strip.x, y, style);
  write(pen, withCommas(lastCycle), strip.x + strip.w, y, { ...style, align: "right" });
}
