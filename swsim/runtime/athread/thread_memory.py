"""What a thread's addresses mean to the library: its bytes, or else the fault that says why not."""

import struct
from collections.abc import Iterator
from itertools import count
from typing import Any, Final

from swkit.inputs.units import counted
from swsim.hardware.core_group import CoreGroup
from swsim.hardware.memory import Bytes
from swsim.records.faults import BadAccess
from swsim.runtime.athread.memory import PAGE_BYTES, AddressSpace

NULL_BYTES: Final = 256
"""No LDM address is lower, so that a null pointer with an offset is still known as one."""

_STRING_STEP_BYTES: Final = 256


class ThreadMemory:
    """Main memory. Each kind of thread extends `view` with what else it can reach."""

    def __init__(self, space: AddressSpace, group: CoreGroup[Any]) -> None:
        self.space, self.group = space, group

    def slots(self, address: int) -> Iterator[int]:
        """The words from an address on, which is how a `va_list` holds arguments."""
        return (self.unpack("q", each)[0] for each in count(address, 8))

    def view(self, address: int, size_bytes: int, writes: bool = False) -> Bytes:
        """Some bytes of its memory, to read or write in place. Raises `BadAccess`."""
        if self.space.permits(address, size_bytes, writes) or not size_bytes:
            return self.space.bytes[address - self.space.start :][:size_bytes]
        raise self.bad_access(address, size_bytes, writes)

    def read(self, address: int, size_bytes: int) -> bytes:
        """A copy of some bytes. Raises `BadAccess`."""
        return self.view(address, size_bytes).tobytes()

    def write(self, address: int, data: bytes) -> None:
        """The reverse of `read`."""
        self.view(address, len(data), writes=True)[:] = memoryview(data)

    def unpack(self, layout: str, address: int) -> tuple[Any, ...]:
        """The values at an address, in a layout of the `struct` module."""
        return struct.unpack(f"<{layout}", self.read(address, struct.calcsize(f"<{layout}")))

    def pack(self, layout: str, address: int, *values: object) -> None:
        """The reverse of `unpack`."""
        self.write(address, struct.pack(f"<{layout}", *values))

    def string(self, address: int, most_bytes: float = float("inf")) -> bytes:
        """The bytes at an address, up to a 0."""
        text = bytearray()
        while len(text) < most_bytes:
            at = address + len(text)
            size_bytes = int(
                min(_STRING_STEP_BYTES - at % _STRING_STEP_BYTES, most_bytes - len(text))
            )
            part, end, _ = self.read(at, self._within(at, size_bytes)).partition(b"\0")
            text += part
            if end:
                break
        return bytes(text)

    def bad_access(self, address: int, size_bytes: int, writes: bool) -> BadAccess:
        """The fault for an access to bytes that are not all there."""
        size = counted(size_bytes, "byte")
        what = f"a {'write' if writes else 'read'} of {size} at {address % 2**64:#x}"
        if abs(address) < NULL_BYTES:
            return BadAccess(f"{what}, through a null pointer")
        if self.space.permits(address, size_bytes, writes=False):
            return BadAccess(f"{what}, which is constant: it is {self.space.describe(address)}")
        if self.space.holds(address):
            while self.space.permits(address, 1, writes):
                address += PAGE_BYTES - address % PAGE_BYTES
            return BadAccess(f"{what}, which is {self.space.describe(address)}")
        return self._outside_main_memory(what, address)

    def _within(self, address: int, size_bytes: int) -> int:
        """As many of these bytes as can be read at once."""
        return size_bytes

    def _outside_main_memory(self, what: str, address: int) -> BadAccess:
        if 0 < address < self.group.machine.cpe.ldm_bytes or address >> 48 == 16:
            fix = "reach a CPE's variable with h2ldm, or have the CPE put it in main memory."
            return BadAccess(f"{what}, which is an address in an LDM", fix)
        return BadAccess(f"{what}, which is not in main memory")
