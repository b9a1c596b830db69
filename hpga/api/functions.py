"""The functions that mirror the commands.

Under MPI every rank must make the call, and every rank gets the result.
"""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike, NDArray

from hpga.api.checked_run import CheckedRun
from hpga.problems.objective import Objective
from hpga.problems.own.constant_data import Arrays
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
    """Minimise a problem on the simulated machine, as `hpga run` does, and return the `Result`.

    `file` is a TOML run file. Keywords override it: they are the command's flags, such as
    `problem`, `dim`, `generations` and `out`, or any other top-level setting. `set` has dotted
    keys, as in ``{"machine.cpe.ldm_bytes": "128KB"}``. docs/hpga.md lists the settings. `progress`
    shows a bar on standard error.

    With `out`, checkpoints and the result are saved in that folder. SIGINT or SIGTERM takes effect
    once the checkpoint is saved. After `max_wall` the result so far is returned, with `stopped`
    set.

    Raises `InputError` for a bad setting, file, folder or objective, and `OSError` if saving fails.
    """
    with Stopper(world()).holding_signals() as stopper:
        checked = CheckedRun(stopper, None if file is None else Path(file), settings, set or {})
        return _execute(checked, progress)


def minimize(
    fun: Callable[..., Any] | Problem | str,
    bounds: Any = None,
    *,
    cost: Ops | float | None = None,
    data: NDArray[Any] | Arrays | None = None,
    vectorized: bool = False,
    integrality: ArrayLike | None = None,
    **settings: Any,
) -> Result:
    """Minimise `fun` within `bounds`, a (lower, upper) pair for each variable.

    `fun` is a function, which `bounds`, `cost`, `data`, `vectorized` and `integrality` describe as
    in `Problem`. Without a `cost`, the time of its evaluations is a placeholder. Or it is a
    `Problem` or a problem's name, such as "mine.c:f", and then only `bounds` may be given. The
    other keywords are those of `run`, with `preset="tuned"` as the default.

    Returns a `Result`, whose `x`, `fun` and `nfev` are as in SciPy. Raises as `run` does, and
    `InputError` if a plain function has no bounds.
    """
    if callable(fun) and not isinstance(fun, Objective):
        if bounds is None:
            raise InputError("minimize needs bounds, as in bounds=[(-5, 5)] * 10")
        fun = Problem(
            fun, bounds, cost=cost, data=data, vectorized=vectorized, integrality=integrality
        )
    elif vectorized or any(each is not None for each in (cost, data, integrality)):
        raise InputError("data, cost, vectorized and integrality go with a plain function")
    else:
        settings["bounds"] = bounds
    return run(problem=fun, **{"preset": "tuned", **settings})


def resume(folder: StrPath, *, progress: bool = False, **options: Any) -> Result:
    """Continue the run that was saved in `folder`, and return its `Result`.

    The run keeps its own settings. `options` may give a larger total of `generations`, and the
    host's options of `run`, such as `threads`, `max_wall` and `checkpoint_every`. `progress` shows
    a bar. A run with nothing left to do returns its saved result.

    Raises `InputError` if the folder has no sound checkpoint, or if the settings or the objective
    have changed; and `OSError` if saving fails.
    """
    with Stopper(world()).holding_signals() as stopper:
        return _execute(CheckedRun.resuming(stopper, user_path(folder), options), progress)


def _execute(checked: CheckedRun, progress: bool) -> Result:
    with checked:
        result = checked.execute(progress)
        checked.save(result)
    return result
