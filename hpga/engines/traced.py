"""The packet engine under a tracer, with every step at its place on the run's own clock.

Observing is slow. So a step is observed only if the file wants it, or if its critical path is
not yet known: like its cost, that depends on nothing but its key and its island's stand-in.
"""

from collections import Counter

from hpga.algorithms.steps import Algorithm, Step, Superstep
from hpga.engines.island import StepCost
from hpga.engines.packet import PacketEngine
from hpga.islands.traced_timeline import TracedTimeline
from swsim.records.events import CoreId, Span
from swsim.tracing.critical_path import Chain
from swsim.tracing.tracer import Tracer


class TracedEngine(PacketEngine):
    def __init__(self, algorithm: Algorithm, islands: range, capacity: int, tracer: Tracer) -> None:
        super().__init__(algorithm, islands, capacity)
        self._tracer, plan = tracer, algorithm.plan
        self._width = plan.placement.width
        self._representatives: list[int] = plan.placement.representatives(
            islands, plan.machine
        ).tolist()
        self.timeline = TracedTimeline(plan.machine, plan.placement.homes, self._width, tracer)
        self._chains: dict[tuple[Step, int, int], Chain] = {}
        """By step, key and stand-in, with core groups counted from the island's own."""
        self._cycles: list[int] = []
        """By home: its clock on the timeline, plus the steps of this superstep so far."""

    def follow(self, superstep: Superstep, generation: int) -> None:
        self._cycles = self.timeline.clocks.cycles.tolist()
        super().follow(superstep, generation)

    def _time(self, step: Step, place: int, generation: int, turn: int) -> StepCost:
        island, group = self._islands[place], self._core_groups[place]
        home = group // self._width
        start = self._cycles[home]
        key = step, island.fact(step.key) if step.key else 0, self._representatives[place]
        chain = None if step.count else self._chains.get(key)
        if chain is None or self._is_wanted(step, group, start, start + chain.total()):
            cost, finish = island.run_observed(step, generation, turn, start, self._tracer.observe)
            chain = self._chains[key] = _moved(self._tracer.path_to(finish), -group)
        else:
            cost = island.run(step, generation, turn)
            end = start + cost.cycles
            self._tracer.draw(Span(CoreId(group, None), start, end, "idle", "pause", "", None))
        self._cycles[home] += cost.cycles
        self.timeline.add_step(group, step.phase, _moved(chain, group))
        return cost

    def _is_wanted(self, step: Step, group: int, start: int, end: int) -> bool:
        """An MPE with no part in a step only pauses, which is drawn without observing it."""
        ids = [*range(self._cpes), *[None] * bool(step.on_mpe)]
        cores = (CoreId(each, cpe) for each in range(group, group + self._width) for cpe in ids)
        return bool(self._tracer.file and self._tracer.file.wants(cores, start, end))


def _moved(chain: Chain, core_groups: int) -> Chain:
    return Counter(
        {
            link._replace(core=CoreId(link.core.core_group + core_groups, link.core.cpe)): cycles
            for link, cycles in chain.items()
        }
    )
