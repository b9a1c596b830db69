"""The host's MPI processes. A run that no launcher started loads no MPI library."""

import os
import signal
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from swsim.support.errors import InputError, exit_status
from swsim.support.printing import printable

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import NDArray

Value = TypeVar("Value")

# What MPICH's, Open MPI's and Slurm's launchers tell the processes that they start.
_SIZE_VARIABLES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS")
_RANK_VARIABLES = ("PMI_RANK", "OMPI_COMM_WORLD_RANK", "PMIX_RANK", "SLURM_PROCID")
_OBJECT_TAG, _BUFFER_TAG = range(2)


class Ranks:
    """A single process. `MpiRanks` does the same for many."""

    rank = 0
    size = 1

    @property
    def is_root(self) -> bool:
        return self.rank == 0

    def notify(self, message: str) -> None:
        """Tell the user, once however many ranks say it."""
        if self.is_root:
            print(printable(message), file=sys.stderr)

    def share(self, items: int, rank: int | None = None) -> range:
        """A rank's consecutive part of some items. It is empty if there are too few."""
        rank = self.rank if rank is None else rank
        return range(items * rank // self.size, items * (rank + 1) // self.size)

    def gather(self, value: Value) -> list[Value]:
        """Every rank's value, on every rank."""
        return [value]

    def one_by_one(self, value: Value) -> Iterator[Value]:
        """Every rank's value in turn, on the root alone, which need never hold them all."""
        yield value

    def hand_out(self, values: Iterator[Value]) -> Value:
        """The reverse: the root alone draws a value for each rank in turn."""
        return next(values)

    def broadcast(self, value: Value | None) -> Value:
        """The root's value, on every rank."""
        return cast(Value, value)

    def swap(
        self, outgoing: Mapping[int, "NDArray[Any]"], incoming: Mapping[int, "NDArray[Any]"]
    ) -> None:
        """Send buffers to other ranks, and fill buffers from them."""

    @contextmanager
    def agreeing(self) -> Iterator[None]:
        """If any rank meets bad input or a file error here, all raise the same error after."""
        yield

    @contextmanager
    def ending_together(self) -> Iterator[None]:
        """An error on one rank ends the job, since the others would wait for it for ever."""
        yield

    def abort_on_signals(self) -> None:
        """For a command with nothing to save: a signal to one rank ends all, with its status."""


class MpiRanks(Ranks):
    def __init__(self, communicator: "Intracomm") -> None:
        from mpi4py.util import pkl5

        self._communicator = communicator.Dup()  # Keeps clear of a script's own messages.
        self._large = pkl5.Intracomm(self._communicator)  # No 2 GB limit, and no copies.
        self.rank, self.size = communicator.rank, communicator.size

    def gather(self, value: Value) -> list[Value]:
        return self._communicator.allgather(value)

    def one_by_one(self, value: Value) -> Iterator[Value]:
        if not self.is_root:
            self._large.send(value, dest=0, tag=_OBJECT_TAG)
            return
        yield value
        for rank in range(1, self.size):
            yield self._large.recv(source=rank, tag=_OBJECT_TAG)

    def hand_out(self, values: Iterator[Value]) -> Value:
        if not self.is_root:
            return cast(Value, self._large.recv(source=0, tag=_OBJECT_TAG))
        own = next(values)
        for rank in range(1, self.size):
            self._large.send(next(values), dest=rank, tag=_OBJECT_TAG)
        return own

    def broadcast(self, value: Value | None) -> Value:
        return cast(Value, self._large.bcast(value))

    def swap(
        self, outgoing: Mapping[int, "NDArray[Any]"], incoming: Mapping[int, "NDArray[Any]"]
    ) -> None:
        requests = [
            self._communicator.Irecv(data, rank, _BUFFER_TAG) for rank, data in incoming.items()
        ]
        requests += [
            self._communicator.Isend(data, rank, _BUFFER_TAG) for rank, data in outgoing.items()
        ]
        for request in requests:
            request.Wait()

    @contextmanager
    def agreeing(self) -> Iterator[None]:
        problem: Exception | None = None
        with self.ending_together():
            try:
                yield
            except InputError as error:
                problem = InputError(error if self.is_root else f"on rank {self.rank}: {error}")
            except OSError as error:
                problem = error
        if problems := [problem for problem in self.gather(problem) if problem]:
            raise problems[0]

    @contextmanager
    def ending_together(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            status = exit_status(error)
            report = traceback.format_exc() if status == 1 else f"{str(error) or 'Ctrl-C'}\n"
            sys.stderr.write(f"Rank {self.rank} of {self.size} failed: {printable(report)}")
            sys.stderr.flush()
            self._communicator.Abort(status)

    def abort_on_signals(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda caught, _: self._communicator.Abort(128 + caught))


def is_one_of_many() -> bool:
    """Whether a launcher may have started others too. This needs no MPI library."""
    return _from_launcher(_SIZE_VARIABLES, 2 if "PMIX_RANK" in os.environ else 1) > 1


def is_first_process() -> bool:
    """Whether this process should print. It can be asked even where MPI fails to load."""
    return not is_one_of_many() or _from_launcher(_RANK_VARIABLES, 0) == 0


@cache
def world() -> Ranks:
    if not is_one_of_many():
        return Ranks()
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"a launcher started this run, but mpi4py found no MPI library ({error}). "
            "Load your cluster's MPI, or install swsim with its `mpi` extra."
        ) from None
    launched, (vendor, _) = _from_launcher(_SIZE_VARIABLES, 1), MPI.get_vendor()
    # Under Open MPI's launcher, another library would abort as it starts, and not say why.
    is_foreign = "OMPI_COMM_WORLD_SIZE" in os.environ and vendor != "Open MPI"
    if not is_foreign and not MPI.Is_initialized():
        MPI.Init_thread()
    if is_foreign or MPI.COMM_WORLD.size < launched:
        raise InputError(
            f"the launcher started {launched} processes, but they cannot reach each other: "
            f"it belongs to another MPI than the one mpi4py loaded ({vendor}). "
            "Use the mpiexec that came with that library."
        )
    return MpiRanks(MPI.COMM_WORLD) if MPI.COMM_WORLD.size > 1 else Ranks()


def _from_launcher(variables: tuple[str, ...], default: int) -> int:
    values = (os.environ.get(variable, "") for variable in variables)
    return next((int(value) for value in values if value.isdigit()), default)
