"""The packet engine: every step of every island runs on the simulator, and is timed there."""

from functools import partial

import numpy as np

from hpga.algorithms.state import Integers, MigrantBuffers, Snapshot
from hpga.algorithms.steps import PHASES, Algorithm, Stage, Step, Superstep
from hpga.engines.engine import Charges
from hpga.engines.island import SimulatedIsland
from swsim.internal import StepCost, TracedTimeline, Tracer


class PacketEngine:
    """An `Engine` with a simulation for each island. `capacity` is the most immigrants at once."""

    threads = 1

    def __init__(self, algorithm: Algorithm, islands: range, capacity: int) -> None:
        self._algorithm, plan = algorithm, algorithm.plan
        self._cpes, self._is_first = plan.machine.mesh.size, plan.placement.is_first(islands)
        self._has_stopped = False
        core_groups = plan.placement.core_groups_of(islands).tolist()
        self._islands = [
            SimulatedIsland(algorithm, number, core_group=core_group)
            for number, core_group in zip(islands, core_groups, strict=True)
        ]
        size = plan.settings.migration.size
        self.buffers = MigrantBuffers.blank(len(islands), size, capacity, plan.record_bytes)
        self._supersteps: list[Integers] = []
        self._charges = Charges.blank(0, len(islands), self._cpes)

    def follow(self, superstep: Superstep, generation: int) -> None:
        """Simulate these stages on each island in turn."""
        self._supersteps.append(np.zeros(self._charges.supersteps.shape[1:], np.int64))
        for place in range(len(self._islands)):
            for stage in superstep:
                self._follow_stage(stage, place, generation)
        self._has_stopped = Stage.STOP in superstep

    def charges(self) -> list[Charges]:
        """What the steps since the last call took."""
        charges, self._charges = self._charges, Charges.blank(0, len(self._islands), self._cpes)
        charges.supersteps, self._supersteps = np.array(self._supersteps), []
        return [charges]

    def snapshot(self) -> Snapshot:
        """Read the islands out of their simulated memories."""
        snapshot = self._algorithm.plan.blank_snapshot(len(self._islands))
        for place, island in enumerate(self._islands):
            for core in (island.mpe_state, *island.cells):
                core.capture(snapshot.of_island(place))
            if self._has_stopped:
                island.mpe_state.collect(snapshot.of_island(place))
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        """Write the islands into their simulated memories."""
        for place, island in enumerate(self._islands):
            for core in (island.mpe_state, *island.cells):
                core.restore(snapshot.of_island(place))

    def close(self) -> None:
        """Abandon the simulations."""
        for island in self._islands:
            island.close()

    def _follow_stage(self, stage: Stage, place: int, generation: int) -> None:
        mpe_state, buffers = self._islands[place].mpe_state, self.buffers
        if stage is Stage.EMIGRATE:
            for turn in range(buffers.departures[place]):
                self._take_turn(stage, place, generation, turn)
                buffers.emigrants[place, turn] = mpe_state.emigrant
        elif stage is Stage.IMMIGRATE:
            for turn in range(buffers.arrivals[place]):
                mpe_state.immigrant[:] = buffers.immigrants[place, turn]
                self._take_turn(stage, place, generation, turn)
        else:
            self._take_turn(stage, place, generation, 0)

    def _take_turn(self, stage: Stage, place: int, generation: int, turn: int) -> None:
        island = self._islands[place]
        for step in self._algorithm.steps[stage]:
            if turn < step.first_turn or (step.only_if and not island.fact(step.only_if)):
                continue
            if stage.is_per_core_group and not self._is_first[place]:
                island.run(step, generation)  # The first island of its core group pays for this.
                continue
            cost, phase = self._time(step, place, generation, turn), PHASES.index(step.phase)
            self._supersteps[-1][:, place] += cost.elapsed
            self._charges.by_phase[phase, place] += cost.elapsed.cycles
            self._charges.ledger[phase] += cost.ledger
            self._charges.add_counters(step.phase, cost.counters)
            self._charges.tallies += cost.tallies
            self._charges.add_routines(cost.routines, 1)

    def _time(self, step: Step, place: int, generation: int, turn: int) -> StepCost:
        return self._islands[place].run(step, generation, turn)


class TracedEngine(PacketEngine):
    """The same under a tracer, with every step at its place on the run's own `timeline`."""

    def __init__(self, algorithm: Algorithm, islands: range, capacity: int, tracer: Tracer) -> None:
        super().__init__(algorithm, islands, capacity)
        machine, placement = algorithm.plan.machine, algorithm.plan.placement
        self._representatives: list[int] = placement.representatives(islands, machine).tolist()
        self.timeline = TracedTimeline(machine, placement.homes, placement.width, tracer)
        self.timeline.phase = PHASES[0]

    def _time(self, step: Step, place: int, generation: int, turn: int) -> StepCost:
        island = self._islands[place]
        if step.phase != "swap":  # Messages belong to the phase of the step that they serve.
            self.timeline.phase = step.phase
        # Like its cost, a shared step's critical path depends only on its key and its routes.
        kind = step, island.fact(step.key) if step.key else 0, self._representatives[place]
        run_step = partial(
            self.timeline.run_step,
            kind=None if step.count else kind,
            involves_mpe=bool(step.on_mpe),
        )
        return island.run(step, generation, turn, run_step=run_step)
