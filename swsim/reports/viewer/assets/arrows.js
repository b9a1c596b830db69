// An arrow from a CPE that waits to one that it waits for.

import { ALARM, clamp, PAPER } from "./basics.js";

// As shares of a card: how far an arrow keeps to the right of the line between two centres, so
// that two CPEs which wait for each other show two arrows; and how far above that line it runs.
const ARROW_ASIDE = 0.13;
const ARROW_LIFT = 0.1;

/** Its tail, its tip, and the point that it bends towards if it passes other cards. */
function arrowPoints(layout, from, to) {
  const { w, h } = layout.cardSize;
  const [start, end] = [layout.centre(from), layout.centre(to)];
  const lengthPx = Math.hypot(end.x - start.x, end.y - start.y);
  const along = { x: (end.x - start.x) / lengthPx, y: (end.y - start.y) / lengthPx };
  const toEdgePx = Math.min(w / 2 / Math.abs(along.x), h / 2 / Math.abs(along.y));
  const reachPx = toEdgePx - clamp(0.25 * layout.gutter, 11, 20);
  const lift = from.row === to.row ? ARROW_LIFT * h : 0;
  const moved = (point, forwardPx, asidePx) => ({
    x: point.x + forwardPx * along.x - asidePx * along.y,
    y: point.y + forwardPx * along.y + asidePx * along.x - lift,
  });
  const isNeighbour = Math.abs(from.row - to.row) < 2 && Math.abs(from.col - to.col) < 2;
  const asidePx = ARROW_ASIDE * h;
  const middle = { x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 };
  return {
    tail: moved(start, reachPx, asidePx),
    tip: moved(end, -reachPx, asidePx),
    bend: moved(middle, 0, asidePx + (isNeighbour ? 0 : Math.min(0.2 * lengthPx, h))),
  };
}

export function drawArrow(pen, layout, from, to) {
  const { tail, tip, bend } = arrowPoints(layout, from, to);
  const widthPx = clamp(0.22 * layout.gutter, 5, 12);
  const angle = Math.atan2(tip.y - bend.y, tip.x - bend.x);
  const behindTip = (widths, turn) => [
    tip.x - widths * widthPx * Math.cos(angle + turn),
    tip.y - widths * widthPx * Math.sin(angle + turn),
  ];
  const [shaft, head] = [new Path2D(), new Path2D()];
  shaft.moveTo(tail.x, tail.y);
  shaft.quadraticCurveTo(bend.x, bend.y, ...behindTip(2.4, 0));
  head.moveTo(tip.x, tip.y);
  head.lineTo(...behindTip(3.4, 0.5));
  head.lineTo(...behindTip(3.4, -0.5));
  head.closePath();
  pen.lineCap = pen.lineJoin = "round";
  const paint = (colour, edgePx) => {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.lineWidth = widthPx + edgePx;
    pen.stroke(shaft);
    pen.lineWidth = edgePx;
    pen.stroke(head);
    pen.fill(head);
  };
  // An edge sets it off from every colour beneath.
  paint(PAPER, 5);
  paint(ALARM, 0.1);
}
