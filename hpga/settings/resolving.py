"""From a run file, flags and `--set`, in rising order of strength, to validated settings."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hpga.problems.catalog import choose_problem
from hpga.problems.settings import ProblemSettings
from hpga.settings.graphs import is_graph
from hpga.settings.layers import MACHINE_KEYS, MACHINE_PREFIX, Origins, dotted, machine_of, merge
from hpga.settings.model import HostOptions, Settings
from hpga.settings.presets import TUNED, with_tuned_rate
from swkit.errors import InputError, located_at
from swkit.inputs.settings import check_keys, dotted_fields, flatten, validate
from swkit.inputs.units import fold

_NOT_KEYS = (MACHINE_PREFIX, "own_problem")
_RUN_KEYS = [key for key, _ in dotted_fields(Settings) if not key.startswith(_NOT_KEYS)]
_HOST_KEYS = list(HostOptions.model_fields)
_KNOWN_KEYS = [*_RUN_KEYS, *_HOST_KEYS, *MACHINE_KEYS]


def resolve(
    file: Path | None,
    *layers: Mapping[str, Any],
    on_options: Callable[[HostOptions], None] = lambda _: None,
) -> tuple[Settings, HostOptions]:
    """Later layers win. In each, a value of None leaves the setting as it was.

    `on_options` is told them before the file of the user's own problem is run.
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
    """One layer of just what was asked for. A study resolves it afresh for each point."""
    values, origins = merge(file, layers, _KNOWN_KEYS)
    if origin := origins.get("problem"):
        values["problem"] = choose_problem(values["problem"], origin.file.parent).name
    return {key: value for key, value in values.items() if key not in _HOST_KEYS}


@contextmanager
def citing_lines(file: Path | None, *layers: Mapping[str, Any]) -> Iterator[None]:
    """For checks of settings against each other: add where the file sets those that they name."""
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
    """A study would ignore what applies to one run alone."""
    allowed = {"threads", "out", "overwrite", *also_allowed}
    if unused := sorted(set(options.model_dump(exclude_defaults=True)) - allowed):
        raise InputError(f"{unused[0]} applies to a single run, and not to a study")


def check_setting_keys(keys: Iterable[str]) -> None:
    """Only what decides a result, and no host option, may be varied."""
    check_keys(dotted(dict.fromkeys(keys)), [key for key in _KNOWN_KEYS if key not in _HOST_KEYS])


def as_layer(settings: Settings) -> dict[str, Any]:
    """What `resolve` turns back into these settings."""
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
    if fold(given.get("algorithm")) in ("tlbo", "jaya"):
        defaults["migration.topology"] = "isolated"  # Their islands are independent runs.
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
    return with_tuned_rate(settings) if is_tuned and "mutation.rate" not in given else settings
