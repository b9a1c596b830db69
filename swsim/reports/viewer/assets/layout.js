// Where things lie on the mesh's canvas. A row bus runs above its CPEs, a column bus to their left.

import { clamp, remPx } from "./basics.js";
import { busyCpes, cols, cpes, rows } from "./replay.js";

export const WHOLE_MESH = { top: 0, left: 0, rows, cols };
const CLOSE_UP = { rows: Math.min(3, rows), cols: Math.min(3, cols) };
// A card may stretch this far from a square, as width over height.
const CARD_ASPECT = { min: 1.15, max: 1.9 };

export const isWholeMesh = (area) => area.rows === rows && area.cols === cols;
export const isInArea = (area, { row, col }) =>
  row >= area.top && row < area.top + area.rows && col >= area.left && col < area.left + area.cols;

/** The smallest area that holds these CPEs and is at least `least` in size. */
export function areaAround(group, least) {
  const extent = (axis, minSize, limit) => {
    const places = group.map((cpe) => cpe[axis]);
    const [low, high] = [Math.min(...places), Math.max(...places)];
    const size = Math.min(limit, Math.max(minSize, high - low + 1));
    return { start: clamp(low - Math.floor((size - (high - low + 1)) / 2), 0, limit - size), size };
  };
  const [down, across] = [extent("row", least.rows, rows), extent("col", least.cols, cols)];
  return { top: down.start, left: across.start, rows: down.size, cols: across.size };
}

export const busyArea = busyCpes.length ? areaAround(busyCpes, { rows: 2, cols: 2 }) : WHOLE_MESH;

export const isSameArea = (one, other) => Object.keys(one).every((key) => one[key] === other[key]);
export const holdsAll = (area, group) => group.every((cpe) => isInArea(area, cpe));

/** An area that holds these CPEs: the busy one, or else the neighbours of the first, or more. */
export function closeUp(group) {
  const areas = [busyArea, areaAround([group[0] ?? cpes[0]], CLOSE_UP)];
  const fitting = areas.find((area) => !isWholeMesh(area) && holdsAll(area, group));
  return fitting ?? areaAround(group.length ? group : [cpes[0]], CLOSE_UP);
}

export function layoutOf(area, width, height) {
  const rem = remPx();
  const margin = { x: 1.3 * rem, y: 1.05 * rem };
  // Room for the halo of a card in the last row or column.
  const edge = 8;
  let pitchX = (width - margin.x - edge) / area.cols;
  let pitchY = (height - margin.y - edge) / area.rows;
  pitchX = Math.min(pitchX, pitchY * CARD_ASPECT.max);
  pitchY = Math.min(pitchY, pitchX / CARD_ASPECT.min);
  const gutter = Math.round(Math.min(0.23 * pitchY, 3.4 * rem));
  const left = margin.x + (width - margin.x - pitchX * area.cols) / 2;
  const top = margin.y + (height - margin.y - pitchY * area.rows) / 2;
  const cellX = (col) => Math.round(left + (col - area.left) * pitchX);
  const cellY = (row) => Math.round(top + (row - area.top) * pitchY);
  const [w, h] = [Math.floor(pitchX - gutter), Math.floor(pitchY - gutter)];
  const card = ({ row, col }) => ({ x: cellX(col) + gutter, y: cellY(row) + gutter, w, h });
  const centre = (cpe) => ({ x: card(cpe).x + w / 2, y: card(cpe).y + h / 2 });
  return {
    area,
    width,
    height,
    gutter,
    rem,
    card,
    centre,
    cardSize: { w, h },
    frame: { x: left, y: top, w: pitchX * area.cols + edge, h: pitchY * area.rows + edge },
    shown: cpes.filter((cpe) => isInArea(area, cpe)),
    /** Where a CPE joins a bus. */
    tap: (cpe, lane) =>
      lane === "row"
        ? { x: centre(cpe).x, y: cellY(cpe.row) + gutter / 2 }
        : { x: cellX(cpe.col) + gutter / 2, y: centre(cpe).y },
  };
}

/** The two ends of a packet's way. On a bus each direction keeps to its own side. */
export function wayOf(layout, lane, from, to) {
  const [down, right] = [Math.sign(to.row - from.row), Math.sign(to.col - from.col)];
  if (down && right) {
    const { w, h } = layout.cardSize;
    const corner = (cpe, way) => ({
      x: layout.centre(cpe).x + (way * right * w) / 2,
      y: layout.centre(cpe).y + (way * down * h) / 2,
    });
    return { start: corner(from, 1), end: corner(to, -1) };
  }
  const aside = 0.14 * layout.gutter;
  const onBus = (cpe) => {
    const { x, y } = layout.tap(cpe, lane);
    return { x: x - down * aside, y: y + right * aside };
  };
  return { start: onBus(from), end: onBus(to) };
}
