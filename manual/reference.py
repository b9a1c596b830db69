"""The pages of the site that mkdocstrings fills from the code."""

from collections.abc import Iterator
from types import ModuleType
from typing import get_args

from pydantic import BaseModel

import hpga
import swsim
from hpga.runs.checkpoints import CHECKPOINT_FORMAT, Header
from hpga.runs.storage import POPULATION_FORMAT
from hpga.settings.layers import RUN_FILE_FORMAT
from hpga.settings.model import HostOptions, Settings
from swkit.storage.results import RESULT_FORMAT
from swsim.analysis.chrome import TRACE_FORMAT
from swsim.compiler.objects import FORMAT_VERSION as OBJECT_VERSION
from swsim.machine.loading import MACHINE_FILE_FORMAT
from swsim.records.checks import Check
from swsim.records.studies import Comparison, DesignStudy, Sensitivity, Sweep
from swsim.studies.journal import JOURNAL_FORMAT
from swsim.studies.study_files import STUDY_FILE_FORMAT

FORMATS = {
    "A result of swsim": (RESULT_FORMAT.version, [swsim.Result], "programs.md#the-result"),
    "A result of hpga": (RESULT_FORMAT.version, [hpga.Result], "hpga.md#the-result"),
    "A population": (POPULATION_FORMAT.version, [], "hpga.md#the-result"),
    "A checkpoint": (CHECKPOINT_FORMAT.version, [Header], "long-runs.md#the-checkpoints-format"),
    "A study": (RESULT_FORMAT.version, [Sweep, Sensitivity, Comparison, DesignStudy], "what-if.md"),
    "A study's journal": (JOURNAL_FORMAT.version, [], "what-if.md#sweep"),
    "A check": (RESULT_FORMAT.version, [Check], "checking.md"),
    "A trace": (TRACE_FORMAT.version, [], "traces.md"),
    "An object file or a linked program": (OBJECT_VERSION, [], "c.md"),
    "A run file": (RUN_FILE_FORMAT.version, [Settings, HostOptions], "hpga.md#settings"),
    "A machine file": (MACHINE_FILE_FORMAT.version, [], "parameters.md"),
    "A study file": (STUDY_FILE_FORMAT.version, [], "study-files.md"),
}
"""Each with the classes that hold its keys, and the page that explains it."""
MADE_BY_THE_SIMULATOR = swsim.Cpe, swsim.Mpe


def package_page(package: ModuleType) -> str:
    """Every name of its `__all__`."""
    head = f"# The package {package.__name__}\n\n[Python names](../python.md) is the overview."
    return "\n\n".join([head, *_entries(package)])


def formats_page() -> str:
    """A record that several formats hold is shown under the first."""
    parts = [
        "# Stored formats",
        "The version that this release writes of each file, and its keys. "
        "[Stored files](../stored-files.md) says what later releases do with them. The keys are "
        "public, and the names of these classes are not.",
    ]
    shown: set[type] = {swsim.Machine}
    for title, (version, models, page) in FORMATS.items():
        parts += [f"## {title}", f"Version {version}. See also [its page](../{page})."]
        for model in (each for top in models for each in _models_in(top, shown)):
            keys = [name for name, field in model.model_fields.items() if not field.exclude]
            options = {"members": keys, "heading_level": 3, "merge_init_into_class": False}
            options |= {"show_root_full_path": False, "skip_local_inventory": True}
            parts.append(_entry(f"{model.__module__}.{model.__qualname__}", options))
    return "\n\n".join(parts)


def _entries(package: ModuleType) -> Iterator[str]:
    for name in sorted(package.__all__, key=str.lower):
        if isinstance(member := getattr(package, name), ModuleType):
            yield from _entries(member)
        else:
            public = f"{package.__name__}.{name}"
            options = {"heading": public, "toc_label": public}
            options |= {"merge_init_into_class": member not in MADE_BY_THE_SIMULATOR}
            yield _entry(f"{member.__module__}.{member.__qualname__}", options)


def _entry(path: str, options: object) -> str:
    return f"::: {path}\n    options: {options}"


def _models_in(annotation: object, shown: set[type]) -> Iterator[type[BaseModel]]:
    if not (isinstance(annotation, type) and issubclass(annotation, BaseModel)):
        for part in get_args(annotation):
            yield from _models_in(part, shown)
    elif annotation not in shown:
        shown.add(annotation)
        yield annotation
        for field in annotation.model_fields.values():
            yield from () if field.exclude else _models_in(field.annotation, shown)
