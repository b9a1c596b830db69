// What is being shown, and the ways to change that.

import { byId, clamp, counted, countUpTo, updateChildren, withCommas } from "./basics.js";
import { issueDetails } from "./instruction.js";
import { covers, issueAt, nearestPipelineStall, pipelines } from "./issues.js";
import { busyArea, closeUp, holdsAll, isWholeMesh, WHOLE_MESH } from "./layout.js";
import { mesh } from "./mesh.js";
import { packetDetails } from "./packet.js";
import { cpeDetails, overview, showLegend } from "./panel.js";
import { PLAIN_READING } from "./readings.js";
import {
  activityAt,
  changeCycles,
  cpes,
  cpesOfInterest,
  endsOf,
  fault,
  firstCycle,
  isDeadlocked,
  lastCycle,
  momentOf,
  mpe,
  nearestPacket,
  nearestStall,
  phaseStarts,
} from "./replay.js";
import {
  lastPosition,
  paceAt,
  positionOf,
  SPEEDS_CYCLES_PER_SECOND,
  STEPPING_SPEED,
  timeAt,
} from "./scale.js";
import { listing } from "./source.js";
import { stages } from "./stages.js";
import { coresNamed, deadlockWaits, waitOf } from "./waits.js";

// A tab that was hidden goes on where it was left.
const LONGEST_FRAME_MS = 100;
// While playing, words stay this long: nobody reads faster, and laying them out costs half a frame.
const MIN_WORDS_MS = 120;

const firstOfLoop = coresNamed(fault?.loop ?? []).find((core) => core !== mpe);

export const player = {
  time: firstCycle,
  /** In cycles a second, once the user has chosen one. */
  speed: null,
  area: busyArea,
  cpe: null,
  packet: null,
  /** How a packet's data is read. */
  type: PLAIN_READING,
  /** The one that is shown in place of the mesh, and the instruction last chosen in it. */
  pipeline: null,
  issue: null,
  /** Whether the user chose the CPE, rather than a jump to its stall. */
  isFollowing: false,
  /** The animation frame that is due, while playing. */
  frame: null,
  described: {},
  /** Called whenever the words have changed. */
  onChange: () => {},

  get cycle() {
    return Math.floor(this.time);
  },

  get pace() {
    const speed = this.speed ?? (this.pipeline && STEPPING_SPEED);
    return speed ? { speed, until: Infinity } : paceAt(positionOf(this.time));
  },

  get shownIssue() {
    if (!this.pipeline) return null;
    return this.issue && covers(this.issue, this.cycle)
      ? this.issue
      : issueAt(this.pipeline, this.cycle);
  },

  goTo(cycle) {
    this.frame = cancelAnimationFrame(this.frame) ?? null;
    this.time = clamp(cycle, firstCycle, lastCycle);
    this.show();
  },

  goToChange(way) {
    if (this.pipeline) return this.goToIssueBy(way);
    const place =
      way > 0 ? countUpTo(changeCycles, this.cycle) : countUpTo(changeCycles, this.cycle - 1) - 1;
    this.goTo(changeCycles[place] ?? this.cycle);
  },

  stallAhead(way) {
    if (this.pipeline) {
      const cycle = nearestPipelineStall(this.pipeline, this.cycle, way);
      return cycle === undefined ? null : { cpe: this.cpe, cycle };
    }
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

  goToPacket(packet) {
    if (!packet) return;
    this.showPipeline(null);
    this.choose({ packet });
    this.goTo(momentOf(packet));
  },

  packetAhead(way) {
    return nearestPacket(this.packet, this.cycle, way);
  },

  /** Of the chosen CPE, or else of the one whose phases the strip names. */
  phaseAhead(way) {
    const starts = phaseStarts(this.cpe ?? cpesOfInterest[0]);
    return way > 0
      ? starts.find((each) => each > this.cycle)
      : starts.findLast((each) => each < this.cycle);
  },

  goToIssue(issue, cycle = issue.start) {
    this.issue = issue;
    this.goTo(cycle);
  },

  goToIssueBy(count) {
    const { issues } = this.pipeline;
    this.goToIssue(issues[clamp(this.shownIssue.number - 1 + count, 0, issues.length - 1)]);
  },

  /** With none, the mesh. */
  showPipeline(pipeline = null) {
    if (pipeline === this.pipeline) return;
    Object.assign(this, { pipeline, issue: null });
    document.body.classList.toggle("pipeline", Boolean(pipeline));
    if (!pipeline) return this.zoomTo(this.area);
    this.choose({ cpe: pipeline.cpe });
    this.goTo(covers(pipeline, this.cycle) ? this.cycle : pipeline.start);
  },

  switchView() {
    const chosen = pipelines.find(({ cpe }) => cpe === this.cpe);
    this.showPipeline(this.pipeline ? null : (chosen ?? pipelines[0]));
  },

  playOrPause() {
    if (this.frame) return this.goTo(this.cycle);
    if (this.cycle === lastCycle) this.time = firstCycle;
    let lastMs = null;
    const advance = (nowMs) => {
      const seconds = Math.min(nowMs - (lastMs ?? nowMs), LONGEST_FRAME_MS) / 1000;
      const { speed, until } = this.pace;
      const position = Math.min(positionOf(this.time) + seconds * speed, until);
      if (position >= lastPosition) return this.goTo(lastCycle);
      [lastMs, this.time, this.frame] = [nowMs, timeAt(position), requestAnimationFrame(advance)];
      this.show();
    };
    this.frame = requestAnimationFrame(advance);
    this.show();
  },

  changeSpeed(steps) {
    const speeds = SPEEDS_CYCLES_PER_SECOND;
    this.speed = speeds[clamp(speeds.indexOf(this.pace.speed) + steps, 0, speeds.length - 1)];
    this.show();
  },

  choose({ cpe = null, packet = null }, isFollowing = Boolean(cpe)) {
    Object.assign(this, { cpe, packet, isFollowing });
    const area = this.areaWithChoice(this.area);
    if (area !== this.area) this.zoomTo(area);
    this.show();
  },

  chooseNext(kind, among, way) {
    const place = among.indexOf(this[kind]);
    this.choose({ [kind]: among.at(place < 0 ? Math.min(way, 0) : (place + way) % among.length) });
  },

  /** The chosen CPE, and the ends of the chosen packet. */
  get chosenCpes() {
    return [this.cpe ?? [], this.packet ? endsOf(this.packet) : []].flat();
  },

  get closeUp() {
    return closeUp(this.chosenCpes.length ? this.chosenCpes : [firstOfLoop ?? []].flat());
  },

  /** `area`, unless that leaves out something that is chosen. */
  areaWithChoice(area) {
    return holdsAll(area, this.chosenCpes) ? area : this.closeUp;
  },

  get otherArea() {
    return isWholeMesh(this.area) ? this.closeUp : WHOLE_MESH;
  },

  zoomTo(area) {
    this.area = area;
    if (!this.pipeline) mesh.fit(area);
    this.show();
  },

  show() {
    const { cycle, cpe, packet, speed, area, isFollowing, type, pipeline, issue } = this;
    const wait = cpe && waitOf(cpe, cycle);
    const ownArrows = wait?.on.map((to) => ({ from: cpe, to }));
    const arrows = ownArrows ?? (isDeadlocked(cycle) ? deadlockWaits() : []);
    const onMesh = arrows.filter(({ from, to }) => from !== mpe && to !== mpe);
    if (!pipeline) mesh.draw(this.time, cpe, packet ?? wait?.packet, onMesh);
    // The cursor stands in the middle of its cycle.
    const share = (positionOf(this.time) + 0.5) / (lastPosition + 1);
    byId("cursor").style.transform = `translateX(${100 * share}cqw)`;
    const now = { cpe, packet, speed, area, isFollowing, type, pipeline, issue };
    now.isPlaying = Boolean(this.frame);
    const isChanged = Object.keys(now).some((key) => now[key] !== this.described[key]);
    const isDue = !this.frame || performance.now() - this.described.atMs >= MIN_WORDS_MS;
    if (!isChanged && !(isDue && cycle !== this.described.cycle)) return;
    this.described = { ...now, cycle, atMs: performance.now() };
    this.labelControls();
    this.describe(wait);
    this.onChange();
  },

  labelControls() {
    const { cycle, cpe, area, pipeline } = this;
    const texts = {
      cycle: withCommas(cycle),
      elapsed: firstCycle ? `+${withCommas(cycle - firstCycle)}` : "",
      speed: `${counted(this.pace.speed, "cycle")}/s`,
      shown: isWholeMesh(area) ? "" : `Close-up: ${area.rows * area.cols} of ${cpes.length} CPEs`,
      "play-word": this.frame ? "Pause" : "Play",
      "stall-word": this.isFollowing && !pipeline ? `Next stall of CPE ${cpe.id}` : "Next stall",
      "zoom-word": isWholeMesh(area) ? "Close-up" : "Whole mesh",
      "switch-word": pipeline ? "Mesh" : "Pipeline",
    };
    for (const [id, text] of Object.entries(texts))
      if (byId(id).textContent !== text) byId(id).textContent = text;
    byId("stall").disabled = !this.stallAhead(1);
    byId("packet").disabled = !this.packetAhead(1);
    byId("phase").disabled = this.phaseAhead(1) === undefined;
    byId("zoom").disabled = Boolean(pipeline) || (isWholeMesh(area) && isWholeMesh(this.otherArea));
    Object.assign(byId("scrub"), { value: positionOf(cycle), ariaValueText: texts.cycle });
  },

  describe(wait) {
    const { cycle, cpe, packet, pipeline, shownIssue } = this;
    if (pipeline) {
      stages.show(pipeline, shownIssue, cycle);
      updateChildren(byId("details"), issueDetails(pipeline, shownIssue, cycle));
      return listing.showIssue(pipeline, shownIssue);
    }
    showLegend(cycle);
    let details;
    if (packet) details = packetDetails(packet, cycle, this.type);
    else details = cpe ? cpeDetails(cpe, cycle, wait) : overview(cycle);
    updateChildren(byId("details"), details.filter(Boolean));
    listing.show(cycle, packet ? packet.at : cpe && activityAt(cpe, cycle).at);
  },
};
