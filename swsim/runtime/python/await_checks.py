"""Mistakes with Python's `async`, caught and explained."""

import inspect
import re
import sys
import warnings
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from swkit.inputs.units import counted
from swsim.hardware.clock import Clock
from swsim.hardware.core import Core
from swsim.records.events import Site
from swsim.records.faults import BadCall, CoreFault
from swsim.runtime.python.tracebacks import dropped_call

_NEVER_AWAITED = r"coroutine '(?:.*\.)?(.+)' was never awaited\n.*\n *File \"(.+)\", line (\d+)"
_USE_ASYNC_DEF = "define it with `async def`, and pass the function without calling it."


def check_program(program: Any, first: str, args: tuple[Any, ...]) -> None:
    """Refuse what cannot run as ``async def program(first, *args)``."""
    if inspect.iscoroutine(program):
        program.close()
        problem = f"{program.__name__} was called, and its result passed on"
        raise BadCall(problem, "pass the function itself, with its arguments after it.")
    if inspect.isasyncgenfunction(program) or inspect.isgeneratorfunction(program):
        raise _refusal(program, "uses `yield`", "write an `async def`, and `await` each operation.")
    if not is_async(program):
        raise _refusal(program, "is not an async function", _USE_ASYNC_DEF)
    signature = inspect.signature(program, follow_wrapped=False)
    try:
        signature.bind(first, *args)
    except TypeError:
        problem = (
            f"takes ({', '.join(signature.parameters)}), but is given the {first} "
            f"and {counted(len(args), 'more argument')}"
        )
        fix = f"make `{first}` its first parameter, and pass the rest after it to run or spawn."
        raise _refusal(program, problem, fix) from None


def call_program(
    program: Callable[..., object], processor: object, args: tuple[Any, ...]
) -> Coroutine[Any, None, Any]:
    """The coroutine of a program. Raises `BadCall` if the call gives none."""
    running = program(processor, *args)
    if not inspect.iscoroutine(running):
        raise _refusal(program, "is not an async function", _USE_ASYNC_DEF)
    return running


def is_async(program: Any) -> bool:
    """Whether it may give a coroutine, as a lambda can. A plain `def` is more likely a mistake."""
    if inspect.isroutine(program) and program.__name__ != "<lambda>":
        return any(map(inspect.iscoroutinefunction, (program, inspect.unwrap(program))))
    return callable(program)


@contextmanager
def catching_dropped_calls(clock: Clock) -> Iterator[None]:
    """Make a fault of a call of the program's own async function that lacks its `await`.

    Python's warning is the only sign of one. With origin tracking, it names the line too.
    """
    faults: list[CoreFault] = []
    show_warning, depth = warnings.showwarning, sys.get_coroutine_origin_tracking_depth()

    def stop() -> None:
        raise faults[0]

    def intercept(message: Warning | str, *details: Any, **more: Any) -> None:
        if not (match := re.match(_NEVER_AWAITED, str(message))):
            show_warning(message, *details, **more)
        elif isinstance(core := clock.running, Core):
            name, file, line = match.groups()
            faults.append(dropped_call(name, Site(file, int(line))).at(core.id, clock.now))
            # Python ignores what a warning raises here, so the clock must raise it.
            clock[clock.now].arbiters.append(stop)

    with warnings.catch_warnings():
        warnings.filterwarnings("always", _NEVER_AWAITED)
        warnings.showwarning = intercept
        sys.set_coroutine_origin_tracking_depth(1)
        try:
            yield
        except CoreFault:
            if faults:
                raise faults[0] from None
            raise
        finally:
            sys.set_coroutine_origin_tracking_depth(depth)


def _refusal(program: Any, problem: str, fix: str) -> BadCall:
    code = getattr(program, "__code__", None)
    site = code and Site(code.co_filename, code.co_firstlineno)
    return BadCall(f"{getattr(program, '__name__', repr(program))} {problem}", fix, site)
