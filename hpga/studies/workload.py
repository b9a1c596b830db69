"""HPGA as a workload for sweeps, sensitivities and comparisons."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from hpga.algorithms.plan import Plan
from hpga.runs.preparing import prepare
from hpga.runs.result import HISTORY_COLUMNS, Result
from hpga.settings.model import HostOptions, Settings
from hpga.settings.resolving import check_setting_keys, resolve
from swsim.studies.workload import Case, Changes, Reading
from swsim.support.ranks import Ranks
from swsim.support.settings import Section, validate
from swsim.support.stopping import Stopper
from swsim.support.units import Real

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
        text = f"{plan.objective.digest} {settings.model_dump_json()}"
        fingerprint = family = hashlib.sha256(text.encode()).hexdigest()
        # Where the objective is a simulated time, the machine steers the evolution too.
        if settings.engine == "fast" and plan.objective.cost.cycles_per_value is None:
            family = f"{mesh} {settings.model_dump_json(exclude=_TIMING_ONLY)}"
        return Case(plan, settings.machine, fingerprint, family)

    def run(self, cases: Sequence[Case[Plan]], threads: int) -> list[Reading]:
        """One evolution, priced for every case."""
        from hpga.runs.execution import Execution  # Numba is slow to load.

        alone, plans = Ranks(), [case.subject for case in cases]
        execution = Execution(
            plans, HostOptions(threads=threads), alone, Stopper(alone), lambda _: None
        )
        return [read_result(result, result.settings.target) for result in execution.run()]

    def load(self, stored: Mapping[str, Any]) -> Result:
        return Result.model_validate({**stored, "history": _NO_HISTORY})
