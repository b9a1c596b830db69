"""The digits of 1 / 2π with which the sine of a huge angle is found, on the host and in C."""

import math

import numpy as np

from hpga.problems.objective import Floats

HUGE_ANGLE = 2.0**48

# 1 / 2π in hexadecimal, to enough places for the largest float64, cut into exact pieces.
_TURN_DIGITS = (
    "28be60db9391054a7f09d5f47d4d377036d8a5664f10e4107f9458eaf7aef1586dc91b8e909374b801924bba8274"
    "64873f877ac72c4a69cfba208d7d4baed1213a671c09ad17df904e64758e60d4ce7d272117e2ef7e4a0ec7fe25ff"
    "f7816603fbcbc462d6829b47db4d9fb3c9f2c26dd3d18fd9a797fa8b5d49eeb1faf97c5ecf41ce7de294a4ba9afe"
)
PIECE_DIGITS = 12
PIECE_SCALE = 2.0**96  # Keeps the last pieces from underflowing.
TURN_PIECES = np.array(
    [
        int(_TURN_DIGITS[end - PIECE_DIGITS : end], 16) * int(PIECE_SCALE) / 16**end
        for end in range(PIECE_DIGITS, len(_TURN_DIGITS) + 1, PIECE_DIGITS)
    ]
)


def pieces_for(largest_angle_bits: float) -> Floats:
    """Those that can matter to an angle of up to 2 to this power. A modest one needs none."""
    if largest_angle_bits <= math.log2(HUGE_ANGLE):
        return TURN_PIECES[:0]
    return TURN_PIECES[: math.ceil((min(largest_angle_bits, 1024) + 56) / (4 * PIECE_DIGITS))]
