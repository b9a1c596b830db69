"""From the shapes of a transfer's two arrays to the descriptors that it needs.

A descriptor says one stride, which goes forwards. Any other view takes several commands.
"""

import math
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from swsim.hardware.descriptors import Descriptor
from swsim.hardware.memory import Extent
from swsim.machine.description import Mesh
from swsim.records.faults import BadDma

Strides = list[tuple[int, int]]
"""The count and the step in bytes of each dimension, the outermost first."""


class ViewLayout(NamedTuple):
    """All of an array but its address."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype[Any]

    @property
    def nbytes(self) -> int:
        """Without any gaps."""
        return math.prod(self.shape) * self.dtype.itemsize


def descriptors_for(
    whole: Descriptor,
    local: ViewLayout,
    remote: ViewLayout,
    col: int,
    mesh: Mesh,
    alignment_bytes: int,
) -> list[Descriptor]:
    """Those of a CPE in column `col`, with addresses that count from each array's first element.

    `whole` gives the direction, the size and the mode. Raises `BadDma` if the arrays do not match.
    """
    if whole.mode == "rank":
        _check_rank_sizes(local, remote, whole, mesh, alignment_bytes)
    else:
        _check_sizes(local, remote, mesh.cols if whole.mode == "row" else 1, whole.piece_bytes)
    block_bytes, strides = _blocks_of(remote)
    steps = {f"stride {n + 1}": step for n, (_, step) in enumerate(strides)}
    size = {"the block size" if strides else "the size": block_bytes}
    check_alignment(size | steps, alignment_bytes)
    return _commands(whole, list(_extents(0, block_bytes, strides)), col, mesh.cols)


def check_alignment(quantities: Mapping[str, int], alignment_bytes: int) -> None:
    """Raises `BadDma`, naming the first of these numbers of bytes that is no multiple."""
    for name, size_bytes in quantities.items():
        if size_bytes % alignment_bytes:
            problem = f"misaligned: {name} is {size_bytes:,} bytes"
            raise BadDma(problem, f"make it a multiple of {alignment_bytes} bytes.")


def _blocks_of(view: ViewLayout) -> tuple[int, Strides]:
    """The size of a view's contiguous blocks, and the fewest strides that step through them."""
    strides = [(view.dtype.itemsize, 1)]
    for count, step in zip(view.shape[::-1], view.strides[::-1], strict=True):
        inner_count, inner_step = strides[0]
        if step == inner_count * inner_step:
            strides[0] = count * inner_count, inner_step
        elif count != 1:
            strides.insert(0, (count, step))
    block_bytes, _ = strides.pop()
    return block_bytes, strides


def _extents(address: int, block_bytes: int, strides: Strides) -> Iterator[Extent]:
    """The main memory of each command, in the order of the view's elements."""
    if not strides:
        yield Extent(address, block_bytes, block_bytes, 0)
        return
    (count, step), *inner = strides
    if not inner and step > block_bytes:
        yield Extent(address, count * block_bytes, block_bytes, step - block_bytes)
        return
    for place in range(count):
        yield from _extents(address + place * step, block_bytes, inner)


def _own_pieces(extents: list[Extent], place: int, ways: int, piece_bytes: int) -> list[Extent]:
    """The contiguous runs of the bytes that row mode deals to the CPE at `place`."""
    _, size_bytes, block_bytes, gap_bytes = extents[0]
    within = np.arange(size_bytes) + np.arange(size_bytes) // block_bytes * gap_bytes
    addresses = np.add.outer([extent.address for extent in extents], within)
    mine = addresses.reshape(-1, ways, piece_bytes)[:, place].ravel()
    runs = np.split(mine, np.flatnonzero(np.diff(mine) != 1) + 1)
    return [Extent(int(run[0]), len(run), len(run), 0) for run in runs]


def _commands(whole: Descriptor, extents: list[Extent], col: int, cols: int) -> list[Descriptor]:
    """What a CPE of column `col` issues. `whole` gives the direction and the mode."""
    ways = cols if whole.mode in ("row", "rank") else 1
    address, size_bytes, block_bytes, gap_bytes = extents[0]
    is_whole_rounds = size_bytes % (ways * whole.piece_bytes) == 0
    if is_whole_rounds or (whole.mode == "rank" and len(extents) == 1):
        return list(_descriptors(whole, extents, ways))
    if whole.mode == "rank":
        problem = (
            f"this view takes {len(extents):,} commands of {size_bytes:,} bytes, and each would "
            "start dealing at column 0 again"
        )
        fix = f"use one stride, or parts of a multiple of {ways * whole.piece_bytes:,} bytes."
        raise BadDma(problem, fix)
    # No command can deal out these pieces, so each CPE moves its own. An empty command on either
    # side keeps the row together.
    empty = whole._replace(
        main_address=address, size_bytes=0, block_bytes=block_bytes, gap_bytes=gap_bytes
    )
    pieces = _own_pieces(extents, col, ways, whole.piece_bytes)
    return [empty, *_descriptors(whole._replace(mode="single"), pieces, 1), empty]


def _descriptors(like: Descriptor, extents: list[Extent], ways: int) -> Iterator[Descriptor]:
    """One for each extent. Their parts of the LDM follow each other."""
    ldm_address = like.ldm_address
    for address, main_bytes, block_bytes, gap_bytes in extents:
        size_bytes = main_bytes if like.mode == "rank" else main_bytes // ways
        places = address, ldm_address, size_bytes, block_bytes, gap_bytes
        yield Descriptor(like.is_put, *places, like.mode, like.piece_bytes, like.row_mask)
        ldm_address += main_bytes // ways


def _check_sizes(local: ViewLayout, remote: ViewLayout, ways: int, piece_bytes: int) -> None:
    if local.nbytes * ways != remote.nbytes or not local.nbytes:
        each = f" in each of {ways} CPEs" if ways > 1 else ""
        problem = (
            f"out of range: {local.nbytes:,} bytes of LDM{each}, shape {local.shape}, against "
            f"{remote.nbytes:,} bytes of main memory, shape {remote.shape}"
        )
        fix = "both sides need the same, non-zero size. NumPy cuts a slice short at the end."
        raise BadDma(problem, fix)
    _check_types(local, remote)
    if local.nbytes % piece_bytes:
        problem = f"{local.nbytes:,} bytes are not whole pieces of {piece_bytes}"
        raise BadDma(problem, "choose a piece_bytes that divides the LDM array.")


def _check_rank_sizes(
    local: ViewLayout, remote: ViewLayout, whole: Descriptor, mesh: Mesh, alignment_bytes: int
) -> None:
    if whole.piece_bytes % alignment_bytes:
        problem = f"misaligned: piece_bytes is {whole.piece_bytes:,}"
        raise BadDma(problem, f"make it a multiple of {alignment_bytes} bytes.")
    if local.nbytes != (share := whole.ldm_bytes(0, mesh)) or not share:
        problem = (
            f"out of range: {local.nbytes:,} bytes of LDM, shape {local.shape}, but column 0 is "
            f"dealt {share:,} of the {remote.nbytes:,} bytes of main memory, shape {remote.shape}"
        )
        raise BadDma(problem, "give the LDM array the size of that share, which may not be zero.")
    _check_types(local, remote)


def _check_types(local: ViewLayout, remote: ViewLayout) -> None:
    if local.dtype != remote.dtype and np.uint8 not in (local.dtype, remote.dtype):
        problem = f"DMA does not convert between {local.dtype} and {remote.dtype}"
        raise BadDma(problem, "give both arrays one type, or view one as np.uint8.")
