"""MPI's calls that make communicators, and those on Cartesian grids. Ranks are never reordered."""

import math
import struct
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from types import coroutine
from typing import Final

from swsim.hardware.core import Operation
from swsim.records.faults import BadCall
from swsim.runtime.athread.library import Int
from swsim.runtime.athread.mpi.algorithms import MpiCollective
from swsim.runtime.athread.mpi.constants import COMM_NULL, PROC_NULL, UNDEFINED
from swsim.runtime.athread.mpi.handles import MpiCommunicator, MpiGroup
from swsim.runtime.athread.mpi.world import Count, MpiCall, mpi_call

_Grid = Sequence[tuple[int, bool]]
_CHOICE: Final = struct.Struct("<ii")
"""A rank's colour and key. The answer to it is taken to be as long."""


@mpi_call("MPI_Comm_dup", is_priced=False)
def _duplicate(call: MpiCall, comm: MpiCommunicator, result: int) -> Operation[None]:
    return _divide(call, comm, 0, 0, comm.grid, result)


@mpi_call("MPI_Comm_split", is_priced=False)
def _split(
    call: MpiCall, comm: MpiCommunicator, colour: Int, key: Int, result: int
) -> Operation[None]:
    if colour < 0 and colour != UNDEFINED:
        raise BadCall(f"the colour {colour} is negative", "use MPI_UNDEFINED to leave a rank out.")
    return _divide(call, comm, colour, key, None, result)


@mpi_call("MPI_Comm_free")
def _free(call: MpiCall, address: int) -> None:
    call.rank.communicators.remove(*call.ints(address, 1))
    call.store(address, COMM_NULL)


@mpi_call("MPI_Dims_create")
def _choose_lengths(call: MpiCall, ranks: Int, dimensions: Count, array: int) -> None:
    lengths = call.ints(array, dimensions)
    share, rest = divmod(ranks, math.prod(filter(None, lengths)))
    is_valid = ranks > 0 and not rest and min(lengths, default=0) >= 0
    if not is_valid or (factors := _most_even(share, lengths.count(0), share)) is None:
        raise BadCall(f"{ranks} ranks do not fill a grid of {list(lengths)}, where 0 is any length")
    chosen = iter(factors)
    call.store(array, *(length or next(chosen, 1) for length in lengths))


@mpi_call("MPI_Cart_create", is_priced=False)
def _create_grid(
    call: MpiCall,
    comm: MpiCommunicator,
    dimensions: Count,
    array: int,
    periods: int,
    reorder: Int,
    result: int,
) -> Operation[None]:
    lengths = call.ints(array, dimensions)
    if min(lengths, default=1) < 1 or math.prod(lengths) > comm.size:
        raise BadCall(f"a grid of {list(lengths)} cannot be made from {comm.size} ranks")
    grid = list(zip(lengths, map(bool, call.ints(periods, dimensions)), strict=True))
    return _divide(call, comm, 0 if comm.rank < math.prod(lengths) else UNDEFINED, 0, grid, result)


@mpi_call("MPI_Cart_sub", is_priced=False)
def _slice_grid(call: MpiCall, comm: MpiCommunicator, array: int, result: int) -> Operation[None]:
    grid = _grid_of(comm)
    keeps, own = call.ints(array, len(grid)), _coordinates(grid, comm.rank)
    corner = [0 if is_kept else place for is_kept, place in zip(keeps, own, strict=True)]
    kept = [dimension for is_kept, dimension in zip(keeps, grid, strict=True) if is_kept]
    return _divide(call, comm, _rank_at(grid, corner), 0, kept, result)


@mpi_call("MPI_Cartdim_get")
def _dimensions(call: MpiCall, comm: MpiCommunicator, result: int) -> None:
    call.store(result, len(_grid_of(comm)))


@mpi_call("MPI_Cart_get")
def _describe_grid(
    call: MpiCall, comm: MpiCommunicator, room: Count, lengths: int, periods: int, own: int
) -> None:
    _locate(call, comm, comm.rank, room, own)
    call.store(lengths, *(length for length, _ in _grid_of(comm)))
    call.store(periods, *(wraps for _, wraps in _grid_of(comm)))


@mpi_call("MPI_Cart_coords")
def _locate(call: MpiCall, comm: MpiCommunicator, rank: Int, room: Count, array: int) -> None:
    if room < len(grid := _grid_of(comm)):
        raise BadCall(f"the grid has {len(grid)} dimensions, and there is room for {room}")
    call.store(array, *_coordinates(grid, comm.checked(rank, "rank")))


@mpi_call("MPI_Cart_rank")
def _find_rank(call: MpiCall, comm: MpiCommunicator, array: int, result: int) -> None:
    grid = _grid_of(comm)
    coordinates = call.ints(array, len(grid))
    if (rank := _rank_at(grid, coordinates)) == PROC_NULL:
        raise BadCall(f"{list(coordinates)} is off a grid of {[length for length, _ in grid]}")
    call.store(result, rank)


@mpi_call("MPI_Cart_shift")
def _shift(
    call: MpiCall, comm: MpiCommunicator, dimension: Int, distance: Int, source: int, target: int
) -> None:
    if not 0 <= dimension < len(grid := _grid_of(comm)):
        raise BadCall(f"the grid has dimensions 0 to {len(grid) - 1}, and no dimension {dimension}")
    for result, step in ((source, -distance), (target, distance)):
        coordinates = _coordinates(grid, comm.rank)
        coordinates[dimension] += step
        call.store(result, _rank_at(grid, coordinates))


@coroutine
def _divide(
    call: MpiCall, comm: MpiCommunicator, colour: int, key: int, grid: _Grid | None, result: int
) -> Operation[None]:
    """Rank 0 gathers the colours and keys, and scatters each rank's group and place."""
    collective = MpiCollective(call, comm)
    choices = yield from collective.gather(_CHOICE.pack(colour, key))
    answers = _groups(comm.group, choices) if comm.rank == 0 else []
    group, rank = yield from collective.scatter(answers, lambda answer: _CHOICE.size)
    new = MpiCommunicator(group, rank, grid)
    call.store(result, COMM_NULL if colour == UNDEFINED else call.rank.communicators.add(new))


def _groups(old: MpiGroup, choices: Sequence[bytes]) -> list[tuple[MpiGroup, int]]:
    by_colour: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for rank, (colour, key) in enumerate(map(_CHOICE.unpack, choices)):
        by_colour[colour].append((key, rank))
    answers: dict[int, tuple[MpiGroup, int]] = {}
    for keyed in by_colour.values():
        ranks = [rank for _, rank in sorted(keyed)]
        group = MpiGroup([old.members[rank] for rank in ranks], [old.mpes[rank] for rank in ranks])
        answers |= {rank: (group, place) for place, rank in enumerate(ranks)}
    return [answers[rank] for rank in range(len(choices))]


def _grid_of(comm: MpiCommunicator) -> _Grid:
    if comm.grid is None:
        raise BadCall("the communicator has no grid", "use the one that MPI_Cart_create gave.")
    return comm.grid


def _coordinates(grid: _Grid, rank: int) -> list[int]:
    """The last varies fastest."""
    coordinates = []
    for length, _ in reversed(grid):
        rank, place = divmod(rank, length)
        coordinates.append(place)
    return coordinates[::-1]


def _rank_at(grid: _Grid, coordinates: Sequence[int]) -> int:
    rank = 0
    for (length, wraps), place in zip(grid, coordinates, strict=True):
        if not (wraps or 0 <= place < length):
            return PROC_NULL
        rank = rank * length + place % length
    return rank


@cache
def _most_even(product: int, count: int, most: int) -> tuple[int, ...] | None:
    """Up to `count` falling factors above 1, of which each is as small as it can be."""
    if product == 1 or not count:
        return () if product == 1 else None
    small = [each for each in range(1, math.isqrt(product) + 1) if product % each == 0]
    for first in sorted({*small, *(product // each for each in small)} - {1}):
        if first <= most and (rest := _most_even(product // first, count - 1, first)) is not None:
            return first, *rest
    return None
