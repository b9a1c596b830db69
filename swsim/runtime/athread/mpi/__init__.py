"""MPI for C programs, on the simulated network. Importing this adds its calls to the library."""

from typing import Final

from swsim.runtime.athread.mpi import environment_calls, message_calls, request_calls

_MODULES: Final = environment_calls, message_calls, request_calls
