// The program's text, with a count of the CPEs that are on each line.

import { byId, element, stateBadge } from "./basics.js";
import { activityAt, cpes, mpe, siteOf, sourceLines } from "./replay.js";

const [firstFile] = [...cpes, mpe]
  .flatMap((core) => core.activities.find(({ at }) => at && sourceLines.has(siteOf(at).file)) ?? [])
  .map(({ at }) => siteOf(at).file);

export const listing = {
  file: null,
  /** The pipeline whose instructions stand beside the lines, if any. */
  pipeline: null,
  marked: [],
  focusedAt: null,

  /** `chosenAt` is the line to highlight. Without one, the listing follows the most CPEs. */
  show(cycle, chosenAt) {
    const counts = new Map();
    for (const { at, cause } of cpes.map((cpe) => activityAt(cpe, cycle))) {
      if (!at) continue;
      const here = counts.get(at) ?? counts.set(at, { at, total: 0, byCause: {} }).get(at);
      here.total++;
      here.byCause[cause] = (here.byCause[cause] ?? 0) + 1;
    }
    const [busiest] = [...counts.values()].sort((one, other) => other.total - one.total);
    const focusedAt = chosenAt ?? busiest?.at ?? this.focusedAt;
    this.open(focusedAt ? siteOf(focusedAt).file : firstFile);
    for (const { at, byCause } of counts.values()) {
      const badges = Object.entries(byCause).map(([cause, count]) => stateBadge(cause, count));
      this.mark(at, "occupied")?.lastChild.append(...badges);
    }
    if (chosenAt) this.mark(chosenAt, "chosen");
    if (focusedAt !== this.focusedAt) this.scrollTo(focusedAt);
    this.focusedAt = focusedAt;
  },

  /** Each line with its instructions. One of the library shows the line that called it. */
  showIssue(pipeline, issue) {
    const { at } = pipeline.issues.findLast((each) => each.number <= issue.number && each.at) ?? {};
    this.open(at ? siteOf(at).file : firstFile, pipeline);
    const row = at && this.mark(at, "chosen");
    for (const each of byId("lines").querySelectorAll(".now")) each.className = "";
    const own = [...(row?.lastChild.children ?? [])].find(
      (each) => each.textContent === issue.text,
    );
    own?.classList.add("now");
    this.focusedAt = at;
    this.reveal(own ?? row);
  },

  /** With no line marked. */
  open(file, pipeline = null) {
    for (const row of this.marked.splice(0)) {
      row.className = "line";
      if (!this.pipeline) row.lastChild.replaceChildren();
    }
    if (file === this.file && pipeline === this.pipeline) return;
    Object.assign(this, { file, pipeline, focusedAt: null });
    const beside = Map.groupBy(pipeline?.instructions ?? [], ({ at }) => at);
    byId("file").textContent = file ?? "No line of the program takes any time.";
    const rowOf = (text, place) => {
      // Half the indentation leaves more of a narrow panel to the code.
      const style = `--indent:${(text.length - text.trimStart().length) / 2}ch`;
      const texts = new Set(beside.get(`${file}:${place + 1}`)?.map((each) => each.text));
      const parts = [
        element("span", {}, place + 1),
        element("code", { style }, text.trim()),
        element("span", {}, ...[...texts].map((each) => element("samp", {}, each))),
      ];
      return element("div", { className: "line" }, ...parts);
    };
    byId("lines").replaceChildren(...(sourceLines.get(file) ?? []).map(rowOf));
  },

  rowAt(at) {
    const { file, line } = siteOf(at);
    return file === this.file ? byId("lines").children[line - 1] : undefined;
  },

  mark(at, className) {
    const row = this.rowAt(at);
    row?.classList.add(className);
    if (row) this.marked.push(row);
    return row;
  },

  scrollTo(at) {
    this.reveal(byId("lines").querySelector(".now") ?? (at && this.rowAt(at)));
  },

  /** Only if it is out of sight, so that the text holds still while stepping. */
  reveal(row) {
    const box = byId("lines");
    if (!row) return;
    const top = row.offsetTop - box.scrollTop;
    if (top < 0 || top + 2 * row.offsetHeight > box.clientHeight) {
      box.scrollTop = row.offsetTop - (box.clientHeight - row.offsetHeight) / 2;
    }
  },
};
