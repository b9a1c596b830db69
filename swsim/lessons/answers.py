"""Comparing what a student's function returned with what it should, and naming the slip.

A `subject` begins the message, as in "CPE 9 returned".
"""

from collections.abc import Iterable, Mapping, Sequence
from numbers import Integral

import numpy as np

from swkit.inputs.units import counted
from swsim.hardware.regbus import PACKET_BYTES
from swsim.lessons.submission import Mistake
from swsim.records.faults import BadPayload
from swsim.runtime.python.packet import Packet, bytes_of


def expect_bytes(subject: str, value: object, wanted: bytes, meaning: str) -> None:
    """Raise `Mistake` unless a put of `value` would send `wanted`, which `meaning` describes."""
    if _as_bytes(value) != wanted:
        raise Mistake(f"{subject} {short_repr(value)}, not {meaning}. {_slip(value, wanted)}")


def packets_in(subject: str, value: object) -> list[bytes]:
    """The bytes of each packet of a collection. Raises `Mistake` for anything else."""
    if isinstance(value, bytes | bytearray):
        raise Mistake(f"{subject} one run of {counted(len(value), 'byte')}, not a list of packets.")
    is_scalar = isinstance(value, np.ndarray) and not value.ndim
    if not isinstance(value, Iterable) or isinstance(value, str | Mapping) or is_scalar:
        advice = " Does every path end in a `return`?" if value is None else ""
        raise Mistake(f"{subject} {short_repr(value)}, not a list of packets.{advice}")
    packets = []
    for item in value:
        if (packet := _as_bytes(item)) is None or len(packet) != PACKET_BYTES:
            slip = _slip(item, bytes(PACKET_BYTES))
            if item is None:
                slip = "A put gives None: only a get gives a packet."
            raise Mistake(f"{subject} {short_repr(item)} among its packets. {slip}")
        packets.append(packet)
    return packets


def expect_packets(subject: str, value: object, wanted: Sequence[bytes], meaning: str) -> None:
    """Raise `Mistake` unless `value` has just these packets, in the order that `meaning` says."""
    found = packets_in(subject, value)
    if len(found) != len(wanted):
        raise Mistake(f"{subject} {counted(len(found), 'packet')}, not {len(wanted)} {meaning}.")
    for place, (one, other) in enumerate(zip(found, wanted, strict=True)):
        if one != other:
            kind = (
                "the right packets, but not" if sorted(found) == sorted(wanted) else "packets not"
            )
            raise Mistake(f"{subject} {kind} {meaning}: the one at index {place} is wrong.")


def short_repr(value: object) -> str:
    """The value's `repr` on one line, cut to 60 characters."""
    text = repr(value).replace("\n", " ")
    return text if len(text) <= 60 else text[:57] + "..."


def _as_bytes(value: object) -> bytes | None:
    try:
        return value.pack() if isinstance(value, Packet) else bytes_of(value)
    except BadPayload:
        return None


def _slip(value: object, wanted: bytes) -> str:
    if (found := _as_bytes(value)) is None:
        return _wrong_type(value)
    if len(found) == len(wanted):
        place = next(place for place, byte in enumerate(found) if byte != wanted[place])
        return f"It is wrong from byte {place} on."
    if isinstance(value, Packet):
        return "That is a whole Packet, with its header: take the bytes from its `data`."
    if isinstance(value, np.ndarray) and value.itemsize > 1 and value.size == len(wanted):
        return f"That is an array of {value.dtype}, and bytes are wanted: use np.uint8."
    size = f"It has {counted(len(found), 'byte')}, not {len(wanted):,}"
    is_padded = found.startswith(wanted) and not any(found[len(wanted) :])
    return f"{size}: the rest is padding." if is_padded else f"{size}."


def _wrong_type(value: object) -> str:
    if value is None:
        return "Does every path end in a `return`?"
    kind = f"Its type is {type(value).__name__}, and bytes are wanted"
    if isinstance(value, str):
        return f"{kind}: leave out the `decode`, `hex` or `str`."
    if isinstance(value, list | tuple) and value:
        if all(isinstance(item, Integral) for item in value):
            return f"{kind}: `bytes(numbers)` makes them."
        if all(_as_bytes(item) is not None for item in value):
            return f'{kind}: `b"".join(pieces)` makes one of several.'
    return f"{kind}."
