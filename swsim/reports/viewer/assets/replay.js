// The trace, indexed by cycle. Every time on the page is looked up here, and none is worked out.
// The records have the fields that replay.py describes, in camel case.

import { byId, countUpTo } from "./basics.js";

const trace = JSON.parse(byId("data").textContent);
export const { coreGroup, rows, cols, sendSlots, receiveSlots, firstCycle, lastCycle } = trace;
export const { fieldBytes, fault, notices, pipelines: tracedPipelines } = trace;
export const NEVER = Infinity;

/** A long table travels as the names of its columns, and its rows. */
function recordsOf({ columns, rows }) {
  return rows.map((row) => {
    const record = {};
    for (let n = 0; n < columns.length; n++) record[columns[n]] = row[n];
    return record;
  });
}

export const packets = recordsOf(trace.packets);
packets.forEach((packet, place) => {
  packet.number = place + 1;
  packet.sentCycle ??= NEVER;
  packet.arrivalCycle ??= NEVER;
  packet.takenCycles = packet.takenCycles.map((cycle) => cycle ?? NEVER);
});
const usedLanes = new Set(packets.map((packet) => packet.lane));
export const diagonalLanes = ["NW", "NE", "SW", "SE"].filter((lane) => usedLanes.has(lane));
export const lanes = ["row", "col", ...diagonalLanes];
export const laneName = (lane) => ({ row: "row", col: "column" })[lane] ?? `${lane} diagonal`;

const cores = trace.cores.map((core, id) => ({
  ...core,
  id,
  row: Math.floor(id / cols),
  col: id % cols,
  activities: core.activities.map((number) => trace.activities[number]),
  outgoing: Object.fromEntries(lanes.map((lane) => [lane, []])),
  incoming: Object.fromEntries(lanes.map((lane) => [lane, []])),
  transfers: [],
}));
export const cpes = cores.slice(0, -1);
export const mpe = cores.at(-1);
export const coresByName = new Map(cores.map((core) => [core.name, core]));
export const busyCpes = trace.busyCpes.map((id) => cpes[id]);
export const cpesOfInterest = busyCpes.length ? busyCpes : cpes;

export const flights = packets.filter((packet) => packet.sentCycle < NEVER);
flights.sort((one, other) => one.sentCycle - other.sentCycle);
export const endsOf = (packet) => [packet.source, ...packet.targets].map((id) => cpes[id]);
/** The cycle at which to show it: as it leaves, or else as it is put. */
export const momentOf = ({ putCycle, sentCycle }) => (sentCycle < NEVER ? sentCycle : putCycle);
const packetsByMoment = packets.toSorted((one, other) => momentOf(one) - momentOf(other));
export const flightCycles = (packet) => packet.arrivalCycle - packet.sentCycle;
const longestFlightCycles = flights.reduce((most, each) => Math.max(most, flightCycles(each)), 0);

for (const packet of packets) cpes[packet.source].outgoing[packet.lane].push(packet);
for (const packet of flights) {
  packet.targets.forEach((id, place) => {
    cpes[id].incoming[packet.lane].push({ packet, takenCycle: packet.takenCycles[place] });
  });
}
for (const transfer of recordsOf(trace.transfers)) {
  for (const id of transfer.cpes) cpes[id].transfers.push(transfer);
}

export function spanAt(core, cycle) {
  const place = countUpTo(core.starts, cycle) - 1;
  return {
    activity: core.activities[place],
    start: core.starts[place],
    end: core.starts[place + 1] ?? NEVER,
    endedBy: core.endedBy[place],
  };
}

export const activityAt = (core, cycle) => core.activities[countUpTo(core.starts, cycle) - 1];
export const isStall = ({ cause, action }) =>
  action === "wait" || !["compute", "idle", "fault"].includes(cause);
export const isDeadlocked = (cycle) =>
  fault?.kind === "Deadlock" && cycle >= (fault.cycle ?? NEVER);

/** The packets that hold its slots, oldest first. */
export function sendBuffer(cpe, lane, cycle) {
  const all = cpe.outgoing[lane];
  const gone = countUpTo(all, cycle, (packet) => packet.sentCycle);
  const come = countUpTo(all, cycle, (packet) => packet.putCycle);
  return all.slice(gone, come);
}

/** The packets that hold its slots, oldest first. Some may still be in flight. */
export function receiveBuffer(cpe, lane, cycle) {
  const all = cpe.incoming[lane];
  const gone = countUpTo(all, cycle, (each) => each.takenCycle);
  const come = countUpTo(all, cycle, (each) => each.packet.sentCycle);
  return all.slice(gone, come).map((each) => each.packet);
}

export function inFlight(cycle) {
  const sentBy = (limit) => countUpTo(flights, limit, (packet) => packet.sentCycle);
  const recent = flights.slice(sentBy(cycle - longestFlightCycles), sentBy(cycle));
  return recent.filter((packet) => packet.arrivalCycle > cycle);
}

/** Those in a buffer or in flight, in the order of their numbers. */
export function packetsUnderWay(cycle) {
  return packets.filter((p) => p.putCycle <= cycle && p.takenCycles.some((end) => end > cycle));
}

export const transfersAt = (cpe, cycle) =>
  cpe.transfers.filter(({ startCycle, endCycle }) => startCycle <= cycle && cycle < endCycle);

/** The nearest stall of these CPEs that starts after `cycle`, or before it if `way` is -1. */
export function nearestStall(among, cycle, way) {
  let nearest = null;
  for (const cpe of among) {
    let place = way > 0 ? countUpTo(cpe.starts, cycle) : countUpTo(cpe.starts, cycle - 1) - 1;
    while (cpe.activities[place] && !isStall(cpe.activities[place])) place += way;
    const start = cpe.starts[place];
    const isShown = start >= firstCycle && start <= lastCycle;
    if (isShown && (!nearest || way * start < way * nearest.cycle)) nearest = { cpe, cycle: start };
  }
  return nearest;
}

/** The packet that leaves next after `cycle`, or after `chosen` if that leaves in this cycle. */
export function nearestPacket(chosen, cycle, way) {
  if (chosen && momentOf(chosen) === cycle)
    return packetsByMoment[packetsByMoment.indexOf(chosen) + way];
  return packetsByMoment[countUpTo(packetsByMoment, cycle - 1, momentOf) - (way > 0 ? 0 : 1)];
}

export const isNamed = (phase) => Boolean(phase) && phase !== "unnamed";

/** The cycles in which it enters a phase that the program named. */
export function phaseStarts(cpe) {
  if (!cpe.phaseStarts) {
    const spans = cpe.activities.map(({ phase }, place) => ({ phase, start: cpe.starts[place] }));
    cpe.phaseStarts = spans
      .filter(({ phase }) => phase)
      .filter(({ phase }, place, all) => isNamed(phase) && phase !== all[place - 1]?.phase)
      .map(({ start }) => start);
  }
  return cpe.phaseStarts;
}

/** Calls `visit(activity, start, end)` for each of its spans, cut to the cycles that are shown. */
export function forEachSpan(cpe, visit) {
  cpe.activities.forEach((activity, place) => {
    const start = Math.max(cpe.starts[place], firstCycle);
    const end = Math.min(cpe.starts[place + 1] ?? NEVER, lastCycle);
    if (start < end) visit(activity, start, end);
  });
}

/** The cycles at which a CPE or a packet changes, in order. */
export const changeCycles = (() => {
  const cycles = new Set([firstCycle, lastCycle]);
  for (const { starts } of cpes) for (const start of starts) cycles.add(start);
  for (const packet of flights) cycles.add(packet.sentCycle).add(packet.arrivalCycle);
  return [...cycles].filter((c) => c >= firstCycle && c <= lastCycle).sort((a, b) => a - b);
})();

export const sourceLines = new Map(
  Object.entries(trace.sources).map(([file, text]) => [file, text.trimEnd().split(/\r?\n/)]),
);

export function siteOf(at) {
  const colon = at.lastIndexOf(":");
  const [file, line] = [at.slice(0, colon), Number(at.slice(colon + 1))];
  return { file, line, text: (sourceLines.get(file)?.[line - 1] ?? "").trim() };
}
