"""The settings that both balancers have, and how they are gathered."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field

from hpga.settings.layers import MACHINE_KEYS, machine_of, merge
from hpga.settings.model import HostOptions
from swkit.inputs.settings import Section, dotted_fields, validate
from swkit.inputs.units import Count
from swkit.storage.files import user_path
from swsim import Machine

Positive = Annotated[Count, Field(ge=1)]

_HOST_KEYS = ("out", "overwrite")


class GaSettings(Section):
    """The scheduling GA. Neither paper gives its size, so the defaults are assumed."""

    population: Annotated[Count, Field(ge=2, le=1024)] = 32
    generations: Annotated[Count, Field(ge=0, le=10**8)] = 2000


class BalancerSettings(Section):
    """The seed, the scheduling GA and the machine, which both balancers need."""

    _file_keys: ClassVar[tuple[str, ...]] = ()
    """The settings whose text names a file. In a TOML file, it counts from that file's folder."""

    seed: Annotated[Count, Field(ge=0, lt=2**63)] = 1
    ga: GaSettings = GaSettings()
    machine: Machine = Field(repr=False)

    @classmethod
    def resolve(cls, file: Path | None, *layers: Mapping[str, Any]) -> tuple[Self, HostOptions]:
        """Validated settings and host options, from a TOML file and layers of keys over it.

        Later layers win. Raises InputError, naming the key, for one that is unknown or has a bad
        value.
        """
        own_keys = [key for key, _ in dotted_fields(cls) if not key.startswith("machine.")]
        values, origins = merge(file, layers, [*own_keys, *_HOST_KEYS, *MACHINE_KEYS])
        for key in cls._file_keys:
            if (origin := origins.get(key)) and isinstance(values[key], str):
                values[key] = str(origin.file.parent / user_path(values[key]))
        own = {key: values[key] for key in own_keys if key in values}
        host = {key: values[key] for key in _HOST_KEYS if key in values}
        settings = validate(cls, own | {"machine": machine_of(values, origins)}, origins)
        return settings, validate(HostOptions, host, origins)

    def _check_core_groups(self, workers: int, noun: str) -> None:
        if workers >= self.machine.core_groups:
            raise ValueError(
                f"{workers:,} {noun} and their master need a core group each, and "
                f"{self.machine.name} has {self.machine.core_groups:,}"
            )
