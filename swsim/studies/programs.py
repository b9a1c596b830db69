"""A user's program as a workload."""

import hashlib
import io
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from swsim.machine.description import PARAMETERS
from swsim.machine.loading import MachineLike, load_machine
from swsim.records.results import ProgramSettings, Result
from swsim.runtime.programs import ARGUMENT_PREFIX, Program, ProgramLike
from swsim.runtime.running import cycle_budget, run
from swsim.studies.workload import Case, Changes, Reading
from swsim.support.errors import InputError
from swsim.support.files import read_text
from swsim.support.settings import check_keys, flatten
from swsim.support.units import whole_number


def read_result(result: Result) -> Reading:
    metrics = {"cycles": result.cycles.total, "seconds": result.simulated_seconds}
    settings = result.settings
    work = {"CPEs": settings.core_groups * settings.machine.mesh.size}
    return Reading(result, metrics, work)


@dataclass
class ProgramWorkload:
    program: ProgramLike
    args: tuple[Any, ...]
    machine: MachineLike
    changes: Changes
    core_groups: int | str
    max_cycles: float | str | None
    metrics = ("cycles", "seconds")

    def __post_init__(self) -> None:
        with redirect_stdout(sys.stderr):
            loaded = Program.of(self.program, len(self.args))
        self.title, self._defaults = loaded.name, loaded.defaults
        self.changes, self.max_cycles = flatten(self.changes), cycle_budget(self.max_cycles)
        self.check_keys(self.changes)
        self.case({})

    def check_keys(self, keys: Iterable[str]) -> None:
        known = [f"machine.{key}" for key in PARAMETERS] + ["machine", "core_groups"]
        known += [ARGUMENT_PREFIX + name for name in self._defaults]
        check_keys((key for key in keys if key not in PARAMETERS), known)

    def is_text(self, key: str) -> bool:
        default = self._defaults.get(key.removeprefix(ARGUMENT_PREFIX))
        return key == "machine" or (key.startswith(ARGUMENT_PREFIX) and isinstance(default, str))

    def seeds(self, repeats: int) -> tuple[str, Sequence[int]]:
        key = f"{ARGUMENT_PREFIX}seed"
        if not isinstance(self._defaults.get("seed"), int):
            raise InputError(
                "the simulator is deterministic, so repeats need a program that takes a seed, "
                "as in `async def main(mpe, seed=1)`"
            )
        first = int(self.case({}).subject.arguments["seed"] or 0)
        return key, range(first, first + repeats)

    def case(self, changes: Changes) -> Case[ProgramSettings]:
        values = {**self.changes, **changes}
        arguments = Program.take_arguments(self._defaults, values)
        core_groups = whole_number("core_groups", values.pop("core_groups", self.core_groups))
        machine = load_machine(values.pop("machine", self.machine), set=values)
        settings = ProgramSettings(
            program=self.title, arguments=arguments, core_groups=core_groups, machine=machine
        )
        text = f"{self._digest} {self.max_cycles} {settings.to_json()}"
        fingerprint = hashlib.sha256(text.encode()).hexdigest()
        return Case(settings, machine, fingerprint, family=fingerprint)

    def run(self, cases: Sequence[Case[ProgramSettings]], threads: int) -> list[Reading]:
        (settings,) = (case.subject for case in cases)
        with redirect_stdout(io.StringIO()):  # What it prints would come once for every point.
            result = run(
                self.program,
                *self.args,
                machine=settings.machine,
                set={ARGUMENT_PREFIX + name: value for name, value in settings.arguments.items()},
                core_groups=settings.core_groups,
                max_cycles=self.max_cycles,
            )
        # What the program returned may be large, or may not pickle.
        return [read_result(result.model_copy(update={"value": None}))]

    def load(self, stored: Mapping[str, Any]) -> Result:
        return Result.model_validate(stored)

    @cached_property
    def _digest(self) -> str:
        """Only a file with no arguments can be known again, in a later process."""
        if isinstance(self.program, str | os.PathLike) and not self.args:
            return hashlib.sha256(read_text(Path(self.program)).encode()).hexdigest()
        return os.urandom(16).hex()
