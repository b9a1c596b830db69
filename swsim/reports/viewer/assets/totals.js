// The cycles of the whole run by cause, for one CPE or for all the busy ones.

import { CAUSES, counted, element, percent, tableRow, withCommas } from "./basics.js";
import { cpesOfInterest, forEachSpan } from "./replay.js";

const tables = new Map();

/** Pairs of a cause and its cycles, the largest first. */
export const ranked = (cycles) => Object.entries(cycles).sort((one, other) => other[1] - one[1]);

function tableOf(group) {
  const cycles = {};
  for (const cpe of group) {
    forEachSpan(cpe, ({ cause, word }, start, end) => {
      if (word !== "not traced") cycles[cause] = (cycles[cause] ?? 0) + end - start;
    });
  }
  const total = Object.values(cycles).reduce((sum, each) => sum + each, 0);
  const rows = ranked(cycles).map(([cause, count]) => {
    const { label, fill } = CAUSES[cause];
    const bar = element("i", { style: `width:${(100 * count) / total}%;background:${fill}` });
    return tableRow(element("th", {}, label), withCommas(count), percent(count, total), bar);
  });
  const whose = group.length > 1 ? counted(group.length, "CPE") : `CPE ${group[0].id}`;
  const caption = element("caption", {}, `All the cycles of ${whose}`);
  return total ? element("table", { id: "totals" }, caption, ...rows) : null;
}

/** Of this CPE, or without one, of the busy CPEs together. */
export function totalsTable(cpe) {
  if (!tables.has(cpe)) tables.set(cpe, tableOf(cpe ? [cpe] : cpesOfInterest));
  return tables.get(cpe)?.cloneNode(true);
}
