"""What a study varied in vain: parameters that its runs never read, and axes with no effect."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Final

from swkit.inputs.grid import Axes, axis_value, keys_of
from swsim.machine.description import PARAMETERS
from swsim.records.studies import Point
from swsim.studies.lines import lines_along, parameter_of
from swsim.studies.workload import Outcome, Reading

# Where a parameter's meaning does not show why it has no effect, or what was probably meant.
_HINTS: Final = {
    "?pe.vector_bytes": "Only the vector counts of `Ops`, and 64-byte instructions such as "
    "those of doublev8, gain from a wider vector.",
    "?pe.flop_cycles": "It prices only the flops of `Ops`: an instruction of C or assembly takes "
    "chained_flop_cycles.",
    "?pe.vector_access_cycles": "It prices only the vector_bytes of `Ops`: an instruction of C or "
    "assembly takes access_cycles.",
    "?pe.issue_width": "It bears only on C and assembly.",
    "?pe.taken_branch_cycles": "It bears only on C and assembly.",
    "regbus.latency_cycles": "It prices packets to one CPE: a broadcast takes "
    "regbus.broadcast_latency_cycles.",
    "regbus.broadcast_latency_cycles": "It prices only broadcasts along a row or a column.",
    "regbus.diagonal_*": "It bears only on packets over the links of regbus.diagonal_links.",
    "energy.*": "It is a price, and moves no cycle: add --metric energy.",
    "area.*": "It is a price, and moves no cycle: add --metric area_mm2.",
    "clock_hz": "A faster clock shows in --metric seconds.",
}
_READ_IN_PASSING: Final = ("clock_hz", "vector_bytes")
"""Their hints hold for a run that reads them, too."""


def with_unread(points: Sequence[Point], outcomes: Sequence[Outcome], axes: Axes) -> list[Point]:
    """The points, each with the varied keys that its run never read."""
    keys = keys_of(axes)
    marked = [
        point.model_copy(update={"unread": [k for k in keys if parameter_of(k) in outcome.unread]})
        if isinstance(outcome, Reading)
        else point
        for point, outcome in zip(points, outcomes, strict=True)
    ]
    # A program may learn a value by a way that is not recorded. What the runs show counts for more.
    for axis in axes:
        own = keys_of([axis])
        for line in lines_along(axis, marked):
            if _is_moved(line):
                for point in line:
                    if all(key in point.unread for key in own):
                        point.unread[:] = [key for key in point.unread if key not in own]
    return marked


def unread_everywhere(points: Sequence[Point], axes: Axes) -> list[str]:
    """The varied keys that none of the runs read."""
    ran = [point for point in points if point.error is None]
    return [key for key in keys_of(axes) if ran and all(key in point.unread for point in ran)]


def no_effect_axes(points: Sequence[Point], axes: Axes, unread: Sequence[str]) -> list[str]:
    """Those, bar the wholly `unread`, on whose every line several values ran and gave the same."""
    found = []
    for axis in axes:
        lines = [line for line in lines_along(axis, points) if any(not p.error for p in line)]
        is_tried = lines and all(
            len({repr(axis_value(p.set, axis)) for p in line}) > 1
            and not any(p.error for p in line)
            for line in lines
        )
        is_unread = all(key in unread for key in keys_of([axis]))
        if is_tried and not is_unread and not any(map(_is_moved, lines)):
            found.append(axis)
    return found


def idle_findings(
    points: Sequence[Point], axes: Axes, unread: Sequence[str], no_effect: Sequence[str]
) -> list[str]:
    """A sentence for each key that some or all of the runs never read, and each idle axis."""
    ran, findings = [point for point in points if point.error is None], []
    for key in keys_of(axes):
        if key in unread:
            meaning = f'It stands for: "{PARAMETERS[parameter_of(key)].meaning}"'
            findings.append(
                f"The program never read {key}, so this sweep says nothing of what it is worth. "
                + (_hint(key) or meaning)
            )
        elif count := sum(key in point.unread for point in ran):
            findings.append(f"In {count:,} of {len(ran):,} runs, the program never read {key}.")
    for axis in no_effect:
        hints = dict.fromkeys(_hint(k) for k in keys_of([axis]) if k.endswith(_READ_IN_PASSING))
        findings.append(
            " ".join([f"No value of {axis} changed any cycle: it has no effect here.", *hints])
        )
    return findings


def listed_keys(keys: Sequence[str]) -> str:
    """Parameters in the machine's order, with a whole section as "dma.*"."""
    names = []
    for key in filter(keys.__contains__, PARAMETERS):
        section, dot, _ = key.partition(".")
        is_whole = dot and all(
            each in keys for each in PARAMETERS if each.startswith(f"{section}.")
        )
        names.append(f"{section}.*" if is_whole else key)
    return ", ".join(dict.fromkeys(names))


def _is_moved(line: Sequence[Point]) -> bool:
    """Whether its runs differ in a metric or in any cycle, or only some of them fault."""
    ran = [point for point in line if point.error is None]
    timings = [(p.values, p.result.cycles.total, p.result.cycles.by_phase_and_cause) for p in ran]
    return any(each != timings[0] for each in timings) or any(point.is_fault for point in line)


def _hint(key: str) -> str:
    hints = (hint for pattern, hint in _HINTS.items() if fnmatchcase(parameter_of(key), pattern))
    return next(hints, "")
