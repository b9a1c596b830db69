// The words around the picture: the legend, and what the panel says of a CPE or of a fault.

import {
  byId,
  CAUSES,
  choice,
  counted,
  element,
  paragraph,
  stateBadge,
  tableRow,
  withCommas,
} from "./basics.js";
import { pipelineFlag } from "./instruction.js";
import { pipelines } from "./issues.js";
import {
  activityAt,
  cols,
  cpes,
  fault,
  firstCycle,
  inFlight,
  isDeadlocked,
  isNamed,
  isStall,
  lanes,
  lastCycle,
  mpe,
  NEVER,
  notices,
  packets,
  receiveBuffer,
  receiveSlots,
  rows,
  sendBuffer,
  sendSlots,
  spanAt,
  transfersAt,
} from "./replay.js";
import { totalsTable } from "./totals.js";
import { atCycle, coresNamed, deadlockWaits, namesOf } from "./waits.js";

const occurringCauses = Object.keys(CAUSES).filter((cause) =>
  cpes.some((cpe) => cpe.activities.some((activity) => activity.cause === cause)),
);

export function showLegend(cycle) {
  const causes = cpes.map((cpe) => activityAt(cpe, cycle).cause);
  const badges = occurringCauses.map((cause) => {
    const count = causes.filter((each) => each === cause).length;
    return stateBadge(cause, element("b", {}, count), ` ${CAUSES[cause].label}`);
  });
  const mpeState = element("span", { className: "mpe" }, `MPE: ${activityAt(mpe, cycle).word}`);
  byId("legend").style.setProperty("--digits", `${cpes.length}`.length);
  byId("legend").replaceChildren(...badges, mpeState);
}

export function cpeDetails(cpe, cycle, wait) {
  const { activity, start, end } = spanAt(cpe, cycle);
  const place = element("small", {}, `row ${cpe.row}, column ${cpe.col}`);
  const badge = stateBadge(activity.cause, activity.word);
  const parts = [element("h2", {}, `CPE ${cpe.id}`, place, badge)];
  if (wait) {
    const whom = element("b", { className: "alarm" }, `Waits for ${wait.whom}.`);
    parts.push(paragraph("why", whom, ` ${wait.why}`));
  }
  if (activity.cause === "fault") parts.push(element("pre", {}, fault.report));
  else if (activity.action) {
    const length = end < NEVER ? `for ${counted(end - start, "cycle")}` : "to the end";
    const phase = isNamed(activity.phase) ? ` Phase: ${activity.phase}.` : "";
    const doing =
      activity.action === "instructions"
        ? `${counted(end - start, "cycle")} of ${activity.word}, summed over a run of instructions`
        : `${activity.action} from cycle ${withCommas(start)}, ${length}`;
    const text = `${doing}.${phase}`;
    parts.push(paragraph("faint", text));
  }
  if (activity.word === "not traced") return parts;
  const buffers = element("table", { id: "buffers" }, ...bufferRows(cpe, cycle));
  return [...parts, buffers, pipelineOffer(cpe, cycle), totalsTable(cpe)];
}

const pipelineButton = ({ cpe }) => choice("pipeline", cpe.id, `Pipeline of CPE ${cpe.id}`);

/** In a run of C or assembly: the way to this CPE's pipeline, or how to have it traced. */
function pipelineOffer(cpe, cycle) {
  const own = pipelines.find((each) => each.cpe === cpe);
  if (own) return paragraph("", pipelineButton(own));
  const flag = pipelineFlag(cpe, cycle);
  return pipelines.length > 0 && paragraph("faint", "To see its pipeline here, run with ", flag);
}

/** Each buffer that this CPE ever uses, and its DMA under way. */
function bufferRows(cpe, cycle) {
  const packetButton = (packet) => choice("packet", packet.number, `#${packet.number}`);
  const row = (name, held, slots) =>
    tableRow(element("th", {}, name), `${held.length}/${slots}`, held.map(packetButton));
  const buffers = lanes.flatMap((lane) => [
    cpe.outgoing[lane].length && row(`${lane} send`, sendBuffer(cpe, lane, cycle), sendSlots),
    cpe.incoming[lane].length &&
      row(`${lane} receive`, receiveBuffer(cpe, lane, cycle), receiveSlots),
  ]);
  const transfers = transfersAt(cpe, cycle).map(({ name, sizeBytes, endCycle }) => {
    const until = endCycle > lastCycle ? "after the trace" : withCommas(endCycle);
    const text = `${counted(sizeBytes, "byte")}, until ${until}`;
    return tableRow(element("th", {}, name), "", text);
  });
  return [...buffers.filter(Boolean), ...transfers];
}

function deadlockDetails() {
  const heading = element("h2", { className: "alarm" }, `Deadlock ${atCycle(fault.cycle)}`);
  const loop = coresNamed(fault.loop);
  if (!loop.length || loop.length < fault.loop.length) {
    return [heading, element("pre", {}, fault.report.replace(/^Deadlock at .*?: /, ""))];
  }
  const name = (core) => element("b", {}, namesOf([core]));
  const waits = deadlockWaits().map(({ from, to }) =>
    element("li", {}, name(from), ` waits in ${activityAt(from, lastCycle).action} for `, name(to)),
  );
  const advice = fault.report.split("\n").filter((line) => /^(Cause|Fix):/.test(line));
  return [
    heading,
    element("ol", { className: "why" }, ...waits),
    ...advice.map((line) => paragraph("", line)),
    lastCycle > fault.cycle &&
      paragraph("faint", `The last packets land ${atCycle(lastCycle)}, and free nobody.`),
  ];
}

/** What the panel shows while nothing is chosen. */
export function overview(cycle) {
  if (isDeadlocked(cycle)) return deadlockDetails();
  if (fault && cycle >= (fault.cycle ?? lastCycle)) {
    return [
      element("h2", { className: "alarm" }, "The run stopped"),
      element("pre", {}, fault.report),
    ];
  }
  const stalled = cpes.filter((cpe) => isStall(activityAt(cpe, cycle)));
  const stalls = stalled.length
    ? `${namesOf(stalled)} ${stalled.length > 1 ? "are" : "is"}`
    : "No CPE is";
  const size = `${counted(lastCycle - firstCycle, "cycle")}, ${counted(packets.length, "packet")}`;
  return [
    element("h2", {}, `${rows} × ${cols} CPEs`, element("small", {}, size)),
    paragraph("why", `${counted(inFlight(cycle).length, "packet")} in flight. ${stalls} stalled.`),
    fault && paragraph("notice", "This run ends in a fault. Press End to see it."),
    pipelines.length > 0 && paragraph("choices", ...pipelines.map(pipelineButton)),
    totalsTable(),
    paragraph("faint", "Click a CPE to see whom it waits for, or a packet to see its 256 bits."),
    ...notices.map((notice) => paragraph("notice", `Note: ${notice}`)),
  ];
}
