"""The options of `swsim env`, on their way to the stand-ins that its command runs."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Final

from swkit.errors import InputError
from swkit.output.printing import printable

if TYPE_CHECKING:
    from swsim.machine.description import Machine

_VARIABLE: Final = "SWSIM_ENV"


@dataclass(frozen=True)
class ToolSession:
    """Paths are absolute, since a Makefile may change folder."""

    machine: str | None = None
    changes: dict[str, Any] = field(default_factory=dict)
    max_cycles: str | None = None
    spawns: str | None = None
    trace: bool = False
    out: str | None = None
    overwrite: bool = False
    scratch: str | None = None
    """A temporary folder, in which the runs that are saved take their numbers."""

    @classmethod
    def current(cls) -> "ToolSession":
        """That of the `swsim env` around this process, or the defaults. Raises `InputError`."""
        try:
            return cls(**json.loads(os.environ.get(_VARIABLE) or "{}"))
        except (ValueError, TypeError):
            raise InputError(f"{_VARIABLE} is for `swsim env` alone to set: unset it") from None

    def variables(self) -> dict[str, str]:
        """What makes it the current one in another process, and the Python that has swsim."""
        return {_VARIABLE: json.dumps(asdict(self)), "SWSIM_PYTHON": sys.executable}

    def load_machine(self) -> "Machine":
        """Raises `InputError`."""
        from swsim.machine.loading import DEFAULT_MACHINE, load_machine

        return load_machine(self.machine or DEFAULT_MACHINE, set=self.changes)

    def next_folder(self) -> Path | None:
        """Where to save a run: the first in `out`, and the later ones in `out`/2 and so on."""
        if not (self.out and self.scratch):
            return None
        numbers = count(1)
        while True:
            with suppress(FileExistsError):  # Runs may start at once, under `make -j`.
                Path(self.scratch, f"run-{(number := next(numbers))}").touch(exist_ok=False)
                return Path(self.out, str(number) if number > 1 else "")


def notice(tool: str, text: str) -> None:
    """Tell the user, in one line, of something that a stand-in does not do as asked."""
    print(printable(f"{tool}: note: {text}"), file=sys.stderr)
