"""Running the benchmarks behind every published series."""

from collections.abc import Callable, Sequence
from statistics import fmean

from swkit.errors import InputError, did_you_mean
from swsim.benchmarks.series import SERIES, Series
from swsim.machine.description import Machine
from swsim.records.validation import SeriesErrors, SeriesPoint, Validation


def choose_series(names: Sequence[str]) -> list[Series]:
    """The series with these names, or all if there are none. Raises `InputError`."""
    for name in names:
        if name not in SERIES:
            hint = did_you_mean(name, SERIES) or f" There are {', '.join(SERIES)}."
            raise InputError(f"no series is called {name!r}.{hint}")
    return [series for name, series in SERIES.items() if name in names or not names]


def validate(
    machine: Machine, chosen: Sequence[Series], on_series: Callable[[int], None]
) -> Validation:
    """Compare the machine with each series. `on_series` is told how many are done."""
    errors: list[SeriesErrors] = []
    for series in chosen:
        on_series(len(errors))
        errors.append(compare(machine, series))
    return Validation(series=errors, machine=machine)


def compare(machine: Machine, series: Series) -> SeriesErrors:
    """Simulate each measurement of a series. Raises `InputError` if the machine cannot."""
    try:
        values = [
            SeriesPoint(
                curve=point.curve,
                bytes=point.size_bytes,
                measured=point.measured,
                simulated=point.simulate(machine),
            )
            for point in series.measurements()
        ]
    except InputError as error:
        raise InputError(f"this machine cannot repeat {series.name}: {error}") from None
    return SeriesErrors(
        name=series.name,
        points=len(values),
        mean_error=fmean(value.error for value in values),
        worst_error=max(value.error for value in values),
        fitted=series.is_fitted,
        target=series.target,
        worst_target=series.worst_target,
        unit=series.unit,
        bytes_of=series.size,
        values=values,
    )
