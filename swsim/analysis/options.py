"""What a user asks of a trace: its file, its cores, its stretch of time and its size."""

import math
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Final, NamedTuple

from swkit.errors import InputError
from swkit.inputs.units import may_be_thousands, number_in
from swkit.storage.files import user_path
from swsim.records.events import CoreId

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


@dataclass(frozen=True)
class TraceRequest:
    """The trace options, checked: which cores and cycles go to which file, up to what size."""

    file: Path | None
    """None where only the critical path is wanted."""
    cores: Sequence[Cores]
    start_cycle: int
    stop_cycle: float
    limit_bytes: int

    def has_core(self, core: CoreId) -> bool:
        """Whether the core is among those to write."""
        return any(
            core.core_group in each.core_groups
            and (each.has_mpe if core.cpe is None else core.cpe in each.cpes)
            for each in self.cores
        )


def trace_request(
    trace: object,
    cores: object,
    window: object,
    limit: object,
    core_groups: int,
    cpes: int,
    default_cores: str = EVERY_CORE,
) -> TraceRequest | None:
    """Check the four trace options, as typed or as Python values. None means no tracing.

    `core_groups` and `cpes` are how many the run has. Raises `InputError` for a bad option.
    """
    if not isinstance(trace, bool | str | os.PathLike | None):
        raise InputError(f"trace = {trace!r}: should be True, or the name of a file to write")
    file = None if not trace or trace is True else user_path(trace)
    for name, value in {"cores": cores, "window": window, "limit": limit}.items():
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
    return request


def _cores(given: object, core_groups: int, cpes: int) -> list[Cores]:
    is_list = isinstance(given, Iterable) and not isinstance(given, str)
    text = ",".join(map(str, given)) if is_list else str(given)  # type: ignore[call-overload]

    def numbers(word: str, noun: str, count: int) -> range:
        if word == "all":
            return range(count)
        first, _, last = word.partition("-")
        span = range(int(first), int(last or first) + 1)
        if not span or span.stop > count:
            raise InputError(f"--trace-cores {text}: {noun} go from 0 to {count - 1}, not {word}")
        return span

    chosen = []
    for term in text.lower().replace(" ", "").split(","):
        if not (match := _CORES.fullmatch(term)):
            raise InputError(
                f"--trace-cores {text}: cannot read {term!r}. Give CPE ids, ranges, mpe or all, "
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
