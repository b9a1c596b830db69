"""A study file: workloads, named designs and limits. docs/study-files.md gives the format."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Final

from swkit.errors import InputError, located_at, shortened
from swkit.inputs.settings import check_keys, flatten
from swkit.inputs.toml_files import Origin, read_toml_table
from swkit.limits import MAX_POINTS
from swkit.storage.files import backslash_fix, user_path
from swkit.storage.formats import Format
from swsim.machine.description import SETTABLE_KEYS, Machine
from swsim.machine.loading import DEFAULT_MACHINE, find_machine, load_machine, override
from swsim.records.studies import Metric
from swsim.running import c_program
from swsim.runtime.athread.program import CProgram
from swsim.studies.c_programs import CWorkload
from swsim.studies.metrics import AREA, NODE_WATTS, WATTS, metric_among
from swsim.studies.programs import ProgramWorkload
from swsim.studies.tradeoffs import Goals
from swsim.studies.workload import Changes, Workload

STUDY_FILE_FORMAT: Final = Format()
ENTRY_POINTS: Final = "swsim.workloads"
"""Another package's kind of workload is a function of a table or a file's path, and a folder."""

_PATHS: Final = ("host", "slave", "include")
_OF_C: Final = (*_PATHS, "define", "arguments", "spawns", "ranks_per_chip")
_OF_PROGRAMS: Final = ("program", "set", "core_groups", "max_cycles", "fixed_size", *_OF_C)


@dataclass(frozen=True)
class Design:
    """A machine, and the changes that give it."""

    set: Mapping[str, Any]
    """As the file has them."""
    changes: Changes
    """As a workload takes them."""
    machine: Machine


@dataclass(frozen=True)
class StudyFile:
    """All of one, checked."""

    title: str
    workloads: Mapping[str, Workload]
    fixed_size: frozenset[str]
    """The workloads that promise the same work on any mesh."""
    designs: Mapping[str, Design]
    """The baseline is first."""
    limits: Goals


def read_study_file(path: Path) -> StudyFile:
    """Raises `InputError`, naming the line."""
    table, origin_of = read_toml_table(path, STUDY_FILE_FORMAT)
    known = "title", "machine", "workloads", "designs", "limits"
    check_keys(table, known, {key: origin_of(key) for key in table})

    def named_tables(key: str) -> dict[str, dict[str, Any]]:
        if not (tables := table.get(key)) or not isinstance(tables, dict):
            raise InputError(f"{path} needs {key}, each under a heading as in [{key}.NAME]")
        for name, each in tables.items():
            if not isinstance(each, dict) or not name.strip():
                problem = f"each of the {key} needs a heading of its own, as in [{key}.NAME]"
                raise InputError(f"{origin_of(key, name)}: {problem}")
        return tables

    with located_at(origin_of("machine")):
        base_file = str(find_machine(table.get("machine", DEFAULT_MACHINE), path.parent))
        baseline = _design({}, base_file, path.parent, lambda _: origin_of("machine"))
    for name, given in named_tables("designs").items():
        if rest := next((key for key in given if key[:1].isdigit()), None):
            hint = f'a name with a dot needs quotes, as in [designs."{name}.{rest}"]'
            raise InputError(f"{origin_of('designs', name)}: {hint}")
    designs = {
        name: _design(given, base_file, path.parent, partial(origin_of, "designs", name))
        for name, given in named_tables("designs").items()
    }
    first = next((name for name in designs if not designs[name].set), baseline.machine.name)
    if first in designs and designs[first].set:
        first += ", unchanged"
    workloads, fixed_size = {}, set()
    for name, given in named_tables("workloads").items():
        with located_at(f"{origin_of('workloads', name)}: the workload {shortened(name)!r}"):
            given = {key.replace("-", "_"): value for key, value in given.items()}
            if not isinstance(is_fixed := given.get("fixed_size", False), bool):
                raise InputError("fixed_size should be true or false")
            workloads[name] = _workload(given, path.parent, base_file)
            fixed_size |= {name} if is_fixed else set()
    if (runs := len(workloads) * len({first, *designs})) > MAX_POINTS:
        raise InputError(f"{path} asks for {runs:,} runs, and the limit is {MAX_POINTS:,}")
    with located_at(origin_of("limits")):
        limits = Goals.named([AREA.name], table.get("limits", {}), _limited_metric)
    title = str(table.get("title", path.stem))
    return StudyFile(title, workloads, frozenset(fixed_size), {first: baseline} | designs, limits)


def _limited_metric(name: str) -> Metric:
    return metric_among(name, AREA, NODE_WATTS, WATTS)


def _design(
    given: Mapping[str, Any], base_file: str, folder: Path, origin_of: Callable[[str], Origin]
) -> Design:
    typed = flatten(given)
    origins = {key: origin_of(key) for key in typed}
    values = {key.replace("-", "_").removeprefix("machine."): typed[key] for key in typed}
    origins = dict(zip(values, origins.values(), strict=False))
    check_keys(values, ["machine", *SETTABLE_KEYS], origins)
    parameters = {key: value for key, value in values.items() if key != "machine"}
    if "machine" in values:
        with located_at(origins["machine"]):
            base_file = str(find_machine(values["machine"], folder))
    machine = override(load_machine(base_file), parameters, origins)
    changes = {f"machine.{key}": value for key, value in parameters.items()}
    shown = {key: value if key == "machine" else machine[key] for key, value in values.items()}
    return Design(shown, {"machine": base_file, **changes}, machine)


def _workload(given: dict[str, Any], folder: Path, base_file: str) -> Workload:
    others = {point.name: point for point in entry_points(group=ENTRY_POINTS)}
    check_keys(given, [*_OF_PROGRAMS, *others])
    if len(kinds := [key for key in ("program", "host", *others) if key in given]) != 1:
        raise InputError(f"give exactly one of {', '.join(['program', 'host', *others])}")
    (kind,) = kinds
    allowed = [kind] if kind in others else _OF_PROGRAMS
    if unused := [
        key for key in given if key not in allowed or (kind == "program" and key in _OF_C)
    ]:
        raise InputError(f"{unused[0]} does not go with {kind}")
    workload: Workload
    if kind in others:
        value = given[kind]
        workload = others[kind].load()(
            value if isinstance(value, dict) else _path(value, folder), folder
        )
    else:
        workload = _program(given, folder, base_file)
    if workload.case({"machine": base_file}).machine != load_machine(base_file):
        raise InputError("it changes the machine. Put such changes in a design.")
    return workload


def _program(given: Mapping[str, Any], folder: Path, base_file: str) -> Workload:
    for key in ("set", "define"):
        if not isinstance(given.get(key, {}), dict):
            raise InputError(f"{key} should be a table, as in {key} = {{ NAME = 1 }}")
    rest = (), base_file, given.get("set", {}), given.get("core_groups", 1), given.get("max_cycles")
    if "program" in given:
        file = str(_path(given["program"], folder))
        return CWorkload(c, *rest) if (c := c_program(file)) else ProgramWorkload(file, *rest)
    made_of = {key: value for key, value in given.items() if key in _OF_C}
    for key in made_of.keys() & _PATHS:
        paths = made_of[key] if isinstance(made_of[key], list) else [made_of[key]]
        made_of[key] = [_path(each, folder) for each in paths]
    return CWorkload(CProgram(**made_of), *rest)


def _path(typed: object, folder: Path) -> Path:
    if not isinstance(typed, str):
        raise InputError(f"{shortened(typed)} should be a path, in quotes")
    if not (path := folder / user_path(typed)).exists():
        raise InputError(f"there is no {path}.{backslash_fix(typed)}")
    return path
