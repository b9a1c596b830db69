// The picture of the mesh: buses, cards, packets, and arrows from who waits to whom.

import { drawArrow } from "./arrows.js";
import {
  ALARM,
  byId,
  clamp,
  EDGE,
  FAINT,
  fittedContext,
  INK,
  PAPER,
  SANS,
  strokeLine,
  write,
} from "./basics.js";
import { cardPlan, drawCard } from "./cards.js";
import { drawChips, flyingChips } from "./chips.js";
import { layoutOf, wayOf } from "./layout.js";
import { cols, diagonalLanes, rows } from "./replay.js";

const BUS = EDGE;
const MAX_ARROWS = 8;

export const mesh = {
  /** The packets last drawn, each with its box, for clicks to find. */
  chips: [],

  fit(area) {
    const canvas = byId("mesh");
    this.pen = fittedContext(canvas);
    this.layout = layoutOf(area, canvas.clientWidth, canvas.clientHeight);
    this.cards = { plan: cardPlan(this.pen, this.layout.cardSize), blanks: new Map() };
  },

  /** `time` has a fraction while playing, by which packets glide from cycle to cycle. */
  draw(time, chosenCpe, markedPacket, arrows) {
    const { pen, layout } = this;
    const cycle = Math.floor(time);
    pen.clearRect(0, 0, layout.width, layout.height);
    drawBusNames(pen, layout);
    pen.save();
    pen.beginPath();
    pen.rect(layout.frame.x, layout.frame.y, layout.frame.w, layout.frame.h);
    pen.clip();
    drawBuses(pen, layout);
    for (const { to } of arrows) drawHalo(pen, layout, to, ALARM);
    if (chosenCpe) drawHalo(pen, layout, chosenCpe, INK);
    const held = layout.shown.flatMap((cpe) =>
      drawCard(pen, this.cards, layout.card(cpe), cpe, cycle),
    );
    this.chips = [...held, ...flyingChips(layout, time)];
    drawChips(pen, this.chips, markedPacket);
    if (arrows.length && !chosenCpe) fadeBystanders(pen, layout, arrows);
    // A barrier may wait for dozens, whose arrows would hide the mesh. Their halos remain.
    const isFew = arrows.length <= MAX_ARROWS || !chosenCpe;
    for (const { from, to } of isFew ? arrows : []) drawArrow(pen, layout, from, to);
    pen.restore();
  },

  /** `{packet}`, `{cpe}` or `{}`. */
  thingAt(x, y) {
    const isHit = (box) => x >= box.x && x <= box.x + box.w && y >= box.y && y <= box.y + box.h;
    const chip = this.chips.findLast(isHit);
    if (chip) return { packet: chip.packet };
    return { cpe: this.layout.shown.find((cpe) => isHit(this.layout.card(cpe))) };
  },
};

function drawBusNames(pen, { shown, area, frame, tap, rem, cardSize }) {
  const style = { font: `${0.8 * rem}px ${SANS}`, colour: FAINT };
  const isRoomy = cardSize.w > 4.6 * rem;
  for (const cpe of shown.filter(({ row }) => row === area.top)) {
    const name = isRoomy ? `col bus ${cpe.col}` : cpe.col;
    write(pen, name, tap(cpe, "col").x - 0.25 * rem, frame.y - 0.45 * rem, {
      ...style,
      maxWidth: cardSize.w,
    });
  }
  for (const cpe of shown.filter(({ col }) => col === area.left)) {
    pen.save();
    pen.translate(frame.x - 0.55 * rem, tap(cpe, "row").y - 0.25 * rem);
    pen.rotate(-Math.PI / 2);
    const name = cardSize.h > 4.6 * rem ? "row bus " : cardSize.h > 2.1 * rem ? "row " : "";
    write(pen, name + cpe.row, 0, 0, { ...style, align: "right", maxWidth: cardSize.h });
    pen.restore();
  }
}

function drawBuses(pen, layout) {
  const { shown, area, frame, tap, gutter } = layout;
  const width = Math.max(2, Math.round(0.14 * gutter));
  const bar = (colour, ...box) => {
    pen.fillStyle = colour;
    pen.fillRect(...box.map(Math.round));
  };
  for (const cpe of shown) {
    const [onRow, onCol] = [tap(cpe, "row"), tap(cpe, "col")];
    if (cpe.row === area.top) bar(BUS, onCol.x - width / 2, frame.y, width, frame.h);
    bar(BUS, onCol.x, onCol.y - width / 2, gutter, width);
    // Buses cross, and do not join: no packet turns a corner.
    bar(PAPER, onCol.x - width, onRow.y - 1.5 * width, 2 * width, 3 * width);
  }
  for (const cpe of shown) {
    const onRow = tap(cpe, "row");
    if (cpe.col === area.left) bar(BUS, frame.x, onRow.y - width / 2, frame.w, width);
    bar(BUS, onRow.x - width / 2, onRow.y, width, gutter);
    if (!diagonalLanes.length || cpe.row === rows - 1) continue;
    for (const col of [cpe.col - 1, cpe.col + 1].filter((col) => col >= 0 && col < cols)) {
      const { start, end } = wayOf(layout, "diagonal", cpe, { row: cpe.row + 1, col });
      strokeLine(pen, start, end, BUS, width / 2);
    }
  }
}

/** A deadlock's few culprits would be lost among its victims, which have the same colour. */
function fadeBystanders(pen, layout, arrows) {
  const culprits = arrows.flatMap(({ from, to }) => [from, to]);
  pen.fillStyle = `${PAPER}8c`;
  for (const cpe of layout.shown.filter((each) => !culprits.includes(each))) {
    const { x, y, w, h } = layout.card(cpe);
    pen.fillRect(x, y, w, h);
  }
}

function drawHalo(pen, layout, cpe, colour) {
  const { x, y, w, h } = layout.card(cpe);
  const reach = clamp(0.2 * layout.gutter, 3, 7);
  pen.fillStyle = colour;
  pen.beginPath();
  pen.roundRect(x - reach, y - reach, w + 2 * reach, h + 2 * reach, 0.03 * w + reach);
  pen.fill();
}
