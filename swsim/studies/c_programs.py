"""A C program as a workload."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import chdir, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError
from swkit.host.agreement import check_ranks_agree
from swkit.host.ranks import Ranks
from swkit.inputs.settings import flatten
from swkit.inputs.standard_input import empty_input
from swsim.compiler.building import check_source
from swsim.compiler.dependencies import included_files
from swsim.compiler.objects import is_stored
from swsim.records.results import ProgramSettings
from swsim.running import check_macro_keys, take_macros
from swsim.runtime.athread.program import CProgram, c_settings, macros, options_for, source_files
from swsim.runtime.python.programs import ARGUMENT_PREFIX
from swsim.studies.programs import ProgramWorkload
from swsim.studies.workload import Case, Changes, Reading

# Numba and the interpreter, as measured and rounded up.
_INTERPRETER_BYTES: Final = 200_000_000
_MAX_SOURCE_BYTES: Final = 2**26
_SEEDS: Final = ("SEED", "seed")


@dataclass
class CWorkload(ProgramWorkload):
    """Its macros are its arguments. Which headers it reads may depend on them.

    So no fingerprint covers its files: each reading has those that it was made from, as evidence.
    """

    program: CProgram

    def check_keys(self, keys: Iterable[str]) -> None:
        """A study may vary the machine, `core_groups`, and the macros that were defined."""
        check_macro_keys(self.program, keys := list(keys))
        super().check_keys(keys)

    def is_text(self, key: str) -> bool:
        """Only a macro that is a whole number has ranges: in C, 1.0 is not 1."""
        default = self._defaults.get(key.removeprefix(ARGUMENT_PREFIX), "")
        return super().is_text(key) and not default.removeprefix("-").isdecimal()

    def seeds(self, repeats: int) -> tuple[str, Sequence[int]]:
        """Values of the macro SEED. Raises `InputError` if there is none."""
        given = self.case({}).subject.arguments
        for name in _SEEDS:
            if (first := str(given.get(name))).isdecimal():
                return ARGUMENT_PREFIX + name, range(int(first), int(first) + repeats)
        raise InputError(
            "the simulator is deterministic, so repeats need a program that takes a seed, "
            "as in -D SEED=1"
        )

    def case(self, changes: Changes) -> Case[ProgramSettings]:
        """The run with these changes."""
        case = super().case(changes)
        return replace(case, alone_bytes=case.alone_bytes + _INTERPRETER_BYTES)

    def run(self, cases: Sequence[Case[ProgramSettings]], threads: int) -> list[Reading]:
        """Simulate the one case with no input, dropping what the program prints."""
        # A worker process may be left from a study in another folder.
        with chdir(self._folder), empty_input():
            evidence = self._digests(settings := cases[0].subject)
            asked = _asked_by_macros(evidence, settings)
            (reading,) = super().run(cases, threads)
        unread = [key for key in reading.unread if key not in asked]
        return [replace(reading, evidence=evidence, unread=unread)]

    def still_holds(self, case: Case[ProgramSettings], reading: Reading) -> bool:
        """Whether the files that it was made from are unchanged."""
        return all(_file_digest(name) == digest for name, digest in reading.evidence.items())

    def check_same_on(self, ranks: Ranks) -> None:
        """Compare the ranks' settings and files."""
        if ranks.size > 1:
            settings = self.case({}).subject
            given = flatten(settings.model_dump(exclude={"machine": {"provenance"}}))
            given |= {"max_cycles": self.max_cycles, "the program": self._digest}
            with ranks.sharing_errors():
                given["the digest of its files"] = " ".join(self._digests(settings).values())
            check_ranks_agree(ranks, given)

    def _load(self) -> None:
        program, self._folder = self.program, Path.cwd()
        for path, _ in source_files(program):
            if not is_stored(path):
                check_source(path)
        self.title, self._defaults = program.name, dict(program.define)
        self._digest = c_settings(program, self.args).model_dump_json()

    def _take_arguments(self, values: dict[str, Any]) -> dict[str, Any]:
        return take_macros(self.program, values)

    def _digests(self, settings: ProgramSettings) -> dict[str, str]:
        """Of its files, their headers, and the files that its arguments name."""
        options = options_for(settings.machine, macros(settings.arguments), self.program.include)
        paths = []
        for path, side in source_files(self.program):
            paths += [path, *([] if is_stored(path) else included_files(path, side, options))]
        paths += map(Path, filter(os.path.isfile, c_settings(self.program, self.args).arguments))
        # Relative to the working folder, a copy of it is judged by its own files.
        return {name: _file_digest(name) for name in map(os.path.relpath, paths)}


def _asked_by_macros(files: Iterable[str], settings: ProgramSettings) -> set[str]:
    """The parameters whose macros the program's own files, or its own macros, mention."""
    asked, texts = set(), [str(settings.arguments).encode()]
    for name in files:
        # An argument may name a file of data that is too large to read whole.
        with suppress(OSError), Path(name).open("rb") as file:
            texts.append(file.read(_MAX_SOURCE_BYTES))
    for key in ("ldm_bytes", "vector_bytes"):
        if any(f"SWSIM_{key.upper()}".encode() in text for text in texts):
            asked.add(f"cpe.{key}")
    return asked


def _file_digest(name: str) -> str:
    try:
        with Path(name).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
