"""`hpga.balance_evaluations` and `hpga.balance_shots`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from hpga.balancers.evaluations import comparing as evaluations
from hpga.balancers.evaluations.result import EvaluationBalance
from hpga.balancers.evaluations.settings import EvaluationSettings
from hpga.balancers.saving import FILES, save
from hpga.balancers.settings import BalancerSettings
from hpga.balancers.shots import comparing as shots
from hpga.balancers.shots.result import ShotBalance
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
    """Evaluate generations of uneven individuals in fixed groups, greedily, and as a GA plans.

    Keywords are top-level settings, `out` and `overwrite`; `set` has dotted keys. `times` may
    be a function from a size and a number of cores to seconds.
    """
    return _balance(EvaluationSettings, evaluations.compare_strategies, file, settings, set or {})


def balance_shots(
    file: StrPath | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    **settings: Any,
) -> ShotBalance:
    """Share shots among servers statically, by polling, greedily, and as a GA plans.

    Keywords are top-level settings, `out` and `overwrite`; `set` has dotted keys. `servers` and
    `outages` are lists of dicts.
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
