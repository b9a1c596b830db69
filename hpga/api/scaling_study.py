"""`hpga.scaling`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, cast, get_args

from hpga.reports.scaling import FILES, save_scaling
from hpga.runs.consistency import check_same_run
from hpga.settings.limits import MAX_ISLANDS
from hpga.settings.resolving import check_study_options, resolve
from hpga.studies.scaling import Mode, Scaling, ScalingStudy
from swkit.host.ranks import world
from swkit.inputs.grid import axes_of
from swkit.inputs.units import fold, whole_number
from swkit.output.commands import study_command
from swkit.output.progress import progress_bar
from swkit.storage.files import StrPath
from swkit.storage.folders import holding_folder, replacing_result
from swsim import InputError


def scaling(
    mode: Mode,
    core_groups: Iterable[int] | str,
    file: StrPath | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    progress: bool = False,
    **settings: Any,
) -> Scaling:
    """Time a run on each of several numbers of simulated core groups, and return the `Scaling`.

    `core_groups` is a list, or text such as "2,16,128". With `mode="weak"` there is one island on
    each core group. With "strong", `islands` are spread over them: by default, as many as the
    largest number of core groups. The other arguments are those of `hpga.run`.

    Raises `InputError` for a bad setting or folder, or for `islands` or a `target` in weak scaling;
    and `OSError` if saving fails.
    """
    if (mode := cast(Mode, fold(mode))) not in get_args(Mode):
        raise InputError(f"mode = {mode}: should be 'weak' or 'strong'")
    if mode == "weak" and settings.get("islands"):
        raise InputError("weak scaling has one island on each core group, so it takes no islands")
    (listed,) = axes_of({"core_groups": core_groups}).values()
    sizes = [whole_number("core_groups", size, maximum=MAX_ISLANDS) for size in listed]
    ranks = world()
    with ranks.sharing_errors():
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
    check_same_run(base, ranks, mode=mode, core_group_counts=sizes)
    study = ScalingStudy(mode, sizes, base, options.threads, ranks)
    visible = progress and ranks.is_root
    with holding_folder(options.out, FILES, overwrite=options.overwrite, ranks=ranks) as folder:
        with progress_bar("Island-generation", study.work, visible=visible) as bar:
            result = study.run(bar)
        if folder:
            with replacing_result(folder, FILES, result) as stage:
                command = study_command("hpga.scaling", mode, sizes, file=file, set=set, **settings)
                save_scaling(result, stage, command)
    return result
