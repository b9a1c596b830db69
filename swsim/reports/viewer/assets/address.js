// The page's address, as in #cycle=17510&cpe=1. It opens a moment, and follows what is shown.

import { covers, pipelines } from "./issues.js";
import { areaAround, busyArea, isSameArea, isWholeMesh, WHOLE_MESH } from "./layout.js";
import { player } from "./player.js";
import { PLAIN_READING, READINGS } from "./readings.js";
import { cols, cpes, fault, firstCycle, lastCycle, momentOf, packets } from "./replay.js";

// Browsers refuse a page that changes its address several times a second.
const ADDRESS_MS = 320;

/** "in", "out", or the ids of two corners, as in "9-27". */
function areaNamed(name) {
  const corners = name?.split("-").map((id) => cpes[id]);
  if (corners?.length === 2 && corners.every(Boolean))
    return areaAround(corners, { rows: 1, cols: 1 });
  if (name === "in") return player.closeUp;
  if (name === "out") return WHOLE_MESH;
  return player.areaWithChoice(busyArea);
}

function nameOf(area) {
  if (isSameArea(area, player.areaWithChoice(busyArea))) return null;
  if (isWholeMesh(area)) return "out";
  if (isSameArea(area, player.closeUp)) return "in";
  const corner = area.top * cols + area.left;
  return `${corner}-${corner + (area.rows - 1) * cols + area.cols - 1}`;
}

/** Whatever is missing or out of range has its default. */
export function openAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const number = (name) => parseInt(asked.get(name)?.replaceAll(",", ""), 10);
  const packet = packets[number("packet") - 1];
  const pipeline = pipelines.find(({ cpe }) => cpe.id === number("pipeline"));
  const issue = pipeline?.issues[number("instruction") - 1];
  player.type = Object.hasOwn(READINGS, asked.get("as")) ? asked.get("as") : PLAIN_READING;
  player.choose({ cpe: cpes[number("cpe")], packet });
  player.showPipeline(pipeline);
  player.zoomTo(areaNamed(asked.get("zoom")));
  player.issue = issue;
  let cycle = fault && fault.cycle !== null ? lastCycle : firstCycle;
  if (pipeline && (issue || !covers(pipeline, cycle))) cycle = (issue ?? pipeline).start;
  else if (packet) cycle = momentOf(packet);
  player.goTo(Number.isNaN(number("cycle")) ? cycle : number("cycle"));
}

function writeAddress() {
  const { cycle, cpe, packet, type, area, pipeline } = player;
  const parts = {
    cycle,
    cpe: cpe?.id,
    packet: packet?.number,
    as: type === PLAIN_READING ? null : type,
    zoom: nameOf(area),
    pipeline: pipeline?.cpe.id,
    instruction: player.shownIssue?.number,
  };
  const given = Object.entries(parts).filter(([, value]) => (value ?? null) !== null);
  // It replaces the entry, so that Back leaves the page and does not undo each step.
  history.replaceState(null, "", `#${new URLSearchParams(given)}`);
}

let isDue = false;

export function updateAddress() {
  // A notebook's frame has no address of its own.
  if (isDue || location.protocol === "about:") return;
  isDue = true;
  setTimeout(() => {
    isDue = false;
    writeAddress();
  }, ADDRESS_MS);
}
