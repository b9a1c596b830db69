"""What a CPE tells the DMA engine to do, and how the bytes then move."""

from typing import Final, Literal, NamedTuple

import numpy as np

from swsim.hardware.ldm import Ldm
from swsim.hardware.memory import Bytes, Extent, MainMemory
from swsim.machine.description import Mesh
from swsim.records.faults import BadDma

Mode = Literal["single", "broadcast", "row", "row-broadcast"]

_REPLY_BYTES: Final = 4


class Descriptor(NamedTuple):
    """One CPE's part in one DMA command. The LDM side is contiguous."""

    is_put: bool
    main_address: int
    ldm_address: int
    size_bytes: int
    """Of this CPE's LDM. In row mode, main memory holds as many for each CPE of the row.

    A command of 0 bytes only waits for the other CPEs that share it.
    """
    block_bytes: int = 0
    gap_bytes: int = 0
    """Main memory holds blocks with gaps between them. If either is 0, it is contiguous."""
    mode: Mode = "single"
    piece_bytes: int = 32
    """In row mode, the bytes that are dealt to each CPE in turn."""
    row_mask: int = -1
    """In broadcast mode, bit n says whether row n takes part."""
    reply_address: int | None = None
    """Of a 32-bit word in the LDM, which rises by 1 when the command ends."""

    def extent(self, mesh: Mesh) -> Extent:
        """The main memory of the whole command."""
        size_bytes = self.size_bytes * (mesh.cols if self.mode == "row" else 1)
        if self.block_bytes and self.gap_bytes:
            return Extent(self.main_address, size_bytes, self.block_bytes, self.gap_bytes)
        return Extent(self.main_address, size_bytes, max(size_bytes, 1), 0)

    def move(self, cpe: int, mesh: Mesh, ldm: Ldm, memory: MainMemory) -> None:
        """Copy one CPE's bytes, and raise its reply word. Raises `BadDma` if out of range."""
        local, extent = _ldm_bytes(ldm, self.ldm_address, self.size_bytes), self.extent(mesh)
        if self.mode == "row" and self.size_bytes:
            data = memory.read(extent)
            pieces = data.reshape(-1, mesh.cols, self.piece_bytes)[:, cpe % mesh.cols]
            if self.is_put:
                pieces[...] = local.reshape(pieces.shape)
                memory.write(extent, data)
            else:
                local[:] = pieces.ravel()
        elif self.is_put:
            memory.write(extent, local)
        else:
            local[:] = memory.read(extent)
        if self.reply_address is not None:
            _ldm_bytes(ldm, self.reply_address, _REPLY_BYTES).view(np.uint32)[...] += 1


def _ldm_bytes(ldm: Ldm, address: int, size_bytes: int) -> Bytes:
    if not 0 <= address <= ldm.capacity_bytes - size_bytes:
        raise BadDma(f"out of range: {size_bytes:,} bytes at {address:#x} are not in the LDM")
    return ldm.bytes[address : address + size_bytes]
