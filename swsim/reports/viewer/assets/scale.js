// Positions along the strip, and the speeds at which they are played.
//
// A position counts cycles, except that a long stretch in which nothing changes is squeezed.
// Otherwise one evaluation would leave a whole exchange a few pixels.

import { countUpTo } from "./basics.js";
import { changeCycles, firstCycle, flights, lastCycle } from "./replay.js";

const NEVER_SQUEEZED_CYCLES = 300;
// A squeezed stretch keeps at least this share of the strip, so there are only ever a few.
const SQUEEZED_SHARE = 1 / 16;

const gaps = changeCycles.slice(1).map((cycle, place) => cycle - changeCycles[place]);

export const longestQuietCycles = (() => {
  const longestFirst = gaps.toSorted((one, other) => other - one);
  let rest = lastCycle - firstCycle;
  for (let squeezed = 0; squeezed < Math.min(gaps.length, 1 / SQUEEZED_SHARE); squeezed++) {
    const limit = Math.ceil(rest / (1 / SQUEEZED_SHARE - squeezed));
    if (longestFirst[squeezed] <= limit) return Math.max(limit, NEVER_SQUEEZED_CYCLES);
    rest -= longestFirst[squeezed];
  }
  return NEVER_SQUEEZED_CYCLES;
})();

const changePositions = [0];
for (const gap of gaps)
  changePositions.push(changePositions.at(-1) + Math.min(gap, longestQuietCycles));
export const lastPosition = changePositions.at(-1);

/** Each with the position of its middle. */
export const squeezes = gaps.flatMap((cycles, place) =>
  cycles > longestQuietCycles
    ? [{ cycles, middle: changePositions[place] + longestQuietCycles / 2 }]
    : [],
);

function interpolate(value, from, to) {
  const place = Math.max(0, countUpTo(from, value) - 1);
  if (place === from.length - 1) return to[place];
  const scale = (to[place + 1] - to[place]) / (from[place + 1] - from[place]);
  return to[place] + (value - from[place]) * scale;
}
export const positionOf = (time) => interpolate(time, changeCycles, changePositions);
export const timeAt = (position) => interpolate(position, changePositions, changeCycles);

export const SPEEDS_CYCLES_PER_SECOND = [1, 2, 4, 8, 15, 30, 60, 120, 250, 500, 1000, 2500];
// How long play takes, at most: through the stretches with no packet, and through the rest.
const LULLS_SECONDS = flights.length ? 10 : 60;
const TRAFFIC_SECONDS = 180;
const SHORTEST_LULL = 200;
while (SPEEDS_CYCLES_PER_SECOND.at(-1) * LULLS_SECONDS < lastPosition)
  SPEEDS_CYCLES_PER_SECOND.push(10 * SPEEDS_CYCLES_PER_SECOND.at(-3));
/** Slow enough to follow each cycle. */
export const STEPPING_SPEED = 4;

/** The long runs of positions with no packet in flight. */
const lulls = [];
let landed = 0;
for (const { sentCycle, arrivalCycle } of [...flights, { sentCycle: lastCycle }]) {
  const end = positionOf(sentCycle);
  if (end - landed > SHORTEST_LULL) lulls.push({ start: landed, end });
  landed = Math.max(landed, positionOf(arrivalCycle ?? lastCycle));
}
const lullPositions = lulls.reduce((sum, { start, end }) => sum + end - start, 0);
const speedFor = (positions, seconds) =>
  SPEEDS_CYCLES_PER_SECOND.find((each) => each >= STEPPING_SPEED && each * seconds >= positions);
const trafficSpeed = speedFor(lastPosition - lullPositions, TRAFFIC_SECONDS);
const lullSpeed = Math.max(trafficSpeed, speedFor(lullPositions, LULLS_SECONDS));

/** The run's own speed at a position: fast between packets, and `until` where it is so. */
export function paceAt(position) {
  const lull = lulls[countUpTo(lulls, position, ({ start }) => start) - 1];
  const isLull = lull && position < lull.end;
  return isLull ? { speed: lullSpeed, until: lull.end } : { speed: trafficSpeed, until: Infinity };
}
