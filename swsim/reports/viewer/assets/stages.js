// The table of stages: a row for each instruction, and a column for each cycle.

import {
  byId,
  CAUSES,
  counted,
  countUpTo,
  element,
  percent,
  range,
  stateBadge,
  withCommas,
} from "./basics.js";
import { cyclesByCause, stallAt } from "./issues.js";
import { NEVER } from "./replay.js";
import { ranked } from "./totals.js";

export const PAGE_ISSUES = 20;
// More cycles than this in which no row changes share one column.
const MOST_UNFOLDED = 8;

const FEWEST_NAMED_CYCLES = 4;
const ABBREVIATIONS = {
  compute: "",
  send_stall: "snd",
  receive_stall: "rcv",
  dma_wait: "DMA",
  busy_pipe: "bsy",
  branch: "br",
  direct_access: "mem",
};

const colours = (cause) => `background:${CAUSES[cause].fill};color:${CAUSES[cause].text}`;
const usesPipe = (issue, pipe) => issue.pipe === pipe || issue.pipe === "both";

/** The first cycle of each column, and then the end of the last. */
function edgesOf(issues) {
  const [start, end] = [issues[0].start, issues.at(-1).end];
  const changes = issues.flatMap((issue) => [
    ...[issue.cycle, issue.cycle + 1, issue.readyCycle],
    ...issue.stalls.flatMap((stall) => [stall.start, stall.end]),
  ]);
  const within = [...new Set([start, end, ...changes.filter((c) => c > start && c < end)])];
  return within
    .sort((one, other) => one - other)
    .flatMap((cycle, place) => {
      const cycles = (within[place + 1] ?? cycle + 1) - cycle;
      return cycles > MOST_UNFOLDED ? [cycle] : range(cycles).map((n) => cycle + n);
    });
}

/** What a row says of its stalls, as in "$3 from #12". */
function waitsOf({ stalls }) {
  const words = stalls.map(({ cause, register, onInstruction, onIssue }) => {
    const whom = onIssue ? `#${onIssue.number}` : onInstruction?.text.split(" ")[0];
    if (register) return whom ? `${register} from ${whom}` : register;
    if (cause === "busy_pipe") return whom ? `divider of ${whom}` : "unaligned";
    return cause === "compute" ? "" : CAUSES[cause].label;
  });
  return [...new Set(words.filter(Boolean))].join(", ");
}

function cellsOf(issue, edges) {
  const cells = [];
  for (const [place, cycle] of edges.slice(0, -1).entries()) {
    const stall = cycle !== issue.cycle && stallAt(issue, cycle);
    const isFolded = edges[place + 1] > cycle + 1;
    if (stall && stall === cells.at(-1)?.stall) cells.at(-1).colSpan++;
    else if (stall) {
      const { label } = CAUSES[stall.cause];
      const title = `${label}, ${counted(stall.end - stall.start, "cycle")}`;
      const style = colours(stall.cause);
      const isShort = stall.end - stall.start < FEWEST_NAMED_CYCLES;
      const name = isShort ? (ABBREVIATIONS[stall.cause] ?? label.slice(0, 3)) : label;
      cells.push(element("td", { className: "stall", style, title, stall }, name));
    } else if (cycle === issue.cycle) {
      const pipe = issue.pipe === "both" ? "P0" : issue.pipe;
      cells.push(element("td", { className: "issue", style: colours("compute") }, pipe));
    } else if (cycle > issue.cycle && cycle < issue.readyCycle) {
      const stage = isFolded ? "…" : cycle - issue.cycle + 1;
      cells.push(element("td", { className: "executing" }, stage));
    } else cells.push(element("td"));
  }
  return cells;
}

/** The cycles, and under them what each pipe takes. That may be an instruction of another page. */
function headOf(pipeline, edges) {
  const cycles = edges.slice(0, -1);
  const row = (name, heading, cells) =>
    element("tr", {}, element("th", {}, name), element("th", {}, heading), ...cells);
  const times = cycles.map((cycle, place) => {
    const count = edges[place + 1] - cycle;
    const text = count > 1 ? `×${withCommas(count)}` : `${cycle % 100}`.padStart(2, "0");
    return element("td", { className: count > 1 ? "folded" : "", title: withCommas(cycle) }, text);
  });
  const near = pipeline.issues.filter(
    (each) => each.freeCycle > edges[0] && each.cycle < edges.at(-1),
  );
  const pipes = ["P0", "P1"].map((pipe) => {
    const cells = cycles.map((cycle) => {
      const taken = near.filter(
        (x) => usesPipe(x, pipe) && x.cycle <= cycle && cycle < x.freeCycle,
      );
      const numbers = taken.map(({ number }) => number).join(" ");
      return element("td", { className: numbers ? "used" : "" }, numbers);
    });
    return row(pipe, "", cells);
  });
  const names = row("instruction", "waits for", [element("td", { colSpan: cycles.length })]);
  return element(
    "thead",
    {},
    row(`from cycle ${withCommas(edges[0])}`, "", times),
    ...pipes,
    names,
  );
}

function summaryOf(pipeline) {
  const { cpe, issues } = pipeline;
  const cycles = cyclesByCause(pipeline);
  const total = Object.values(cycles).reduce((sum, each) => sum + each, 0);
  const issued = issues.filter(({ cycle, pipe }) => cycle < NEVER && pipe !== "bus").length;
  const size = `${counted(issued, "instruction")} in ${counted(total, "cycle")}`;
  const badges = ranked(cycles).map(([cause, count]) => {
    const badge = stateBadge(cause, element("b", {}, withCommas(count)), ` ${CAUSES[cause].label}`);
    return Object.assign(badge, { title: percent(count, total) });
  });
  return [element("span", {}, element("b", {}, `CPE ${cpe.id}`), `: ${size}`), ...badges];
}

/** Scrolls only if the cell is out of sight, or under the headings that stay in place. */
function reveal(row, cell) {
  const box = byId("stages");
  const [left, top] = [row.firstChild.offsetWidth, box.querySelector("thead").offsetHeight];
  const [x, y] = [cell.offsetLeft - box.scrollLeft, row.offsetTop - box.scrollTop];
  if (x < left || x + cell.offsetWidth > box.clientWidth)
    box.scrollLeft = cell.offsetLeft - (left + box.clientWidth - cell.offsetWidth) / 2;
  if (y < top || y + row.offsetHeight > box.clientHeight)
    box.scrollTop = row.offsetTop - (top + box.clientHeight) / 2;
}

export const stages = {
  pipeline: null,
  issues: [],

  show(pipeline, issue, cycle) {
    if (pipeline !== this.pipeline) byId("summary").replaceChildren(...summaryOf(pipeline));
    if (!this.issues.includes(issue)) this.turnTo(pipeline, issue);
    const { tHead, tBodies } = byId("stages").firstChild;
    const place = Math.min(countUpTo(this.edges, cycle), this.edges.length - 1) + 1;
    const isWithin = this.edges[0] <= cycle && cycle < this.edges.at(-1);
    const [column, heading] = [
      byId("stages").querySelectorAll("col")[place],
      tHead.rows[0].cells[place],
    ];
    for (const each of byId("stages").querySelectorAll(".now")) each.classList.remove("now");
    for (const each of isWithin ? [column, heading] : []) each.classList.add("now");
    const awaited = issue.stalls.map(({ onIssue }) => onIssue);
    this.issues.forEach((each, row) => {
      tBodies[0].rows[row].className =
        each === issue ? "chosen" : awaited.includes(each) ? "awaited" : "";
    });
    reveal(tBodies[0].rows[this.issues.indexOf(issue)], heading);
  },

  turnTo(pipeline, { number }) {
    const first = number - 1 - ((number - 1) % PAGE_ISSUES);
    const issues = pipeline.issues.slice(first, first + PAGE_ISSUES);
    const edges = edgesOf(issues);
    const rows = issues.map((each) => {
      const name = element(
        "th",
        { title: each.at ?? each.function },
        element("small", {}, `#${each.number}`),
        each.text,
      );
      return element("tr", {}, name, element("td", {}, waitsOf(each)), ...cellsOf(each, edges));
    });
    const columns = element("colgroup", {}, ...range(edges.length + 1).map(() => element("col")));
    const parts = [columns, headOf(pipeline, edges), element("tbody", {}, ...rows)];
    byId("stages").replaceChildren(element("table", {}, ...parts));
    byId("stages").scrollTo(0, 0);
    byId("earlier").disabled = first === 0;
    byId("later").disabled = issues.at(-1) === pipeline.issues.at(-1);
    Object.assign(this, { pipeline, issues, edges });
  },

  /** The instruction of a row, and the cycle of the column at `x` of the window if it is in one. */
  thingAt(target, x) {
    const headings = [...byId("stages").querySelector("thead tr").cells].slice(2);
    const isHit = (cell) =>
      x < cell.getBoundingClientRect().right && x >= cell.getBoundingClientRect().left;
    const cycle = target.closest("th") ? undefined : this.edges[headings.findIndex(isHit)];
    return { issue: this.issues[target.closest("tbody tr")?.sectionRowIndex], cycle };
  },
};

byId("stage-key").append(
  stateBadge("compute", "P0"),
  " issues into that pipe ",
  element("span", { className: "state executing" }, "2"),
  " its result is under way. ×50 stands for 50 cycles.",
);
