// Whom a stalled CPE waits for, and why: read from the packets and links that the trace records.

import { counted, countUpTo, withCommas } from "./basics.js";
import {
  coresByName,
  cpes,
  diagonalLanes,
  fault,
  isDeadlocked,
  isStall,
  laneName,
  lastCycle,
  mpe,
  NEVER,
  receiveBuffer,
  receiveSlots,
  sendBuffer,
  sendSlots,
  siteOf,
  spanAt,
  transfersAt,
} from "./replay.js";

const MAX_NAMES = 8;

/** As in "CPEs 1, 2 and 5". */
export function namesOf(group, conjunction = "and") {
  if (group.length === 1) return group[0] === mpe ? "the MPE" : `CPE ${group[0].id}`;
  const ids = group.map((core) => (core === mpe ? "the MPE" : core.id));
  const rest = `${ids.length - MAX_NAMES + 1} more`;
  if (ids.length > MAX_NAMES) ids.splice(MAX_NAMES - 1, Infinity, rest);
  return `CPEs ${ids.slice(0, -1).join(", ")} ${conjunction} ${ids.at(-1)}`;
}

export const coresNamed = (names) => names.map((name) => coresByName.get(name)).filter(Boolean);
export const atCycle = (cycle) => `at cycle ${withCommas(cycle)}`;

const INSTRUCTION_WAITS = {
  dependence: { whom: "an operand", why: "An earlier instruction has not given its result yet." },
  busy_pipe: { whom: "a busy unit", why: "An earlier instruction still holds the unit." },
  branch: { whom: "the next instruction", why: "The pipeline refills after a taken branch." },
  direct_access: { whom: "main memory", why: "A direct load or store blocks. A DMA would not." },
};

/** `{whom, on, why, packet}`: a heading, the cores to point at, a reason, the packet at issue. */
export function waitOf(cpe, cycle) {
  const span = spanAt(cpe, cycle);
  const { cause, action } = span.activity;
  if (!isStall(span.activity)) return null;
  const stuck = span.end === NEVER && fault?.stuck[cpe.name];
  if (stuck && (cause !== "send_stall" || isDeadlocked(cycle))) return endlessWait(stuck);
  if (cause in INSTRUCTION_WAITS) return { on: [], ...INSTRUCTION_WAITS[cause] };
  const explain = { send_stall: sendWait, receive_stall: receiveWait, barrier: barrierWait };
  const wait = (action === "wait" ? flagWait : (explain[cause] ?? memoryWait))(cpe, cycle, span);
  if (!wait) return { whom: "something that the trace does not reach", on: [], why: "" };
  return { on: [], whom: wait.whom ?? namesOf(wait.on), ...wait };
}

function endlessWait({ state, waitsFor, needsAll }) {
  const on = coresNamed(waitsFor);
  const whom = on.length ? namesOf(on, needsAll ? "and" : "or") : "nobody that could answer";
  return { whom, on, why: `This wait never ends. In the end: ${state}.` };
}

/** What keeps the oldest packet of a send buffer from leaving. */
function holdUp(cpe, lane, cycle) {
  const [packet] = sendBuffer(cpe, lane, cycle);
  const isFull = (target) => receiveBuffer(target, lane, cycle).length >= receiveSlots;
  return { packet, full: packet.targets.map((id) => cpes[id]).filter(isFull) };
}

function sendWait(cpe, cycle, { activity }) {
  const axis = activity.action.replace("put_", "");
  const isFull = (lane) => sendBuffer(cpe, lane, cycle).length >= sendSlots;
  const lane = (axis === "diagonal" ? diagonalLanes : [axis]).find(isFull);
  if (!lane) return null;
  const { packet, full } = holdUp(cpe, lane, cycle);
  const own = `Its ${laneName(lane)} send buffer is full`;
  if (full.length) {
    const held = `packet #${packet.number} cannot leave until a get frees a receive slot there`;
    return { on: full, why: `${own}, and ${held}.`, packet };
  }
  const leaves = packet.sentCycle < NEVER ? `, and leaves ${atCycle(packet.sentCycle)}` : "";
  const why = `${own}. Packet #${packet.number} waits its turn at the ports${leaves}.`;
  return { whom: `the ${laneName(lane)} bus`, why, packet };
}

function receiveWait(cpe, cycle, { activity }) {
  const axis = activity.action.replace("get_", "");
  const [next] = (axis === "diagonal" ? diagonalLanes : [axis])
    .map((lane) => cpe.incoming[lane])
    .flatMap((all) => all[countUpTo(all, cycle, (each) => each.takenCycle)] ?? [])
    .sort((one, other) => one.takenCycle - other.takenCycle);
  if (!next) return null;
  const { packet } = next;
  const sender = cpes[packet.source];
  let where = `is in flight, and arrives ${atCycle(packet.arrivalCycle)}`;
  if (cycle < packet.putCycle)
    where = `has not been put yet. That happens ${atCycle(packet.putCycle)}`;
  else if (cycle < packet.sentCycle) {
    const { full } = holdUp(sender, packet.lane, cycle);
    const blocked = full.length ? `, which waits for room in ${namesOf(full)}` : "";
    where = `is still in the send buffer${blocked}. It leaves ${atCycle(packet.sentCycle)}`;
  }
  return { on: [sender], why: `Packet #${packet.number} ${where}.`, packet };
}

function barrierWait(_cpe, cycle, { end, endedBy }) {
  if (!endedBy) return null;
  const { core: lastName, cycle: lastArrival } = endedBy;
  const opens = `It opens ${atCycle(end)}.`;
  if (cycle >= lastArrival) return { whom: "the barrier", why: `All have arrived. ${opens}` };
  const isLate = (other) => {
    const theirs = spanAt(other, lastArrival);
    const hasSameEnd = theirs.endedBy?.core === lastName && theirs.endedBy.cycle === lastArrival;
    const isSame = theirs.activity.cause === "barrier" && hasSameEnd;
    return other.name === lastName || (isSame && theirs.start > cycle);
  };
  const last = namesOf(coresNamed([lastName]));
  return {
    on: cpes.filter(isLate),
    why: `The last to reach the barrier is ${last}, ${atCycle(lastArrival)}.`,
  };
}

function flagWait(_cpe, _cycle, { endedBy }) {
  if (!endedBy) return { whom: "a flag", why: "The flag lies in main memory." };
  return { on: coresNamed([endedBy.core]), why: `Its signal comes ${atCycle(endedBy.cycle)}.` };
}

/** The transfer that ends a wait. Where a trace is cut, all that are under way end with it. */
const awaitedTransfer = (cpe, end) =>
  end <= lastCycle && cpe.transfers.findLast((each) => each.endCycle === end);

function transferWords(cpe, cycle, transfer, article) {
  if (!transfer) return "";
  const named = ({ name, sizeBytes }) => `${name} of ${counted(sizeBytes, "byte")}`;
  const site = transfer.at && siteOf(transfer.at);
  const ahead = transfersAt(cpe, cycle).filter((each) => each.endCycle < transfer.endCycle);
  const words = [`${article} ${named(transfer)} ends ${atCycle(transfer.endCycle)}.`];
  if (site) words.push(`It was started in line ${site.line} of ${site.file}.`);
  if (ahead.length) {
    const others = ahead.length > 1 ? counted(ahead.length, "transfer") : `a ${named(ahead[0])}`;
    words.push(`It is queued behind ${others}.`);
  }
  return words.join(" ");
}

/** C waits for a DMA by spinning on a word, which another core may write too. */
function replyWait(cpe, cycle, { end, endedBy }) {
  const spins = "It spins on a word of its LDM.";
  const transfer = awaitedTransfer(cpe, end);
  const others = coresNamed(endedBy ? [endedBy.core] : []).filter((core) => core !== cpe);
  if (others.length && (!transfer || cycle < transfer.startCycle)) {
    const what = transfer ? `The ${transfer.name} that sets it starts` : "The write to it starts";
    return { on: others, why: `${spins} ${what} ${atCycle(endedBy.cycle)}.` };
  }
  return { whom: "the DMA engine", why: `${spins} ${transferWords(cpe, cycle, transfer, "A")}` };
}

function memoryWait(cpe, cycle, span) {
  const { activity, endedBy } = span;
  if (activity.action === "dma_wait") return replyWait(cpe, cycle, span);
  if (endedBy && cycle < endedBy.cycle) {
    const when = atCycle(endedBy.cycle);
    const why = `The transfer is shared, and starts when the last CPE asks, ${when}.`;
    return { on: coresNamed([endedBy.core]), why };
  }
  if (activity.action !== "dma") {
    const why = `A direct ${activity.action} moves one element, and blocks.`;
    return { whom: "main memory", why };
  }
  const why = transferWords(cpe, cycle, awaitedTransfer(cpe, span.end), "Its");
  return { whom: "the DMA engine", why: why || "The trace ends before the transfer does." };
}

/** The arrows `{from, to}` of a deadlock: its cycle of waits, or else one CPE's waits. */
export function deadlockWaits() {
  const loop = coresNamed(fault.loop);
  if (loop.length) return loop.map((from, n) => ({ from, to: loop[(n + 1) % loop.length] }));
  const waitedFor = (cpe) => coresNamed(fault.stuck[cpe.name]?.waitsFor ?? []);
  const waits = cpes.flatMap((from) => waitedFor(from).map((to) => ({ from, to })));
  // As the report does, follow one CPE that waits for a core which is not stuck itself.
  // The arrows of all such CPEs would hide the mesh.
  const first = waits.find(({ to }) => !fault.stuck[to.name]);
  return waits.filter(({ from }) => from === first?.from);
}
