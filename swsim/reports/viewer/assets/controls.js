// Buttons, keys, the mouse and the address, each wired to the player.

import { byId } from "./basics.js";
import { labelsSenders } from "./chips.js";
import { closeUp, WHOLE_MESH } from "./layout.js";
import { mesh } from "./mesh.js";
import { showLegend } from "./panel.js";
import { player } from "./player.js";
import {
  busyCpes,
  cpes,
  fault,
  firstCycle,
  lastCycle,
  packets,
  packetsUnderWay,
} from "./replay.js";
import { listing } from "./source.js";
import { drawTimeline, lastPosition, timeAt } from "./timeline.js";

const ACTIONS = {
  first: () => player.goTo(firstCycle),
  back: (isShifted) => (isShifted ? player.goToChange(-1) : player.goTo(player.cycle - 1)),
  play: () => player.playOrPause(),
  step: (isShifted) => (isShifted ? player.goToChange(1) : player.goTo(player.cycle + 1)),
  last: () => player.goTo(lastCycle),
  stall: (isShifted) => player.goToStall(isShifted ? -1 : 1),
  slower: () => player.changeSpeed(-1),
  faster: () => player.changeSpeed(1),
  zoom: () => player.zoomTo(player.otherArea),
  help: () => byId("keys").showModal(),
};
const chooseCpe = (way) => player.chooseNext("cpe", busyCpes.length ? busyCpes : cpes, way);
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
  "-": ACTIONS.slower,
  "+": ACTIONS.faster,
  "=": ACTIONS.faster,
  z: ACTIONS.zoom,
  "?": ACTIONS.help,
  arrowdown: () => chooseCpe(1),
  arrowup: () => chooseCpe(-1),
  p: (isShifted) => player.chooseNext("packet", packetsUnderWay(player.cycle), isShifted ? -1 : 1),
  escape: () => player.choose({}),
};

/** As in #cycle=17510&cpe=1. Whatever is missing or out of range keeps its default. */
function openAddress() {
  const asked = new URLSearchParams(location.hash.slice(1));
  const number = (name) => parseInt(asked.get(name)?.replaceAll(",", ""), 10);
  const cpe = cpes[number("cpe")];
  player.choose({ cpe, packet: packets[number("packet") - 1] });
  if (asked.has("zoom")) player.zoomTo(asked.get("zoom") === "in" ? closeUp(cpe) : WHOLE_MESH);
  const openingCycle = fault && fault.cycle !== null ? lastCycle : firstCycle;
  player.goTo(Number.isNaN(number("cycle")) ? openingCycle : number("cycle"));
}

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
  event.preventDefault();
  action(event.shiftKey);
});
// Firefox would click the focused button as well, when Space comes up.
addEventListener(
  "keyup",
  (event) => event.key === " " && !byId("keys").open && event.preventDefault(),
);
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
  if (target.matches("button")) player.choose({ packet: packets[target.value - 1] });
});
addEventListener("hashchange", openAddress);
addEventListener("resize", fitWindow);
new ResizeObserver(() => listing.scrollTo(listing.focusedAt)).observe(byId("lines"));

byId("label").textContent = labelsSenders ? "its sender's id" : "its number";
// The legend takes its room first, so that the canvas is measured at its final size.
showLegend(firstCycle);
fitWindow();
openAddress();
