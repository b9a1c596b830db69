// The picture of the mesh: buses, cards, packets, and arrows from who waits to whom.

const BUS = "#9aa7b4";
const LEAST_LABELLED_CHIP_PX = 14;

const mesh = {
  /** The packets last drawn, each with its box, for clicks to find. */
  chips: [],

  fit(area) {
    const canvas = byId("mesh");
    this.pen = fittedContext(canvas);
    this.layout = layoutOf(area, canvas.clientWidth, canvas.clientHeight);
    this.cards = { plan: cardPlan(this.layout.cardSize), blanks: new Map() };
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
    if (chosenCpe) drawHalo(pen, layout, chosenCpe);
    const held = layout.shown.flatMap((cpe) => drawCard(pen, this.cards, layout.card(cpe), cpe, cycle));
    this.chips = [...held, ...flyingChips(layout, time)];
    drawChips(pen, this.chips, markedPacket);
    for (const [from, to] of arrows) if (from !== mpe && to !== mpe) drawArrow(pen, layout, from, to);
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
    write(pen, name, tap(cpe, "col").x - 0.25 * rem, frame.y - 0.45 * rem, style);
  }
  for (const cpe of shown.filter(({ col }) => col === area.left)) {
    pen.save();
    pen.translate(frame.x - 0.55 * rem, tap(cpe, "row").y - 0.25 * rem);
    pen.rotate(-Math.PI / 2);
    const name = cardSize.h > 4.6 * rem ? "row bus " : cardSize.h > 2.1 * rem ? "row " : "";
    write(pen, name + cpe.row, 0, 0, { ...style, align: "right" });
    pen.restore();
  }
}

function drawBuses(pen, layout) {
  const { shown, area, frame, tap, gutter } = layout;
  const width = Math.max(2, Math.round(0.14 * gutter));
  pen.fillStyle = BUS;
  const bar = (x, y, w, h) => pen.fillRect(...[x, y, w, h].map(Math.round));
  for (const cpe of shown) {
    const [onRow, onCol] = [tap(cpe, "row"), tap(cpe, "col")];
    if (cpe.col === area.left) bar(frame.x, onRow.y - width / 2, frame.w, width);
    if (cpe.row === area.top) bar(onCol.x - width / 2, frame.y, width, frame.h);
    bar(onRow.x - width / 2, onRow.y, width, gutter);
    bar(onCol.x, onCol.y - width / 2, gutter, width);
    if (lanes.length === 2 || cpe.row === rows - 1) continue;
    for (const col of [cpe.col - 1, cpe.col + 1].filter((col) => col >= 0 && col < cols)) {
      strokeLine(pen, ...wayOf(layout, "diagonal", cpe, { row: cpe.row + 1, col }), BUS, width / 2);
    }
  }
}

function drawHalo(pen, layout, cpe) {
  const { x, y, w, h } = layout.card(cpe);
  const reach = clamp(0.2 * layout.gutter, 3, 7);
  pen.fillStyle = INK;
  pen.beginPath();
  pen.roundRect(x - reach, y - reach, w + 2 * reach, h + 2 * reach, 0.03 * w + reach);
  pen.fill();
}

/** A broadcast has a chip for each target. Only the two ends of a flight are in the trace. */
function flyingChips(layout, time) {
  const size = Math.round(Math.max(6, 0.56 * layout.gutter));
  return inFlight(Math.floor(time)).flatMap((packet) => {
    const share = (time - packet.sent) / (packet.arrival - packet.sent);
    return packet.targets.map((id) => {
      const [from, to] = wayOf(layout, packet.lane, cpes[packet.source], cpes[id]);
      const [x, y] = ["x", "y"].map((axis) => Math.round(from[axis] + share * (to[axis] - from[axis]) - size / 2));
      return { x, y, w: size, h: size, packet, isFlying: true };
    });
  });
}

function drawChips(pen, chips, markedPacket) {
  const inOrder = [...chips].sort((a, b) => (a.packet === markedPacket) - (b.packet === markedPacket));
  for (const { x, y, w, h, packet, isPromised, isFlying } of inOrder) {
    const isMarked = packet === markedPacket;
    const border = Math.min(w, h) >= LEAST_LABELLED_CHIP_PX ? 2 : 1;
    const box = (colour, inset) => {
      pen.fillStyle = colour;
      pen.fillRect(x + inset, y + inset, w - 2 * inset, h - 2 * inset);
    };
    if (isFlying) box("#fff", -1);
    box(INK, isMarked ? -1 : 0);
    if (isMarked || isPromised) box(isMarked ? HIGHLIGHT : PROMISED, border);
    if (border === 1) continue;
    const typePx = Math.round(Math.min(0.75 * h, (packet.source > 9 ? 0.68 : 0.9) * w));
    const style = { font: `bold ${typePx}px ${SANS}`, colour: isMarked || isPromised ? INK : "#fff" };
    write(pen, packet.source, x + w / 2, y + 0.55 * h, { ...style, align: "center", maxWidth: w - 2 });
  }
}

/** It bows to one side, so that two CPEs which wait for each other make a visible loop. */
function drawArrow(pen, layout, from, to) {
  const [start, end] = [layout.centre(from), layout.centre(to)];
  const { w, h } = layout.cardSize;
  const length = Math.hypot(end.x - start.x, end.y - start.y);
  const [alongX, alongY] = [(end.x - start.x) / length, (end.y - start.y) / length];
  const place = (point, along, aside) => ({
    x: point.x + along * alongX * w - aside * alongY * w,
    y: point.y + along * alongY * h + aside * alongX * h,
  });
  // Between neighbours it stays near the cards' edges, and leaves their words and slots free.
  const [tail, tip] = [place(start, 0.25, 0.5), place(end, -0.25, 0.5)];
  const bend = place({ x: (start.x + end.x) / 2, y: (start.y + end.y) / 2 }, 0, 0.5 + (1.2 * layout.gutter) / (Math.abs(alongX) * h + Math.abs(alongY) * w));
  const width = clamp(0.2 * layout.gutter, 3.5, 9);
  const angle = Math.atan2(tip.y - bend.y, tip.x - bend.x);
  const behind = (px, turn) => [tip.x - px * Math.cos(angle + turn), tip.y - px * Math.sin(angle + turn)];
  const [shaft, head] = [new Path2D(), new Path2D()];
  shaft.moveTo(tail.x, tail.y);
  shaft.quadraticCurveTo(bend.x, bend.y, ...behind(2.5 * width, 0));
  for (const corner of [behind(0, 0), behind(4 * width, 0.45), behind(4 * width, -0.45)]) head.lineTo(...corner);
  head.closePath();
  pen.lineCap = pen.lineJoin = "round";
  for (const [colour, edge] of [["#fff", 4], [ALARM, 0.1]]) {
    pen.strokeStyle = pen.fillStyle = colour;
    pen.lineWidth = width + edge;
    pen.stroke(shaft);
    pen.lineWidth = edge;
    pen.stroke(head);
    pen.fill(head);
  }
}
