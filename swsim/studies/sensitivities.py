"""Which machine parameters matter, and how much rests on the assumed ones."""

from collections.abc import Sequence
from typing import Final

from swkit.errors import InputError, ProgramFault
from swkit.inputs.units import counted
from swsim.machine.area import PRICES
from swsim.machine.description import PARAMETERS, Machine
from swsim.records.bottleneck import bottleneck
from swsim.records.studies import Effect, Metric, Perturbation, Point, Sensitivity
from swsim.studies.metrics import PRICED_METRICS
from swsim.studies.runner import Runner
from swsim.studies.unread import listed_keys
from swsim.studies.wider_vectors import WIDTHS, slower_with_wider_vectors
from swsim.studies.workload import (
    Changes,
    Failure,
    Outcome,
    Reading,
    Workload,
    failing_status,
    work_difference,
)

# The base, each parameter halved and doubled, and the two ends of the assumed range.
SENSITIVITY_POINTS: Final = 1 + 2 * len(PARAMETERS) + 2


def run_sensitivity(workload: Workload, runner: Runner, metric: Metric) -> Sensitivity:
    """Run the workload as it is, then with each machine parameter halved and doubled.

    Raises the `InputError` or `ProgramFault` of the first run. Later failures are recorded.
    """
    machine = workload.case({}).machine
    (base,) = runner.run([{}])
    if isinstance(base, Failure):
        raise (ProgramFault if base.is_fault else InputError)(base.message)
    if not (value := base.metrics[metric.name]):
        raise InputError(f"the run as it stands has no {metric.label} to compare with")
    tried = [
        (key, setting) for key in PARAMETERS for setting in _half_and_double(key, machine[key])
    ]
    outcomes = _run_like(base, runner, [{f"machine.{key}": setting} for key, setting in tried])
    perturbations = [
        _perturbation(setting, outcome, base, metric)
        for (_, setting), outcome in zip(tried, outcomes, strict=True)
    ]
    effects = [
        _effect(machine, key, base, *perturbations[2 * place : 2 * place + 2])
        for place, key in enumerate(PARAMETERS)
    ]
    effects.sort(key=lambda effect: -effect.effect)
    ends = _run_like(base, runner, [_assumed_end(effects, direction) for direction in (-1, 1)])
    low, high = (end.metrics[metric.name] if isinstance(end, Reading) else None for end in ends)
    # That a price moves no cycle is no finding.
    bearing = [each for each in effects if metric in PRICED_METRICS or each.key not in PRICES]
    findings = [bottleneck(base.result), *_leader(effects), *_without_effect(bearing)]
    for key in WIDTHS:
        runs = {machine[key]: base} | {
            setting: outcome
            for (each, setting), outcome in zip(tried, outcomes, strict=True)
            if each == key
        }
        points = [
            Point(set={key: setting}, result=run.result)
            if isinstance(run, Reading)
            else Point(set={key: setting}, error=run.message)
            for setting, run in runs.items()
        ]
        findings += slower_with_wider_vectors(points, [key])
    if status := failing_status(base.result):
        findings.insert(0, f"The program exits with status {status} on the unchanged machine.")
    if low is not None and high is not None:
        findings.append(
            f"With every assumed parameter halved or doubled at once, the {metric.label} range "
            f"from {low:{metric.number_format}} to {high:{metric.number_format}} "
            f"({low / value - 1:+.1%} to {high / value - 1:+.1%})."
        )
    findings += [
        f"One end of the assumed range fails: {end.message}"
        for end in ends
        if isinstance(end, Failure)
    ]
    return Sensitivity(
        title=workload.title,
        metric=metric.name,
        metric_spec=metric,
        findings=findings,
        value=value,
        assumed_range=(low, high),
        parameters=effects,
        result=base.result,
    )


def _run_like(base: Reading, runner: Runner, points: Sequence[Changes]) -> list[Outcome]:
    """A run fails if the program reports a failure that it did not report in the base run."""
    outcomes = runner.run(points)
    for place, outcome in enumerate(outcomes):
        status = failing_status(outcome.result) if isinstance(outcome, Reading) else 0
        if status not in (0, failing_status(base.result)):
            outcomes[place] = Failure(f"the program exited with status {status}")
    return outcomes


def _half_and_double(key: str, setting: float) -> tuple[float, float]:
    if key == "energy.supply_efficiency":
        return setting / 2, min(2 * setting, 1.0)
    if isinstance(setting, bool):
        return False, True
    return -(-setting // 2) if isinstance(setting, int) else setting / 2, setting * 2


def _perturbation(setting: float, outcome: Outcome, base: Reading, metric: Metric) -> Perturbation:
    if isinstance(outcome, Failure):
        return Perturbation(setting=setting, error=outcome.message)
    value, base_value = outcome.metrics[metric.name], base.metrics[metric.name]
    return Perturbation(
        setting=setting,
        value=value,
        change=None if value is None or not base_value else value / base_value - 1,
        work_differs=work_difference(outcome.work, base.work),
    )


def _effect(
    machine: Machine, key: str, base: Reading, halved: Perturbation, doubled: Perturbation
) -> Effect:
    return Effect(
        key=key,
        setting=machine[key],
        status=machine.provenance[key].status,
        effect=max(abs(each.change or 0) for each in (halved, doubled)),
        halved=halved,
        doubled=doubled,
        unread=key in base.unread and halved.change == doubled.change == 0,
    )


def _assumed_end(effects: Sequence[Effect], direction: int) -> dict[str, float]:
    """Each assumed parameter, moved whichever way took the metric in this direction alone."""
    changes = {}
    for effect in effects:
        perturbations = [each for each in (effect.halved, effect.doubled) if not each.work_differs]
        helpful = [each for each in perturbations if direction * (each.change or 0) > 0]
        # Flipping a switch makes another machine; it is no error in this one's costs.
        if effect.status == "assumed" and helpful and not isinstance(effect.setting, bool):
            furthest = max(helpful, key=lambda each: abs(each.change or 0))
            changes[f"machine.{effect.key}"] = furthest.setting
    return changes


def _without_effect(effects: Sequence[Effect]) -> list[str]:
    sentences = []
    if unread := [effect.key for effect in effects if effect.unread]:
        sentences.append(
            f"The run never read {counted(len(unread), 'parameter')}, so it says nothing of what "
            f"they are worth: {listed_keys(unread)}."
        )
    if inert := [
        effect.key
        for effect in effects
        if not effect.unread and effect.halved.change == effect.doubled.change == 0
    ]:
        sentences.append(f"Halving or doubling these others changed nothing: {listed_keys(inert)}.")
    return sentences


def _leader(effects: Sequence[Effect]) -> list[str]:
    for effect in effects:
        if effect.effect and not effect.work_differs:
            return [f"For equal work, {effect.key} ({effect.status}) matters most."]
    return []
