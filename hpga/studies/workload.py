"""HPGA as a workload for sweeps, sensitivities and comparisons."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Final

import numpy as np

from hpga.algorithms.plan import Plan
from hpga.problems.own.probing import Sample, first_difference, probe_points
from hpga.runs.footprint import estimate_bytes, variant_bytes
from hpga.runs.preparing import prepare
from hpga.runs.result import HISTORY_COLUMNS, Result
from hpga.runs.sameness import check_same_run, declared_cost
from hpga.settings.model import HostOptions, Settings
from hpga.settings.resolving import check_setting_keys, resolve
from swkit.host.ranks import Ranks
from swkit.host.stopping import Stopper
from swkit.inputs.settings import Section, validate
from swkit.inputs.units import Real
from swsim.machine.stored import as_first_released
from swsim.records.results import RESULT_FORMAT
from swsim.records.storage import restored
from swsim.studies.workload import Case, Changes, Reading

# The settings that change how long a run takes, and cannot change how it evolves.
_TIMING_ONLY: Final[dict[str, Any]] = {
    **dict.fromkeys(("machine", "core_groups", "wire", "exchange", "spawn", "offload"), True),
    "migration": {"mode"},
}
# A study keeps no histories: there may be thousands of points.
_NO_HISTORY: Final = np.zeros(0, HISTORY_COLUMNS)


class _Goal(Section):
    target: Real | None


def read_result(result: Result, target: float | None) -> Reading:
    settings, seconds = result.settings, result.simulated_seconds
    metrics: dict[str, float | None] = {
        "cycles": result.cycles.total,
        "seconds": seconds,
        "evaluations-per-second": result.counts.evaluations / seconds,
    }
    if target is not None:
        reached = result.history[result.history["best_value"] <= target]["simulated_seconds"]
        metrics["seconds-to-target"] = float(reached[0]) if len(reached) else None
    work: dict[str, int | str] = {
        "problem": settings.problem,
        "dim": settings.dim,
        "individuals": settings.islands * settings.individuals,
        "generations": result.generations,
    }
    return Reading(result.model_copy(update={"history": _NO_HISTORY}), metrics, work)


def checked_target(target: float | str | None) -> float | None:
    return validate(_Goal, {"target": target}).target


@dataclass(frozen=True)
class HpgaWorkload:
    base: Settings
    given: Changes
    """What was asked for. It holds on any other machine, problem or preset that a study tries."""

    @property
    def title(self) -> str:
        base = self.base
        return (
            f"{base.problem} at D = {base.dim}, {base.islands:,} islands, "
            f"{base.generations:,} generations on {base.machine.name}"
        )

    @property
    def metrics(self) -> Sequence[str]:
        to_target = ["seconds-to-target"] * (self.base.target is not None)
        return ["cycles", "seconds", "evaluations-per-second", *to_target]

    def check_keys(self, keys: Iterable[str]) -> None:
        check_setting_keys(keys)

    def is_text(self, key: str) -> bool:
        return key in ("problem", "bounds", "machine")

    def seeds(self, repeats: int) -> tuple[str, Sequence[int]]:
        return "seed", range(self.base.seed, self.base.seed + repeats)

    def case(self, changes: Changes) -> Case[Plan]:
        settings, _ = resolve(None, self.given, changes)
        plan, mesh = prepare(settings, HostOptions(), Ranks()), settings.machine.mesh
        exclude = {"machine": as_first_released(settings.machine)}
        text = f"{plan.objective.digest} {settings.model_dump_json(exclude=exclude)}"
        fingerprint = family = hashlib.sha256(text.encode()).hexdigest()
        # Where the objective is a simulated time, the machine steers the evolution too.
        if settings.engine == "fast" and plan.objective.cost.cycles_per_value is None:
            family = f"{mesh} {settings.model_dump_json(exclude=_TIMING_ONLY)}"
        alone_bytes = estimate_bytes(settings, plan, HostOptions(), Ranks())
        sizes = alone_bytes, variant_bytes(settings, plan)
        return Case(plan, settings.machine, fingerprint, family, *sizes)

    def run(self, cases: Sequence[Case[Plan]], threads: int) -> list[Reading]:
        """One evolution, priced for every case."""
        from hpga.runs.execution import Execution  # Numba is slow to load.

        alone, plans = Ranks(), [case.subject for case in cases]
        execution = Execution(
            plans, HostOptions(threads=threads), alone, Stopper(alone), lambda _: None
        )
        readings = [read_result(result, result.settings.target) for result in execution.run()]
        if not (objective := plans[0].objective).is_foreign:
            return readings
        values = objective(probe_points(objective)).tolist()
        evidence = {"probes": values, "cost": declared_cost(objective)}
        return [replace(reading, evidence=evidence) for reading in readings]

    def load(self, stored: Mapping[str, Any]) -> Result:
        content = RESULT_FORMAT.upgrade(stored, "a point")
        return restored(Result, content | {"history": _NO_HISTORY}, "a point")

    def still_holds(self, case: Case[Plan], reading: Reading) -> bool:
        """The user's own objective is evaluated again, at the best point and at the probes."""
        objective, result = case.subject.objective, reading.result
        if not objective.is_foreign:
            return True
        assert isinstance(result, Result)
        if reading.evidence.get("cost") not in (None, declared_cost(objective)):
            return False
        values = reading.evidence.get("probes", [])
        points = list(probe_points(objective)[: len(values)])
        if not np.isnan(result.fun):  # JSON's null stands for both infinities too.
            points, values = [*points, result.x], [*values, result.fun]
        return not (
            points and first_difference(objective, Sample(np.array(points), np.array(values)))
        )

    def check_same_on(self, ranks: Ranks) -> None:
        check_same_run(self.base, ranks)
