// What the panel says of an instruction: when it issues, and what it waits for.

import { CAUSES, choice, counted, element, paragraph, stateBadge, withCommas } from "./basics.js";
import { covers, isLost, stallAt } from "./issues.js";
import { coreGroup, fault, NEVER } from "./replay.js";
import { atCycle, waitOf } from "./waits.js";

const code = (text) => element("code", {}, text);
const link = ({ number, text }) => choice("issue", number, `#${number} ${text}`);
const alarm = (text) => element("b", { className: "alarm" }, text);

/** The flag that has this CPE's pipeline traced from this cycle on; or at a fault, up to it. */
export function pipelineFlag(cpe, cycle) {
  const when = cycle >= (fault?.cycle ?? NEVER) ? "" : `@${cycle}`;
  return code(`--trace-pipeline ${coreGroup ? `${coreGroup}:` : ""}${cpe.id}${when}`);
}

function awaited({ onIssue, onInstruction }) {
  if (onIssue) return [link(onIssue)];
  return onInstruction ? [code(onInstruction.text), ", from before the table"] : ["earlier code"];
}

function stallWords(cpe, stall, cycle) {
  const { cause, start, end, register, onInstruction } = stall;
  const cycles = counted(end - start, "cycle");
  if (register && start === end)
    return [
      `It cannot issue earlier: it needs ${register}, the result of `,
      ...awaited(stall),
      ".",
    ];
  if (register)
    return [alarm(`Waits ${cycles} for ${register},`), " the result of ", ...awaited(stall), "."];
  if (cause === "branch") return [alarm(`It is taken, which loses ${cycles}.`)];
  if (cause === "busy_pipe" && onInstruction)
    return [alarm(`Waits ${cycles} for the divider,`), " held by ", ...awaited(stall), "."];
  if (cause === "busy_pipe")
    return [alarm(`Its address is not aligned: the trap takes ${cycles}.`)];
  const wait = isLost(stall) && waitOf(cpe, covers(stall, cycle) ? cycle : start);
  if (!wait) return [`It keeps the core for ${cycles}.`];
  return [alarm(`Waits ${cycles} for ${wait.whom}.`), ` ${wait.why}`];
}

/** What it issues beside; or, if it has no stall, why it is not in the cycle before. */
function pairingWords({ issues }, issue) {
  const before = issues[issue.number - 2];
  if (!before) return [];
  if (issue.pipe === "bus") return ["It sends what ", link(before), " loads, and takes no slot."];
  if (before.cycle === issue.cycle) return ["It issues beside ", link(before), "."];
  if (before.end !== issue.cycle || issue.start < issue.cycle || issue.stalls[0]?.register)
    return [];
  if (before.stalls.at(-1)?.end === issue.cycle) return [];
  return [
    "It cannot issue earlier: after ",
    link(before),
    ", the cycle before has no slot for it.",
  ];
}

function timesOf({ cycle, readyCycle, pipe, at, function: name }) {
  const where = at ? `${at}, in ${name}.` : `In the library's ${name}.`;
  if (cycle === NEVER) return `${where} It never issues.`;
  const into = { both: " into both pipes", bus: "" }[pipe] ?? ` into ${pipe}`;
  const ready = readyCycle ? `, and its result is ready at ${withCommas(readyCycle)}` : "";
  return `${where} It issues${into} ${atCycle(cycle)}${ready}.`;
}

export function issueDetails(pipeline, issue, cycle) {
  const { cpe, start, end } = pipeline;
  if (!covers(pipeline, cycle)) {
    return [
      element("h2", {}, `CPE ${cpe.id}`),
      paragraph(
        "why",
        `Its pipeline is traced from cycle ${withCommas(start)} to ${withCommas(end - 1)}. `,
        choice("issue", 1, "Go there"),
      ),
      paragraph("faint", "To see it here, run with ", pipelineFlag(cpe, cycle)),
    ];
  }
  const cause = stallAt(issue, cycle)?.cause ?? "compute";
  const badge = covers(issue, cycle) && stateBadge(cause, CAUSES[cause].label);
  const reasons = [
    pairingWords(pipeline, issue),
    ...issue.stalls.map((stall) => stallWords(cpe, stall, cycle)),
  ];
  return [
    element("h2", {}, element("small", {}, `#${issue.number}`), code(issue.text), badge),
    ...reasons.filter((words) => words.length).map((words) => paragraph("why", ...words)),
    paragraph("faint", timesOf(issue)),
  ];
}
