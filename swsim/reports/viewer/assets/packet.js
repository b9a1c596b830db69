// What the panel says of a packet: its way, its times, and its 256 bits.

import { choice, element, paragraph, range, tableRow, withCommas } from "./basics.js";
import { READINGS } from "./readings.js";
import { cpes, fieldBytes, laneName, NEVER, packets } from "./replay.js";
import { namesOf } from "./waits.js";

const FIELD_MEANINGS = {
  data: "what is carried",
  respos: "where the data belongs",
  src: "whose data it is",
  dst: "whom it is for",
  cva: "valid bytes of data",
  cvb: "unused",
};
const fieldOfByte = Object.keys(fieldBytes).flatMap((name) => Array(fieldBytes[name]).fill(name));

const bytesOf = (bytes, field) => bytes.filter((_, place) => fieldOfByte[place] === field);
const numberIn = (bytes, field) =>
  bytesOf(bytes, field).reduceRight((value, byte) => 256 * value + byte, 0);

/** `type` is a key of READINGS. */
export function packetDetails(packet, cycle, type) {
  const bytes = Uint8Array.from(packet.dataHex.match(/../g), (pair) => parseInt(pair, 16));
  const isBroadcast = packet.targets.length > 1;
  const target = isBroadcast ? `its whole ${laneName(packet.lane)}` : `CPE ${packet.targets[0]}`;
  const route = element("small", {}, `CPE ${packet.source} to ${target}`);
  const data = packet.hasFields ? bytesOf(bytes, "data").slice(0, numberIn(bytes, "cva")) : bytes;
  return [
    element("h2", {}, `Packet #${packet.number}`, route),
    paragraph("why", whereabouts(packet, cycle)),
    packet.hasFields && relayNote(packet, bytes),
    element("p", { className: "faint", id: "times" }, timesOf(packet)),
    byteGrid(bytes, packet.hasFields),
    typeChoices(type),
    reading(data, type),
    packet.hasFields && element("table", { id: "fields" }, ...fieldRows(bytes)),
  ];
}

function whereabouts(packet, cycle) {
  if (cycle < packet.putCycle) return "Not put yet.";
  if (cycle < packet.sentCycle) return `In the send buffer of CPE ${packet.source}.`;
  if (cycle < packet.arrivalCycle) return `In flight on the ${laneName(packet.lane)} bus.`;
  const holders = packet.targets
    .map((id) => cpes[id])
    .filter((_, n) => packet.takenCycles[n] > cycle);
  return holders.length ? `In the receive buffer of ${namesOf(holders)}.` : "Taken by a get.";
}

function timesOf({ putCycle, sentCycle, arrivalCycle, takenCycles }) {
  const when = (cycle) => (cycle < NEVER ? withCommas(cycle) : "never");
  const takes = new Set([Math.min(...takenCycles), Math.max(...takenCycles)].map(when));
  const way = `leaves\u00a0${when(sentCycle)}, arrives\u00a0${when(arrivalCycle)}`;
  return `put\u00a0${when(putCycle)}, ${way}, taken\u00a0${[...takes].join(" to ")}`;
}

/** Each byte in hexadecimal, over its eight bits. */
function byteGrid(bytes, hasFields) {
  const cells = [...bytes].map((byte, place) => {
    const bits = range(8).map((n) => element("i", { className: byte & (128 >> n) ? "one" : "" }));
    const className = hasFields ? `field-${fieldOfByte[place]}` : "";
    const hex = byte.toString(16).padStart(2, "0");
    return element("span", { className }, hex, element("div", { className: "bits" }, ...bits));
  });
  return element("div", { id: "bytes" }, ...cells);
}

function fieldRows(bytes) {
  return Object.keys(fieldBytes).map((name) => {
    const heading = element("th", { className: `field-${name}` }, name);
    const value = name === "data" ? "" : element("b", {}, numberIn(bytes, name));
    return tableRow(heading, `${8 * fieldBytes[name]} bits`, value, FIELD_MEANINGS[name]);
  });
}

function typeChoices(chosen) {
  const buttons = Object.keys(READINGS).map((type) =>
    Object.assign(choice("type", type, type), { ariaPressed: String(type === chosen) }),
  );
  return element("p", { id: "types", className: "choices" }, "Read the data as ", ...buttons);
}

function reading(data, type) {
  const values = READINGS[type](data).map((text) => element("span", {}, text));
  const parts = values.flatMap((value, place) => (place ? [", ", value] : [value]));
  return element("p", { id: "reading" }, ...(parts.length ? parts : ["no valid bytes"]));
}

/** The header names the two ends of the data's whole way, and a packet makes only one hop of it. */
function relayNote(packet, bytes) {
  const [src, dst] = [numberIn(bytes, "src"), numberIn(bytes, "dst")];
  // A relay may rewrite the rest of the header, but not the data, its place or whose it is.
  const kept = packet.dataHex.slice(0, 2 * fieldOfByte.indexOf("dst"));
  const hops = packets.filter((each) => each.hasFields && each.dataHex.startsWith(kept));
  const leadsTo = (one, other) =>
    one.takenCycles[one.targets.indexOf(other.source)] <= other.putCycle;
  const link = (hop) => choice("hop", hop.number, `#${hop.number}`);
  const words = [];
  if (src !== packet.source) {
    const before = hops.findLast((each) => leadsTo(each, packet));
    words.push(`Relayed: CPE ${packet.source} passes on data of CPE ${src}`);
    words.push(...(before ? [", which came in ", link(before), ". "] : [". "]));
  }
  if (packet.targets.length === 1 && dst !== packet.targets[0]) {
    const after = hops.find((each) => leadsTo(packet, each));
    const [relay, goal] = [`CPE ${packet.targets[0]}`, `CPE ${dst}`];
    if (after)
      words.push(`Relayed: it is for ${goal}, and ${relay} passes it on in `, link(after), ".");
    else words.push(`It is for ${goal}, but the trace does not show ${relay} relaying it.`);
  }
  return words.length > 0 && element("p", { id: "relay" }, ...words);
}
