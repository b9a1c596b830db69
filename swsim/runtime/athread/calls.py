"""The whole library, as the linker asks for it."""

from typing import Final

from swsim.compiler.building import library_unit
from swsim.isa.linker import Library
from swsim.runtime.athread import (
    athread_calls,
    file_calls,
    mpi,
    numerals,
    path_calls,
    print_calls,
    pthread_calls,
    scan_calls,
    system_calls,
)
from swsim.runtime.athread.library import SERVED

_MODULES: Final = (
    athread_calls,
    file_calls,
    mpi,
    numerals,
    path_calls,
    print_calls,
    pthread_calls,
    scan_calls,
    system_calls,
)
"""Each adds its calls as it is imported."""

LIBRARY: Final = Library(library_unit, SERVED)
