"""Arrays over the register buses: the library code under the collectives.

Each packet has 24 bytes of data and names its sender. One that arrives ahead of its turn is
parked in the LDM, so streams from several senders may overlap.
"""

import struct
from collections import deque
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray

from swsim.hardware.regbus import PACKET_BYTES, Port, Route
from swsim.machine.ops import Ops
from swsim.records.faults import BadCall, BadPayload
from swsim.runtime.python.cpe import Cpe
from swsim.runtime.python.packet import DATA_BYTES

# Data, sender, a mark for the kind of stream, and the size of the whole array.
_LAYOUT: Final = struct.Struct(f"<{DATA_BYTES}sHHI")
DIRECT, COLLECTIVE = 0xD1A7, 0xC011

# A load or a store of the packet, its header built or checked, and the loop's branch.
PACKET_OPS: Final = Ops(vector_bytes=PACKET_BYTES, int_ops=3)


def port_towards(cpe: Cpe, other: int) -> tuple[Port, Route]:
    """The port and route to a CPE in the same row or column."""
    row, col = divmod(other, cpe.cols)
    port, place = (cpe._ports["row"], col) if row == cpe.row else (cpe._ports["col"], row)
    return port, port.routes[place]


async def put_stream(cpe: Cpe, array: NDArray[Any], port: Port, route: Route, kind: int) -> None:
    """Send an array along a route. `kind` keeps the collectives' streams from the others."""
    raw = array.tobytes()
    for start in range(0, len(raw), DATA_BYTES):
        await cpe._work(PACKET_OPS)
        await port.put(_LAYOUT.pack(raw[start : start + DATA_BYTES], cpe.id, kind, len(raw)), route)


async def get_stream(cpe: Cpe, array: NDArray[Any], source: int, kind: int) -> None:
    """Fill an array from the stream of this `kind` that the CPE `source` sends."""
    pieces = []
    for _ in range(0, array.nbytes, DATA_BYTES):
        data, size_bytes = await _next_from(cpe, source, kind)
        if size_bytes != array.nbytes:
            problem = f"CPE {source} sent {size_bytes:,} bytes, to an array of {array.nbytes:,}"
            raise BadPayload(problem, "use arrays of one size at both ends.")
        await cpe._work(PACKET_OPS)
        pieces.append(data)
    array[...] = np.ndarray(array.shape, array.dtype, b"".join(pieces))


async def _next_from(cpe: Cpe, source: int, kind: int) -> tuple[bytes, int]:
    auditor = cpe._core.clock.auditor
    if parked := cpe._parked.get((source, kind)):
        if auditor:
            auditor.hand_over(cpe._core, (source, kind))
        slot = parked.popleft()
        data, _, _, size_bytes = _LAYOUT.unpack(slot.tobytes())
        cpe.ldm.free(slot)
        return data, size_bytes
    port, _ = port_towards(cpe, source)
    while True:
        raw = await port.get()
        data, sender, its_kind, size_bytes = _LAYOUT.unpack(raw)
        if its_kind not in (DIRECT, COLLECTIVE):
            problem = f"a packet from a plain put_{port.axis} is in the way of this call"
            raise BadCall(problem, "get such packets first, and sync before a helper follows them.")
        if auditor:
            auditor.set_aside(cpe._core, (sender, its_kind))
        if (sender, its_kind) == (source, kind):
            if auditor:
                auditor.hand_over(cpe._core, (source, kind))
            return data, size_bytes
        await cpe._work(PACKET_OPS)
        slot = cpe.ldm.alloc(PACKET_BYTES, np.uint8)  # an early packet from another sender
        slot[:] = np.frombuffer(raw, np.uint8)
        cpe._parked.setdefault((sender, its_kind), deque()).append(slot)
