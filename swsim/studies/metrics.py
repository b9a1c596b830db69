"""The figures by which a study compares runs of any kind."""

from typing import Final

from swkit.errors import InputError, did_you_mean
from swkit.inputs.units import fold
from swsim.machine.area import AS_GIVEN, Factors, chip_mm2
from swsim.records.energy import joules_of
from swsim.records.results import TimedResult
from swsim.records.studies import Metric

AREA: Final = Metric("area_mm2", "mm² a chip", ",.1f")
WATTS: Final = Metric("watts", "watts", ",.1f")
NODE_WATTS: Final = Metric("node_watts", "watts a node", ",.1f")
PRICED_METRICS: Final = (
    Metric("energy", "joules", ".5g"),
    Metric("edp", "joule-seconds", ".5g"),
    WATTS,
    NODE_WATTS,
    AREA,
)
"""Those that depend on the prices of energy and area."""
_TIME_METRICS: Final = (
    Metric("cycles", "cycles", ",.0f"),
    Metric("seconds", "simulated seconds", ".5g"),
)
WORK_DONE: Final = "work-done"
"""Among a reading's metrics: what to divide its time and its energy by, to compare unequal work.

It is None if the run missed its goal. No user can ask for it.
"""


def choose_metric(name: str, *own_metrics: Metric) -> Metric:
    """The metric called `name`, among the common ones and a workload's own. Raises `InputError`."""
    return metric_among(name, *_TIME_METRICS, *PRICED_METRICS, *own_metrics)


def metric_among(name: str, *metrics: Metric) -> Metric:
    """It may be spelled in either case, and with `_` or `-`. Raises `InputError`."""
    if found := [each for each in metrics if fold(each.name) == fold(name)]:
        return found[0]
    names = [each.name for each in metrics]
    hint = did_you_mean(str(name).strip().lower(), names) or f" There are {', '.join(names)}."
    raise InputError(f"no metric is called {name!r}.{hint}")


def common_metrics(result: TimedResult) -> dict[str, float | None]:
    """Those of energy are None if an older release began the run."""
    times = {"cycles": result.cycles.total, "seconds": result.simulated_seconds, WORK_DONE: 1}
    return {**times, **priced_metrics(result)}


def priced_metrics(result: TimedResult, factors: Factors = AS_GIVEN) -> dict[str, float | None]:
    """With some assumed prices multiplied by `factors`. Nothing is simulated again."""
    machine, seconds, energy = result.settings.machine, result.simulated_seconds, result.energy
    area = {AREA.name: chip_mm2(machine, factors)}
    if energy is None:
        return {**dict.fromkeys(metric.name for metric in PRICED_METRICS), **area}
    joules, watts = energy.joules, energy.watts
    if factors and seconds:
        joules = joules_of(result.counters, seconds, energy.core_groups, machine, factors)
        watts = joules / seconds
    node_watts = watts * machine.network.core_groups_per_chip / energy.core_groups
    powers = {WATTS.name: watts, NODE_WATTS.name: node_watts}
    return {"energy": joules, "edp": joules * seconds, **powers, **area}
