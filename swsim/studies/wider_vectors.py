"""Why a run of a study is slower on a wider vector, though its arithmetic costs no more."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Final

from pydantic import TypeAdapter, ValidationError

from swkit.inputs.grid import axis_value, keys_of
from swkit.inputs.units import Size, counted
from swsim.records.counters import FOR_ENERGY
from swsim.records.ledger import computing_cycles
from swsim.records.studies import Point
from swsim.studies.lines import lines_along, parameter_of

WIDTHS: Final = ("cpe.vector_bytes", "mpe.vector_bytes")
_ALIGNED: Final = "each array in the LDM is padded to whole vectors"
_MAX_FINDINGS: Final = 4
_SIZE: Final = TypeAdapter[int](Size)


def slower_with_wider_vectors(points: Sequence[Point], axes: Iterable[str]) -> list[str]:
    """A sentence for each step to the next width that loses, the largest losses first."""
    losses = [
        loss
        for axis in axes
        if any(parameter_of(key) in WIDTHS for key in keys_of([axis]))
        for line in lines_along(axis, points)
        for loss in _losses(axis, line)
    ]
    findings = [sentence for _, sentence in sorted(losses, reverse=True)]
    if len(findings) > _MAX_FINDINGS:
        rest = len(findings) - _MAX_FINDINGS + 1
        findings[_MAX_FINDINGS - 1 :] = [f"It is slower, by less, in {rest:,} more steps."]
    return findings


def _losses(axis: str, line: Sequence[Point]) -> Iterator[tuple[float, str]]:
    widths = {size: point for point in line if (size := _width(axis_value(point.set, axis)))}
    for (before, narrow), (after, wide) in pairwise(sorted(widths.items())):
        if narrow.error:
            continue
        others = (f", {key} = {at}" for key, at in wide.set.items() if key not in keys_of([axis]))
        place = f"{axis} = {after}{''.join(others)}"
        if wide.error:
            if "LDM" in wide.error:
                yield math.inf, f"A wider vector does not fit at {place}: {_ALIGNED}."
        elif (added := wide.result.cycles.total - narrow.result.cycles.total) > 0:
            loss, reason = (
                added / (narrow.result.cycles.total or 1),
                _reason(narrow.result, wide.result),
            )
            amount = f"{counted(added, 'cycle')} ({loss:.2%})"
            yield (
                loss,
                f"A wider vector is slower at {place}, by {amount} against {before}: {reason}.",
            )


def _width(value: object) -> int | None:
    """A value of the axis in bytes, however it was typed. None if it is no size."""
    try:
        return _SIZE.validate_python(value)
    except ValidationError:
        return None


def _reason(narrow: Any, wide: Any) -> str:
    """The first that the two results bear out. HPGA's have a population and a plan of the LDM."""
    counts = [
        f"{name} go from {narrow.counters[name]:,} to {wide.counters[name]:,}"
        for name in ("dma_commands", *narrow.counters)
        if name not in FOR_ENERGY and wide.counters[name] > narrow.counters[name]
    ]
    more = f", and {counts[0]}" if counts else ""
    if getattr(narrow, "population_sha256", None) != getattr(wide, "population_sha256", None):
        return (
            f"the objective is itself a time on this machine, where {_ALIGNED}, so the two runs "
            "evolve other individuals and do other work"
        )
    plans = [getattr(result, "ldm_bytes", {}) for result in (narrow, wide)]
    for purpose in ("resident matrices", "matrix tiles"):
        before, after = (plan.get(purpose, 0) for plan in plans)
        if "matrix tiles" in plans[1] and (
            after < before or (counts and purpose == "matrix tiles")
        ):
            return f"{_ALIGNED}, which leaves less room for the {purpose}{more}"
    if counts:
        return (
            "the program does other work, since it fits itself to the width or to the LDM, where "
            f"{_ALIGNED}{more}"
        )
    causes = narrow.cycles.by_cause, wide.cycles.by_cause
    if (added := computing_cycles(causes[1]) - computing_cycles(causes[0])) > 0:
        more = f"at that width the program has its mean core compute for {added:,.0f} more cycles"
        if getattr(wide, "routines", ()):
            more += (
                ", since its loops go in blocks of five vectors, which few variables cannot fill"
            )
        return more
    cause = max(causes[1], key=lambda cause: causes[1][cause] - causes[0][cause])
    return (
        "the cores compute for no longer, but their requests meet at other times, and the mean "
        f"core spends {causes[1][cause] - causes[0][cause]:,.0f} more cycles on {cause}"
    )
