"""The 256-bit packet of the HPGA paper (section 5.3.1 and Fig. 7)."""

import struct
from dataclasses import dataclass
from typing import Final

from swsim.hardware.regbus import PACKET_BYTES
from swsim.records.events import PacketBytes
from swsim.records.faults import BadPayload

DATA_BYTES: Final = 24
MAX_CPES: Final = 256
MAX_RESPOS: Final = 0xFFFF

LAYOUT: Final = struct.Struct(f"<{DATA_BYTES}sHBBHH")
HEADER_BITS: Final = {"respos": 16, "src": 8, "dst": 8, "cva": 16, "cvb": 16}


@dataclass(frozen=True, kw_only=True)
class Packet:
    """192 bits of data, then a header that tells the receiver what the buses do not.

    Fields are little-endian and in this order. The buses carry only the packed bytes.
    A field that does not fit its bits is a `ProgramFault`.
    """

    data: bytes
    """Up to 24 bytes, or any array of that size. It is padded with zeros."""
    respos: int
    """Where the data belongs in the receiver's buffer, in bytes."""
    src: int
    """The id of the CPE whose data this is."""
    dst: int
    """The id of the CPE that it is meant for."""
    cva: int
    """How many bytes of the data are valid."""
    cvb: int = 0
    """Unused by the paper."""

    def __post_init__(self) -> None:
        data = bytes_of(self.data)
        if len(data) > DATA_BYTES:
            problem = f"a Packet holds {DATA_BYTES} bytes of data, not {len(data):,}"
            raise BadPayload(problem, "split the data over several packets.")
        object.__setattr__(self, "data", data.ljust(DATA_BYTES, b"\0"))
        for name, bits in HEADER_BITS.items():
            value = getattr(self, name)
            if not hasattr(value, "__index__") or not 0 <= value < 2**bits:
                problem = f"{name} = {value!r} does not fit its {bits} bits"
                raise BadPayload(problem, f"use a whole number from 0 to {2**bits - 1}.")

    def pack(self) -> bytes:
        """The 32 bytes that a put sends."""
        return LAYOUT.pack(self.data, self.respos, self.src, self.dst, self.cva, self.cvb)

    @classmethod
    def unpack(cls, raw: object) -> "Packet":
        """The fields of 32 bytes, as a get gives them. Any other size is a `ProgramFault`."""
        data, respos, src, dst, cva, cvb = LAYOUT.unpack(payload_of(raw))
        return cls(data=data, respos=respos, src=src, dst=dst, cva=cva, cvb=cvb)


def bytes_of(data: object) -> bytes:
    """A copy of anything that has a buffer. Raises `BadPayload` for the rest."""
    if type(data) is bytes:
        return data
    try:
        return memoryview(data).tobytes()  # type: ignore[arg-type]
    except (TypeError, ValueError):
        problem = f"cannot send a value of type {type(data).__name__}"
        raise BadPayload(problem, "send bytes or a NumPy array.") from None


def payload_of(data: object) -> bytes:
    """The 32 bytes that a put would send."""
    raw = PacketBytes(data.pack()) if isinstance(data, Packet) else bytes_of(data)
    if len(raw) != PACKET_BYTES:
        problem = f"a packet is exactly {PACKET_BYTES} bytes, and this is {len(raw):,}"
        fix = "send 4 float64, 8 int32, a Packet or 32 bytes; or use swsim.send_array."
        raise BadPayload(problem, fix)
    return raw
