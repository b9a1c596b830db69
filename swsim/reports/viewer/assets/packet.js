// What the panel says of a packet: its way, its times, and its 256 bits.

const FIELD_MEANINGS = {
  respos: "where the data belongs",
  src: "whose data it is",
  dst: "whom it is for",
  cva: "valid bytes of data",
  cvb: "unused",
};

const tableRow = (heading, ...cells) =>
  element("tr", {}, heading, ...cells.map((cell) => element("td", {}, ...[cell].flat())));

function packetDetails(packet, cycle) {
  const bytes = Uint8Array.from(packet.hex.match(/../g), (pair) => parseInt(pair, 16));
  const isBroadcast = packet.targets.length > 1;
  const target = isBroadcast ? `its whole ${laneName(packet.lane)}` : `CPE ${packet.targets[0]}`;
  return [
    element(
      "h2",
      {},
      `Packet #${packet.number}`,
      element("small", {}, `CPE ${packet.source} to ${target}`),
    ),
    element("p", { className: "why" }, whereabouts(packet, cycle)),
    element("p", { className: "faint", id: "times" }, timesOf(packet)),
    byteGrid(bytes, packet.hasFields),
    element(
      "table",
      { id: "fields" },
      ...(packet.hasFields ? fieldRows(bytes) : readingRows(bytes)),
    ),
  ];
}

function whereabouts({ source, targets, lane, put, sent, arrival, taken }, cycle) {
  if (cycle < put) return "Not put yet.";
  if (cycle < sent) return `In the send buffer of CPE ${source}.`;
  if (cycle < arrival) return `In flight on the ${laneName(lane)} bus.`;
  const holders = targets.filter((_, place) => taken[place] > cycle).map((id) => cpes[id]);
  return holders.length ? `In the receive buffer of ${namesOf(holders)}.` : "Taken by a get.";
}

function timesOf({ put, sent, arrival, taken }) {
  const when = (cycle) => (cycle < NEVER ? withCommas(cycle) : "never");
  const takes = [...new Set([Math.min(...taken), Math.max(...taken)])].map(when).join(" to ");
  return `put\u00a0${when(put)}, leaves\u00a0${when(sent)}, arrives\u00a0${when(arrival)}, taken\u00a0${takes}`;
}

/** Each byte in hexadecimal, over its eight bits. */
function byteGrid(bytes, hasFields) {
  const fields = Object.entries(trace.fieldBytes).flatMap(([name, size]) => Array(size).fill(name));
  const cells = [...bytes].map((byte, place) => {
    const bits = range(8).map((n) => element("i", { className: byte & (128 >> n) ? "one" : "" }));
    const className = hasFields ? `field-${fields[place]}` : "";
    const hex = byte.toString(16).padStart(2, "0");
    return element("span", { className }, hex, element("div", { className: "bits" }, ...bits));
  });
  return element("div", { id: "bytes" }, ...cells);
}

function fieldRows(bytes) {
  let start = 0;
  const parts = Object.entries(trace.fieldBytes).map(([name, size]) => [
    name,
    bytes.slice(start, (start += size)),
  ]);
  const littleEndian = (part) => part.reduceRight((value, byte) => 256 * value + byte, 0);
  const validBytes = littleEndian(Object.fromEntries(parts).cva);
  return parts.map(([name, part]) => {
    const heading = element("th", { className: `field-${name}` }, name);
    const size = `${8 * part.length} bits`;
    if (name !== "data")
      return tableRow(heading, size, element("b", {}, littleEndian(part)), FIELD_MEANINGS[name]);
    const row = tableRow(heading, size, likeliestReading(part.slice(0, validBytes)));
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
  const [floats, longs] = [numbers(Float64Array), numbers(BigInt64Array).map(Number)];
  return [
    ["text", /^[ -~]{2,}$/.test(text) ? [`"${text}"`] : []],
    ["float64", floats.every(isOrdinary) ? floats.map((x) => +x.toPrecision(6)) : []],
    ["int64", longs.every((x) => Math.abs(x) < 2 ** 32) ? longs : []],
  ].filter(([, values]) => values.length);
}

function likeliestReading(bytes) {
  const [type, values] = readingsOf(bytes)[0] ?? [];
  return type ? `as ${type}: ${values.join(", ")}` : counted(bytes.length, "byte");
}

function readingRows(bytes) {
  const readings = [...readingsOf(bytes), ["int32", [...new Int32Array(bytes.buffer)]]];
  return readings.map(([type, values]) =>
    tableRow(element("th", {}, `as ${type}`), values.join(", ")),
  );
}
