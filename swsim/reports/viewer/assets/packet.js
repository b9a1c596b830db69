// What the panel says of a packet: its way, its times, and its 256 bits.

import { counted, element, range, tableRow, withCommas } from "./basics.js";
import { cpes, fieldBytes, laneName, NEVER } from "./replay.js";
import { namesOf } from "./waits.js";

const FIELD_MEANINGS = {
  respos: "where the data belongs",
  src: "whose data it is",
  dst: "whom it is for",
  cva: "valid bytes of data",
  cvb: "unused",
};
const fieldOfByte = Object.keys(fieldBytes).flatMap((name) => Array(fieldBytes[name]).fill(name));

export function packetDetails(packet, cycle) {
  const bytes = Uint8Array.from(packet.dataHex.match(/../g), (pair) => parseInt(pair, 16));
  const isBroadcast = packet.targets.length > 1;
  const target = isBroadcast ? `its whole ${laneName(packet.lane)}` : `CPE ${packet.targets[0]}`;
  const route = element("small", {}, `CPE ${packet.source} to ${target}`);
  const tableRows = packet.hasFields ? fieldRows(bytes) : readingRows(bytes);
  return [
    element("h2", {}, `Packet #${packet.number}`, route),
    element("p", { className: "why" }, whereabouts(packet, cycle)),
    element("p", { className: "faint", id: "times" }, timesOf(packet)),
    byteGrid(bytes, packet.hasFields),
    element("table", { id: "fields" }, ...tableRows),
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
  const bytesOf = (name) => bytes.filter((_, place) => fieldOfByte[place] === name);
  const numberIn = (name) => bytesOf(name).reduceRight((value, byte) => 256 * value + byte, 0);
  return Object.keys(fieldBytes).map((name) => {
    const heading = element("th", { className: `field-${name}` }, name);
    const size = `${8 * fieldBytes[name]} bits`;
    if (name !== "data") {
      return tableRow(heading, size, element("b", {}, numberIn(name)), FIELD_MEANINGS[name]);
    }
    const row = tableRow(heading, size, likeliestReading(bytesOf(name).slice(0, numberIn("cva"))));
    row.lastChild.colSpan = 2;
    return row;
  });
}

/** The buses do not know a payload's type, so these are the ways that programs mostly fill one. */
function readingsOf(bytes) {
  const text = String.fromCharCode(...bytes).replace(/\0+$/, "");
  const numbers = (Type) =>
    bytes.length % Type.BYTES_PER_ELEMENT ? [] : [...new Type(bytes.buffer)];
  const isOrdinary = (x) => x === 0 || (Math.abs(x) > 1e-30 && Math.abs(x) < 1e30);
  const rounded = (x) => Number(x.toPrecision(6));
  const [floats, longs] = [numbers(Float64Array), numbers(BigInt64Array).map(Number)];
  return [
    { type: "text", values: /^[ -~]{2,}$/.test(text) ? [`"${text}"`] : [] },
    { type: "float64", values: floats.every(isOrdinary) ? floats.map(rounded) : [] },
    { type: "int64", values: longs.every((x) => Math.abs(x) < 2 ** 32) ? longs : [] },
  ].filter(({ values }) => values.length);
}

function likeliestReading(bytes) {
  const { type, values } = readingsOf(bytes)[0] ?? {};
  return type ? `as ${type}: ${values.join(", ")}` : counted(bytes.length, "byte");
}

function readingRows(bytes) {
  const readings = [...readingsOf(bytes), { type: "int32", values: new Int32Array(bytes.buffer) }];
  return readings.map(({ type, values }) =>
    tableRow(element("th", {}, `as ${type}`), values.join(", ")),
  );
}
