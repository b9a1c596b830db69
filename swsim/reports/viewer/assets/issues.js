// The traced pipelines, indexed by cycle. records/pipelines.py describes their issues and stalls.

import { countUpTo } from "./basics.js";
import { cpes, firstCycle, lastCycle, NEVER, tracedPipelines } from "./replay.js";

function pipelineOf({ cpe, instructions, issues: rows }) {
  const issues = [];
  for (const [instruction, pipe, issueCycle, readyCycle, stallRows] of rows) {
    const stalls = stallRows.map(([cause, start, end, register, onInstruction, onIssue]) => ({
      cause,
      start,
      end,
      register,
      onInstruction: instructions[onInstruction],
      onIssue: issues[onIssue],
    }));
    const cycle = issueCycle ?? NEVER;
    // A routine of the maths library holds the pipes until its result is ready.
    const freeCycle = pipe === "both" ? (readyCycle ?? cycle + 1) : cycle + 1;
    const start = Math.min(cycle, stalls[0]?.start ?? lastCycle);
    const end = Math.max(cycle < NEVER ? freeCycle : start + 1, stalls.at(-1)?.end ?? 0);
    const times = { cycle, readyCycle, freeCycle, start: Math.max(start, firstCycle), end };
    issues.push({
      ...instructions[instruction],
      number: issues.length + 1,
      pipe,
      stalls,
      ...times,
    });
  }
  return { cpe: cpes[cpe], instructions, issues, start: issues[0].start, end: issues.at(-1).end };
}

/** Each covers the cycles from its `start` until its `end`, as does each of its issues. */
export const pipelines = tracedPipelines.map(pipelineOf);

export const covers = ({ start, end }, cycle) => start <= cycle && cycle < end;
export const stallAt = (issue, cycle) => issue.stalls.find((stall) => covers(stall, cycle));
/** Waiting for the simulator to serve a call counts as work, as it does in the ledger. */
export const isLost = ({ cause, start, end }) => cause !== "compute" && start < end;

/** The one that stalls in this cycle, or else the first that issues in it, or else the nearest. */
export function issueAt({ issues }, cycle) {
  const last = Math.max(0, countUpTo(issues, cycle, ({ start }) => start) - 1);
  let first = last;
  while (issues[first - 1] && covers(issues[first - 1], cycle)) first--;
  return stallAt(issues[last], cycle) ? issues[last] : issues[first];
}

/** The first cycle of the nearest stall that starts after `cycle`, or before it if `way` is -1. */
export function nearestPipelineStall({ issues }, cycle, way) {
  const starts = issues.flatMap(({ stalls }) => stalls.filter(isLost).map(({ start }) => start));
  return way > 0 ? starts.find((each) => each > cycle) : starts.findLast((each) => each < cycle);
}

/** As the ledger has them: a cycle is a stall's, or else it is work if an instruction is in it. */
export function cyclesByCause({ issues }) {
  const cycles = { compute: 0 };
  let counted = 0;
  for (const { start, end, stalls } of issues) {
    cycles.compute += Math.max(0, end - Math.max(start, counted));
    counted = Math.max(counted, end);
    for (const stall of stalls.filter(isLost)) {
      cycles[stall.cause] = (cycles[stall.cause] ?? 0) + stall.end - stall.start;
      cycles.compute -= stall.end - stall.start;
    }
  }
  return cycles;
}
