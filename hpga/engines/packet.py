"""The packet engine: every step of every island runs on the simulator, and is timed there."""

import numpy as np

from hpga.algorithms.steps import PHASES, Algorithm, Integers, Leg, Part, Snapshot, Standing, Step
from hpga.engines.engine import Bill
from hpga.engines.island import SimulatedIsland, StepCost


class PacketEngine:
    threads = 1

    def __init__(self, algorithm: Algorithm, islands: range) -> None:
        self._algorithm, self._cpes = algorithm, algorithm.machine.mesh.size
        self._is_first = algorithm.placement.is_first(islands)
        self._has_stopped = False
        self._core_groups: list[int] = algorithm.placement.core_group_of(np.array(islands)).tolist()
        self._islands = [
            SimulatedIsland(algorithm, number, core_group=core_group)
            for number, core_group in zip(islands, self._core_groups, strict=True)
        ]
        shape = (2, len(islands), algorithm.migrant_bytes)
        self.emigrants, self.immigrants = np.zeros(shape, np.uint8)
        self._legs: list[Integers] = []
        self._bill = Bill.blank(0, len(islands), self._cpes)

    def follow(self, leg: Leg, generation: int) -> None:
        self._legs.append(np.zeros((2, len(self._islands)), np.int64))
        for place, island in enumerate(self._islands):
            island.manager.immigrant[:] = self.immigrants[place]
            for part in leg:
                self._follow_part(part, place, generation)
            self.emigrants[place] = island.manager.emigrant
        self._has_stopped = Part.STOP in leg

    def bills(self) -> list[Bill]:
        bill, self._bill = self._bill, Bill.blank(0, len(self._islands), self._cpes)
        bill.legs, self._legs = np.array(self._legs), []
        return [bill]

    def standing(self) -> Standing:
        cells = [cell for island in self._islands for cell in island.cells]
        shape = (len(self._islands), self._cpes)
        return Standing(
            np.fmin.reduce(np.reshape([cell.best_value for cell in cells], shape), axis=1),
            np.reshape([cell.fitness for cell in cells], shape),
            np.array([cell.evaluations for cell in cells], np.int64).reshape(shape).sum(axis=1),
        )

    def snapshot(self) -> Snapshot:
        snapshot = Snapshot.blank(len(self._islands), self._cpes, self._algorithm.dim)
        for place, island in enumerate(self._islands):
            for cell in island.cells:
                cell.capture(snapshot.of_island(place))
            if self._has_stopped:
                island.manager.collect(snapshot.of_island(place))
        return snapshot

    def restore(self, snapshot: Snapshot) -> None:
        for place, island in enumerate(self._islands):
            for cell in island.cells:
                cell.restore(snapshot.of_island(place))

    def close(self) -> None:
        for island in self._islands:
            island.close()

    def _follow_part(self, part: Part, place: int, generation: int) -> None:
        island = self._islands[place]
        for step in self._algorithm.steps[part]:
            if step.only_if and not island.fact(step.only_if):
                continue
            if part.is_per_core_group and not self._is_first[place]:
                island.run(step, generation)  # The first island of its core group pays for this.
                continue
            cost, phase = self._time(step, place, generation), PHASES.index(step.phase)
            self._legs[-1][:, place] += cost.cycles, cost.assumed_cycles
            self._bill.by_phase[phase, place] += cost.cycles
            self._bill.ledger[phase] += cost.ledger
            self._bill.packets_sent += cost.packets_sent
            self._bill.exchange_packets += cost.exchange_packets

    def _time(self, step: Step, place: int, generation: int) -> StepCost:
        return self._islands[place].run(step, generation)
