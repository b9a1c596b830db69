"""From what the user wrote, a function or a file, to the main program of an MPE."""

import inspect
import io
import linecache
import os
import sys
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any, Final

from pydantic import TypeAdapter, ValidationError

from swkit.errors import InputError, Terminated
from swkit.inputs.settings import check_keys
from swkit.inputs.units import Real, Size
from swkit.storage.files import read_text
from swsim.records.events import Site
from swsim.records.faults import quote
from swsim.runtime.python.await_checks import is_async
from swsim.runtime.python.mpe import Kernel, Mpe

ProgramLike = Kernel | str | os.PathLike[str]

ARGUMENT_PREFIX: Final = "program."
_MODULE_NAME: Final = "__swsim_program__"
_SETTABLE: Final[dict[type, Any]] = {bool: bool, int: Size, float: Real, str: str}


@dataclass(frozen=True)
class Program:
    """What the user gave to run: a main program, or else a kernel."""

    name: str
    function: Kernel
    is_main: bool
    defaults: dict[str, Any]
    """Its parameters whose default is a number or text. `program.NAME` sets one."""

    @classmethod
    def of(cls, program: ProgramLike, positional_arguments: int = 0) -> "Program":
        """Load a file, or look at a function. Raises `InputError` if it holds no program."""
        if isinstance(program, str | os.PathLike):
            name, (function, is_main) = os.fspath(program), _entry_point(Path(program))
        else:
            name = getattr(program, "__name__", type(program).__name__)
            function, is_main = program, _is_main(program)
        parameters = list(inspect.signature(function).parameters.values())[
            1 + positional_arguments :
        ]
        defaults = {
            each.name: each.default for each in parameters if type(each.default) in _SETTABLE
        }
        return cls(name, function, is_main, defaults)

    @staticmethod
    def take_arguments(defaults: Mapping[str, Any], settings: dict[str, Any]) -> dict[str, Any]:
        """Remove the `program.` keys from `settings`. Each is read as the type of its default."""
        given = [key for key in settings if key.startswith(ARGUMENT_PREFIX)]
        check_keys(given, [ARGUMENT_PREFIX + name for name in defaults])
        arguments = dict(defaults)
        for key in given:
            name, value = key.removeprefix(ARGUMENT_PREFIX), settings.pop(key)
            kind = type(defaults[name])
            try:
                adapter = TypeAdapter(_SETTABLE[kind])
                arguments[name] = adapter.validate_python(str(value) if kind is str else value)
            except ValidationError:
                problem = f"should be like its default, {defaults[name]!r}"
                raise InputError(f"{key} = {value}: {problem}") from None
        return arguments

    def as_main(self, arguments: Mapping[str, Any]) -> Kernel:
        """The main program, with these arguments. For a kernel, one that spawns and joins it."""
        is_changed = arguments != self.defaults
        function = partial(self.function, **arguments) if is_changed else self.function
        return function if self.is_main else _spawning(function)


def _is_main(program: Kernel) -> bool:
    """A function is a main program if it is called `main`, or takes an `mpe`; else a kernel."""
    if not callable(program):
        if inspect.iscoroutine(program):
            program.close()
        raise InputError("pass the program's function itself, without calling it, or its file")
    hint = _first_parameter(program)
    return "mpe" in hint or ("cpe" not in hint and getattr(program, "__name__", "") == "main")


def _entry_point(path: Path) -> tuple[Kernel, bool]:
    names = vars(load_module(path))
    main, kernel = names.get("main"), names.get("kernel")
    # Beside a kernel, a plain `def main()` is the script's own entry point.
    if callable(main) and (
        is_async(main) or not callable(kernel) or "mpe" in _first_parameter(main)
    ):
        return main, True
    if callable(kernel):
        return kernel, False
    raise InputError(f"{path} defines neither `async def main(mpe)` nor `async def kernel(cpe)`")


def _first_parameter(program: Kernel) -> str:
    first = next(iter(inspect.signature(program).parameters.values()), None)
    return "" if first is None else f"{first.name} {first.annotation}".lower()


def _spawning(kernel: Kernel) -> Kernel:
    async def main(mpe: Mpe, *args: Any) -> list[Any]:
        await mpe.spawn(kernel, *args)
        return await mpe.join()

    return main


def load_module(path: Path, what: str = "the program") -> ModuleType:
    """Run a user's Python file. Raises `InputError`, naming `what` and the line, if it fails."""
    source, file = read_text(path), str(path.absolute())
    # Fault reports quote this text, whatever the file's encoding or later edits.
    linecache.cache[file] = (len(source), None, io.StringIO(source).readlines(), file)
    module = sys.modules[_MODULE_NAME] = ModuleType(_MODULE_NAME)
    module.__file__ = file
    folder = str(Path(file).parent)
    sys.path.insert(0, folder)
    try:
        exec(compile(source, file, "exec", dont_inherit=True), vars(module))
    except Terminated:
        raise
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == file]
        if isinstance(error, SyntaxError) and not lines:
            lines, problem = [error.lineno], f"SyntaxError: {error.msg}"
        else:
            problem = traceback.format_exception_only(error)[-1].strip()
        place = quote(Site(file, (lines and lines[-1]) or 1))
        raise InputError(f"cannot load {what}: {problem}\n  {place}") from error
    finally:
        sys.path.remove(folder)
    return module
