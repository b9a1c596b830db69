// What the panel says of an instruction: when it issues, and what it waits for.

import { CAUSES, choice, counted, element, paragraph, stateBadge, withCommas } from "./basics.js";
import { covers, isLost, stallAt } from "./issues.js";
import { coreGroup, NEVER } from "./replay.js";
import { atCycle, waitOf } from "./waits.js";

const code = (text) => element("code", {}, text);
const link = ({ number, text }) => choice("issue", number, `#${number} ${text}`);
const alarm = (text) => element("b", { className: "alarm" }, text);

/** The flag that has this CPE's pipeline traced from this cycle on. */
export const pipelineFlag = (cpe, cycle) =>
  code(`--trace-pipeline ${coreGroup ? `${coreGroup}:` : ""}${cpe.id}@${cycle}`);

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

/** Why one with no stall is not beside the one before, if that issued alone into the same pipe. */
function pairingWords({ issues }, issue) {
  const [before, earlier] = [issues[issue.number - 2], issues[issue.number - 3]];
  if (before?.cycle === issue.cycle) return ["It issues beside ", link(before), "."];
  const isAlone = before?.cycle === issue.cycle - 1 && earlier?.cycle !== before.cycle;
  if (!isAlone || issue.start < issue.cycle || issue.stalls[0]?.register) return [];
  return ["It cannot issue earlier: ", link(before), " leaves no slot for it."];
}

function timesOf({ cycle, readyCycle, pipe, at, function: name }) {
  const where = at ? `${at}, in ${name}.` : `In the library's ${name}.`;
  if (cycle === NEVER) return `${where} It never issues.`;
  const ready = readyCycle ? `, and its result is ready at ${withCommas(readyCycle)}` : "";
  return `${where} It issues into ${pipe === "both" ? "both pipes" : pipe} ${atCycle(cycle)}${ready}.`;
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
      paragraph("faint", "To see it from here, run with ", pipelineFlag(cpe, cycle)),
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
