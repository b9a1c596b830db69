// The trace, indexed by cycle. Every time on the page is looked up here, and none is worked out.

const trace = JSON.parse(byId("data").textContent);
const { rows, cols, firstCycle, lastCycle, fault } = trace;
const NEVER = Infinity;

const packets = trace.packets.map(
  ([source, targets, lane, put, sent, arrival, taken, hex, hasFields, at], place) => ({
    number: place + 1,
    source,
    targets,
    lane,
    put,
    hex,
    hasFields,
    at,
    sent: sent ?? NEVER,
    arrival: arrival ?? NEVER,
    taken: taken.map((cycle) => cycle ?? NEVER),
  }),
);
const usedLanes = new Set(packets.map((packet) => packet.lane));
const lanes = ["row", "col", ...["NW", "NE", "SW", "SE"].filter((lane) => usedLanes.has(lane))];
const laneName = (lane) => ({ row: "row", col: "column" })[lane] ?? `${lane} diagonal`;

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
const cpes = cores.slice(0, -1);
const mpe = cores.at(-1);
const coresByName = new Map(cores.map((core) => [core.name, core]));
const busyCpes = trace.busyCpes.map((id) => cpes[id]);

const flights = packets.filter((packet) => packet.sent < NEVER).sort((a, b) => a.sent - b.sent);
const longestFlightCycles = flights.reduce((most, p) => Math.max(most, p.arrival - p.sent), 0);

for (const packet of packets) cpes[packet.source].outgoing[packet.lane].push(packet);
for (const packet of flights) {
  packet.targets.forEach((id, place) => {
    cpes[id].incoming[packet.lane].push({ packet, taken: packet.taken[place] });
  });
}
for (const [ids, name, bytes, start, end] of trace.transfers) {
  for (const id of ids) cpes[id].transfers.push({ name, bytes, start, end });
}

function stretchAt(core, cycle) {
  const place = countUpTo(core.starts, cycle) - 1;
  return {
    activity: core.activities[place],
    start: core.starts[place],
    end: core.starts[place + 1] ?? NEVER,
    endedBy: core.endedBy[place],
  };
}

const activityAt = (core, cycle) => core.activities[countUpTo(core.starts, cycle) - 1];
const isStall = ({ cause, action }) =>
  action === "wait" || !["compute", "idle", "fault"].includes(cause);
const isDeadlocked = (cycle) => fault?.kind === "Deadlock" && cycle >= (fault.cycle ?? NEVER);

/** The packets that hold its slots, oldest first. */
function sendBuffer(cpe, lane, cycle) {
  const all = cpe.outgoing[lane];
  return all.slice(
    countUpTo(all, cycle, (p) => p.sent),
    countUpTo(all, cycle, (p) => p.put),
  );
}

/** The packets that hold its slots, oldest first. Some may still be in flight. */
function receiveBuffer(cpe, lane, cycle) {
  const all = cpe.incoming[lane];
  const gone = countUpTo(all, cycle, (each) => each.taken);
  return all
    .slice(
      gone,
      countUpTo(all, cycle, (each) => each.packet.sent),
    )
    .map((e) => e.packet);
}

function inFlight(cycle) {
  const [from, to] = [cycle - longestFlightCycles, cycle].map((limit) =>
    countUpTo(flights, limit, (packet) => packet.sent),
  );
  return flights.slice(from, to).filter((packet) => packet.arrival > cycle);
}

/** Those in a buffer or in flight, in the order of their numbers. */
function packetsUnderWay(cycle) {
  return packets.filter(({ put, taken }) => put <= cycle && taken.some((end) => end > cycle));
}

/** A CPE's transfers end in the order of their starts. */
function transfersAt(cpe, cycle) {
  const all = cpe.transfers;
  return all.slice(
    countUpTo(all, cycle, (t) => t.end),
    countUpTo(all, cycle, (t) => t.start),
  );
}

/** The nearest stall of these CPEs that starts after `cycle`, or before it if `way` is -1. */
function nearestStall(among, cycle, way) {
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

/** The cycles at which a CPE or a packet changes, in order. */
const changeCycles = (() => {
  const cycles = new Set([firstCycle, lastCycle]);
  for (const { starts } of cpes) for (const start of starts) cycles.add(start);
  for (const { sent, arrival } of flights) cycles.add(sent).add(arrival);
  return [...cycles].filter((c) => c >= firstCycle && c <= lastCycle).sort((a, b) => a - b);
})();

const sourceLines = new Map(
  Object.entries(trace.sources).map(([file, text]) => [file, text.trimEnd().split(/\r?\n/)]),
);

function siteOf(at) {
  const colon = at.lastIndexOf(":");
  const [file, line] = [at.slice(0, colon), Number(at.slice(colon + 1))];
  return { file, line, text: (sourceLines.get(file)?.[line - 1] ?? "").trim() };
}
