"""The mesh viewer, of a program or of a traced run."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

from swkit.errors import InputError, ProgramFault
from swkit.inputs.units import whole_number
from swkit.storage.files import user_path
from swsim.analysis.options import TRACE
from swsim.reports.viewer.document import View
from swsim.reports.viewer.reading import read_replay
from swsim.running import run
from swsim.runtime.athread.program import CProgram
from swsim.runtime.python.programs import ProgramLike


def view(
    source: ProgramLike | CProgram, *args: Any, core_group: int | str | None = None, **options: Any
) -> View:
    """Replay one core group of a run, and return a `View` of it, as a page or a table.

    `source` is a program, which is run with `args` and the `options` of `swsim.run`; or the folder
    or the trace file of a traced run. `core_group` is the one to show: by default that of a fault,
    or else the first in the trace. Nothing is written until you `save` the view.

    Raises `InputError` for a bad argument, a trace that cannot be read, or arguments given with a
    finished run. A fault of the program is not raised: the view shows it.
    """
    if core_group is not None:
        core_group = whole_number("core_group", core_group, minimum=0)
    if is_traced_run(source):
        if args or options:
            given = next(iter(options), "an argument").replace("_", "-")
            raise InputError(f"{source} has been run already, and {given} is only for a program")
        return View(read_replay(source, core_group))  # type: ignore[arg-type]
    with tempfile.TemporaryDirectory() as folder:
        trace = options["trace"] = Path(folder) / TRACE
        with suppress(ProgramFault):
            run(source, *args, **options)
        return View(read_replay(trace, core_group))


def is_traced_run(source: object) -> bool:
    """Whether `source` names a folder or a JSON file, and so is not a program."""
    if not isinstance(source, str | os.PathLike):
        return False
    path = user_path(source)
    return path.is_dir() or path.suffix == ".json"
