"""The functions that mirror the commands.

Under MPI every rank must make the call, and every rank gets the result.
"""

import functools
import warnings
from collections.abc import Callable, Mapping
from numbers import Real
from pathlib import Path
from typing import Any, Unpack

from numpy.typing import ArrayLike, NDArray

from hpga.api.checked_run import CheckedRun
from hpga.api.keywords import MinimizeKeywords, RunKeywords
from hpga.problems.objective import Objective
from hpga.problems.own.constant_data import Arrays
from hpga.problems.own.problem import Problem
from hpga.runs.result import Progress, Result
from swkit.host.ranks import world
from swkit.host.stopping import Stopper
from swkit.storage.files import StrPath, user_path
from swsim import InputError, Ops


def run(
    file: StrPath | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    progress: bool = False,
    callback: Callable[[Progress], object] | None = None,
    **settings: Unpack[RunKeywords],
) -> Result:
    """Minimise a problem on the simulated machine, as `hpga run` does, and return the `Result`.

    `file` is a TOML run file. Keywords override it: they are the command's flags, such as
    `problem`, `dim`, `generations` and `out`, or any other top-level setting. `set` has dotted
    keys, as in ``{"machine.cpe.ldm_bytes": "128KB"}``. docs/hpga.md lists the settings. `progress`
    shows a bar on standard error. `callback` is given an object with `x`, `fun`, `nit` and `nfev`
    after each generation. If it returns True or raises `StopIteration`, the run stops.

    With `out`, checkpoints and the result are saved in that folder. SIGINT or SIGTERM takes effect
    once the checkpoint is saved. After `max_wall` the result so far is returned, with `stopped`
    set.

    Raises `InputError` for a bad setting, file, folder or objective, and `OSError` if saving fails.
    """
    if not (callback is None or callable(callback)):
        raise InputError(f"callback should be a function, not {type(callback).__name__}")
    with Stopper(world()).holding_signals() as stopper:
        checked = CheckedRun(stopper, None if file is None else Path(file), settings, set or {})
        return _execute(checked, progress, callback)


def minimize(
    fun: Callable[..., Any] | Problem | str,
    bounds: Any = None,
    args: Any = (),
    *,
    callback: Callable[[Progress], object] | None = None,
    cost: Ops | float | None = None,
    data: NDArray[Any] | Arrays | None = None,
    vectorized: bool = False,
    integrality: ArrayLike | None = None,
    **settings: Unpack[MinimizeKeywords],
) -> Result:
    """Minimise `fun` within `bounds`, a (lower, upper) pair for each variable.

    `fun` is a function, which `bounds`, `cost`, `data`, `vectorized` and `integrality` describe as
    in `Problem`. Without a `cost`, the time of its evaluations is a placeholder. Or it is a
    `Problem` or a problem's name, such as "mine.c:f", and then only `bounds` may be given. The
    other keywords are those of `run`, with `preset="tuned"` as the default. For continuous
    problems, pass `algorithm="de"`. As in SciPy, `args` follow the point in each call of `fun`, and
    `x0` is a first guess.

    Returns a `Result`, whose `x`, `fun`, `nfev`, `nit`, `success` and `message` are as in SciPy.
    Raises as `run` does, and `InputError` if a plain function has no bounds.
    """
    options: dict[str, Any] = {"preset": "tuned", **settings}
    args = args if isinstance(args, tuple) else (args,)
    if _is_one_flat_pair(bounds) and "dim" not in {**settings, **(settings.get("set") or {})}:
        warnings.warn(
            f"bounds = {list(map(float, bounds))} is read as the range of one variable. For that, "
            "write [(lower, upper)]. A first guess goes in x0.",
            stacklevel=2,
        )
    if callable(fun) and not isinstance(fun, Objective):
        if bounds is None:
            raise InputError("minimize needs bounds, as in bounds=[(-5, 5)] * 10")
        fun = Problem(
            _with_arguments(fun, args),
            bounds,
            cost=cost,
            data=data,
            vectorized=vectorized,
            integrality=integrality,
        )
    elif vectorized or args or any(each is not None for each in (cost, data, integrality)):
        raise InputError("args, data, cost, vectorized and integrality go with a plain function")
    else:
        options["bounds"] = bounds
    return run(problem=fun, callback=callback, **options)


def resume(folder: StrPath, *, progress: bool = False, **options: Any) -> Result:
    """Continue the run that was saved in `folder`, and return its `Result`.

    The run keeps its own settings. `options` may give a larger total of `generations` or of
    `max_evaluations`, and the host's options of `run`, such as `threads`, `max_wall` and
    `checkpoint_every`. `progress` shows a bar.
    A run with nothing left to do returns its saved result.

    Raises `InputError` if the folder has no sound checkpoint, or if the settings or the objective
    have changed; and `OSError` if saving fails.
    """
    with Stopper(world()).holding_signals() as stopper:
        return _execute(CheckedRun.resuming(stopper, user_path(folder), options), progress)


def _is_one_flat_pair(bounds: Any) -> bool:
    is_sequence = isinstance(bounds, list | tuple) or getattr(bounds, "ndim", 0) == 1
    return is_sequence and len(bounds) == 2 and all(isinstance(each, Real) for each in bounds)


def _with_arguments(fun: Callable[..., Any], args: tuple[Any, ...]) -> Callable[..., Any]:
    @functools.wraps(fun, updated=())
    def with_arguments(x: Any) -> Any:
        return fun(x, *args)

    return with_arguments if args else fun


def _execute(
    checked: CheckedRun, progress: bool, callback: Callable[[Progress], object] | None = None
) -> Result:
    with checked:
        result = checked.execute(progress, callback)
        checked.save(result)
    return result
