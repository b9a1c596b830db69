"""From a run file, flags and `--set`, in rising order of strength, to validated settings."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hpga.operators.operator import PARAMETERS_OF, ChosenOperator, choose_operator
from hpga.problems.catalog import choose_problem
from hpga.problems.settings import ProblemSettings
from hpga.settings.algorithms import ALGORITHMS, DEFAULT_ALGORITHM
from hpga.settings.graphs import is_graph
from hpga.settings.layers import MACHINE_KEYS, MACHINE_PREFIX, Origins, dotted, machine_of, merge
from hpga.settings.limits import MAX_GENERATIONS
from hpga.settings.model import HostOptions, Settings
from hpga.settings.presets import TUNED, with_tuned_rate
from swkit.errors import InputError, located_at
from swkit.inputs.settings import check_keys, dotted_fields, flatten, validate
from swkit.inputs.units import fold

_NOT_KEYS = (MACHINE_PREFIX, "own_problem", "own_operators")
_RUN_KEYS = [key for key, _ in dotted_fields(Settings) if not key.startswith(_NOT_KEYS)]
_HOST_KEYS = list(HostOptions.model_fields)
_KNOWN_KEYS = [*_RUN_KEYS, *_HOST_KEYS, *MACHINE_KEYS]


def resolve(
    file: Path | None,
    *layers: Mapping[str, Any],
    on_options: Callable[[HostOptions], None] = lambda _: None,
) -> tuple[Settings, HostOptions]:
    """Validated settings and host options, from a run file and layers of keys over it.

    Later layers win. In each, a value of None leaves the setting as it was. Raises InputError,
    naming the key, for one that is unknown or has a bad value. `on_options` is told the options
    before the file of the user's own problem is run.
    """
    values, origins = merge(file, layers, _KNOWN_KEYS)
    machine = machine_of(values, origins)
    run_values = {key: values[key] for key in _RUN_KEYS if key in values}
    host_values = {key: values[key] for key in _HOST_KEYS if key in values}
    options = validate(HostOptions, host_values, origins)
    on_options(options)
    settings = _with_defaults(run_values | {"machine": machine}, origins)
    for name in ("checkpoint_every", "resume"):
        if getattr(options, name) and not options.out:
            raise InputError(f"--{name.replace('_', '-')} needs a folder: add --out DIR")
    return settings, options


def as_given(file: Path | None, *layers: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that were asked for, as one layer with no defaults and no host options.

    A study resolves it afresh for each point.
    """
    values, origins = merge(file, layers, _KNOWN_KEYS)
    if origin := origins.get("problem"):
        values["problem"] = choose_problem(values["problem"], origin.file.parent).name
    in_files = {key: origins[key] for key in values if origins[key]}
    own = _own_operators({key: values[key] for key in in_files}, in_files)
    values |= {f"operators.{role}": each.name for role, each in own.items()}
    return {key: value for key, value in values.items() if key not in _HOST_KEYS}


def given_keys(file: Path | None, *layers: Mapping[str, Any]) -> list[str]:
    """Those that were set. A file that is a pipe cannot be read again, and is left out."""
    return list(merge(file if file and file.is_file() else None, layers, _KNOWN_KEYS)[0])


@contextmanager
def citing_lines(file: Path | None, *layers: Mapping[str, Any]) -> Iterator[None]:
    """Add to an InputError from the block the lines of `file` that set the keys it mentions."""
    try:
        yield
    except InputError as error:
        if file and file.is_file():  # A pipe cannot be read again.
            citations = [
                f"\n  {origin} sets {key}."
                for key, origin in merge(file, layers, _KNOWN_KEYS)[1].items()
                if origin
                and re.search(rf"\b{re.escape(key.removeprefix(MACHINE_PREFIX))}", str(error))
            ]
            error.args = (f"{error}{''.join(citations)}",)
        raise


def check_study_options(options: HostOptions, *also_allowed: str) -> None:
    """Raise InputError for an option that applies to one run alone, unless it is `also_allowed`."""
    allowed = {"threads", "out", "overwrite", *also_allowed}
    if unused := sorted(set(options.model_dump(exclude_defaults=True)) - allowed):
        raise InputError(f"{unused[0]} applies to a single run, and not to a study")


def check_setting_keys(keys: Iterable[str]) -> None:
    """Raise InputError for a key that a study cannot vary: a host option, or an unknown one."""
    check_keys(dotted(dict.fromkeys(keys)), [key for key in _KNOWN_KEYS if key not in _HOST_KEYS])


def as_layer(settings: Settings) -> dict[str, Any]:
    """The layer of dotted keys that `resolve` turns back into these settings."""
    return flatten(settings.model_dump(exclude={"machine"})) | {"machine": settings.machine}


def _with_defaults(given: dict[str, Any], origins: Origins) -> Settings:
    """Beneath what was given lie the preset, and beneath that the problem's own defaults."""
    origin = origins.get("problem")
    problem = given.get("problem", Settings.model_fields["problem"].default)
    with located_at(origin):
        choice = choose_problem(problem, origin.file.parent if origin else Path())
    given |= {"problem": choice.name, "own_problem": choice.source}
    graph: Any = given.get("migration.topology")
    if is_graph(graph):
        given = {"islands": len(graph), **given}
    defaults = dict(choice.defaults)
    if own := _own_operators(given, origins):
        defaults["algorithm"] = "real"
        given |= {"own_operators": own} | {f"operators.{role}": own[role].name for role in own}
    name = fold(given.get("algorithm", defaults.get("algorithm", DEFAULT_ALGORITHM)))
    if isinstance(name, str) and name in ALGORITHMS:  # Any other is refused below.
        defaults |= ALGORITHMS[name].defaults
    values = defaults | given
    about_problem = {key: values[key] for key in values if key in ("dim", "bounds", "machine")}
    known = validate(ProblemSettings, about_problem, origins)
    # One pair of bounds serves any number of variables, unless a Problem has just that one.
    if known.bounds and (len(known.bounds) > 1 or "bounds" not in given):
        defaults.setdefault("dim", len(known.bounds))
    elif choice.source and known.bounds and "dim" not in given:
        raise InputError("one pair of bounds does not say how many variables there are: add --dim")
    is_tuned = fold(values.get("preset")) == "tuned"
    preset = TUNED if is_tuned else choice.paper_settings
    settings = validate(Settings, {**defaults, **preset, **given}, origins)
    if is_graph(graph) and len(graph) != settings.islands:
        raise InputError(f"the topology has {len(graph)} nodes for {settings.islands} islands")
    if settings.max_evaluations and "generations" not in given:
        most = settings.max_evaluations // (settings.islands * settings.individuals) - 1
        settings = settings.model_copy(update={"generations": min(max(most, 0), MAX_GENERATIONS)})
    return with_tuned_rate(settings) if is_tuned and "mutation.rate" not in given else settings


def _own_operators(given: Mapping[str, Any], origins: Origins) -> dict[str, ChosenOperator]:
    chosen = {}
    for role in PARAMETERS_OF:
        if (key := f"operators.{role}") in given:
            with located_at(origin := origins.get(key)):
                folder = origin.file.parent if origin else Path()
                chosen[role] = choose_operator(role, given[key], folder)
    return chosen
