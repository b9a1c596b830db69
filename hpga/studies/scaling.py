"""Weak and strong scaling, in simulated time. The host's ranks and threads change none of it."""

import math
from collections.abc import Callable, Sequence
from typing import Literal

from pydantic import Field

from hpga.algorithms.plan import Plan
from hpga.runs.footprint import estimate_bytes, variant_bytes
from hpga.runs.preparing import prepare
from hpga.runs.result import Result
from hpga.settings.model import HostOptions, Settings
from swkit.host.ranks import Ranks
from swkit.host.resources import memory_share_bytes
from swkit.host.stopping import Stopper
from swkit.storage.results import Record
from swsim.internal import Versioned

Mode = Literal["weak", "strong"]


class ScalingPoint(Record):
    """The run on one number of core groups."""

    core_groups: int
    chips: int
    supernodes: int
    islands: int
    cycles: int
    simulated_seconds: float
    speedup: float
    """Islands evolved a second, over that of the first point."""
    efficiency: float
    """The speed-up, over the growth in core groups."""
    communication_share: float
    """The phases `migrate` and `migration_wait`, over the total."""
    swap_share: float
    assumed_share: float
    declared_share: float | None = None
    best_value: float


class Scaling(Versioned):
    """What `hpga.scaling` returns: a point for each number of core groups, smallest first."""

    mode: Mode
    points: list[ScalingPoint]
    settings: Settings = Field(repr=False)
    """Those of the last point."""


class ScalingStudy:
    """The runs of `base` on each number of `core_groups`, checked and ready.

    Making one raises `InputError` if any of them cannot be run.
    """

    def __init__(
        self,
        mode: Mode,
        core_groups: Sequence[int],
        base: Settings,
        threads: int | None,
        ranks: Ranks,
    ) -> None:
        self._mode, self._options, self._ranks = mode, HostOptions(threads=threads), ranks
        points = [_on_core_groups(base, size, mode) for size in sorted(set(core_groups))]
        plans = [prepare(settings, self._options, ranks) for settings in points]
        # Where islands run cannot change how they evolve, so strong scaling evolves them once.
        is_one_evolution = mode == "strong" and base.engine == "fast"
        at_once = _max_plans_at_once(plans, self._options, ranks) if is_one_evolution else 1
        self._evolutions = [plans[n : n + at_once] for n in range(0, len(plans), at_once)]
        self.work = sum(plans[0].settings.islands * base.generations for plans in self._evolutions)
        """In island-generations."""

    def run(self, on_work: Callable[[int], None]) -> Scaling:
        """Run every point. `on_work` is told how much of `work` is done."""
        from hpga.runs.execution import Execution  # Numba is slow to load.

        results: list[Result] = []
        stopper, done = Stopper(self._ranks), 0
        for plans in self._evolutions:
            settings = plans[0].settings

            def on_generation(number: int, done: int = done, each: int = settings.islands) -> None:
                on_work(done + number * each)

            with self._ranks.aborting_on_error():
                context = self._options, self._ranks, stopper, on_generation
                results += Execution(plans, *context).run()
            done += settings.islands * settings.generations
        points = [_point(result, results[0]) for result in results]
        return Scaling(mode=self._mode, points=points, settings=results[-1].settings)


def _max_plans_at_once(plans: Sequence[Plan], options: HostOptions, ranks: Ranks) -> int:
    """How many of them one evolution can be priced for, in the memory that every rank has."""
    alone_bytes = max(estimate_bytes(plan.settings, plan, options, ranks) for plan in plans)
    spare_bytes = min(ranks.gather(memory_share_bytes(ranks) - alone_bytes))
    return 1 + max(0, spare_bytes) // max(variant_bytes(plan.settings, plan) for plan in plans)


def _on_core_groups(base: Settings, size: int, mode: Mode) -> Settings:
    if mode == "strong" or size % base.placement.width:  # `prepare` refuses the second.
        return base.model_copy(update={"core_groups": size})
    return base.model_copy(update={"core_groups": None, "islands": size // base.placement.width})


def _point(result: Result, first: Result) -> ScalingPoint:
    settings, cycles = result.settings, result.cycles
    network, core_groups = settings.machine.network, settings.placement.core_groups
    chips = math.ceil(core_groups / network.core_groups_per_chip)
    speedup = settings.islands / first.settings.islands * first.cycles.total / cycles.total
    communication = cycles.by_phase["migrate"] + cycles.by_phase["migration_wait"]
    return ScalingPoint(
        core_groups=core_groups,
        chips=chips,
        supernodes=math.ceil(chips / network.chips_per_supernode),
        islands=settings.islands,
        cycles=cycles.total,
        simulated_seconds=result.simulated_seconds,
        speedup=speedup,
        efficiency=speedup * first.settings.placement.core_groups / core_groups,
        communication_share=communication / cycles.total,
        swap_share=cycles.by_phase.get("swap", 0) / cycles.total,
        assumed_share=cycles.assumed_share,
        declared_share=cycles.declared_share,
        best_value=result.best.value,
    )
