"""The data side of DMA: which transfers are legal, and how their bytes move."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.ldm import Ldm, address, allocation_of, spoil
from swsim.hardware.memory import Pattern
from swsim.records.faults import BadDma

Mode = Literal["single", "broadcast", "row", "row-broadcast"]


@dataclass(frozen=True)
class Sharing:
    """How the CPEs that take part in one command divide its main memory."""

    mode: Mode = "single"
    place: int = 0
    """In row mode, this CPE has pieces `place`, `place + ways`, and so on."""
    ways: int = 1
    piece_bytes: int = 1


class Copy:
    """One CPE's part in a transfer. Its data lands only when the transfer ends."""

    def __init__(
        self, local: NDArray[Any], remote: NDArray[Any], is_put: bool, sharing: Sharing
    ) -> None:
        self.local, self.remote, self.is_put, self.sharing = local, remote, is_put, sharing
        self.pattern = Pattern.of(remote)
        self._snapshot = b""

    def check(self, ldm: Ldm, alignment_bytes: int) -> None:
        """Raise a fault for what would crash the chip, or silently corrupt its memory."""
        self._check_sides(ldm)
        self._check_sizes()
        block = allocation_of(self.local)
        assert block is not None
        quantities = {
            "the LDM offset": address(self.local) - address(np.frombuffer(block, np.uint8)),
            "the main memory offset": self.pattern.offset_bytes,
            "the block size" if self.pattern.strides else "the size": self.pattern.block_bytes,
        } | {f"stride {n + 1}": step for n, (_, step) in enumerate(self.pattern.strides)}
        for name, size_bytes in quantities.items():
            if size_bytes % alignment_bytes:
                problem = f"misaligned: {name} is {size_bytes:,} bytes"
                raise BadDma(problem, f"make it a multiple of {alignment_bytes} bytes.")

    def conflicts_with(self, other: "Copy") -> bool:
        both_only_read = self.is_put and other.is_put
        return not both_only_read and np.may_share_memory(self.local, other.local)

    def begin(self) -> None:
        if not self.is_put:
            spoil(self.local)
        self._snapshot = self.local.tobytes()

    def land(self) -> None:
        block = allocation_of(self.local)
        is_freed = block is None or block.ldm is None
        if is_freed or self.local.tobytes() != self._snapshot:
            problem = f"its LDM buffer was {'freed' if is_freed else 'written'} before it finished"
            raise BadDma(problem, "await the transfer before touching its buffer.")
        if self.is_put and self.sharing.ways == 1:
            self.remote[...] = np.ndarray(self.remote.shape, self.remote.dtype, self._snapshot)
            return
        remote = self.remote.copy()
        shape = (-1, self.sharing.ways, self.sharing.piece_bytes)
        share = _bytes_of(remote).reshape(shape)[:, self.sharing.place]
        if self.is_put:
            share[...] = _bytes_of(self.local).reshape(share.shape)
            self.remote[...] = remote
        else:
            _bytes_of(self.local)[:] = share.ravel()

    def _check_sides(self, ldm: Ldm) -> None:
        call = "dma_put(ldm_array, main_array)" if self.is_put else "dma_get(main_array, ldm_array)"
        usage = f"the source comes first, as in {call}. LDM arrays come from cpe.ldm.alloc."
        local, remote = ("source", "target") if self.is_put else ("target", "source")
        block = allocation_of(self.local)
        if block is None:
            raise BadDma(f"the {local} is not in the LDM", usage)
        if block.ldm is not ldm:
            state = "has been freed" if block.ldm is None else "is in another CPE's LDM"
            raise BadDma(f"the {local} {state}", "use a live array of this CPE's own LDM.")
        if allocation_of(self.remote) is not None:
            raise BadDma(f"the {remote} is in an LDM, not in main memory", usage)
        if not self.local.flags.c_contiguous:
            problem = f"the {local} is not contiguous, and only main memory can be strided"
            raise BadDma(problem, "transfer to or from a contiguous part of the LDM array.")
        if self.is_put and not self.remote.flags.writeable:
            raise BadDma("the target is read-only")

    def _check_sizes(self) -> None:
        local, remote, ways = self.local, self.remote, self.sharing.ways
        if local.nbytes * ways != remote.nbytes or not local.nbytes:
            each = f" in each of {ways} CPEs" * (ways > 1)
            problem = (
                f"out of range: {local.nbytes:,} bytes of LDM{each}, shape {local.shape}, against "
                f"{remote.nbytes:,} bytes of main memory, shape {remote.shape}"
            )
            fix = "both sides need the same, non-zero size. NumPy cuts a slice short at the end."
            raise BadDma(problem, fix)
        if local.dtype != remote.dtype and np.uint8 not in (local.dtype, remote.dtype):
            problem = f"DMA does not convert between {local.dtype} and {remote.dtype}"
            raise BadDma(problem, "give both arrays one type, or view one as np.uint8.")
        if local.nbytes % self.sharing.piece_bytes:
            problem = f"{local.nbytes:,} bytes are not whole pieces of {self.sharing.piece_bytes}"
            raise BadDma(problem, "choose a piece_bytes that divides the LDM array.")


def check_mode(mode: object, is_put: bool) -> None:
    modes = [name for name in get_args(Mode) if not (is_put and "broadcast" in name)]
    if mode not in modes:
        problem = f"a {'put' if is_put else 'get'} has no mode {mode!r}"
        raise BadDma(problem, f"use one of {', '.join(modes)}.")


def _bytes_of(array: NDArray[Any]) -> NDArray[np.uint8]:
    return array.reshape(-1).view(np.uint8)
