"""What a run returned, printed and stored, in a form that another run's can be compared with."""

import hashlib
import io
import pickle
from collections import Counter, defaultdict
from collections.abc import Hashable
from contextlib import suppress
from typing import Any, NamedTuple, TextIO

import numpy as np
from numpy.lib.array_utils import byte_bounds
from numpy.typing import NDArray

from swkit.errors import shortened
from swsim.checking.graph import Deed
from swsim.hardware.clock import Clock
from swsim.hardware.core import Core
from swsim.runtime.python.arrays import host_address
from swsim.runtime.python.core import PythonCore


class Output(NamedTuple):
    """One thing that is compared."""

    subject: str
    """As in "CPE 3 returns"."""
    digest: object
    shown: str = ""


class Outputs:
    """Each core's text is its own: how the lines of several cores interleave is not compared."""

    def __init__(self) -> None:
        self.clock: Clock | None = None
        self._final: dict[Hashable, Output] = {}
        self._turns: Counter[Hashable] = Counter()
        self._printed: defaultdict[str, list[str]] = defaultdict(list)
        self._stored: defaultdict[int, dict[Hashable, tuple[NDArray[Any], Deed]]] = defaultdict(
            dict
        )
        self._kept: dict[int, NDArray[Any]] = {}
        self._before: dict[Hashable, tuple[NDArray[Any], NDArray[Any]]] = {}

    def keep(self, array: NDArray[Any]) -> None:
        """Until the check is over."""
        self._kept[id(array)] = array

    def note_returned(self, core: Core, value: object) -> None:
        """What a C kernel leaves in a register is no result."""
        if isinstance(core, PythonCore):
            shown = " ".join(shortened(repr(value)).split())
            self._add(core.id, Output(f"{core.id} returns", _digest(value), shown))

    def note_printed(self, text: str) -> None:
        """By the core that is running."""
        core = self.clock.running if self.clock else None
        self._printed[str(core.id) if isinstance(core, Core) else "the program"].append(text)

    def note_stored(self, deed: Deed, place: NDArray[Any]) -> None:
        """A CPE is about to write here."""
        key = host_address(place), place.shape, place.strides
        self._stored[deed.core.id.core_group][key] = place, deed
        if isinstance(deed.core, PythonCore) and key not in self._before:
            self._before[key] = place, place.copy()

    def note_join(self, core_group: int) -> None:
        """Read all that its CPEs have written. Arrays have no names, so this goes by offset."""
        for place, deed in (stored := self._stored.pop(core_group, {})).values():
            whole = place
            while isinstance(whole.base, np.ndarray):
                whole = whole.base
            where = host_address(place) - byte_bounds(whole)[0], place.shape
            key = core_group, self._turns[core_group], where
            earlier = self._final.get(key, Output("", 0)).digest
            assert isinstance(earlier, int)
            digest = int.from_bytes(hashlib.sha256(place.tobytes()).digest()[:8])
            self._final[key] = Output(f"{deed.site or deed.core.id} stores", earlier + digest)
        self._turns[core_group] += bool(stored)

    def restore(self) -> None:
        """Put back what the CPEs overwrote in a Python program's arrays, for the next run."""
        for place, contents in reversed(self._before.values()):
            place[...] = contents
        self._before.clear()

    def finish(self, exit_status: int | None) -> dict[Hashable, Output]:
        """All of them."""
        printed = {name: "".join(parts) for name, parts in self._printed.items()}
        return {
            "status": Output("the program exits with", exit_status, f"status {exit_status}"),
            **{name: Output(f"{name} prints", text, text) for name, text in printed.items()},
            **self._final,
        }

    def _add(self, owner: Hashable, output: Output) -> None:
        self._turns[owner] += 1
        self._final[owner, self._turns[owner]] = output


class CapturedText(io.TextIOBase):
    """Standard output, as a run's `Outputs` hear it. It is also passed to any `echo`."""

    def __init__(self, outputs: Outputs, echo: TextIO | None) -> None:
        self._outputs, self._echo = outputs, echo

    def write(self, text: str) -> int:
        """All of it."""
        self._outputs.note_printed(text)
        return self._echo.write(text) if self._echo else len(text)


def difference(usual: dict[Hashable, Output], other: dict[Hashable, Output]) -> str | None:
    """The first way in which the other differs, in words."""
    for key in usual | other:
        before, after = usual.get(key), other.get(key)
        if before and after and before.digest == after.digest:
            continue
        subject = (after or before or Output("", 0)).subject
        was, now = (each.shown if each else "" for each in (before, after))
        if subject.endswith("prints"):
            lines = zip([*was.splitlines(), ""], [*now.splitlines(), ""], strict=False)
            was, now = (
                repr(shortened(x)) for x in next((p for p in lines if p[0] != p[1]), ("", ""))
            )
        return f"{subject} {now}, and not {was}" if was != now else f"{subject} other values"
    return None


def _digest(value: object) -> bytes:
    """Pickle tells equal values apart if they share parts, so it keeps no memo."""
    with suppress(Exception):  # A value may refuse in any way.
        pickler = pickle.Pickler(data := io.BytesIO())
        pickler.fast = True
        pickler.dump(_canonical(value))
        return hashlib.sha256(data.getvalue()).digest()
    return repr(value).encode(errors="replace")


def _canonical(value: object) -> object:
    """Equal sets and dictionaries are the same, in whatever order they were filled."""
    if isinstance(value, dict):
        return "dict", sorted(_digest(item) for item in value.items())
    if isinstance(value, set | frozenset):
        return "set", sorted(map(_digest, value))
    return [*map(_canonical, value)] if isinstance(value, list | tuple) else value
