"""The whole library, as the linker asks for it."""

from typing import Final

from swsim.compiler.building import library_unit
from swsim.isa.linker import LinkLibrary
from swsim.isa.units import LinkUnit, Side
from swsim.runtime.athread import (
    athread_calls,
    calendar_calls,
    file_calls,
    lock_calls,
    mpi,
    numerals,
    path_calls,
    print_calls,
    pthread_calls,
    scan_calls,
    system_calls,
)
from swsim.runtime.athread.event_counters import counter_stub
from swsim.runtime.athread.library import SERVED

_MODULES: Final = (
    athread_calls,
    calendar_calls,
    file_calls,
    mpi,
    lock_calls,
    numerals,
    path_calls,
    print_calls,
    pthread_calls,
    scan_calls,
    system_calls,
)
"""Each adds its calls as it is imported."""


def _unit_with(side: Side, name: str) -> LinkUnit | None:
    return library_unit(side, name) or counter_stub(side, name)


LIBRARY: Final = LinkLibrary(_unit_with, SERVED)
