"""The packet engine: every step of every island runs on the simulator, and is timed there."""

import numpy as np

from hpga.algorithms.state import Integers, MigrantBuffers, Snapshot
from hpga.algorithms.steps import PHASES, Algorithm, Stage, Step, Superstep
from hpga.engines.engine import Bill
from hpga.engines.island import SimulatedIsland, StepCost


class PacketEngine:
    threads = 1

    def __init__(self, algorithm: Algorithm, islands: range, capacity: int) -> None:
        self._algorithm, plan = algorithm, algorithm.plan
        self._cpes, self._is_first = plan.machine.mesh.size, plan.placement.is_first(islands)
        self._has_stopped = False
        self._core_groups: list[int] = plan.placement.core_groups_of(islands).tolist()
        self._islands = [
            SimulatedIsland(algorithm, number, core_group=core_group)
            for number, core_group in zip(islands, self._core_groups, strict=True)
        ]
        size = plan.settings.migration.size
        self.buffers = MigrantBuffers.blank(len(islands), size, capacity, plan.record_bytes)
        self._supersteps: list[Integers] = []
        self._bill = Bill.blank(0, len(islands), self._cpes)

    def follow(self, superstep: Superstep, generation: int) -> None:
        self._supersteps.append(np.zeros((2, len(self._islands)), np.int64))
        for place in range(len(self._islands)):
            for part in superstep:
                self._follow_part(part, place, generation)
        self._has_stopped = Stage.STOP in superstep

    def bills(self) -> list[Bill]:
        bill, self._bill = self._bill, Bill.blank(0, len(self._islands), self._cpes)
        bill.supersteps, self._supersteps = np.array(self._supersteps), []
        return [bill]

    def snapshot(self) -> Snapshot:
        snapshot = self._algorithm.plan.blank_snapshot(len(self._islands))
        for place, island in enumerate(self._islands):
            for core in (island.manager, *island.cells):
                core.capture(snapshot.of_island(place))
            if self._has_stopped:
                island.manager.collect(snapshot.of_island(place))
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        for place, island in enumerate(self._islands):
            for core in (island.manager, *island.cells):
                core.restore(snapshot.of_island(place))

    def close(self) -> None:
        for island in self._islands:
            island.close()

    def _follow_part(self, part: Stage, place: int, generation: int) -> None:
        manager, buffers = self._islands[place].manager, self.buffers
        if part is Stage.EMIGRATE:
            for turn in range(buffers.departures[place]):
                self._take_turn(part, place, generation, turn)
                buffers.emigrants[place, turn] = manager.emigrant
        elif part is Stage.IMMIGRATE:
            for turn in range(buffers.arrivals[place]):
                manager.immigrant[:] = buffers.immigrants[place, turn]
                self._take_turn(part, place, generation, turn)
        else:
            self._take_turn(part, place, generation, 0)

    def _take_turn(self, part: Stage, place: int, generation: int, turn: int) -> None:
        island = self._islands[place]
        for step in self._algorithm.steps[part]:
            if turn < step.first_turn or (step.only_if and not island.fact(step.only_if)):
                continue
            if part.is_per_core_group and not self._is_first[place]:
                island.run(step, generation)  # The first island of its core group pays for this.
                continue
            cost, phase = self._time(step, place, generation, turn), PHASES.index(step.phase)
            self._supersteps[-1][:, place] += cost.cycles, cost.assumed_cycles
            self._bill.by_phase[phase, place] += cost.cycles
            self._bill.ledger[phase] += cost.ledger
            self._bill.packets_sent += cost.packets_sent
            self._bill.exchange_packets += cost.exchange_packets

    def _time(self, step: Step, place: int, generation: int, turn: int) -> StepCost:
        return self._islands[place].run(step, generation, turn)
