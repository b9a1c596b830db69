"""The checks on the buffers of other CPEs, in a DMA that one CPE issues for several."""

from typing import Any

import numpy as np

from swsim.hardware.core_group import CoreGroup
from swsim.hardware.descriptors import Descriptor
from swsim.hardware.ldm import Ldm, LdmBlock
from swsim.records.faults import BadDma
from swsim.runtime.python.arrays import spoiled_bytes
from swsim.runtime.python.core import PythonCore


class OtherBuffers:
    """They belong to the transfer from its first cycle to its last, as the issuer's own does.

    `whole` describes all of the transfer, and `own` is the issuer's allocation.
    """

    def __init__(
        self,
        group: CoreGroup[PythonCore],
        issuer: int,
        whole: Descriptor,
        own: LdmBlock,
        dtype: np.dtype[Any],
    ) -> None:
        self._group, self._issuer, self._whole = group, issuer, whole
        self._block_address, self._dtype = own.address, dtype
        self._location = group.cpes[issuer].location
        self._claimed: list[tuple[Ldm, LdmBlock, slice, bytes]] = []

    def claim(self) -> None:
        """Find them, and spoil those of a get. Raises `BadDma` if a CPE has none."""
        whole, mesh = self._whole, self._group.machine.mesh
        for cpe in whole.reaches(self._issuer, mesh):
            if cpe == self._issuer:
                continue
            ldm, stop = self._group.ldms[cpe], whole.ldm_address + whole.ldm_bytes(cpe, mesh)
            block, span = ldm.block_at(self._block_address), slice(whole.ldm_address, stop)
            if block is None or block.address + block.size_bytes < stop:
                raise self._fault(
                    f"this {whole.mode} transfer needs an array of {stop - self._block_address:,} "
                    f"bytes at LDM offset {self._block_address:,} in CPE {cpe}, which has "
                    + (f"one of {block.size_bytes:,}" if block else "none there"),
                    "have every CPE allocate the same arrays in the same order, and then sync.",
                )
            if not whole.is_put:
                ldm.bytes.data[span] = spoiled_bytes(stop - span.start, self._dtype)
            self._claimed.append((ldm, block, span, ldm.bytes[span].tobytes()))

    def check_untouched(self) -> None:
        """Raises `BadDma` if one has been written or freed since `claim`."""
        for ldm, block, span, as_begun in self._claimed:
            if not block.is_live or ldm.bytes[span].tobytes() != as_begun:
                raise self._fault(
                    f"its buffer in CPE {ldm.core.id.cpe} was "
                    f"{'written' if block.is_live else 'freed'} before it finished",
                    "have that CPE wait at a sync, which the issuer reaches after its await.",
                )

    def _fault(self, problem: str, fix: str) -> BadDma:
        core = self._group.cpes[self._issuer]
        fault = BadDma(problem, fix, core.resolve(self._location))
        fault.at(core.id, core.clock.now)
        return fault
