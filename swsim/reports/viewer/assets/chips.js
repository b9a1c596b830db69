// A packet as it is drawn: a square in a slot, or a disc on a bus.

import { clamp, HIGHLIGHT, INK, PAPER, RESERVED, SANS, write } from "./basics.js";
import { isInArea, wayOf } from "./layout.js";
import { cpes, flightCycles, inFlight, packets } from "./replay.js";

const MIN_LABELLED_CHIP_PX = 14;
const MAX_NUMBERED_PACKETS = 99;

// A label has room for one short fact. Where senders share a buffer, that is who sent it.
export const labelsSenders =
  packets.length > MAX_NUMBERED_PACKETS ||
  cpes.some((cpe) =>
    Object.values(cpe.incoming).some((all) => new Set(all.map((e) => e.packet.source)).size > 1),
  );
const chipLabel = (packet) => (labelsSenders ? `${packet.source}` : `#${packet.number}`);

/** A broadcast has a chip for each target. Only the two ends of a flight are in the trace. */
export function flyingChips(layout, time) {
  const sizePx = Math.round(clamp(13, 0.72 * layout.gutter, layout.gutter));
  const { area } = layout;
  const isOnShownBus = ({ source, lane }) => {
    const { row, col } = cpes[source];
    const { top, left } = area;
    return isInArea(area, { row: lane === "row" ? row : top, col: lane === "col" ? col : left });
  };
  return inFlight(Math.floor(time))
    .filter(isOnShownBus)
    .flatMap((packet) => {
      const share = (time - packet.sentCycle) / flightCycles(packet);
      return packet.targets.map((id) => {
        const { start, end } = wayOf(layout, packet.lane, cpes[packet.source], cpes[id]);
        const corner = (axis) => start[axis] + share * (end[axis] - start[axis]) - sizePx / 2;
        return { x: corner("x"), y: corner("y"), w: sizePx, h: sizePx, packet, isFlying: true };
      });
    });
}

export function drawChips(pen, chips, markedPacket) {
  for (const chip of chips) if (chip.packet !== markedPacket) drawChip(pen, chip, false);
  for (const chip of chips) if (chip.packet === markedPacket) drawChip(pen, chip, true);
}

function drawChip(pen, { x, y, w, h, packet, isReserved, isFlying }, isMarked) {
  const isLabelled = Math.min(w, h) >= MIN_LABELLED_CHIP_PX;
  const fill = (colour, insetPx) => {
    pen.fillStyle = colour;
    if (!isFlying) return pen.fillRect(x + insetPx, y + insetPx, w - 2 * insetPx, h - 2 * insetPx);
    pen.beginPath();
    pen.arc(x + w / 2, y + h / 2, w / 2 - insetPx, 0, 2 * Math.PI);
    pen.fill();
  };
  const isHollow = isMarked || isReserved;
  if (isFlying) fill(PAPER, -1.5);
  fill(INK, isMarked ? -1 : 0);
  if (isHollow) fill(isMarked ? HIGHLIGHT : RESERVED, isLabelled ? 2 : 1);
  if (!isLabelled) return;
  const label = chipLabel(packet);
  const typePx = Math.round(Math.min(0.75 * h, (label.length > 1 ? 0.62 : 0.9) * w));
  const colour = isMarked ? "#000" : isReserved ? INK : PAPER;
  const style = { font: `bold ${typePx}px ${SANS}`, colour };
  write(pen, label, x + w / 2, y + 0.54 * h, { ...style, align: "center", maxWidth: 0.84 * w });
}
