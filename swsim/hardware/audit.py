"""What `swsim check` hears of a run, and the points at which it may hold something back.

An observer is told when things happened. An auditor is told what each had to wait for, in an order
in which no effect comes before its cause. Only an observed run has one.
"""

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

from numpy.typing import NDArray

from swsim.records.checks import Holdable

if TYPE_CHECKING:
    from swsim.hardware.core import Core
    from swsim.hardware.dma import DmaRequest
    from swsim.hardware.network import Message
    from swsim.hardware.regbus import Port, Route


@runtime_checkable
class Auditor(Protocol):
    """Each call is made as the thing happens."""

    held_until: int
    """The last cycle to which it has held anything back."""
    needs_events: bool
    """Whether it must be an observer too, which keeps C off the compiled buses and DMA."""

    def lateness(self, core: "Core", what: Holdable) -> int:
        """The cycles by which to delay this core's next such thing. It is asked once for each."""

    def doubt(self, core: "Core", reason: str) -> None:
        """The program does something that depends on time in a way that is not followed."""

    def start(self, core: "Core") -> None:
        """A program begins. That of a CPE was spawned by its MPE."""

    def finish(self, core: "Core", value: object) -> None:
        """It has returned."""

    def join(self, mpe: "Core", cpes: Sequence["Core"]) -> None:
        """The MPE has waited for these."""

    def has_unjoined(self, mpe: "Core") -> bool:
        """Whether it has spawned a CPE for which it has not waited."""

    def is_watching(self, mpe: "Core") -> bool:
        """Whether it must hear of this MPE's accesses, since something else may use its memory."""

    def lend(self, mpe: "Core", request: Hashable, places: Sequence[Any], writes: bool) -> None:
        """A send or a receive of MPI begins. It may use these bytes until it is `settled`."""

    def settled(self, mpe: "Core", request: Hashable) -> None:
        """The MPE has waited for it."""

    def pair(self, send: Hashable, receive: Hashable) -> None:
        """These matched. A real MPI may keep that send from ending until that receive begins."""

    def name_file(self, core: "Core", path: Hashable, writes: bool) -> None:
        """It opens, looks at or changes a file."""

    def meet(self, members: Sequence["Core"]) -> None:
        """The last of them has reached a barrier."""

    def put(self, port: "Port", route: "Route") -> None:
        """A packet has entered the send buffer."""

    def depart(self, port: "Port") -> None:
        """The oldest has left it."""

    def take(self, port: "Port") -> None:
        """A get has ended."""

    def set_aside(self, core: "Core", stream: Hashable) -> None:
        """The packet just taken is the next of a stream, and the program has not yet seen it."""

    def hand_over(self, core: "Core", stream: Hashable) -> None:
        """The program has asked for a stream's next packet, and now has it."""

    def allow_any_order(self, core: "Core") -> None:
        """The get that has just ended says that the order of its packets does not matter."""

    def issue(self, core: "Core", request: "DmaRequest", queue_depth: int) -> None:
        """A CPE has queued its part of a DMA command."""

    def land(self, core: "Core", requests: Sequence["DmaRequest"], blocks: Sequence[Any]) -> None:
        """A command ends, which moves these `blocks` of main memory. `core` is its first CPE."""

    def confirm(self, core: "Core", request: "DmaRequest") -> None:
        """The program has waited for it, and so for every earlier one."""

    def outrun(self, core: "Core", request: "DmaRequest", what: Holdable) -> None:
        """The program does something that would go otherwise if this were held back so."""

    def touch(self, core: "Core", place: NDArray[Any], writes: bool) -> None:
        """A core itself loads or stores main memory."""

    def keep(self, array: NDArray[Any]) -> None:
        """An array of a Python program has become main memory."""

    def signal(self, core: "Core", flag: Hashable) -> None:
        """It has raised a flag."""

    def wait(self, core: "Core", flag: Hashable, signals: int) -> None:
        """It has waited until the flag had so many in all."""

    def send(self, core: "Core", message: "Message") -> None:
        """The message leaves."""

    def receive(self, core: "Core", message: "Message", is_from_anyone: bool) -> None:
        """A receive has found it."""

    def load_code(self, code: Any) -> None:
        """A thread will run these instructions."""
