"""A user's program as a workload."""

import dis
import hashlib
import inspect
import io
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from numbers import Number
from pathlib import Path
from pickle import PicklingError
from statistics import fmean
from typing import Any, ClassVar, Final

import numpy as np

from swkit.errors import InputError
from swkit.host.agreement import check_ranks_agree
from swkit.host.ranks import Ranks
from swkit.inputs.settings import check_keys, flatten
from swkit.inputs.units import whole_number
from swkit.storage.files import read_text
from swsim.hardware.footprint import BYTES_PER_SIMULATED_CPE
from swsim.machine.description import SETTABLE_KEYS
from swsim.machine.loading import MachineLike, load_machine
from swsim.machine.recording import Reads, recording
from swsim.machine.stored import digest_exclusions
from swsim.records.results import ProgramSettings, Result
from swsim.records.studies import Metric
from swsim.running import cycle_budget, run
from swsim.runtime.python.programs import ARGUMENT_PREFIX, Program, ProgramLike
from swsim.studies.metrics import choose_metric, common_metrics
from swsim.studies.workload import Case, Changes, Reading

# Python, NumPy and swsim, as measured and rounded up.
_WORKER_BYTES: Final = 100_000_000
# In a checkout they may lie beside the program. The model's version stands for them.
_OWN_PACKAGES: Final = ("swkit", "swsim", "hpga")


def read_result(result: Result) -> Reading:
    """A program's result as studies read it. Its work is its number of CPEs."""
    settings = result.settings
    work = {"CPEs": settings.core_groups * settings.machine.mesh.size}
    return Reading(result, common_metrics(result), work)


def mpe_time(result: Result) -> tuple[dict[str, float], bool]:
    """The mean MPE's cycles by cause, and whether anything was spawned."""
    mpes = [core.ledger for core in result.cores if core.cpe is None]
    means = {cause: fmean(each[cause] for each in mpes) for cause in mpes[0]}
    return means, len(mpes) < len(result.cores)


@dataclass
class ProgramWorkload:
    """The `Workload` of a program. Its fields are arguments of `swsim.run`, `changes` being `set`.

    Raises `InputError` if the program cannot be run with them.
    """

    program: Any
    args: tuple[Any, ...]
    machine: MachineLike
    changes: Changes
    core_groups: int | str
    max_cycles: float | str | None
    result_type: ClassVar = Result

    def __post_init__(self) -> None:
        self._digest = ""
        self._load()
        self.changes, self.max_cycles = flatten(self.changes), cycle_budget(self.max_cycles)
        self.check_keys(self.changes)
        self.case({})

    def metric(self, name: str) -> Metric:
        """A program has only the common ones."""
        return choose_metric(name)

    def check_keys(self, keys: Iterable[str]) -> None:
        """A study may vary the machine, `core_groups`, and arguments that have defaults."""
        known = [f"machine.{key}" for key in SETTABLE_KEYS] + ["machine", "core_groups"]
        known += [ARGUMENT_PREFIX + name for name in self._defaults]
        check_keys((key for key in keys if key not in SETTABLE_KEYS), known)

    def is_text(self, key: str) -> bool:
        """True of `machine`, and of an argument whose default is a string."""
        default = self._defaults.get(key.removeprefix(ARGUMENT_PREFIX))
        return key == "machine" or (key.startswith(ARGUMENT_PREFIX) and isinstance(default, str))

    def seeds(self, repeats: int) -> tuple[str, Sequence[int]]:
        """Values of the program's `seed` argument. Raises `InputError` if it has none."""
        key = f"{ARGUMENT_PREFIX}seed"
        if not isinstance(self._defaults.get("seed"), int):
            raise InputError(
                "the simulator is deterministic, so repeats need a program that takes a seed, "
                "as in `async def main(mpe, seed=1)`"
            )
        first = int(self.case({}).subject.arguments["seed"] or 0)
        return key, range(first, first + repeats)

    def case(self, changes: Changes) -> Case[ProgramSettings]:
        """The run with these changes. Programs share no work, so each is a family of its own."""
        values = {**self.changes, **changes}
        arguments = self._take_arguments(values)
        core_groups = whole_number("core_groups", values.pop("core_groups", self.core_groups))
        machine = load_machine(values.pop("machine", self.machine), set=values)
        settings = ProgramSettings(
            program=self.title, arguments=arguments, core_groups=core_groups, machine=machine
        )
        # `c` is always None here, and earlier releases made their fingerprints without it.
        exclude: dict[str, Any] = {"machine": digest_exclusions(machine), "c": True}
        text = settings.model_dump_json(indent=2, exclude=exclude)
        fingerprint = _digest_of(f"{self._digest} {self.max_cycles} {text}")
        # A main program most often spawns too. If not, this only means fewer workers.
        cpes = core_groups * machine.mesh.size
        needed_bytes = _WORKER_BYTES + cpes * BYTES_PER_SIMULATED_CPE
        return Case(settings, machine, fingerprint, fingerprint, needed_bytes)

    def run(self, cases: Sequence[Case[ProgramSettings]], threads: int) -> list[Reading]:
        """Simulate the one case, dropping what the program prints and returns."""
        (settings,) = (case.subject for case in cases)
        reads = Reads()
        with redirect_stdout(io.StringIO()):  # What it prints would come once for every point.
            result = run(
                self.program,
                *self.args,
                machine=recording(settings.machine, reads),
                set={ARGUMENT_PREFIX + name: value for name, value in settings.arguments.items()},
                core_groups=settings.core_groups,
                max_cycles=self.max_cycles,
            )
        # What the program returned may be large, or may not pickle.
        reading = read_result(result.model_copy(update={"value": None}))
        return [replace(reading, unread=reads.unused)]

    def still_holds(self, case: Case[ProgramSettings], reading: Reading) -> bool:
        """Always true, since the fingerprint covers the program's files."""
        return True

    def check_same_on(self, ranks: Ranks) -> None:
        """Compare the ranks' settings, program files, and the data that the program reads."""
        if ranks.size == 1:
            return
        from joblib import hash as digest_of_values

        given = flatten(self.case({}).subject.model_dump(exclude={"machine": {"provenance"}}))
        given |= {"max_cycles": self.max_cycles, "the digest of its files": self._source_digest()}
        with suppress(PicklingError, ValueError):
            given["the digest of its data"] = digest_of_values((self.args, _bound(self.program)))
        check_ranks_agree(ranks, given)
        self._digest = ranks.broadcast(self._digest)

    def _load(self) -> None:
        with redirect_stdout(sys.stderr):
            loaded = Program.of(self.program, len(self.args))
        self.title, self._defaults = loaded.name, loaded.defaults
        self._digest = self._source_digest() or os.urandom(16).hex()

    def _take_arguments(self, values: dict[str, Any]) -> dict[str, Any]:
        return Program.take_arguments(self._defaults, values)

    def _source_digest(self) -> str | None:
        """Only a file with no arguments can be known again, in a later process."""
        if not isinstance(self.program, str | os.PathLike) or self.args:
            return None
        path = Path(self.program)
        imported = (f" {hashlib.sha256(file.read_bytes()).hexdigest()}" for file in _beside(path))
        return _digest_of(read_text(path) + "".join(imported))


def _beside(program: Path) -> list[Path]:
    """The files of the loaded modules that were found in the program's own folder."""
    folder, files = program.absolute().parent, set()
    for name, module in list(sys.modules.items()):
        top, file = name.partition(".")[0], getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and top not in _OWN_PACKAGES and file.startswith(str(folder)):
            path = Path(file)
            is_beside = path == folder / f"{top}.py" or path.is_relative_to(folder / top)
            if is_beside and path.is_file():
                files.add(path)
    return sorted(files)


def _bound(program: ProgramLike) -> list[object]:
    """The numbers and arrays that a function reads from a closure, a `partial` or a global."""
    values = [*getattr(program, "args", ()), *getattr(program, "keywords", {}).values()]
    values += [cell.cell_contents for cell in getattr(program, "__closure__", None) or ()]
    if inspect.isfunction(program):
        loads = (each for each in dis.get_instructions(program) if each.opname == "LOAD_GLOBAL")
        values += [program.__globals__.get(load.argval) for load in loads]
    return [value for value in values if isinstance(value, Number | np.ndarray)]


def _digest_of(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
