// The program's text, with a count of the CPEs that are on each line.

import { byId, element, stateBadge } from "./basics.js";
import { activityAt, cpes, siteOf, sourceLines } from "./replay.js";

export const listing = {
  file: null,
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
    this.open(focusedAt ? siteOf(focusedAt).file : sourceLines.keys().next().value);
    for (const row of this.marked.splice(0)) {
      row.className = "line";
      row.lastChild.replaceChildren();
    }
    for (const { at, byCause } of counts.values()) {
      const badges = Object.entries(byCause).map(([cause, count]) => stateBadge(cause, count));
      this.mark(at, "occupied")?.lastChild.append(...badges);
    }
    if (chosenAt) this.mark(chosenAt, "chosen");
    if (focusedAt !== this.focusedAt) this.scrollTo(focusedAt);
    this.focusedAt = focusedAt;
  },

  open(file) {
    if (file === this.file) return;
    this.file = file;
    byId("file").textContent = file ?? "";
    const rowOf = (text, place) => {
      // Half the indentation leaves more of a narrow panel to the code.
      const style = `--indent:${(text.length - text.trimStart().length) / 2}ch`;
      const parts = [
        element("span", {}, place + 1),
        element("code", { style }, text.trim()),
        element("span", {}),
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

  /** Only if the line is out of sight, so that the text holds still while stepping. */
  scrollTo(at) {
    const [box, row] = [byId("lines"), at && this.rowAt(at)];
    if (!row) return;
    const top = row.offsetTop - box.scrollTop;
    if (top < 0 || top + 2 * row.offsetHeight > box.clientHeight) {
      box.scrollTop = row.offsetTop - (box.clientHeight - row.offsetHeight) / 2;
    }
  },
};
