"""From what the user wrote, a function or a file, to the main program of an MPE."""

import inspect
import linecache
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from swsim.records.events import Site
from swsim.records.faults import quote
from swsim.runtime.core_group import Kernel
from swsim.runtime.mpe import Mpe
from swsim.runtime.slips import is_async
from swsim.support.errors import InputError
from swsim.support.files import read_text

_MODULE_NAME = "__swsim_program__"


def as_main(program: Kernel) -> Kernel:
    """A function is a main program if it is called `main`, or takes an `mpe`; else a kernel."""
    if not callable(program):
        if inspect.iscoroutine(program):
            program.close()
        raise InputError("pass the program's function itself, without calling it, or its file")
    hint = _first_parameter(program)
    is_main = "mpe" in hint or ("cpe" not in hint and getattr(program, "__name__", "") == "main")
    return program if is_main else _spawning(program)


def load_program(path: Path) -> Kernel:
    names = vars(_execute(path))
    main, kernel = names.get("main"), names.get("kernel")
    # Beside a kernel, a plain `def main()` is the script's own entry point.
    if callable(main) and (
        is_async(main) or not callable(kernel) or "mpe" in _first_parameter(main)
    ):
        return main  # type: ignore[no-any-return]
    if callable(kernel):
        return _spawning(kernel)
    raise InputError(f"{path} defines neither `async def main(mpe)` nor `async def kernel(cpe)`")


def _first_parameter(program: Kernel) -> str:
    first = next(iter(inspect.signature(program).parameters.values()), None)
    return "" if first is None else f"{first.name} {first.annotation}".lower()


def _spawning(kernel: Kernel) -> Kernel:
    async def main(mpe: Mpe, *args: Any) -> list[Any]:
        await mpe.spawn(kernel, *args)
        return await mpe.join()

    return main


def _execute(path: Path) -> ModuleType:
    source, file = read_text(path), str(path.absolute())
    # Fault reports quote this text, whatever the file's encoding or later edits.
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)
    module.__file__ = file
    folder = str(Path(file).parent)
    sys.path.insert(0, folder)
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        if isinstance(error, SyntaxError) and not lines:
            lines, problem = [error.lineno], f"SyntaxError: {error.msg}"
        else:
            problem = traceback.format_exception_only(error)[-1].strip()
        place = quote(Site(file, (lines and lines[-1]) or 1))
        raise InputError(f"cannot load the program: {problem}\n  {place}") from error
    finally:
        sys.path.remove(folder)
    return module
