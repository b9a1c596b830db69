"""How every hot loop is compiled: by Numba, in strict IEEE arithmetic, cached on disk."""

import hashlib
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
from numba.core import event

from swkit.output.compile_notice import note_compilation

Function = TypeVar("Function", bound=Callable[..., Any])

_SOURCES = Path(__file__).parent.parent
_LOCK_SECONDS = 30


class Compiler:
    """Decorators that compile a function on first use, and keep the machine code for later runs.

    There is no fast-math flag, so a value never depends on how a loop was vectorised. A function
    may call those in its own subpackage, and in the `shared` subpackages beside it.
    """

    def __init__(self, *shared: str) -> None:
        self._shared = shared

    def compiled(self, function: Function) -> Function:
        """Compile a function with Numba's usual handling of arrays."""
        return self._compile(function, forceinline=False)

    def lean(self, function: Function) -> Function:
        """Compile a loop that allocates nothing. It saves counting references to its arrays."""
        return self._compile(function, forceinline=False, _nrt=False)

    def inlined(self, function: Function) -> Function:
        """Compile a small function into its callers, so that their loops can vectorise."""
        return self._compile(function, forceinline=True, no_cfunc_wrapper=True)

    def _compile(self, function: Function, **choices: bool) -> Function:
        options = {"nogil": True, "error_model": "numpy", **choices}
        package, subpackage, *_ = function.__module__.split(".")
        # Numba reads its cache folder from a global, at the moment a function is decorated.
        users_folder = numba.config.CACHE_DIR
        numba.config.CACHE_DIR = str(_cache_folder(package, subpackage, self._shared))
        try:
            dispatcher = numba.njit(function, cache=True, **options)
            if hasattr(dispatcher, "_cache"):  # Not so under NUMBA_DISABLE_JIT.
                _survive_damage(dispatcher._cache._cache_file)
                _serialise_saves(dispatcher._cache)
            return cast(Function, dispatcher)
        except RuntimeError:  # No folder is writable: compile in every run.
            return cast(Function, numba.njit(function, **options))
        finally:
            numba.config.CACHE_DIR = users_folder


def is_missing_from_cache(function: Any) -> bool:
    """Whether it has a place in the cache, and no process has yet compiled it."""
    files = getattr(getattr(function, "_cache", None), "_cache_file", None)
    return files is not None and not Path(files._index_path).exists()


def compile_for_integers(function: Any) -> Any:
    """Compile or load it now, for arguments that are all integers. Gives Numba's result."""
    types = (numba.int64,) * function.py_func.__code__.co_argcount
    function.compile(types)
    return function.overloads[types]


@contextmanager
def compiling_beside(function: Any) -> Iterator[None]:
    """Another process does that during this block, for the cache. If it fails, nothing is lost."""
    script = (
        f"import sys; sys.path[:] = sys.argv[1:]; import {__name__}, {function.__module__} as own; "
        f"{__name__}.compile_for_integers(own.{function.__name__})"
    )
    words = [sys.executable, "-c", script, *sys.path]
    with subprocess.Popen(words, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as helper:
        try:
            yield
        except BaseException:
            helper.kill()
            raise


def _survive_damage(files: Any) -> None:
    """A damaged entry is a miss, and the save that follows the compilation replaces it."""
    load, save = files.load, files.save

    def load_if_whole(key: object) -> object:
        with suppress(Exception):  # Unpickling garbage can raise anything.
            saved_key, digest, code = load(key)
            # Damage within the machine code unpickles, and would crash the process. A new index
            # numbers the files afresh, so for a moment it may name another signature's.
            if (saved_key, digest) == (key, hashlib.sha256(code).digest()):
                return pickle.loads(code)
        return None

    def save_with_digest(key: object, compiled: object) -> None:
        code = files._dump(compiled)
        entry = key, hashlib.sha256(code).digest(), code
        try:
            save(key, entry)
        except Exception:  # It reads the index first.
            files.flush()
            save(key, entry)

    files.load, files.save = load_if_whole, save_with_digest


def _serialise_saves(function_cache: Any) -> None:
    """Numba numbers a function's cache files as it saves them, so two ranks could swap them."""
    save = function_cache.save_overload

    def save_alone(*what: object) -> None:
        from filelock import FileLock

        # With a full disk, or a file system without locks, the next run compiles again.
        with suppress(OSError, NotImplementedError):
            function_cache._impl.locator.ensure_cache_path()
            with FileLock(Path(function_cache.cache_path) / "lock", timeout=_LOCK_SECONDS):
                save(*what)

    function_cache.save_overload = save_alone


class _CompileListener(event.Listener):  # type: ignore[misc]
    def on_start(self, started: Any) -> None:
        note_compilation(str(started.data["dispatcher"].py_func.__module__))

    def on_end(self, _: object) -> None:
        pass


event.register("numba:compile", _CompileListener())


@cache
def _cache_folder(package: str, part: str, shared: tuple[str, ...]) -> Path:
    """A folder named after all the source that compiled code in `part` may call.

    Numba alone would keep stale code after a change to a function in another file.
    """
    digest = hashlib.sha256()
    for folder in sorted({part, *shared}):
        for source in sorted((_SOURCES / package / folder).rglob("*.py")):
            digest.update(source.read_bytes())
    root = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("swsim")
    return Path(root) / f"{part}-{digest.hexdigest()[:16]}"
