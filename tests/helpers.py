"""A small machine with round numbers, on which cycle counts can be worked out by hand."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import swsim

SMALL_MACHINE = Path(__file__).parent / "swsim" / "small.toml"
FOUR_CPES = str(Path(__file__).parent / "data" / "four_cpes.toml")
"""The SW26010 with a 2 x 2 mesh, whose steps are quick to time."""
PACKET = bytes(32)


def small_machine(
    rows: int = 2, cols: int = 4, changes: Mapping[str, Any] | None = None
) -> swsim.Machine:
    """The test machine. What `changes` alters counts as assumed; all else is published."""
    overrides = {"mesh.rows": rows, "mesh.cols": cols, **(changes or {})}
    return swsim.load_machine(_published(), set=overrides)


def run_small(program, *args, rows=2, cols=4, changes=None, **options) -> swsim.Result:
    return swsim.run(program, *args, machine=small_machine(rows, cols, changes), **options)


def with_status(machine: swsim.Machine, status: str) -> swsim.Machine:
    """The same machine, with one status for every parameter."""
    provenance = {key: type(old)(status, "test") for key, old in machine.provenance.items()}
    return machine.model_copy(update={"provenance": provenance})


@cache
def _published() -> swsim.Machine:
    return with_status(swsim.load_machine(SMALL_MACHINE), "published")
