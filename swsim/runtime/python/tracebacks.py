"""From what Python knows of a stopped program, to the line and the mistake behind it."""

import inspect
import traceback
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from types import CodeType, CoroutineType
from typing import Any

from swsim.records.events import Site
from swsim.records.faults import BadCall, CoreFault, ForgottenAwait, ProgramError

_OWN_FOLDERS = tuple(Path(__file__).parents[3] / package for package in ("swsim", "swkit"))
_STANDARD_LIBRARY = Path(inspect.__file__).parent

# A place in a program, in the form that is cheapest to note: code and bytecode offset.
Call = tuple[CodeType, int]


def locate(call: Call | None) -> Site | None:
    """The file and line of a call."""
    if call is None:
        return None
    return _site_of(call[0].co_filename, *call)


@lru_cache(maxsize=1024)
def _site_of(file: str, code: CodeType, offset: int) -> Site:
    """The file is part of the key, since code from two files can compare equal."""
    lines = (line for start, end, line in code.co_lines() if start <= offset < end)
    return Site(file, next(lines, None) or code.co_firstlineno)


def is_unstarted(operation: object) -> bool:
    """Whether it is a generator or a coroutine that has not been awaited."""
    if inspect.isgenerator(operation):
        return inspect.getgeneratorstate(operation) == inspect.GEN_CREATED
    if inspect.iscoroutine(operation):
        return inspect.getcoroutinestate(operation) == inspect.CORO_CREATED
    return False


def fault_behind(error: BaseException) -> CoreFault:
    """The fault to report for an exception that a program let out."""
    frames = list(traceback.walk_tb(error.__traceback__))
    sites = [Site(frame.f_code.co_filename, line) for frame, line in frames]
    values = [value for frame, _ in frames for value in frame.f_locals.values()]
    dropped = [discard(v) for v in values if inspect.iscoroutine(v) and is_unstarted(v)]
    # Using the result of a call that lacks its await raises an error that hides the real one.
    if dropped and "coroutine" in str(error):
        fault: CoreFault = dropped[0]
    elif isinstance(error, CoreFault):
        fault = error
    elif Path(sites[-1].file).is_relative_to(_STANDARD_LIBRARY / "asyncio"):
        fault = foreign_await(None)
    else:
        fault = ProgramError("".join(traceback.format_exception_only(error)).strip())
    fault.site = fault.site or innermost(sites)
    return fault


def interrupted_at(error: BaseException) -> Site | None:
    """The program's line at which something from outside, such as Ctrl-C, struck."""
    frames = traceback.walk_tb(error.__traceback__)
    return innermost(filter(None, (locate((frame.f_code, frame.f_lasti)) for frame, _ in frames)))


def dropped_call(name: str, site: Site | None) -> ForgottenAwait:
    """The fault for a call of the program's own async function that lacks its `await`."""
    problem = f"the async function {name} was called but never awaited, so it never ran"
    return ForgottenAwait(problem, "put `await` before the call.", site)


def discard(call: "CoroutineType[Any, Any, Any]") -> ForgottenAwait:
    """Close a call that was never awaited, so that Python does not warn of it as well."""
    origin = getattr(call, "cr_origin", None)
    call.close()
    return dropped_call(call.cr_code.co_name, Site(*origin[0][:2]) if origin else None)


def foreign_await(program: object) -> BadCall:
    """The fault for awaiting something such as `asyncio.sleep`."""
    problem = "the program awaited something that is not a swsim operation"
    fix = "simulated cores do not run asyncio. To pass time, await compute(cycles=...)."
    return BadCall(problem, fix, innermost(_suspended_at(program)))


def _suspended_at(program: Any) -> Iterator[Site]:
    while frame := getattr(program, "cr_frame", None):
        yield Site(frame.f_code.co_filename, frame.f_lineno)
        program = program.cr_await


def innermost(sites: Iterable[Site]) -> Site | None:
    """The deepest line that is the program's own, and neither ours nor a library's."""
    theirs = [site for site in sites if not any(map(Path(site.file).is_relative_to, _OWN_FOLDERS))]
    home = theirs[0].file if theirs else None
    own = [site for site in theirs if site.file == home or not _is_library(site.file)]
    return own[-1] if own else None


def _is_library(file: str) -> bool:
    in_standard_library = Path(file).is_relative_to(_STANDARD_LIBRARY)
    return in_standard_library or file.startswith(("<frozen", "<string>")) or "-packages" in file
