"""Where the user's problem comes from: a file, or the caller's own memory."""

import hashlib
import inspect
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, Final

from hpga.problems.own.problem import Problem
from swkit.errors import InputError, did_you_mean
from swkit.storage.files import read_text
from swsim.runtime.python.programs import load_module

IN_MEMORY: Final = "python:"


@dataclass(frozen=True)
class FromFile:
    """Only the names are pickled, so another process loads the file for itself."""

    path: Path
    attribute: str

    @property
    def name(self) -> str:
        return f"{self.path}:{self.attribute}"

    @property
    def title(self) -> str:
        return f"{self.path.name}:{self.attribute}"

    @property
    def digest(self) -> str:
        return _digest(read_text(self.path))

    @cached_property
    def problem(self) -> Problem:
        names = _names_in(self.path, self.digest)
        found = names.get(self.attribute)
        if self.attribute not in names:
            hint = did_you_mean(self.attribute, names)
            raise InputError(f"{self.path} defines nothing called {self.attribute!r}.{hint}")
        if not (callable(found) or isinstance(found, Problem)):
            raise InputError(
                f"{self.title} should be a function or an hpga.Problem, not {type(found).__name__}"
            )
        return found if isinstance(found, Problem) else Problem(found)

    def __reduce__(self) -> tuple[Any, ...]:
        return FromFile, (self.path, self.attribute)


@dataclass(frozen=True)
class InMemory:
    problem: Problem

    @property
    def name(self) -> str:
        return IN_MEMORY + self.title

    @property
    def title(self) -> str:
        return getattr(self.problem.fun, "__name__", type(self.problem.fun).__name__)

    @property
    def digest(self) -> str:
        """Of the function's own text, where Python has it. What it calls is not seen."""
        try:
            text = inspect.getsource(getattr(self.problem.fun, "py_func", self.problem.fun))
        except (OSError, TypeError):
            text = ""
        # A lambda's text is its whole line, which may hold the number of generations too.
        code = getattr(self.problem.fun, "__code__", None)
        if code and code.co_name == "<lambda>":
            constants = [each for each in code.co_consts if not inspect.iscode(each)]
            text = f"{code.co_code!r} {code.co_names} {constants}"
        return _digest(f"{text} {self.problem.cost}")


Source = FromFile | InMemory


@lru_cache(maxsize=8)
def _names_in(path: Path, _digest: str) -> dict[str, Any]:
    return vars(load_module(path, "the problem"))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()
