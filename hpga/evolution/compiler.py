"""How every hot loop is compiled: by Numba, in strict IEEE arithmetic, cached on disk."""

import hashlib
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent


def compiled(function: Function) -> Function:
    """Compile on first use, and keep the machine code for later runs.

    There is no fast-math flag, so a value never depends on how a loop was vectorised.
    """
    return _compile(function, forceinline=False)


def inlined(function: Function) -> Function:
    """As `compiled`, for a small function whose call would stop a loop from vectorising."""
    return _compile(function, forceinline=True)


def _compile(function: Function, *, forceinline: bool) -> Function:
    options = {"nogil": True, "error_model": "numpy", "forceinline": forceinline}
    # Numba reads its cache folder from a global, at the moment a function is decorated.
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(part=function.__module__.split(".")[1]))
    try:
        return cast(Function, numba.njit(function, cache=True, **options))
    except RuntimeError:  # No folder is writable: compile in every run.
        return cast(Function, numba.njit(function, **options))
    finally:
        numba.config.CACHE_DIR = users_folder


@cache
def _cache_folder(part: str) -> Path:
    """A folder named after all the source that compiled code in `part` may call.

    Numba alone would keep stale code after a change to a function in another file.
    """
    digest = hashlib.sha256()
    for folder in sorted({part, "evolution"}):
        for source in sorted((_PACKAGE / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("swsim")
    return Path(root) / f"{part}-{digest.hexdigest()[:16]}"
