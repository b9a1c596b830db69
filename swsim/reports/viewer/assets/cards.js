// One CPE: its state by colour and by word, its source line, and the slots of its buffers.

import {
  CAUSES,
  clamp,
  EDGE,
  element,
  FAINT,
  PAPER,
  RULE,
  range,
  SANS,
  widthOf,
  write,
} from "./basics.js";
import {
  activityAt,
  cpes,
  lanes,
  receiveBuffer,
  receiveSlots,
  sendBuffer,
  sendSlots,
  siteOf,
} from "./replay.js";

const SHORT_WORDS = {
  "receive stall": "recv stall",
  "direct load": "load",
  "direct store": "store",
  "direct access": "direct",
  dependence: "operand",
  "not traced": "no trace",
};
// Below these heights, type is not worth its room.
const MIN_TYPE_PX = 9;
const ROOMY_CARD_PX = 110;
const TINT = 0.13;

/** The parts of a card, measured from its corner. They are the same for every CPE. */
export function cardPlan(pen, { w, h }) {
  const isRoomy = h >= ROOMY_CARD_PX;
  const pad = Math.max(2, Math.round(0.03 * w));
  const band = Math.round(isRoomy ? 0.24 * h : 0.35 * h);
  const lineHeight = isRoomy ? 0.2 * h : 0.25 * h >= MIN_TYPE_PX ? 0.25 * h : 0;
  const headingHeight = isRoomy ? 0.11 * h : 0;
  const slotsTop = band + lineHeight + headingHeight + (lineHeight ? 0 : 2);
  const laneHeight = (h - slotsTop - (isRoomy ? pad : 2)) / lanes.length;
  const labelWidth = isRoomy ? 0.12 * w : 0;
  const slotWidth = (w - 2 * pad - labelWidth) / (sendSlots + receiveSlots + 0.6);
  const sendX = pad + labelWidth;
  const receiveX = sendX + (sendSlots + 0.6) * slotWidth;
  const bandTypePx = Math.round(Math.min(0.84 * band, (isRoomy ? 0.1 : 0.16) * w));
  const bandFont = `bold ${bandTypePx}px ${SANS}`;
  const nameOf = (cpe) => (isRoomy ? `CPE ${cpe.id}` : `${cpe.id}`);
  // Measured, since the reader's font may be of any width.
  const widestName = Math.max(...cpes.map((cpe) => widthOf(pen, nameOf(cpe), bandFont)));
  return {
    bandFont,
    nameOf,
    nameWidth: Math.min(widestName, 0.42 * w),
    w,
    h,
    isRoomy,
    pad,
    band,
    lineHeight,
    headingHeight,
    slotsTop,
    laneHeight,
    slotWidth,
    sendX,
    receiveX,
  };
}

function slotBox(plan, left, place, laneNumber) {
  const gap = plan.isRoomy ? 3 : 1;
  const [x, y] = [left + place * plan.slotWidth, plan.slotsTop + laneNumber * plan.laneHeight];
  const inner = (px) => Math.max(1, Math.round(px - gap));
  return {
    x: Math.round(x),
    y: Math.round(y),
    w: inner(plan.slotWidth),
    h: inner(plan.laneHeight),
  };
}

/** All of a card that depends only on its activity. It is drawn once, and then copied. */
function blankCard(plan, activity) {
  const { w, h, pad, band } = plan;
  const canvas = element("canvas", { width: w * devicePixelRatio, height: h * devicePixelRatio });
  const pen = canvas.getContext("2d");
  const { fill, text } = CAUSES[activity.cause];
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.textBaseline = "middle";
  pen.roundRect(0, 0, w, h, pad);
  pen.clip();
  pen.fillStyle = PAPER;
  pen.fillRect(0, 0, w, h);
  pen.fillStyle = pen.strokeStyle = fill;
  pen.globalAlpha = TINT;
  pen.fillRect(0, 0, w, h);
  pen.globalAlpha = 1;
  pen.fillRect(0, 0, w, band);
  pen.lineWidth = plan.isRoomy ? 5 : 2;
  pen.stroke();
  const word = (!plan.isRoomy && SHORT_WORDS[activity.word]) || activity.word;
  const style = { font: plan.bandFont, colour: text, align: "right" };
  write(pen, word, w - pad, band * 0.54, { ...style, maxWidth: w - 3.5 * pad - plan.nameWidth });
  if (activity.at && plan.lineHeight) drawSourceLine(pen, plan, siteOf(activity.at));
  if (activity.word !== "not traced") drawEmptySlots(pen, plan, activity.cause === "idle");
  return canvas;
}

/** What comes before the call, or closes brackets around it, would take the call's room. */
function awaitedCall(text) {
  if (text.endsWith(";")) return text.replace(/^[\w\s*.[\]]+= *(?=\w+\()/, "");
  let call = text.replace(/^(.*\bawait|return) ([\w.]*cpe\.|swsim\.)?/, "");
  const count = (bracket) => call.split(bracket).length;
  while (call.endsWith(")") && count(")") > count("(")) call = call.slice(0, -1);
  return call;
}

function drawSourceLine(pen, { w, pad, band, lineHeight, isRoomy }, { line, text }) {
  const call = awaitedCall(text);
  const typePx = Math.round(isRoomy ? Math.min(0.55 * lineHeight, 0.06 * w) : 0.92 * lineHeight);
  const font = `${typePx}px ${SANS}`;
  let shown = `${line}: ${isRoomy ? call : call.split("(")[0]}`;
  pen.font = font;
  while (shown.length > 1 && pen.measureText(shown).width > w - 2 * pad) {
    shown = `${shown.slice(0, -2)}…`;
  }
  write(pen, shown, pad, band + 0.56 * lineHeight, { font });
}

function drawEmptySlots(pen, plan, isResting) {
  const buffers = [
    { left: plan.sendX, slots: sendSlots },
    { left: plan.receiveX, slots: receiveSlots },
  ];
  const typePx = Math.round(
    Math.min(0.8 * plan.headingHeight, 0.9 * plan.laneHeight, 0.06 * plan.w),
  );
  const style = { font: `${typePx}px ${SANS}`, colour: FAINT };
  pen.strokeStyle = isResting ? RULE : EDGE;
  pen.lineWidth = 1;
  lanes.forEach((lane, laneNumber) => {
    pen.fillStyle = PAPER;
    for (const { left, slots } of buffers) {
      for (const { x, y, w, h } of range(slots).map((n) => slotBox(plan, left, n, laneNumber))) {
        pen.fillRect(x, y, w, h);
        pen.strokeRect(x + 0.5, y + 0.5, w - 1, h - 1);
      }
    }
    const labelY = plan.slotsTop + (laneNumber + 0.45) * plan.laneHeight;
    const maxWidth = plan.sendX - plan.pad - 2;
    if (plan.isRoomy) write(pen, lane, plan.pad, labelY, { ...style, maxWidth });
  });
  if (plan.isRoomy) drawHeadings(pen, plan, style);
}

/** Each stands over its buffer. That of a narrow buffer pushes the other aside, or is pushed in. */
function drawHeadings(pen, { w, pad, sendX, receiveX, slotsTop, headingHeight }, style) {
  const y = slotsTop - 0.5 * headingHeight;
  const maxWidth = (w - 3 * pad - sendX) / 2;
  const width = (text) => Math.min(maxWidth, widthOf(pen, text, style.font));
  const x = clamp(receiveX, sendX + width("send") + 2 * pad, w - pad - width("receive"));
  write(pen, "send", sendX, y, { ...style, maxWidth });
  write(pen, "receive", x, y, { ...style, maxWidth });
}

/** Draws the card, and returns a box for each packet that holds one of its slots. */
export function drawCard(pen, { plan, blanks }, corner, cpe, cycle) {
  const activity = activityAt(cpe, cycle);
  if (!blanks.has(activity)) blanks.set(activity, blankCard(plan, activity));
  pen.drawImage(blanks.get(activity), corner.x, corner.y, plan.w, plan.h);
  const colour = CAUSES[activity.cause].text;
  const style = { font: plan.bandFont, colour, maxWidth: plan.nameWidth };
  write(pen, plan.nameOf(cpe), corner.x + plan.pad, corner.y + plan.band * 0.54, style);
  if (activity.word === "not traced") return [];
  return lanes.flatMap((lane, laneNumber) => {
    const chip = (left) => (packet, place) => {
      const { x, y, w, h } = slotBox(plan, left, place, laneNumber);
      const isReserved = left === plan.receiveX && cycle < packet.arrivalCycle;
      return { x: corner.x + x, y: corner.y + y, w, h, packet, isReserved };
    };
    return [
      ...sendBuffer(cpe, lane, cycle).map(chip(plan.sendX)),
      ...receiveBuffer(cpe, lane, cycle).map(chip(plan.receiveX)),
    ];
  });
}
