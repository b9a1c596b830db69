"""The paper's packet, to the bit."""

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from helpers import run_small
from swsim import Packet
from swsim.records.faults import BadPayload

FIELDS = {"data": b"abc", "respos": 0x1234, "src": 0x56, "dst": 0x78, "cva": 0x9ABC, "cvb": 0xDEF0}
RAW = b"abc" + bytes(21) + bytes.fromhex("3412 56 78 bc9a f0de")


def test_fields_are_little_endian_after_the_padded_data():
    assert Packet(**FIELDS).pack() == RAW
    assert Packet.unpack(np.frombuffer(RAW)) == Packet(**FIELDS)


@settings(derandomize=True, database=None, deadline=None, max_examples=50)
@given(st.binary(min_size=32, max_size=32))
def test_any_256_bits_survive_a_round_trip(raw):
    assert Packet.unpack(raw).pack() == raw


@pytest.mark.parametrize(
    ("field", "value"),
    [("data", bytes(25)), ("respos", 2**16), ("src", 256), ("dst", -1), ("cva", 1.5)],
)
def test_what_does_not_fit_is_refused(field, value):
    with pytest.raises(BadPayload, match=field):
        Packet(**FIELDS | {field: value})


@pytest.mark.parametrize("payload", [Packet(**FIELDS), bytearray(RAW), np.frombuffer(RAW)])
def test_the_buses_carry_raw_bytes(payload):
    async def kernel(cpe):
        return await (cpe.get_col() if cpe.id else cpe.put_col(payload, to_row=1))

    assert run_small(kernel, cols=1).value[1] == RAW
