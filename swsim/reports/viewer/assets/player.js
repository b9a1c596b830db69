// What is being shown, and the ways to change that.

import { byId, clamp, counted, countUpTo, withCommas } from "./basics.js";
import { busyArea, closeUp, isInArea, isWholeMesh, WHOLE_MESH } from "./layout.js";
import { mesh } from "./mesh.js";
import { packetDetails } from "./packet.js";
import { cpeDetails, overview, showLegend } from "./panel.js";
import {
  activityAt,
  changeCycles,
  cpes,
  fault,
  firstCycle,
  isDeadlocked,
  lastCycle,
  mpe,
  nearestStall,
} from "./replay.js";
import { listing } from "./source.js";
import { lastPosition, positionOf, timeAt } from "./timeline.js";
import { coresNamed, deadlockWaits, waitOf } from "./waits.js";

export const SPEEDS_CYCLES_PER_SECOND = [1, 2, 4, 8, 15, 30, 60, 120, 250, 500, 1000, 2500];
// A tab that was hidden goes on where it was left.
const LONGEST_FRAME_MS = 100;
// While playing, words stay this long: nobody reads faster, and laying them out costs half a frame.
const MIN_WORDS_MS = 120;

const firstOfLoop = coresNamed(fault?.loop ?? []).find((core) => core !== mpe);

export const player = {
  time: firstCycle,
  speed: SPEEDS_CYCLES_PER_SECOND.indexOf(lastPosition > 1000 ? 15 : 4),
  area: busyArea,
  cpe: null,
  packet: null,
  /** Whether the user chose the CPE, rather than a jump to its stall. */
  isFollowing: false,
  /** The animation frame that is due, while playing. */
  frame: null,
  described: {},

  get cycle() {
    return Math.floor(this.time);
  },

  goTo(cycle) {
    this.frame = cancelAnimationFrame(this.frame) ?? null;
    this.time = clamp(cycle, firstCycle, lastCycle);
    this.show();
  },

  goToChange(way) {
    const place =
      way > 0 ? countUpTo(changeCycles, this.cycle) : countUpTo(changeCycles, this.cycle - 1) - 1;
    this.goTo(changeCycles[place] ?? this.cycle);
  },

  stallAhead(way) {
    // With no CPE chosen, a stall that starts in this very cycle has not been looked at yet.
    const from = way > 0 && !this.cpe ? this.cycle - 1 : this.cycle;
    return nearestStall(this.isFollowing ? [this.cpe] : cpes, from, way);
  },

  goToStall(way) {
    const stall = this.stallAhead(way);
    if (!stall) return;
    this.choose({ cpe: stall.cpe }, this.isFollowing);
    this.goTo(stall.cycle);
  },

  playOrPause() {
    if (this.frame) return this.goTo(this.cycle);
    if (this.cycle === lastCycle) this.time = firstCycle;
    let lastMs = null;
    const advance = (nowMs) => {
      const seconds = Math.min(nowMs - (lastMs ?? nowMs), LONGEST_FRAME_MS) / 1000;
      const position = positionOf(this.time) + seconds * SPEEDS_CYCLES_PER_SECOND[this.speed];
      if (position >= lastPosition) return this.goTo(lastCycle);
      [lastMs, this.time, this.frame] = [nowMs, timeAt(position), requestAnimationFrame(advance)];
      this.show();
    };
    this.frame = requestAnimationFrame(advance);
    this.show();
  },

  changeSpeed(steps) {
    this.speed = clamp(this.speed + steps, 0, SPEEDS_CYCLES_PER_SECOND.length - 1);
    this.show();
  },

  choose({ cpe = null, packet = null }, isFollowing = Boolean(cpe)) {
    Object.assign(this, { cpe, packet, isFollowing });
    if (cpe && !isInArea(this.area, cpe)) this.zoomTo(closeUp(cpe));
    this.show();
  },

  chooseNext(kind, among, way) {
    const place = among.indexOf(this[kind]);
    this.choose({ [kind]: among.at(place < 0 ? Math.min(way, 0) : (place + way) % among.length) });
  },

  get otherArea() {
    return isWholeMesh(this.area)
      ? closeUp(this.cpe ?? cpes[this.packet?.source] ?? firstOfLoop)
      : WHOLE_MESH;
  },

  zoomTo(area) {
    this.area = area;
    mesh.fit(area);
    this.show();
  },

  show() {
    const { cycle, cpe, packet, speed, area, isFollowing } = this;
    const wait = cpe && waitOf(cpe, cycle);
    const ownArrows = wait?.on.map((to) => ({ from: cpe, to }));
    const arrows = ownArrows ?? (isDeadlocked(cycle) ? deadlockWaits() : []);
    const onMesh = arrows.filter(({ from, to }) => from !== mpe && to !== mpe);
    mesh.draw(this.time, cpe, packet ?? wait?.packet, onMesh);
    // The cursor stands in the middle of its cycle.
    const share = (positionOf(this.time) + 0.5) / (lastPosition + 1);
    byId("cursor").style.transform = `translateX(${100 * share}cqw)`;
    const now = { cpe, packet, speed, area, isFollowing, isPlaying: Boolean(this.frame) };
    const isChanged = Object.keys(now).some((key) => now[key] !== this.described[key]);
    const isDue = !this.frame || performance.now() - this.described.atMs >= MIN_WORDS_MS;
    if (!isChanged && !(isDue && cycle !== this.described.cycle)) return;
    this.described = { ...now, cycle, atMs: performance.now() };
    this.describe(wait);
  },

  describe(wait) {
    const { cycle, cpe, packet, area } = this;
    const texts = {
      cycle: withCommas(cycle),
      elapsed: firstCycle ? `+${withCommas(cycle - firstCycle)}` : "",
      speed: `${counted(SPEEDS_CYCLES_PER_SECOND[this.speed], "cycle")}/s`,
      shown: isWholeMesh(area) ? "" : `Close-up: ${area.rows * area.cols} of ${cpes.length} CPEs`,
      "play-word": this.frame ? "Pause" : "Play",
      "stall-word": this.isFollowing ? `Next stall of CPE ${cpe.id}` : "Next stall",
      "zoom-word": isWholeMesh(area) ? "Close-up" : "Whole mesh",
    };
    for (const [id, text] of Object.entries(texts))
      if (byId(id).textContent !== text) byId(id).textContent = text;
    byId("stall").disabled = !this.stallAhead(1);
    byId("zoom").disabled = isWholeMesh(area) && isWholeMesh(this.otherArea);
    Object.assign(byId("scrub"), { value: positionOf(cycle), ariaValueText: texts.cycle });
    showLegend(cycle);
    let details;
    if (packet) details = packetDetails(packet, cycle);
    else details = cpe ? cpeDetails(cpe, cycle, wait) : overview(cycle);
    byId("details").replaceChildren(...details.filter(Boolean));
    listing.show(cycle, packet ? packet.at : cpe && activityAt(cpe, cycle).at);
  },
};
