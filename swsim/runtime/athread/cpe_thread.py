"""A thread on a CPE: it has an LDM, which its variables, its heap and its stack share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import coroutine
from typing import Any, Final, Protocol

from swsim.hardware.core import Core, Obstacle, Operation, Origin, Wait
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.descriptors import Descriptor
from swsim.hardware.ldm import aligned
from swsim.hardware.memory import Bytes
from swsim.isa.instructions import STACK_POINTER
from swsim.isa.state import MARK_SHIFT
from swsim.machine.pricing import ASSUMED
from swsim.records.events import Site
from swsim.records.faults import BadAccess, BadDma, LdmOverflow, StackOverflow, quote
from swsim.records.ledger import DMA_WAIT
from swsim.runtime.athread.memory import plain_name, reserve
from swsim.runtime.athread.probes import PipelineProbes
from swsim.runtime.athread.ranges import KnownRanges
from swsim.runtime.athread.thread import Environment, Thread
from swsim.runtime.athread.thread_memory import NULL_BYTES

_HEAP_ALIGNMENT_BYTES: Final = 256
"""Of the first block from `ldm_malloc`. Programs that align their own blocks count on it."""
_STACK_RESERVE_BYTES: Final = 256
"""What `ldm_malloc` leaves below the stack pointer, for the library's own calls."""


@dataclass(eq=False, slots=True)
class Pending:
    """A transfer under way, by the addresses that its thread has for it."""

    is_put: bool
    start: int
    end: int
    reply: int
    site: Site | None
    is_fenced: bool = False
    """A DMA barrier has ordered it before those that follow."""
    request: Any = None
    """Unless the DMA engine is compiled."""


class CompiledQueues(Protocol):
    """A DMA engine that holds its CPEs' transfers in compiled code."""

    def request(self, thread: "CpeThread", descriptor: Descriptor) -> None:
        """Queue a legal command."""

    def pending(self, thread: "CpeThread") -> list[Pending]:
        """Those that have not finished."""

    def fence(self, thread: "CpeThread") -> None:
        """Order them before those that follow."""


class CpeThread(Thread):
    """An LDM address is `bias` more than the offset that the hardware knows it by.

    A whole program has none, and gives up the first bytes. A routine must reach them all.
    """

    def __init__(
        self, environment: Environment, group: CoreGroup[Any], cpe: int, bias: int
    ) -> None:
        self.ldm, self.bias, self.cpe = group.ldms[cpe], bias, cpe
        super().__init__(environment, group, group.cpes[cpe])
        context = self.context
        context.id, (context.row, context.col) = cpe, divmod(cpe, group.machine.mesh.cols)
        context.ldm_start, context.ldm_end = NULL_BYTES, self.ldm.capacity_bytes + bias
        self.marks = reserve((context.ldm_end >> MARK_SHIFT) + 1)
        context.marks = self.marks.ctypes.data
        self.peers: Mapping[int, Sequence[CpeThread]] = {}
        """The threads of its core group, by CPE id."""
        self.compiled_dma: CompiledQueues | None = None
        self.under_way: list[Pending] = []
        """Its transfers that have not finished, unless `compiled_dma` has them."""
        self.unconfirmed: list[Pending] = []
        """In an audited run, those that have finished, and for which the program has not waited."""
        self.fit_for_dma = KnownRanges()
        """Its arrays, and runs of free LDM, that a transfer has been found fit to use."""
        self.reply_mask = (1 << (context.ldm_end - 1).bit_length()) - 1 & 0xFFFFFF
        """The bits of a descriptor that are the address of its reply."""
        self.spinning = Wait(DMA_WAIT, "dma_wait", self)
        self._stack_top = 0
        self._entry_site: Site | None = None
        """The line that the stack has in a map of the LDM."""

    @property
    def pending(self) -> list[Pending]:
        """Its transfers that have not finished."""
        return self.compiled_dma.pending(self) if self.compiled_dma else self.under_way

    def settle(self) -> None:
        """As a thread's, with any wait for the compiled DMA engine that a run's end cuts short."""
        context, now = self.context, self.core.clock.now
        if context.awaits and now > context.cycle:
            context.stalls[DMA_WAIT] += now - context.cycle
            context.cycle = now
        super().settle()

    def place_variables(self) -> None:
        """Give the program's LDM variables their room and first values. Raises `LdmOverflow`."""
        image, ldm, context = self.code.image, self.ldm, self.context
        if image.spaces["ldm"].stop > context.ldm_end:
            raise self._variables_do_not_fit()
        # From the top down, so that no block's padding to a whole vector covers the next.
        variables = [each for each in image.variables["ldm"] if each.section.size_bytes]
        for _, address, section in reversed(variables):
            ldm.reserve(address - self.bias, section.size_bytes, section.site)
            self.view(address, section.size_bytes)[:] = 0
        if not self.bias:
            ldm.reserve(0, NULL_BYTES, None)
        for address, data in image.chunks["ldm"]:
            self.write(address, data)
        own = {"_MYID": self.cpe, "_PEN": self.cpe, "_ROW": context.row, "_COL": context.col}
        for name, value in (own | {"_CGN": context.core_group}).items():
            if image.data.get(name, -1) in image.spaces["ldm"]:
                self.pack("i", image.data[name], value)

    @coroutine
    def call(self, entry: int, arguments: Sequence[int], stack_top: int) -> Operation[int]:
        """As a thread's. The stack has the free LDM below `stack_top`."""
        self.context.ldm = self.ldm.bytes.ctypes.data - self.bias
        self._stack_top, self._entry_site = stack_top, self.code.sites[entry]
        self._find_stack_floor()
        for observer in self.core.clock.observers:
            if isinstance(observer, PipelineProbes):
                observer.attach(self.core.id, self.context, self.code)
        result = yield from super().call(entry, arguments, stack_top)
        self._note_stack()
        return result

    def view(self, address: int, size_bytes: int, writes: bool = False) -> Bytes:
        """As a thread's, in its LDM too, and in any other data of its group's main memory."""
        if NULL_BYTES <= address <= self.context.ldm_end - size_bytes:
            if auditor := self.core.clock.auditor:
                for each in (*self.unconfirmed, *self.under_way):
                    is_shared = each.start < address + size_bytes and address < each.end
                    if each.request and is_shared and (writes or not each.is_put):
                        auditor.outrun(self.core, each.request, "dma")
            return self.ldm.bytes[address - self.bias :][:size_bytes]
        if self.bias and size_bytes and not self.space.holds(address):
            place = self.reach(address, size_bytes, writes)
            if auditor := self.core.clock.auditor:
                auditor.touch(self.core, place, writes)
            return place
        return super().view(address, size_bytes, writes)

    def reach(self, address: int, size_bytes: int, writes: bool) -> Bytes:
        """Some bytes of a Python program's array. Raises `BadAccess`."""
        try:
            place = self.group.memory.view(address, size_bytes)
        except BadDma:
            raise self.bad_access(address, size_bytes, writes) from None
        if writes and not place.flags.writeable:
            raise BadAccess("a write to an array that is read-only")
        return place

    def allocate(self, size_bytes: int) -> int:
        """The address of a block between the variables and the stack, or 0 if none fits."""
        self._note_stack()
        self._align_heap()
        floor, pointer = self.context.stack_floor, self[STACK_POINTER] - _STACK_RESERVE_BYTES
        start = max(floor, pointer)
        stack = self.ldm.reserve(start - self.bias, self._stack_top - start, self._entry_site)
        try:
            block = self.ldm.allocate(size_bytes, self.core.site, is_static=not self.bias)
        except LdmOverflow:
            return 0
        finally:
            self.ldm.release(stack)
            self.fit_for_dma.clear()
            self._find_stack_floor()
        return block.address + self.bias

    def release(self, address: int) -> bool:
        """Give back a block. False if `allocate` gave none with this address."""
        block = self.ldm.block_at(address - self.bias)
        if block is None or address in self.code.image.spaces["ldm"] or address < NULL_BYTES:
            return False
        self._note_stack()
        self.ldm.release(block)
        self.fit_for_dma.clear()
        self._find_stack_floor()
        return True

    @property
    def allocatable_bytes(self) -> int:
        """Between the last block and the stack."""
        self._align_heap()
        free_bytes = self[STACK_POINTER] - _STACK_RESERVE_BYTES - self.context.stack_floor
        return max(free_bytes & -self.group.machine.cpe.vector_bytes, 0)

    def notice(self, origin: Origin) -> None:
        """Something else has written to its LDM, which may end a spin."""
        self.context.effects += 1
        if self.context.awaits:
            self.environment.engine.notice(self.address, origin[2] // ASSUMED)
        elif self.core.wait is self.spinning:
            self.core.wait = Wait(DMA_WAIT, "dma_wait")  # It is woken only once.
            self.core.follow(origin)
            self.core.wake(self.core.clock.now)

    def obstacle(self, core: Core) -> Obstacle:
        """The word that it spins on."""
        (value,) = self.unpack("i", min(self.context.address, self.context.ldm_end - 4))
        state = f"it spins on {self.describe(self.context.address)}, which holds {value}"
        return Obstacle("reply", f"{state}, and no DMA is under way", [], needs_all=False)

    def describe(self, address: int) -> str:
        """What an LDM address belongs to, for a message."""
        for name, start, section in self.code.image.variables["ldm"]:
            if 0 <= address - start < section.size_bytes:
                return plain_name(name)
        return f"the word at LDM address {address:,}"

    def stack_overflow(self) -> StackOverflow:
        """The fault for a stack pointer that has left its room."""
        pointer, floor, top = self[STACK_POINTER], self.context.stack_floor, self._stack_top
        if pointer > top:
            return StackOverflow(
                f"the stack pointer has risen to {pointer:#x}, past the stack's top"
            )
        problem = f"the stack needs {top - pointer:,} bytes, and has {top - floor:,}"
        if floor > NULL_BYTES:
            problem += f": other data takes the rest of the LDM's {self.ldm.capacity_bytes:,}"
        else:
            problem += " before the LDM ends"
        return StackOverflow(problem, "make the local arrays smaller, or the recursion less deep.")

    def _align_heap(self) -> None:
        """On its first use, so that a program without one has those bytes for its stack."""
        end = aligned(self.code.image.spaces["ldm"].stop, self.group.machine.cpe.vector_bytes)
        start = aligned(end, _HEAP_ALIGNMENT_BYTES)
        if not self.bias and self.context.stack_floor <= end < start <= self[STACK_POINTER]:
            self.ldm.reserve(end, start - end, None)
            self.fit_for_dma.clear()
            self._find_stack_floor()

    def _find_stack_floor(self) -> None:
        self.context.stack_floor = self.ldm.highest_gap(self._stack_top - self.bias)[0] + self.bias

    def _note_stack(self) -> None:
        """Count the deepest that the stack has been, since the blocks last changed, to the peak."""
        context, ldm = self.context, self.ldm
        if ldm.used_bytes + (size_bytes := self._stack_top - context.stack_low) > ldm.peak_bytes:
            ldm.release(ldm.reserve(context.stack_low - self.bias, size_bytes, self._entry_site))
        context.stack_low = self[STACK_POINTER]

    def _variables_do_not_fit(self) -> LdmOverflow:
        variables = sorted(self.code.image.variables["ldm"], key=lambda x: -x.section.size_bytes)
        size_bytes = self.code.image.spaces["ldm"].stop - self.bias
        problem = f"the variables need {size_bytes:,} bytes, of {self.ldm.capacity_bytes:,}"
        lines = [
            f"{section.size_bytes:>9,}  {quote(section.site) if section.site else name}"
            for name, _, section in variables[:8]
        ]
        fix = "work on smaller tiles, and stream them by DMA."
        return LdmOverflow(problem, fix, variables[0].section.site, lines)

    def _within(self, address: int, size_bytes: int) -> int:
        return (
            min(size_bytes, self.context.ldm_end - address)
            if address < self.context.ldm_end
            else size_bytes
        )

    def _outside_main_memory(self, what: str, address: int) -> BadAccess:
        end = self.context.ldm_end
        if 0 < address < 64 * end:
            return BadAccess(f"{what}, past the end of the LDM at {end:#x}")
        return BadAccess(f"{what}, which is neither in the LDM nor in main memory")
