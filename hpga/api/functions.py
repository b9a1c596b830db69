"""The functions that mirror the commands.

Under MPI every rank must make the call, and every rank gets the result.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from hpga.api.checked_run import CheckedRun
from hpga.problems.objective import Objective
from hpga.problems.own.problem import Problem
from hpga.runs.result import Result
from swkit.host.ranks import world
from swkit.host.stopping import Stopper
from swkit.storage.files import StrPath, user_path
from swsim import InputError, Ops


def run(
    file: StrPath | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    progress: bool = False,
    **settings: Any,
) -> Result:
    """Do what `hpga run` does. Keywords are its flags, or any other top-level setting.

    `file` is a run file, and `set` has dotted keys. A signal is passed on once the checkpoint is
    saved. After `max_wall`, the result so far is returned, and says that it `stopped`.
    """
    with Stopper(world()).holding_signals() as stopper:
        checked = CheckedRun(stopper, None if file is None else Path(file), settings, set or {})
        return _execute(checked, progress)


def minimize(
    fun: Callable[..., Any] | Problem | str,
    bounds: Any = None,
    *,
    cost: Ops | float | None = None,
    vectorized: bool = False,
    integrality: ArrayLike | None = None,
    **settings: Any,
) -> Result:
    """Minimise `fun` within `bounds`, a (lower, upper) pair for each variable.

    The first arguments are those of `Problem`, and the rest those of `run`. The preset is `tuned`.
    """
    if callable(fun) and not isinstance(fun, Objective):
        if bounds is None:
            raise InputError("minimize needs bounds, as in bounds=[(-5, 5)] * 10")
        fun = Problem(fun, bounds, cost=cost, vectorized=vectorized, integrality=integrality)
    elif cost is not None or vectorized or integrality is not None:
        raise InputError("cost, vectorized and integrality go with a plain function")
    else:
        settings["bounds"] = bounds
    return run(problem=fun, **{"preset": "tuned", **settings})


def resume(folder: StrPath, *, progress: bool = False, **options: Any) -> Result:
    """Continue the run in `folder`, or extend it to a larger total of `generations`."""
    with Stopper(world()).holding_signals() as stopper:
        return _execute(CheckedRun.resuming(stopper, user_path(folder), options), progress)


def _execute(checked: CheckedRun, progress: bool) -> Result:
    with checked:
        result = checked.execute(progress)
        checked.save(result)
    return result
