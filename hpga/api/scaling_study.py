"""`hpga.scaling`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast, get_args

from hpga.reports.scaling import FILES, save_scaling
from hpga.settings.limits import MOST_ISLANDS
from hpga.settings.resolving import check_study_options, resolve
from hpga.studies.scaling import Mode, Scaling, ScalingStudy
from swsim import InputError
from swsim.reports.progress import progress_bar
from swsim.studies.grid import axes_of
from swsim.support.files import claim_folder
from swsim.support.ranks import world
from swsim.support.units import fold, whole_number


def scaling(
    mode: Mode,
    core_groups: Iterable[int] | str,
    file: str | os.PathLike[str] | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    progress: bool = False,
    **settings: Any,
) -> Scaling:
    """Do what `hpga scaling` does. The other arguments are those of `hpga.run`.

    Weak scaling has one island on each core group. Strong scaling spreads `islands` over them:
    by default, as many as the largest number of core groups.
    """
    if (mode := cast(Mode, fold(mode))) not in get_args(Mode):
        raise InputError(f"mode = {mode}: should be 'weak' or 'strong'")
    if mode == "weak" and settings.get("islands"):
        raise InputError("weak scaling has one island on each core group, so it takes no islands")
    (listed,) = axes_of({"core_groups": core_groups}).values()
    sizes = [whole_number("core_groups", size, most=MOST_ISLANDS) for size in listed]
    ranks = world()
    with ranks.agreeing():
        base, options = resolve(None if file is None else Path(file), settings, set or {})
        check_study_options(options)
    if mode == "weak" and base.target is not None:
        raise InputError(
            "weak scaling needs equal generations at every size, so it takes no target. For the "
            "time to a target, use hpga sweep --vary islands=... --metric seconds-to-target."
        )
    if "islands" not in base.model_fields_set:
        islands = max(1, max(sizes) // base.placement.width)
        base = base.model_copy(update={"islands": islands})
    study = ScalingStudy(mode, sizes, base, options.threads, ranks)
    with ranks.agreeing():
        if options.out and ranks.is_root:
            claim_folder(options.out, FILES, overwrite=options.overwrite)
    with progress_bar("Island-generation", study.work, visible=progress and ranks.is_root) as bar:
        result = study.run(bar)
    if options.out and ranks.is_root:
        save_scaling(result, options.out)
    return result
