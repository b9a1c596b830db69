"""HPGA as a workload for sweeps, sensitivities and comparisons."""

import hashlib
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Final

import numpy as np

from hpga.algorithms.catalog import make_plan
from hpga.algorithms.plan import Plan
from hpga.problems.catalog import choose_problem
from hpga.problems.objective import Objective
from hpga.problems.own.probing import Sample, first_difference, probe_points
from hpga.problems.own.problem import Source
from hpga.runs.consistency import check_same_run, declared_cost
from hpga.runs.footprint import estimate_bytes, variant_bytes
from hpga.runs.preparing import prepare
from hpga.runs.result import Result, ended_by_budget
from hpga.settings.model import HostOptions, Settings
from hpga.settings.resolving import as_given, check_setting_keys, resolve
from swkit.errors import InputError
from swkit.host.ranks import Ranks
from swkit.host.stopping import Stopper
from swkit.inputs.settings import Section, validate
from swkit.inputs.units import Real
from swsim.internal import (
    BEST_VALUE,
    ERROR,
    PARAMETERS,
    WORK_DONE,
    Case,
    Metric,
    Reading,
    Reads,
    choose_metric,
    common_metrics,
    digest_exclusions,
    recording,
)

# The settings that change how long a run takes, and cannot change how it evolves.
_TIMING_ONLY: Final[dict[str, Any]] = {
    **dict.fromkeys(("machine", "core_groups", "wire", "exchange", "spawn", "offload"), True),
    "migration": {"mode"},
}
_THROUGHPUT: Final = Metric(
    "evaluations-per-second", "evaluations a simulated second", ",.0f", True
)
TIME_TO_TARGET: Final = Metric("seconds-to-target", "simulated seconds to the target", ".5g")
_THINNING: Final = 0.02


class _Goal(Section):
    target: Real | None


def read_result(result: Result, target: float | None) -> Reading:
    """A result as studies read it. It has `seconds-to-target` only if there is a `target`."""
    settings, seconds = result.settings, result.simulated_seconds
    metrics: dict[str, float | None] = {
        **common_metrics(result),
        WORK_DONE: result.counts.evaluations,
        _THROUGHPUT.name: result.counts.evaluations / seconds,
        BEST_VALUE.name: result.fun if math.isfinite(result.fun) else None,
        ERROR.name: result.best.error if math.isfinite(result.fun) else None,
    }
    if target is not None:
        reached = result.history[result.history["best_value"] <= target]["simulated_seconds"]
        metrics[TIME_TO_TARGET.name] = float(reached[0]) if len(reached) else None
        metrics[WORK_DONE] = 1 if len(reached) else None
    size: dict[str, int | str] = {
        "individuals": settings.islands * settings.individuals,
        "generations": result.generations,
    }
    # To reach a target or to spend a budget is one job, whatever does it.
    if target is not None:
        size = dict.fromkeys(size, "as many as reach the target")
    elif ended_by_budget(result):
        size = dict.fromkeys(size, f"as many as make {settings.max_evaluations:,} evaluations")
    work: dict[str, int | str] = {"problem": settings.problem, "dim": settings.dim, **size}
    # A study keeps no histories: there may be thousands of points.
    return Reading(result.model_copy(update={"history": result.history[:0].copy()}), metrics, work)


def _search_of(result: Result, objective: Objective) -> dict[str, Any]:
    """Its history, thinned to generations that are about 2% apart and that gain."""
    history, settings = result.history, result.settings
    count = 1 + math.ceil(math.log(len(history)) / _THINNING)
    rows = history[np.unique(np.geomspace(1, len(history), count).round().astype(int) - 1)]
    is_kept = np.append(True, rows["best_value"][1:] != rows["best_value"][:-1])
    is_kept[-1] = True
    return {
        "problem": f"{settings.problem} {settings.dim} {settings.bounds}",
        "optimum": objective.optimum,
        "target": settings.target,
        "values": rows["best_value"][is_kept].tolist(),
        "evaluations": rows["evaluations"][is_kept].tolist(),
        "seconds": rows["simulated_seconds"][is_kept].tolist(),
    }


def mpe_time(result: Result) -> tuple[dict[str, float], bool]:
    """The mean MPE's cycles by cause, and whether any CPE worked."""
    core_groups = result.settings.placement.core_groups
    means = {cause: cycles / core_groups for cause, cycles in result.ledgers.mpe.items()}
    return means, any(cpe["compute"] for cpe in result.ledgers.cpes)


def workload_in_file(given: Path | Mapping[str, Any], folder: Path) -> "HpgaWorkload":
    """What `hpga = ...` means in a study file: a run file, or a table of settings."""
    if isinstance(given, Path):
        return HpgaWorkload(resolve(given)[0], as_given(given))
    settings = dict(given)
    if "problem" in settings:
        settings["problem"] = choose_problem(settings["problem"], folder).name
    return HpgaWorkload(resolve(None, settings)[0], as_given(None, settings))


def find_metric(name: str, target: float | None) -> Metric:
    """The metric called `name`. Raises `InputError` if there is none, or if it lacks its target."""
    metric = choose_metric(name, _THROUGHPUT, TIME_TO_TARGET, ERROR, BEST_VALUE)
    if metric is TIME_TO_TARGET and target is None:
        raise InputError("seconds-to-target needs the value to reach: add --target VALUE")
    return metric


def checked_target(target: float | str | None) -> float | None:
    """The target as a number, or None. Raises `InputError` if it is no finite number."""
    return validate(_Goal, {"target": target}).target


@dataclass(frozen=True)
class HpgaWorkload:
    """The `Workload` of runs of HPGA that differ from the settings `base`."""

    base: Settings
    given: Mapping[str, Any]
    """What was asked for. It holds on any other machine, problem or preset that a study tries."""
    result_type: ClassVar = Result

    @property
    def title(self) -> str:
        """The problem, the size of the run and the machine, and any doubt about its cost."""
        base, source = self.base, self.base.own_problem
        has_no_cost = isinstance(source, Source) and source.problem.cost is None
        size = f"{base.islands:,} islands, {base.generations:,} generations"
        if base.max_evaluations and "generations" not in self.given:
            size = f"{base.max_evaluations:,} evaluations"
        return (
            f"{base.problem} at D = {base.dim}, {size} on {base.machine.name}"
            f"{' (evaluation time is a placeholder)' if has_no_cost else ''}"
        )

    def metric(self, name: str) -> Metric:
        """Beside the common ones, there are throughput, the time to the target, and quality."""
        return find_metric(name, self.base.target)

    def check_keys(self, keys: Iterable[str]) -> None:
        """A study may vary any setting of the run, or parameter of the machine."""
        check_setting_keys(keys)

    def is_text(self, key: str) -> bool:
        """True of the problem, the bounds, the machine and the operators."""
        return key in ("problem", "bounds", "machine", "x0") or key.startswith("operators.")

    def seeds(self, repeats: int) -> tuple[str, Sequence[int]]:
        """Consecutive seeds, from that of `base`."""
        return "seed", range(self.base.seed, self.base.seed + repeats)

    def case(self, changes: Mapping[str, Any]) -> Case[Plan]:
        """The run with these changes. Runs that evolve alike, however timed, are one family."""
        settings, _ = resolve(None, self.given, changes)
        plan, mesh = prepare(settings, HostOptions(), Ranks()), settings.machine.mesh
        exclude = {"machine": digest_exclusions(settings.machine)}
        digest = plan.digest
        text = f"{digest} {settings.model_dump_json(exclude=exclude)}"
        fingerprint = family = hashlib.sha256(text.encode()).hexdigest()
        # Where the objective is a simulated time, the machine steers the evolution too.
        if settings.engine == "fast" and plan.objective.stated.cycles_per_value is None:
            family = f"{mesh} {digest} {settings.model_dump_json(exclude=_TIMING_ONLY)}"
        alone_bytes = estimate_bytes(settings, plan, HostOptions(), Ranks())
        sizes = alone_bytes, variant_bytes(settings, plan)
        return Case(plan, settings.machine, fingerprint, family, *sizes)

    def run(self, cases: Sequence[Case[Plan]], threads: int) -> list[Reading]:
        """Evolve once, and time that evolution for every case."""
        from hpga.runs.execution import Execution  # Numba is slow to load.

        alone, plans = Ranks(), [case.subject for case in cases]
        reads = [Reads() for _ in plans]
        recorded = list(map(_recorded, plans, reads))
        execution = Execution(
            recorded, HostOptions(threads=threads), alone, Stopper(alone), lambda _: None
        )
        readings = list(map(_reading, execution.run(), plans, reads))
        if not (objective := plans[0].objective).is_foreign:
            return readings
        values = objective(probe_points(objective)).tolist()
        evidence = {"probes": values, "cost": declared_cost(objective)}
        return [replace(reading, evidence=evidence) for reading in readings]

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
        """Compare the ranks' settings, machines and objectives."""
        check_same_run(self.base, ranks)


def _recorded(plan: Plan, reads: Reads) -> Plan:
    """The same plan, on a machine that notes what the run uses."""
    settings = plan.settings.model_copy(update={"machine": recording(plan.machine, reads)})
    # The check that the islands fit the machine has read these.
    reads.used.update(("network.supernodes", "network.chips_per_supernode"))
    if plan.objective.stated.cycles_per_value is not None:
        reads.used.update(PARAMETERS)  # Such an objective runs programs on a machine of its own.
    return make_plan(settings, plan.objective)


def _reading(result: Result, plan: Plan, reads: Reads) -> Reading:
    result = result.model_copy(update={"settings": plan.stored_settings})
    reading = read_result(result, plan.settings.target)
    return replace(reading, unread=reads.unused, search=_search_of(result, plan.objective))
