"""What a CPE tells the DMA engine to do, and how the bytes then move."""

from collections.abc import Callable, Sequence
from functools import partial
from struct import Struct
from typing import Any, Final, Literal, NamedTuple

from swsim.hardware.ldm import Ldm
from swsim.hardware.memory import Bytes, Extent, MainMemory
from swsim.machine.description import Mesh
from swsim.records.faults import BadDma

Mode = Literal["single", "broadcast", "row", "row-broadcast", "multicast", "rank", "rank-multicast"]

ONE_SIDED_MODES: Final = frozenset({"multicast", "rank", "rank-multicast"})
"""One CPE issues these for several. In the other shared modes, each CPE gives its own part."""
BROADCAST_MODES: Final = frozenset({"broadcast", "row-broadcast", "multicast", "rank-multicast"})
"""These are gets that move at the broadcast rate."""

_REPLY: Final = Struct("<I")


class Descriptor(NamedTuple):
    """One CPE's part in one DMA command, or all of a one-sided one. The LDM side is contiguous.

    A one-sided command has the same `ldm_address` in each LDM. "multicast" gives all the bytes to
    every CPE in the rows of `row_mask`. "rank" deals them to the issuer's row, from column 0.
    "rank-multicast" deals them to each row of `row_mask`.
    """

    is_put: bool
    main_address: int
    ldm_address: int
    size_bytes: int
    """Of this CPE's LDM. In row mode, main memory holds as many for each CPE of the row.

    In a one-sided mode it is the whole run of main memory, which may end within a piece.
    A command of 0 bytes only waits for the other CPEs that share it.
    """
    block_bytes: int = 0
    gap_bytes: int = 0
    """Main memory holds blocks with gaps between them. If either is 0, it is contiguous."""
    mode: Mode = "single"
    piece_bytes: int = 32
    """In the row and rank modes, the bytes that are dealt to each CPE in turn."""
    row_mask: int = -1
    """In broadcast mode and both multicast modes, bit n says whether row n takes part."""
    reply_address: int | None = None
    """Of a 32-bit word in the LDM, which rises by 1 when the command ends.

    It rises in the issuer, and in every CPE that a multicast reaches: once in each.
    """

    def extent(self, mesh: Mesh) -> Extent:
        """The main memory of the whole command."""
        size_bytes = self.size_bytes * (mesh.cols if self.mode == "row" else 1)
        if self.block_bytes and self.gap_bytes:
            return Extent(self.main_address, size_bytes, self.block_bytes, self.gap_bytes)
        return Extent(self.main_address, size_bytes, max(size_bytes, 1), 0)

    def reaches(self, cpe: int, mesh: Mesh) -> list[int]:
        """The ids of the CPEs whose LDM it touches when `cpe` issues it, in order.

        A short "rank" leaves out the columns that are dealt nothing. A short "rank-multicast" does
        not, since their reply words rise.
        """
        if self.mode not in ONE_SIDED_MODES:
            return [cpe]
        if self.mode == "rank":
            first = cpe - cpe % mesh.cols
            return [each for each in range(first, first + mesh.cols) if self.ldm_bytes(each, mesh)]
        return [each for each in range(mesh.size) if self.row_mask >> each // mesh.cols & 1]

    def ldm_bytes(self, cpe: int, mesh: Mesh) -> int:
        """The bytes from `ldm_address` that it moves in the LDM of a CPE that it `reaches`.

        They are 0 in a row that a multicast leaves out.
        """
        if self.mode not in ONE_SIDED_MODES:
            return self.size_bytes
        row, col = divmod(cpe, mesh.cols)
        if self.mode != "rank" and not self.row_mask >> row & 1:
            return 0
        if self.mode == "multicast":
            return self.size_bytes
        rounds, rest = divmod(self.size_bytes, mesh.cols * self.piece_bytes)
        last_piece = min(max(rest - col * self.piece_bytes, 0), self.piece_bytes)
        return rounds * self.piece_bytes + last_piece

    def most_ldm_bytes(self, mesh: Mesh) -> int:
        """The most that it moves in any one LDM."""
        if "rank" not in self.mode:
            return self.size_bytes
        return self._replace(mode="rank").ldm_bytes(0, mesh)

    def check_one_sided(self, mesh: Mesh) -> None:
        """Raises `BadDma` unless the engine can carry out this one-sided command."""
        if self.mode != "multicast" and self.piece_bytes < 1:
            raise BadDma(f"a {self.mode} transfer cannot deal pieces of {self.piece_bytes} bytes")
        if self.mode != "rank" and self.is_put:
            raise BadDma(f"a {self.mode} transfer can only be a get")
        if self.mode != "rank" and not self.row_mask & (1 << mesh.rows) - 1:
            raise BadDma(f"the row mask {self.row_mask:#x} has no row of the mesh")


descriptor_of: Final[Callable[[tuple[Any, ...]], Descriptor]] = partial(tuple.__new__, Descriptor)
"""From all its fields in order, in a third of the time that the class takes."""


def move(
    cpe: int, mesh: Mesh, ldms: Sequence[Ldm], memory: MainMemory, descriptor: Descriptor
) -> None:
    """Copy the bytes that `cpe` asked for, and raise the reply words. `ldms` are by CPE id.

    Raises `BadDma` if out of range.
    """
    is_put, address, ldm_address, size_bytes, block_bytes, gap_bytes, mode, _, _, reply = descriptor
    if mode in ONE_SIDED_MODES:
        _move_for_all(cpe, mesh, ldms, memory, descriptor)
        return
    local = _ldm_bytes(ldms[cpe], ldm_address, size_bytes)
    if not size_bytes:
        pass  # Its address in main memory may be any.
    elif mode == "row":
        data = memory.read(descriptor.extent(mesh))
        pieces = data.reshape(-1, mesh.cols, descriptor.piece_bytes)[:, cpe % mesh.cols]
        _copy(local.reshape(pieces.shape), pieces, is_put)
        if is_put:
            memory.write(descriptor.extent(mesh), data)
    elif block_bytes and gap_bytes:
        for blocks in memory.views((address, size_bytes, block_bytes, gap_bytes)):
            _copy(local[: blocks.size].reshape(blocks.shape), blocks, is_put)
            local = local[blocks.size :]
    elif is_put:
        memory.view(address, size_bytes)[...] = local
    else:
        local[...] = memory.view(address, size_bytes)
    if reply is not None:
        _raise_reply(ldms[cpe], reply)


def _move_for_all(
    cpe: int, mesh: Mesh, ldms: Sequence[Ldm], memory: MainMemory, descriptor: Descriptor
) -> None:
    reached, extent = descriptor.reaches(cpe, mesh), descriptor.extent(mesh)
    parts = {
        each: _ldm_bytes(ldms[each], descriptor.ldm_address, descriptor.ldm_bytes(each, mesh))
        for each in reached
    }
    data = memory.read(extent)
    if descriptor.mode == "multicast":
        for part in parts.values():
            part[:] = data
    else:
        _deal(descriptor, data, parts, mesh.cols)
    if descriptor.is_put:
        memory.write(extent, data)
    if descriptor.reply_address is not None:
        for each in {cpe} if descriptor.mode == "rank" else {cpe, *reached}:
            _raise_reply(ldms[each], descriptor.reply_address)


def _deal(descriptor: Descriptor, data: Bytes, parts: dict[int, Bytes], cols: int) -> None:
    """Copy between the run and each CPE's part of it, in the command's direction."""
    piece_bytes, is_put = descriptor.piece_bytes, descriptor.is_put
    rounds = descriptor.size_bytes // (cols * piece_bytes)
    share = rounds * piece_bytes
    whole, rest = data[: share * cols].reshape(rounds, cols, piece_bytes), data[share * cols :]
    for cpe, part in parts.items():
        col = cpe % cols
        _copy(part[:share].reshape(rounds, piece_bytes), whole[:, col], is_put)
        _copy(part[share:], rest[col * piece_bytes :][:piece_bytes], is_put)


def _copy(local: Bytes, remote: Bytes, is_put: bool) -> None:
    if is_put:
        remote[...] = local
    else:
        local[...] = remote


def _raise_reply(ldm: Ldm, address: int) -> None:
    word = _ldm_bytes(ldm, address, _REPLY.size).data
    _REPLY.pack_into(word, 0, (_REPLY.unpack(word)[0] + 1) % 2**32)


def _ldm_bytes(ldm: Ldm, address: int, size_bytes: int) -> Bytes:
    if not 0 <= address <= ldm.capacity_bytes - size_bytes:
        raise BadDma(f"out of range: {size_bytes:,} bytes at {address:#x} are not in the LDM")
    return ldm.bytes[address : address + size_bytes]
