"""The functions that mirror the commands.

Under MPI every rank must make the call, and every rank gets the result.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hpga.api.job import Job
from hpga.runs.result import Result
from swsim.support.ranks import world
from swsim.support.stopping import Stopper


def run(
    file: str | os.PathLike[str] | None = None,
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
        job = Job(stopper, None if file is None else Path(file), settings, set or {})
        return _carry_out(job, progress)


def resume(folder: str | os.PathLike[str], *, progress: bool = False, **options: Any) -> Result:
    """Continue the run in `folder`, or extend it to a larger total of `generations`."""
    with Stopper(world()).holding_signals() as stopper:
        return _carry_out(Job.resuming(stopper, Path(folder), options), progress)


def _carry_out(job: Job, progress: bool) -> Result:
    result = job.execute(progress)
    job.save(result)
    return result
