"""MPI for C programs, on the simulated network. Importing this adds its calls to the library."""

from typing import Final

from swsim.runtime.athread.mpi import (
    collective_calls,
    communicator_calls,
    environment_calls,
    message_calls,
    reduction_calls,
    request_calls,
    type_calls,
)

_MODULES: Final = (
    collective_calls,
    communicator_calls,
    environment_calls,
    message_calls,
    reduction_calls,
    request_calls,
    type_calls,
)
