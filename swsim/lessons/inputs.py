"""What solutions are marked on: places in the mesh, and data with the cases that slips miss."""

from random import Random
from typing import Final

from swsim.hardware.regbus import PACKET_BYTES

ROWS: Final = 8
COLS: Final = 8
CPES: Final = ROWS * COLS
CORNERS: Final = (0, COLS - 1, CPES - COLS, CPES - 1)

ODD_PACKETS: Final = {
    b"\0 pad ".ljust(PACKET_BYTES, b"\0"): "data that begins and ends in zeros",
    b" pad".ljust(PACKET_BYTES): "data that begins and ends in spaces",
    b"\xff" * PACKET_BYTES: "data that is all ones",
    bytes(PACKET_BYTES): "data that is all zeros",
}
"""What a solution may take for padding, for an end or for nothing, each with its description."""


def neighbors(cpe: int) -> list[int]:
    """The ids of the three to eight CPEs around this one, lowest first."""
    return [
        other
        for other in range(CPES)
        if max(abs(other // COLS - cpe // COLS), abs(other % COLS - cpe % COLS)) == 1
    ]


def one_in_each_line(random: Random) -> list[int]:
    """The ids of CPEs such that every row has one, and every column."""
    return [row * COLS + col for row, col in enumerate(random.sample(range(COLS), COLS))]


def distinct_packets(random: Random, count: int) -> list[bytes]:
    """Packets of random bytes."""
    return [random.randbytes(PACKET_BYTES) for _ in range(count)]


def repeating_packets(random: Random, count: int) -> list[bytes]:
    """Packets among which are the odd ones, and repeats both in a run and apart, if they fit."""
    again = random.randbytes(PACKET_BYTES)
    runs = [[again, again], [again], *([packet] for packet in reversed(ODD_PACKETS))]
    runs += [[random.choice([again, *ODD_PACKETS])] for _ in range(count - sum(map(len, runs)))]
    random.shuffle(runs)
    return [packet for run in runs for packet in run][:count]


def text_of(random: Random, size_bytes: int) -> bytes:
    """ASCII, since a solution may decode a text to print it, with many zeros and spaces."""
    return bytes(random.choices(b"abcdwxyzABC019. \n\0\0\0\0", k=size_bytes))
