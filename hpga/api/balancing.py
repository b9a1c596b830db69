"""`hpga.balance_evaluations` and `hpga.balance_shots`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from hpga.balancers.evaluations import simulation as evaluations
from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.results import FILES, EvaluationBalance, ShotBalance, save
from hpga.balancers.settings import BalancerSettings
from hpga.balancers.shots import simulation as shots
from hpga.balancers.shots.settings import ShotSettings
from swkit.host.ranks import world
from swkit.storage.files import StrPath
from swkit.storage.folders import holding_folder, replacing_result

Settings = TypeVar("Settings", bound=BalancerSettings)
Balance = TypeVar("Balance", EvaluationBalance, ShotBalance)


def balance_evaluations(
    file: StrPath | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    **settings: Any,
) -> EvaluationBalance:
    """Schedule evaluations of uneven length in fixed groups, greedily, and as a GA plans.

    `file` is a TOML file of settings. Keywords override its top-level settings, and `set` its
    dotted keys; docs/balancing.md lists them. `times` may be a function from a size and a number of
    cores to seconds. `out` is a folder to save in, and `overwrite` replaces a result there.

    Returns an `EvaluationBalance`, with each strategy's time and a lower bound for every
    generation. Raises `InputError` for a bad setting, file or folder, and `OSError` if saving
    fails.
    """
    return _balance(EvaluationSettings, evaluations.compare_strategies, file, settings, set or {})


def balance_shots(
    file: StrPath | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    **settings: Any,
) -> ShotBalance:
    """Share seismic shots among servers equally, by polling, greedily, and as a GA plans.

    `file`, `set`, the keywords and the errors are as in `balance_evaluations`. `servers` and
    `outages` are lists of dicts. Returns a `ShotBalance`, with each strategy's time and a lower
    bound.
    """
    return _balance(ShotSettings, shots.compare_strategies, file, settings, set or {})


def _balance(
    model: type[Settings],
    compare: Callable[[Settings], Balance],
    file: StrPath | None,
    *layers: Mapping[str, Any],
) -> Balance:
    ranks = world()
    with ranks.sharing_errors():
        settings, options = model.resolve(None if file is None else Path(file), *layers)
    with holding_folder(options.out, FILES, overwrite=options.overwrite, ranks=ranks) as folder:
        result = compare(settings)
        if folder:
            with replacing_result(folder, FILES, result) as stage:
                save(result, stage)
    return result
