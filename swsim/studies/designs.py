"""Several workloads on several designs: speed-ups, energy, and which design to choose."""

from collections.abc import Callable, Mapping, Sequence
from statistics import geometric_mean
from typing import Final

from swkit.errors import InputError, ProgramFault
from swkit.inputs.units import counted
from swsim.machine.area import AS_GIVEN, Factors, chip_mm2
from swsim.records.studies import DesignOutcome, DesignRun, DesignStudy, Metric
from swsim.studies.metrics import AREA, NODE_WATTS, WATTS, WORK_DONE, priced_metrics
from swsim.studies.runner import Runner
from swsim.studies.study_files import StudyFile
from swsim.studies.suites import WORKLOAD
from swsim.studies.tradeoffs import (
    Goals,
    Values,
    across_ranges,
    free_changes,
    front_finding,
    not_priced_finding,
)
from swsim.studies.workload import Failure, Outcome, Reading, failing_status, work_difference

SPEEDUP: Final = Metric("speedup", "speed-up", ".3f", higher_is_better=True)
ENERGY_RATIO: Final = Metric("energy_ratio", "energy", ".3f")

Outcomes = Mapping[str, Outcome]
"""Of one design, by workload."""


def designs_to_run(file: StudyFile) -> list[str]:
    """Those within any limit of area, and the baseline in any case."""
    return [
        name
        for place, (name, design) in enumerate(file.designs.items())
        if not place or not file.limits.passed({AREA.name: chip_mm2(design.machine)})
    ]


def run_designs(runner: Runner, file: StudyFile) -> DesignStudy:
    """Raises the `InputError` or `ProgramFault` of a workload that fails on the baseline."""
    pairs = [(design, workload) for design in designs_to_run(file) for workload in file.workloads]
    points = [{**file.designs[design].changes, WORKLOAD: workload} for design, workload in pairs]
    outcomes: dict[str, dict[str, Outcome]] = {name: {} for name in file.designs}
    for (design, workload), outcome in zip(pairs, runner.run(points), strict=True):
        outcomes[design][workload] = _judged(outcome)
    names = list(file.designs)
    base = outcomes[names[0]]
    for workload, outcome in base.items():
        if isinstance(outcome, Failure):
            message = f"the workload {workload!r} fails on {names[0]!r}: {outcome.message}"
            raise (ProgramFault if outcome.is_fault else InputError)(message)

    def priced(factors: Factors) -> list[Values]:
        return [
            {AREA.name: chip_mm2(design.machine, factors), **_means(outcomes[name], base, factors)}
            for name, design in file.designs.items()
        ]

    values, limits = priced(AS_GIVEN), file.limits.limits
    of_front = SPEEDUP, ENERGY_RATIO, AREA
    front = Goals(of_front, limits).front(values)
    goals, base_machine = Goals([SPEEDUP, ENERGY_RATIO], limits), file.designs[names[0]].machine
    designs = [
        DesignOutcome.model_validate(
            {
                "name": name,
                "set": design.set,
                **values[place],
                "past_limits": [metric.name for metric in goals.passed(values[place])],
                "is_pareto": place in front,
                "not_priced": free_changes(design.machine, base_machine),
                "runs": {
                    workload: _run(outcome, base[workload], workload in file.fixed_size)
                    for workload, outcome in outcomes[name].items()
                },
            }
        )
        for place, (name, design) in enumerate(file.designs.items())
    ]
    holds, doubts = across_ranges(goals, list(map(repr, names)), priced)
    findings = [
        *_winners(goals, designs, values),
        front_finding([names[place] for place in front], len(names), of_front),
        *doubts,
        *(
            f"{name!r} is priced in the SW26010's 28 nm process, and the real Pro has a newer one."
            for name, design in file.designs.items()
            if design.machine.name == "sw26010-pro"
        ),
        *not_priced_finding(
            list(dict.fromkeys(key for each in designs for key in each.not_priced))
        ),
        *_caveats(designs, goals, values, outcomes),
    ]
    return DesignStudy(
        title=file.title,
        metric=SPEEDUP.name,
        metric_spec=SPEEDUP,
        findings=findings,
        baseline=names[0],
        workloads={name: workload.title for name, workload in file.workloads.items()},
        limits={metric.name: bound for metric, bound in limits.items()},
        holds_across_ranges=holds,
        designs=designs,
    )


def _judged(outcome: Outcome) -> Outcome:
    """A run that did not do its job has no time to compare."""
    if isinstance(outcome, Failure):
        return outcome
    if status := failing_status(outcome.result):
        return Failure(f"the program exited with status {status}", is_fault=True)
    if not outcome.metrics[WORK_DONE]:
        return Failure("it never reached its target")
    if not (outcome.metrics["seconds"] and outcome.metrics["energy"]):
        return Failure("it takes no time or no energy")
    return outcome


def _figures(run: Reading, base: Outcome, factors: Factors = AS_GIVEN) -> dict[str, float]:
    """Time and energy are for equal work."""
    assert isinstance(base, Reading)
    own, theirs = ({**each.metrics, **priced_metrics(each.result, factors)} for each in (run, base))
    ratio = {
        name: (own[name] or 0) / (theirs[name] or 1) for name in ("seconds", "energy", WORK_DONE)
    }
    return {
        SPEEDUP.name: ratio[WORK_DONE] / ratio["seconds"],
        ENERGY_RATIO.name: ratio["energy"] / ratio[WORK_DONE],
        **{metric.name: own[metric.name] or 0 for metric in (WATTS, NODE_WATTS)},
    }


def _means(outcomes: Outcomes, base: Outcomes, factors: Factors) -> Values:
    """Nothing unless every workload ran: a mean of the rest would flatter."""
    rows = [
        _figures(run, base[name], factors)
        for name, run in outcomes.items()
        if isinstance(run, Reading)
    ]
    if len(rows) < len(base):
        return {}
    combined: dict[Metric, Callable[[list[float]], float]] = {
        SPEEDUP: geometric_mean,
        ENERGY_RATIO: geometric_mean,
        WATTS: max,
        NODE_WATTS: max,
    }
    return {each.name: how([row[each.name] for row in rows]) for each, how in combined.items()}


def _run(outcome: Outcome, base: Outcome, is_fixed_size: bool) -> DesignRun:
    if isinstance(outcome, Failure):
        return DesignRun(error=outcome.message)
    assert isinstance(base, Reading)
    differs = None if is_fixed_size else work_difference(outcome.work, base.work)
    known = {"work_differs": differs, "result": outcome.result}
    return DesignRun.model_validate(_figures(outcome, base) | known)


def _winners(goals: Goals, designs: Sequence[DesignOutcome], values: Sequence[Values]) -> list[str]:
    within, findings = " within the limits" if goals.limits else "", []
    for metric, words in ((SPEEDUP, "The fastest"), (ENERGY_RATIO, "The least energy")):
        if (place := goals.best(values, metric)) is None:
            return ["No design that ran is within the limits."]
        best = designs[place]
        differing = [name for name, run in best.runs.items() if run.work_differs]
        findings.append(
            f"{words}{within}: {best.name!r}, with a speed-up of {best.speedup:.2f} and "
            f"{best.energy_ratio:.2f} of the energy, on {best.area_mm2:,.0f} mm² and at most "
            f"{best.node_watts:,.0f} W a node."
            + (f" But its work differs in {', '.join(differing)}." if differing else "")
        )
    return findings


def _caveats(
    designs: Sequence[DesignOutcome],
    goals: Goals,
    values: Sequence[Values],
    outcomes: Mapping[str, Outcomes],
) -> list[str]:
    findings = [
        f"{design.name!r}{'' if design.runs else ' was not simulated'}: {goals.breach(each)}."
        for design, each in zip(designs, values, strict=True)
        if design.past_limits
    ]
    if failed := sum(run.error is not None for each in designs for run in each.runs.values()):
        findings.append(f"{counted(failed, 'run')} failed. A design with one has no mean.")
    base = outcomes[designs[0].name]
    scaled = [
        name
        for name, first in base.items()
        if isinstance(first, Reading) and first.metrics[WORK_DONE] != 1
    ]
    if scaled:
        findings.append(f"The figures of {', '.join(scaled)} are for each evaluation.")
    ran = [run.result for each in designs for run in each.runs.values() if run.result]
    findings.append(
        f"Assumed parameters carry up to {max(run.cycles.assumed_share for run in ran):.0%} of a "
        f"run's time, and up to {max(run.energy.assumed_share for run in ran):.0%} of its energy."
    )
    return findings
