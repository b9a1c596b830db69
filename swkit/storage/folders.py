"""An `--out` folder: one run at a time has it, and a result's files are replaced as a set.

The first of a result's names marks it as whole. It is removed first, and written last.
"""

import shutil
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Final

from swkit.errors import InputError, Unsaved
from swkit.host.ranks import Ranks
from swkit.storage.files import PARTIAL, claim_folder

_LOCK: Final = ".swsim.lock"
_STAGE: Final = f".staged{PARTIAL}"


@contextmanager
def holding_folder(
    folder: Path | None, names: Sequence[str], *, overwrite: bool, ranks: Ranks | None = None
) -> Iterator[Path | None]:
    """Keep other runs out of `folder`. Gives it on the rank that saves, and otherwise None.

    All `ranks` call this. It raises `InputError` if the folder is in use or cannot be written,
    or if, without `overwrite`, it already holds any of `names`.
    """
    ranks = ranks or Ranks()
    own = folder if ranks.is_root else None
    with ExitStack() as stack:
        with ranks.sharing_errors():
            if own:
                claim_folder(own, [], overwrite=True)
                stack.enter_context(_locked(own))
                claim_folder(own, names, overwrite=overwrite)
                _remove_leftovers(own, names)
        yield own


def remove_result(folder: Path, names: Sequence[str]) -> None:
    """Delete those of the files `names` that are in `folder`, in that order."""
    for name in names:
        (folder / name).unlink(missing_ok=True)


@contextmanager
def replacing_result(folder: Path, names: Sequence[str], result: object = None) -> Iterator[Path]:
    """Gives an empty folder to write some of `names` in. They then replace all of the old ones.

    The caller must hold `folder`. If the block raises, the old files stay as they were; an error
    of the disk becomes `Unsaved`, and carries `result`.
    """
    stage = folder / _STAGE
    try:
        stage.mkdir()
        yield stage
        remove_result(folder, names)
        for name in reversed(names):
            with suppress(FileNotFoundError):
                (stage / name).replace(folder / name)
    except OSError as error:
        cause = str(error.strerror).replace(str(stage), str(folder))
        if error.filename:
            cause = f"cannot save in {folder}: {cause}"
        raise Unsaved(error.errno, cause, result) from None
    finally:
        shutil.rmtree(stage, ignore_errors=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """The lock is the operating system's, so it ends with the process, however that ends."""
    from filelock import FileLock, Timeout  # Slow to load.

    path = folder / _LOCK
    lock = FileLock(path, blocking=False, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(
            f"{folder} is in use by another run. Wait for that to end, or choose another folder."
        ) from None
    except OSError as error:
        warnings.warn(
            f"{folder} cannot be locked ({error.strerror}), so keep other runs out of it.",
            stacklevel=1,
        )
    try:
        yield
    finally:
        with suppress(OSError):  # Before the release, or it might be the next run's by then.
            path.unlink()
        lock.release()


def _remove_leftovers(folder: Path, names: Sequence[str]) -> None:
    """Of a run that was killed as it wrote."""
    shutil.rmtree(folder / _STAGE, ignore_errors=True)
    for name in names:
        for partial in folder.glob(f".{name}*{PARTIAL}"):
            partial.unlink(missing_ok=True)
