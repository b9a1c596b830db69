"""The functions that mirror the commands.

Under MPI every rank must make the call, and every rank gets the result.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hpga.api.job import Job
from hpga.runs.result import Result
from swsim.support.stopping import pass_on_signal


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
    return _carry_out(Job(None if file is None else Path(file), settings, set or {}), progress)


def resume(folder: str | os.PathLike[str], *, progress: bool = False, **options: Any) -> Result:
    """Continue the run in `folder`, or extend it to a larger total of `generations`."""
    return _carry_out(Job.resuming(Path(folder), options), progress)


def _carry_out(job: Job, progress: bool) -> Result:
    result = job.execute(progress)
    job.save(result)
    pass_on_signal(result.stopped)
    return result
