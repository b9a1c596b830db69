// Whom a stalled CPE waits for, and why: read from the packets and links that the trace records.

const MOST_NAMES = 8;

/** As in "CPEs 1, 2 and 5". */
function namesOf(group, conjunction = "and") {
  if (group.length === 1) return group[0] === mpe ? "the MPE" : `CPE ${group[0].id}`;
  const ids = group.map((core) => (core === mpe ? "the MPE" : core.id));
  if (ids.length > MOST_NAMES)
    ids.splice(MOST_NAMES - 1, NEVER, `${ids.length - MOST_NAMES + 1} more`);
  return `CPEs ${ids.slice(0, -1).join(", ")} ${conjunction} ${ids.at(-1)}`;
}

const coresNamed = (names) => names.map((name) => coresByName.get(name)).filter(Boolean);
const atCycle = (cycle) => `at cycle ${withCommas(cycle)}`;

/** `{whom, on, why, packet}`: a heading, the cores to point at, a reason, and the packet at issue. */
function waitOf(cpe, cycle) {
  const stretch = stretchAt(cpe, cycle);
  const { cause, action } = stretch.activity;
  if (!isStall(stretch.activity)) return null;
  const stuck = stretch.end === NEVER && fault?.stuck[cpe.name];
  if (stuck && (cause !== "send_stall" || isDeadlocked(cycle))) return endlessWait(stuck);
  const explain = { send_stall: sendWait, receive_stall: receiveWait, barrier: barrierWait };
  const wait = (action === "wait" ? flagWait : (explain[cause] ?? memoryWait))(cpe, cycle, stretch);
  if (!wait) return { whom: "something that the trace does not reach", on: [], why: "" };
  return { on: [], whom: wait.whom ?? namesOf(wait.on), ...wait };
}

function endlessWait([state, names, needsAll]) {
  const on = coresNamed(names);
  const whom = on.length ? namesOf(on, needsAll ? "and" : "or") : "nobody that could answer";
  return { whom, on, why: `This wait never ends. In the end: ${state}.` };
}

/** What keeps the oldest packet of a send buffer from leaving. */
function holdUp(cpe, lane, cycle) {
  const [packet] = sendBuffer(cpe, lane, cycle);
  const isFull = (target) => receiveBuffer(target, lane, cycle).length >= trace.receiveSlots;
  return { packet, full: packet.targets.map((id) => cpes[id]).filter(isFull) };
}

function sendWait(cpe, cycle, { activity }) {
  const axis = activity.action.replace("put_", "");
  const isFull = (lane) => sendBuffer(cpe, lane, cycle).length >= trace.sendSlots;
  const lane = (axis === "diagonal" ? lanes.slice(2) : [axis]).find(isFull);
  if (!lane) return null;
  const { packet, full } = holdUp(cpe, lane, cycle);
  const own = `Its ${laneName(lane)} send buffer is full`;
  if (full.length) {
    const why = `${own}, and packet #${packet.number} cannot leave until a get frees a receive slot there.`;
    return { on: full, why, packet };
  }
  const leaves = packet.sent < NEVER ? `, and leaves ${atCycle(packet.sent)}` : "";
  const why = `${own}. Packet #${packet.number} waits its turn at the ports${leaves}.`;
  return { whom: `the ${laneName(lane)} bus`, why, packet };
}

function receiveWait(cpe, cycle, { activity }) {
  const axis = activity.action.replace("get_", "");
  const [next] = (axis === "diagonal" ? lanes.slice(2) : [axis])
    .map((lane) => cpe.incoming[lane])
    .flatMap((all) => all[countUpTo(all, cycle, (each) => each.taken)] ?? [])
    .sort((one, other) => one.taken - other.taken);
  if (!next) return null;
  const { packet } = next;
  const sender = cpes[packet.source];
  let where = `is in flight, and arrives ${atCycle(packet.arrival)}`;
  if (cycle < packet.put) where = `has not been put yet. That happens ${atCycle(packet.put)}`;
  else if (cycle < packet.sent) {
    const { full } = holdUp(sender, packet.lane, cycle);
    const blocked = full.length ? `, which waits for room in ${namesOf(full)}` : "";
    where = `is still in the send buffer${blocked}. It leaves ${atCycle(packet.sent)}`;
  }
  return { on: [sender], why: `Packet #${packet.number} ${where}.`, packet };
}

function barrierWait(cpe, cycle, { end, endedBy }) {
  if (!endedBy) return null;
  const [lastName, lastArrival] = endedBy;
  const opens = `It opens ${atCycle(end)}.`;
  if (cycle >= lastArrival) return { whom: "the barrier", why: `All have arrived. ${opens}` };
  const isLate = (other) => {
    const theirs = stretchAt(other, lastArrival);
    const isSame = theirs.activity.cause === "barrier" && `${theirs.endedBy}` === `${endedBy}`;
    return other.name === lastName || (isSame && theirs.start > cycle);
  };
  const last = namesOf(coresNamed([lastName]));
  return {
    on: cpes.filter(isLate),
    why: `The last to reach the barrier is ${last}, ${atCycle(lastArrival)}.`,
  };
}

function flagWait(cpe, cycle, { endedBy }) {
  if (!endedBy) return { whom: "a flag", why: "The flag lies in main memory." };
  return { on: coresNamed([endedBy[0]]), why: `Its signal comes ${atCycle(endedBy[1])}.` };
}

function memoryWait(cpe, cycle, { activity, endedBy }) {
  if (endedBy && cycle < endedBy[1]) {
    const why = `The transfer is shared, and starts when the last CPE asks, ${atCycle(endedBy[1])}.`;
    return { on: coresNamed([endedBy[0]]), why };
  }
  if (activity.action !== "dma") {
    return {
      whom: "main memory",
      why: `A direct ${activity.action} moves one element, and blocks.`,
    };
  }
  const [transfer] = transfersAt(cpe, cycle);
  const what = transfer && `Its ${transfer.name} of ${counted(transfer.bytes, "byte")}`;
  return { whom: "the DMA engine", why: transfer ? `${what} ends ${atCycle(transfer.end)}.` : "" };
}

/** The arrows of a deadlock: its cycle of waits, or if it has none, one CPE's waits. */
function deadlockWaits() {
  const loop = coresNamed(fault.loop);
  if (loop.length) return loop.map((core, place) => [core, loop[(place + 1) % loop.length]]);
  const waitedFor = (cpe) => {
    const [, names = []] = fault.stuck[cpe.name] ?? [];
    return coresNamed(names);
  };
  const isCulprit = (core) => !fault.stuck[core.name];
  const waits = cpes.flatMap((cpe) => waitedFor(cpe).map((other) => [cpe, other]));
  // As the report does, follow one CPE that was let down: all their arrows would hide the mesh.
  const [first] = waits.find(([, other]) => isCulprit(other)) ?? [];
  return waits.filter(([cpe]) => cpe === first);
}
