"""The packet engine: every step of every island runs on the simulator, and is timed there."""

from collections.abc import Sequence

import numpy as np

from hpga.algorithms.steps import PHASES, Algorithm, Integers, Outcome, Standing, Step
from hpga.engines.engine import Bill
from hpga.engines.island import SimulatedIsland


class PacketEngine:
    threads = 1

    def __init__(self, algorithm: Algorithm, islands: range) -> None:
        self._cpes = algorithm.machine.mesh.size
        self._islands = [SimulatedIsland(algorithm, number) for number in islands]
        shape = (2, len(islands), algorithm.migrant_bytes)
        self.emigrants, self.immigrants = np.zeros(shape, np.uint8)
        self._legs: list[Integers] = []
        self._bill = Bill.blank(0, len(islands), self._cpes)

    def follow(self, steps: Sequence[Step], generation: int) -> None:
        leg = np.zeros((2, len(self._islands)), np.int64)
        for place, island in enumerate(self._islands):
            island.manager.immigrant[:] = self.immigrants[place]
            for step in steps:
                if step.only_if and not island.fact(step.only_if):
                    continue
                cost, phase = island.run(step, generation), PHASES.index(step.phase)
                leg[:, place] += cost.cycles, cost.assumed_cycles
                self._bill.by_phase[phase, place] += cost.cycles
                self._bill.ledger[phase] += cost.ledger
                self._bill.exchange_packets += cost.exchange_packets
            self.emigrants[place] = island.manager.emigrant
        self._legs.append(leg)

    def bill(self) -> Bill:
        bill, self._bill = self._bill, Bill.blank(0, len(self._islands), self._cpes)
        bill.legs, self._legs = np.array(self._legs), []
        return bill

    def standing(self) -> Standing:
        cells = [cell for island in self._islands for cell in island.cells]
        shape = (len(self._islands), self._cpes)
        return Standing(
            np.fmin.reduce(np.reshape([cell.best_value for cell in cells], shape), axis=1),
            np.reshape([cell.fitness for cell in cells], shape),
            np.array([cell.evaluations for cell in cells], np.int64).reshape(shape).sum(axis=1),
        )

    def outcomes(self) -> list[Outcome]:
        return [island.manager.outcome() for island in self._islands]

    def close(self) -> None:
        for island in self._islands:
            island.close()
