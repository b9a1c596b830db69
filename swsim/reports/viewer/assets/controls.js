// Buttons, keys and the mouse, each wired to the player.

import { openAddress, updateAddress } from "./address.js";
import { byId, darkScheme } from "./basics.js";
import { labelsSenders } from "./chips.js";
import { covers, pipelines } from "./issues.js";
import { mesh } from "./mesh.js";
import { showLegend } from "./panel.js";
import { player } from "./player.js";
import {
  cpesOfInterest,
  firstCycle,
  lastCycle,
  packets,
  packetsUnderWay,
  phaseStarts,
} from "./replay.js";
import { lastPosition, timeAt } from "./scale.js";
import { listing } from "./source.js";
import { PAGE_ISSUES, stages } from "./stages.js";
import { drawTimeline } from "./timeline.js";

const wayOf = (isShifted) => (isShifted ? -1 : 1);
const ACTIONS = {
  first: () => player.goTo(firstCycle),
  back: (isShifted) => (isShifted ? player.goToChange(-1) : player.goTo(player.cycle - 1)),
  play: () => player.playOrPause(),
  step: (isShifted) => (isShifted ? player.goToChange(1) : player.goTo(player.cycle + 1)),
  last: () => player.goTo(lastCycle),
  stall: (isShifted) => player.goToStall(wayOf(isShifted)),
  packet: (isShifted) => player.goToPacket(player.packetAhead(wayOf(isShifted))),
  phase: (isShifted) => player.goTo(player.phaseAhead(wayOf(isShifted)) ?? player.cycle),
  switch: () => player.switchView(),
  earlier: () => player.goToIssueBy(-PAGE_ISSUES),
  later: () => player.goToIssueBy(PAGE_ISSUES),
  slower: () => player.changeSpeed(-1),
  faster: () => player.changeSpeed(1),
  zoom: () => player.zoomTo(player.otherArea),
  help: () => byId("keys").showModal(),
};
/** What the panel's buttons do with their values, by their names. */
const CHOICES = {
  packet: (number) => player.choose({ packet: packets[number - 1] }),
  hop: (number) => player.goToPacket(packets[number - 1]),
  issue: (number) => player.goToIssue(player.pipeline.issues[number - 1]),
  pipeline: (id) => player.showPipeline(pipelines.find(({ cpe }) => cpe.id === Number(id))),
  type: (type) => Object.assign(player, { type }).show(),
};
const chooseNext = (way) =>
  player.pipeline ? player.goToIssueBy(way) : player.chooseNext("cpe", cpesOfInterest, way);
const KEYS = {
  home: ACTIONS.first,
  end: ACTIONS.last,
  arrowleft: ACTIONS.back,
  arrowright: ACTIONS.step,
  // These two are what a presenter's clicker sends.
  pageup: ACTIONS.back,
  pagedown: ACTIONS.step,
  " ": ACTIONS.play,
  s: ACTIONS.stall,
  n: ACTIONS.packet,
  f: ACTIONS.phase,
  i: ACTIONS.switch,
  "-": ACTIONS.slower,
  "+": ACTIONS.faster,
  "=": ACTIONS.faster,
  z: ACTIONS.zoom,
  "?": ACTIONS.help,
  arrowdown: () => chooseNext(1),
  arrowup: () => chooseNext(-1),
  p: (isShifted) =>
    player.pipeline || player.chooseNext("packet", packetsUnderWay(player.cycle), wayOf(isShifted)),
  escape: () => (player.pipeline ? player.showPipeline(null) : player.choose({})),
};

function fitWindow() {
  drawTimeline();
  player.zoomTo(player.area);
}

for (const [id, action] of Object.entries(ACTIONS)) {
  byId(id).addEventListener("click", (event) => action(event.shiftKey));
}
addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  if (!action || event.ctrlKey || event.metaKey || event.altKey || byId("keys").open) return;
  if (event.key === " " && event.target.matches("button:enabled")) return;
  event.preventDefault();
  action(event.shiftKey);
});
byId("scrub").max = lastPosition;
byId("scrub").addEventListener("input", ({ target }) =>
  player.goTo(Math.round(timeAt(Number(target.value)))),
);
byId("mesh").addEventListener("pointerdown", (event) =>
  player.choose(mesh.thingAt(event.offsetX, event.offsetY)),
);
byId("mesh").addEventListener("pointermove", (event) => {
  const { cpe, packet } = mesh.thingAt(event.offsetX, event.offsetY);
  event.target.style.cursor = cpe || packet ? "pointer" : "";
});
byId("details").addEventListener("click", ({ target }) => {
  if (target.matches("button")) CHOICES[target.name](target.value);
});
byId("stages").addEventListener("click", ({ target, clientX }) => {
  const { issue, cycle } = stages.thingAt(target, clientX);
  if (issue) player.goToIssue(issue, covers(issue, cycle) ? cycle : issue.start);
  else if (cycle !== undefined) player.goTo(cycle);
});
addEventListener("hashchange", openAddress);
addEventListener("resize", fitWindow);
// The canvases take their colours once. The address brings the same moment back.
darkScheme.addEventListener("change", () => location.reload());
// Words that wrap take room from the mesh, with no change to the window.
new ResizeObserver(() => player.zoomTo(player.area)).observe(byId("stage"));
new ResizeObserver(() => listing.scrollTo(listing.focusedAt)).observe(byId("lines"));

byId("label").textContent = labelsSenders ? "its sender's id" : "its number";
byId("packet").hidden = !packets.length;
byId("phase").hidden = !cpesOfInterest.some((cpe) => phaseStarts(cpe).at(-1) > firstCycle);
byId("switch").hidden = !pipelines.length;
// The legend takes its room first, so that the canvas is measured at its final size.
showLegend(firstCycle);
fitWindow();
openAddress();
player.zoomTo(player.area);
player.onChange = updateAddress;
