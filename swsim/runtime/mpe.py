"""A management core, as a main program sees it."""

from collections.abc import Awaitable, Sequence
from types import coroutine
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from swsim.hardware.core import Core, Operation
from swsim.hardware.ldm import array_size
from swsim.records.faults import BadCall
from swsim.runtime.packet import bytes_of
from swsim.runtime.processor import Processor, whole_number

if TYPE_CHECKING:
    from swsim.runtime.core_group import CoreGroup, Kernel


class Mpe(Processor):
    _kind = "mpe"
    _signal_key = _wait_key = "mpe.flag_cycles"

    def __init__(self, group: "CoreGroup", core: Core) -> None:
        super().__init__(group, core)
        self.id = group.number
        """The number of this MPE's core group: its MPI rank, on the real machine."""
        self._allocated_bytes = 0

    def __repr__(self) -> str:
        return f"<{self._core.id}>"

    @property
    def core_groups(self) -> int:
        """How many core groups run this program."""
        return self._group.simulation.core_groups

    def alloc(self, shape: int | Sequence[int], dtype: DTypeLike = np.float64) -> NDArray[Any]:
        """An array of zeros that counts against main memory until the run ends.

        Any other NumPy array serves as main memory too, uncounted.
        """
        lengths, size_bytes = array_size(shape, dtype)
        free_bytes = self.machine.memory.bytes - self._allocated_bytes
        if size_bytes > free_bytes:
            problem = f"{size_bytes:,} bytes do not fit the {free_bytes:,} free in main memory"
            raise BadCall(problem, "spread the data over more core groups.")
        self._allocated_bytes += size_bytes
        return np.zeros(lengths, dtype)

    def spawn(self, kernel: "Kernel", *args: Any) -> Awaitable[None]:
        """Start `kernel(cpe, *args)` on every CPE. The MPE may work on until it joins."""
        self._core.note_call(depth=1)
        self._group.station.check_cpes_free()
        return self._group.spawn(kernel, args)

    def join(self) -> Awaitable[list[Any]]:
        """Wait until every CPE has finished. Gives what each returned, by CPE id."""
        self._group.station.check_cpes_free()
        return self._core.issue(self._group.join())

    def send(self, data: bytes | NDArray[Any], to: int, tag: int = 0) -> Awaitable[None]:
        """Send a copy of `data` to core group `to`. This does not wait for the receiver."""
        to = whole_number("the core group", to, 0, self.core_groups - 1)
        content = data.copy() if isinstance(data, np.ndarray) else bytes_of(data)
        size_bytes = content.nbytes if isinstance(content, np.ndarray) else len(content)
        network = self._group.simulation.network
        return self._core.issue(network.send(self._core, to, tag, content, size_bytes))

    def receive(self, source: int | None = None, tag: int = 0) -> Awaitable[Any]:
        """The oldest array or bytes sent with `tag`, by core group `source` or by any."""
        if source is not None:
            source = whole_number("the core group", source, 0, self.core_groups - 1)
        return self._core.issue(self._receive(source, tag))

    @coroutine
    def _receive(self, source: int | None, tag: object) -> Operation[Any]:
        message = yield from self._group.simulation.network.receive(self._core, source, tag)
        return message.content
