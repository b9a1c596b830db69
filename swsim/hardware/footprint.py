"""The host's memory that a simulation takes, counted before it is taken."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from swkit.errors import InputError
from swkit.inputs.units import counted, format_bytes

BYTES_PER_SIMULATED_CPE: Final = 24_000
"""Its coroutines, ports and ledger, beside its LDM: a measured peak, rounded up."""
BYTES_PER_SIMULATED_MPE: Final = 8_000
"""Its core group without CPEs, a message and its part of the result: a measured peak."""
# A run this small is tried whatever the host says, since what is free is an estimate too.
_ALWAYS_ALLOWED_BYTES: Final = 8_000_000


class _HostFull(BaseException):
    """Not an `Exception`: it passes through the program, which is not at fault."""


@contextmanager
def refusing_what_does_not_fit() -> Iterator[None]:
    """Around a simulation whose footprint has a limit. Raises `InputError` if that is passed."""
    try:
        yield
    except _HostFull as full:
        raise InputError(str(full)) from None


class Footprint:
    """Which core groups spawn, and how much LDM they use, is known only as a program runs."""

    def __init__(self, cpes_per_group: int, free_bytes: float = math.inf) -> None:
        self._cpes_per_group, self._free_bytes = cpes_per_group, free_bytes
        self._groups = self._ldm_bytes = 0
        self._meshes: set[int] = set()

    def add_groups(self, count: int) -> None:
        """Count so many more core groups, without their CPEs."""
        self._groups += count
        self._check()

    def add_meshes(self, *core_groups: int) -> None:
        """Count the CPEs of these core groups, unless they are counted already."""
        self._meshes.update(core_groups)
        self._check()

    def add_ldm(self, size_bytes: int) -> None:
        """Count more bytes in use in some LDM."""
        self._ldm_bytes += size_bytes
        self._check()

    def _refusal(self) -> str:
        parts = [counted(self._groups, "core group")]
        if self._meshes:
            parts.append(f"the CPEs of {len(self._meshes):,} of them")
        if self._ldm_bytes:
            parts.append(f"{format_bytes(self._ldm_bytes)} of LDM")
        return (
            f"the run needs more memory than the {format_bytes(int(self._free_bytes))} that is "
            f"free on the host. So far it has asked for {' and '.join(parts)}, which take about "
            f"{format_bytes(self._needed_bytes())}. Use fewer core groups"
            f"{', or less LDM' if self._ldm_bytes else ''}."
        )

    def _needed_bytes(self) -> int:
        cpe_bytes = len(self._meshes) * self._cpes_per_group * BYTES_PER_SIMULATED_CPE
        return self._groups * BYTES_PER_SIMULATED_MPE + cpe_bytes + self._ldm_bytes

    def _check(self) -> None:
        if self._needed_bytes() > max(self._free_bytes, _ALWAYS_ALLOWED_BYTES):
            raise _HostFull(self._refusal())
