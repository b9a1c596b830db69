"""What a user asks of a trace: its file, its cores, its stretch of time and its size."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Final, NamedTuple

from swkit.errors import InputError
from swkit.inputs.units import may_be_thousands, number_in
from swkit.storage.files import user_path
from swsim.records.events import CoreId
from swsim.runtime.athread.probes import MOST_PIPELINES

TRACE: Final = "trace.json"
DEFAULT_LIMIT_BYTES: Final = 64 * 2**20
EVERY_CORE: Final = "all:all"

_NUMBERS: Final = r"all|\d+(?:-\d+)?"
_CORES: Final = re.compile(rf"(?:({_NUMBERS}):)?(mpe|{_NUMBERS})")


class Cores(NamedTuple):
    """The same cores in each of some core groups."""

    core_groups: range
    cpes: range
    has_mpe: bool

    def has(self, core: CoreId) -> bool:
        """Whether the core is one of them."""
        is_of_kind = self.has_mpe if core.cpe is None else core.cpe in self.cpes
        return is_of_kind and core.core_group in self.core_groups


@dataclass(frozen=True)
class TraceRequest:
    """The trace options, checked: which cores and cycles go to which file, up to what size."""

    file: Path | None
    """None where only the critical path is wanted."""
    cores: Sequence[Cores]
    start_cycle: int
    stop_cycle: float
    limit_bytes: int
    pipelines: Sequence[CoreId] = ()
    """The CPEs to follow instruction by instruction, if the user chose any."""
    pipeline_cycle: int | None = None
    """Where to start on that, if the user chose."""

    def has_core(self, core: CoreId) -> bool:
        """Whether the core is among those to write."""
        return any(each.has(core) for each in self.cores)


def trace_request(
    trace: object,
    cores: object,
    window: object,
    limit: object,
    core_groups: int,
    cpes: int,
    default_cores: str = EVERY_CORE,
    pipeline: object = None,
) -> TraceRequest | None:
    """Check the trace options, as typed or as Python values. None means no tracing.

    `core_groups` and `cpes` are how many the run has. Raises `InputError` for a bad option.
    """
    if not isinstance(trace, bool | str | os.PathLike | None):
        raise InputError(f"trace = {trace!r}: should be True, or the name of a file to write")
    file = None if not trace or trace is True else user_path(trace)
    filters = {"cores": cores, "window": window, "limit": limit, "pipeline": pipeline}
    for name, value in filters.items():
        if value is not None and file is None:
            raise InputError(
                f"--trace-{name} shapes a trace file, and none is being written: add --trace "
                "and --out DIR, or in Python trace=FILE"
            )
    if not trace:
        return None
    chosen = _cores(default_cores if cores is None else cores, core_groups, cpes)
    request = TraceRequest(file, chosen, *cycle_window(window, "--trace-window"), _limit(limit))
    if file and file.is_dir():
        raise InputError(f"trace = {file}: this is a folder. Name a file, such as {file / TRACE}")
    return request if pipeline is None else _with_pipelines(request, pipeline, core_groups, cpes)


def _with_pipelines(
    request: TraceRequest, given: object, core_groups: int, cpes: int
) -> TraceRequest:
    """`given` is CPES, CPES@CYCLE or @CYCLE."""
    text = _joined(given)
    which, at, when = (part.strip() for part in text.partition("@"))
    cycle, flag = _whole(when) if at else None, f"--trace-pipeline {text}"
    if at and cycle is None:
        raise InputError(f"{flag}: a cycle should follow the @, as in 9@20000")
    if cycle is not None and not request.start_cycle <= cycle < request.stop_cycle:
        raise InputError(f"{flag}: cycle {cycle:,} lies outside --trace-window")
    terms = _cores(which, core_groups, cpes, "--trace-pipeline") if which or not at else []
    if any(not each.cpes for each in terms):
        raise InputError(f"{flag}: only a CPE's pipeline can be traced, and not the MPE's")
    if sum(len(each.core_groups) * len(each.cpes) for each in terms) > MOST_PIPELINES:
        raise InputError(f"{flag}: choose at most {MOST_PIPELINES} CPEs")
    chosen = [CoreId(n, cpe) for each in terms for n in each.core_groups for cpe in each.cpes]
    if left_out := [core for core in chosen if not request.has_core(core)]:
        raise InputError(f"{flag}: --trace-cores leaves out {left_out[0]}")
    return replace(request, pipelines=chosen, pipeline_cycle=cycle)


def _joined(given: object) -> str:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    return ",".join(map(str, given)) if is_list else str(given)  # type: ignore[call-overload]


def _cores(given: object, core_groups: int, cpes: int, flag: str = "--trace-cores") -> list[Cores]:
    text = _joined(given)

    def numbers(word: str, noun: str, count: int) -> range:
        if word == "all":
            return range(count)
        first, _, last = word.partition("-")
        span = range(int(first), int(last or first) + 1)
        if not span or span.stop > count:
            raise InputError(f"{flag} {text}: {noun} go from 0 to {count - 1}, not {word}")
        return span

    chosen = []
    for term in text.lower().replace(" ", "").split(","):
        if not (match := _CORES.fullmatch(term)):
            raise InputError(
                f"{flag} {text}: cannot read {term!r}. Give CPE ids, ranges, mpe or all, "
                "each after its core group unless that is 0, as in mpe,0-7,2:all"
            )
        groups, which = match.groups("0")
        ids = range(0) if which == "mpe" else numbers(which, "CPEs", cpes)
        has_mpe = which in ("mpe", "all")
        chosen.append(Cores(numbers(groups, "core groups", core_groups), ids, has_mpe))
    return chosen


def cycle_window(given: object, flag: str) -> tuple[int, float]:
    """The start and the stop cycle of `given`, which is START:END, a pair, or None for all.

    Raises `InputError`, naming `flag`, if it is none of those.
    """
    if given is None:
        return 0, math.inf
    text = str(given)
    if isinstance(given, tuple | list):
        text = ":".join("" if end is None else str(end) for end in given)
    first, colon, last = (word.strip() for word in text.partition(":"))
    start, stop = _whole(first or "0"), _whole(last) if last else math.inf
    if not colon or start is None or stop is None or start >= stop:
        raise InputError(
            f"{flag} {text}: should be START:END in cycles, with START before END, "
            "as in 17500:20000. Either may be left out"
        )
    return start, stop


def _limit(given: object) -> int:
    size_bytes = DEFAULT_LIMIT_BYTES if given is None else _whole(str(given))
    if not size_bytes:
        raise InputError(f"--trace-limit {given}: should be a size above 0, such as 200MB")
    return size_bytes


def _whole(text: str) -> int | None:
    number = None if may_be_thousands(text) else number_in(text)
    return int(number) if number is not None and 0 <= number == int(number) else None
