"""`check` against a search of every timing, on small seeded programs."""

import random
from collections import Counter

import pytest

import swsim
from every_timing import endings, kernel, random_program

pytestmark = pytest.mark.thorough


def is_safe(found):
    return len(found) == 1 and not found & {"deadlock", "fault"}


def judge(seed, tries):
    """Gives the verdict, and whether the program is safe."""
    rng, has_helpers = random.Random(seed), seed % 2
    shape, steps = random_program(rng, has_helpers)
    slots = rng.randint(1, 3), rng.randint(1, 3)
    keys = "mesh.rows", "mesh.cols", "regbus.send_slots", "regbus.receive_slots"
    found, changes = endings(shape, steps, *slots), dict(zip(keys, (*shape, *slots), strict=True))
    try:
        check = swsim.check(kernel, steps, set=changes, tries=tries)
    except swsim.ProgramFault:
        assert "fault" in found, seed
        return "fault", False
    if check.verdict == "proved":
        send, receive = check.least_slots.send_slots, check.least_slots.receive_slots
        assert is_safe(found), seed
        assert endings(shape, steps, send, receive) == found, seed
        if not has_helpers:
            assert send == 1 or not is_safe(endings(shape, steps, send - 1, receive)), seed
            assert receive == 1 or not is_safe(endings(shape, steps, send, receive - 1)), seed
    elif check.verdict == "deadlock":
        assert "deadlock" in found, seed
    elif check.verdict == "differs" or not has_helpers:
        # Each packet is returned, so among plain gets every true race changes the result.
        assert len(found) > 1, seed
    return check.verdict, is_safe(found)


@pytest.mark.parametrize("first", [0, pytest.param(500, marks=pytest.mark.slow)])
def test_no_false_proof_and_no_false_race(first):
    counts = Counter(judge(seed, tries=0) for seed in range(first, first + 500))
    assert counts["proved", True] > 100
    assert counts["unknown", False] + counts["differs", False] > 30
    assert counts["unknown", True] < 0.1 * counts["proved", True]


def test_the_search_finds_nearly_every_harmful_race():
    counts = Counter(judge(seed, tries=6) for seed in range(2000, 2200))
    assert counts["unknown", False] < 0.05 * counts["differs", False]


@pytest.mark.slow
@pytest.mark.parametrize("first", range(10_000, 15_000, 1000))
def test_five_thousand_more(first):
    assert (
        Counter(judge(seed, tries=4) for seed in range(first, first + 1000))["proved", True] > 200
    )
