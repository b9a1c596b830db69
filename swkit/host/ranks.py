"""The host's MPI processes. A run that no launcher started loads no MPI library."""

import os
import select
import signal
import stat
import sys
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar, cast

from swkit.errors import InputError, exit_status
from swkit.host.launchers import Launch, ancestors_of, is_pmix_from_srun, own_launches
from swkit.output.printing import printable

if TYPE_CHECKING:
    from mpi4py.MPI import Intracomm
    from numpy.typing import NDArray

Value = TypeVar("Value")

_SWITCH = "SWSIM_MPI"
_OFF, _ON = ("0", "off", "false", "no"), ("1", "on", "true", "yes")
_ALONE = f"To let each process run alone, set {_SWITCH}=0."
_OBJECT_TAG, _BUFFER_TAG = range(2)

# Then each rank tells why: a launcher may kill the first as soon as another has exited.
_has_failed_to_join = False


class Ranks:
    """The processes that share a run: here one alone, and in `MpiRanks` many.

    Every rank must call the methods that pass values, and enter the blocks, in the same order.
    """

    rank = 0
    size = 1

    @property
    def is_root(self) -> bool:
        """Whether this is rank 0, which prints and saves."""
        return self.rank == 0

    def notify(self, message: str) -> None:
        """Tell the user, once however many ranks say it."""
        if self.is_root:
            print(printable(message), file=sys.stderr)

    def share(self, items: int, rank: int | None = None) -> range:
        """The indices, out of `items`, that fall to a rank: by default this one.

        They are consecutive, and there are none if the ranks outnumber the items.
        """
        rank = self.rank if rank is None else rank
        return range(items * rank // self.size, items * (rank + 1) // self.size)

    def gather(self, value: Value) -> list[Value]:
        """Every rank's value, on every rank."""
        return [value]

    def gather_lazily(self, value: Value) -> Iterator[Value]:
        """Yield every rank's value in turn on the root, which need never hold them all.

        The other ranks get nothing, but must iterate too.
        """
        yield value

    def scatter(self, values: Iterator[Value]) -> Value:
        """This rank's value. The root draws one from `values` for each rank in turn."""
        return next(values)

    def broadcast(self, value: Value | None) -> Value:
        """The root's value, on every rank."""
        return cast(Value, value)

    def exchange_buffers(
        self, outgoing: Mapping[int, "NDArray[Any]"], incoming: Mapping[int, "NDArray[Any]"]
    ) -> None:
        """Send the `outgoing` arrays and fill the `incoming` ones, both keyed by the other rank."""

    @contextmanager
    def sharing_errors(self) -> Iterator[None]:
        """If the block raises `InputError` or `OSError` on any rank, all raise it at its end."""
        yield

    @contextmanager
    def aborting_on_error(self) -> Iterator[None]:
        """If the block raises on one rank, abort them all: the others would wait for ever."""
        yield

    def abort_on_signals(self) -> None:
        """For a command with nothing to save: a signal to one rank ends all, with its status."""


class MpiRanks(Ranks):
    """The processes of an MPI communicator. `Ranks` states the contract of each method."""

    def __init__(self, communicator: "Intracomm") -> None:
        from mpi4py.util import pkl5

        self._communicator = communicator.Dup()  # Keeps clear of a script's own messages.
        self._large = pkl5.Intracomm(self._communicator)  # No 2 GB limit, and no copies.
        self.rank, self.size = communicator.rank, communicator.size

    def gather(self, value: Value) -> list[Value]:
        """By MPI's allgather."""
        return self._communicator.allgather(value)

    def gather_lazily(self, value: Value) -> Iterator[Value]:
        """By one message to the root from each other rank."""
        if not self.is_root:
            self._large.send(value, dest=0, tag=_OBJECT_TAG)
            return
        yield value
        for rank in range(1, self.size):
            yield self._large.recv(source=rank, tag=_OBJECT_TAG)

    def scatter(self, values: Iterator[Value]) -> Value:
        """By one message from the root to each other rank."""
        if not self.is_root:
            return cast(Value, self._large.recv(source=0, tag=_OBJECT_TAG))
        own = next(values)
        for rank in range(1, self.size):
            self._large.send(next(values), dest=rank, tag=_OBJECT_TAG)
        return own

    def broadcast(self, value: Value | None) -> Value:
        """By MPI's bcast, of a value of any size."""
        return cast(Value, self._large.bcast(value))

    def exchange_buffers(
        self, outgoing: Mapping[int, "NDArray[Any]"], incoming: Mapping[int, "NDArray[Any]"]
    ) -> None:
        """By non-blocking sends and receives, all of which have ended on return."""
        requests = [
            self._communicator.Irecv(data, rank, _BUFFER_TAG) for rank, data in incoming.items()
        ]
        requests += [
            self._communicator.Isend(data, rank, _BUFFER_TAG) for rank, data in outgoing.items()
        ]
        for request in requests:
            request.Wait()

    @contextmanager
    def sharing_errors(self) -> Iterator[None]:
        """All raise the error of the lowest rank that had one. Any other kind aborts the job."""
        problem: Exception | None = None
        with self.aborting_on_error():
            try:
                yield
            except InputError as error:
                problem = InputError(error if self.is_root else f"on rank {self.rank}: {error}")
            except OSError as error:
                problem = error
        if problems := [problem for problem in self.gather(problem) if problem]:
            raise problems[0]

    @contextmanager
    def aborting_on_error(self) -> Iterator[None]:
        """The failing rank prints its error, and calls MPI's Abort with its exit status."""
        try:
            yield
        except BaseException as error:
            status = exit_status(error)
            report = traceback.format_exc() if status == 1 else f"{str(error) or 'Ctrl-C'}\n"
            sys.stderr.write(f"Rank {self.rank} of {self.size} failed: {printable(report)}")
            sys.stderr.flush()
            self._communicator.Abort(status)

    def abort_on_signals(self) -> None:
        """SIGINT and SIGTERM call MPI's Abort from here on."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda caught, _: self._communicator.Abort(128 + caught))


def is_one_of_many() -> bool:
    """Whether a launcher may have started others to work with. This needs no MPI library."""
    return bool(_launches())


def is_first_process() -> bool:
    """Whether this process should print. It can be asked even where MPI fails to load."""
    return _has_failed_to_join or all(launch.rank == 0 for launch in _launches())


def world() -> Ranks:
    """The ranks that work with this process: itself alone, unless a launcher started more.

    Raises `InputError` if there are more and MPI cannot reach them.
    """
    global _has_failed_to_join
    try:
        if _switch() not in ("", *_OFF, *_ON):
            raise InputError(f"{_SWITCH} is {os.environ[_SWITCH]!r}: set it to 0 or 1, or unset it")
        if launches := _launches():
            return _join(*launches)
    except InputError:
        _has_failed_to_join = True
        raise
    if not _switch() and _own_launches(os.getpid(), python_wraps=True):
        _note_running_alone()
    return Ranks()


def _switch() -> str:
    return os.environ.get(_SWITCH, "").strip().lower()


def _launches() -> list[Launch]:
    return [] if _switch() in _OFF else _own_launches(os.getpid(), python_wraps=_switch() in _ON)


@cache
def _own_launches(pid: int, *, python_wraps: bool) -> list[Launch]:
    """The answer must outlast our ancestors. A forked child has another `pid`, and asks afresh."""
    return own_launches(os.environ, ancestors_of, python_wraps=python_wraps)


@cache
def _note_running_alone() -> None:
    """A Python program may be meant as a wrapper, and then its copies should not pass unseen."""
    print(
        "Note: this run is alone, since a Python program stands between it and the launcher. "
        f"Set {_SWITCH}=1 to join the other ranks, or {_SWITCH}=0 to hide this note.",
        file=sys.stderr,
    )


@cache
def _join(launch: Launch, *outer: Launch) -> Ranks:
    if outer:
        raise InputError(
            f"both {outer[0].launcher} and {launch.launcher} started several processes, one "
            f"inside the other, which makes copies of the run. Use only one of them. {_ALONE}"
        )
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        raise InputError(
            f"{launch.launcher} started this run, but mpi4py found no MPI library ({error}). "
            f"Load your cluster's MPI, or install swsim with its `mpi` extra. {_ALONE}"
        ) from None
    vendor, _ = MPI.get_vendor()
    # In these two cases the library would abort as it starts, and not say why.
    if launch.launcher == "Open MPI's mpiexec" and vendor != "Open MPI":
        raise _out_of_reach(launch, vendor)
    if not MPI.Is_initialized():
        if vendor != "Open MPI" and _is_pmi_socket_closed():
            if launch.launcher == "srun" and os.environ.get("SLURM_MPI_TYPE") != "pmi2":
                raise _out_of_reach(launch, vendor)  # The variable is an outer step's.
            raise InputError(
                f"the socket to {launch.launcher} (PMI_FD) is closed: an earlier run has used it, "
                f"or a wrapper did not pass it on. Give each run its own launch. {_ALONE}"
            )
        if launch.launcher == "MPICH's mpiexec" and is_pmix_from_srun(os.environ):
            # MPICH would turn to the outer step, and not to its own launcher.
            for name in [name for name in os.environ if name.startswith("PMIX_")]:
                del os.environ[name]
        MPI.Init_thread()
    if MPI.COMM_WORLD.size < launch.size:
        raise _out_of_reach(launch, vendor)
    return MpiRanks(MPI.COMM_WORLD) if MPI.COMM_WORLD.size > 1 else Ranks()


def _is_pmi_socket_closed() -> bool:
    """At our end, or at the launcher's, which serves each rank once."""
    if not (descriptor := os.environ.get("PMI_FD", "")).isdecimal():
        return False
    poll = select.poll()
    poll.register(int(descriptor), 0)  # Only a hang-up or a bad descriptor is reported.
    return bool(poll.poll(0)) or not stat.S_ISSOCK(os.fstat(int(descriptor)).st_mode)


def _out_of_reach(launch: Launch, vendor: str) -> InputError:
    cause = f"it belongs to another MPI than the one mpi4py loaded ({vendor})"
    fix = "Use the mpiexec that came with that library."
    if launch.launcher == "srun":
        cause = f"its --mpi option is missing, or {cause}"
        fix = f"Use srun --mpi={'pmix' if vendor == 'Open MPI' else 'pmi2'}, with no mpiexec."
    return InputError(
        f"{launch.launcher} started {launch.size} processes, but they cannot reach each other: "
        f"{cause}. {fix} {_ALONE}"
    )
