"""Threads share out the islands without changing a result."""

from collections import deque

import pytest

import hpga
from hpga.engines.thread_team import _spans_for


def test_a_thread_takes_its_own_spans_and_then_the_far_end_of_others():
    queues = [deque([(0, 1), (1, 2)]), deque([(2, 3), (3, 4)]), deque([(4, 5)])]
    assert [start for start, _ in _spans_for(1, queues)] == [2, 3, 1, 0, 4]
    assert list(_spans_for(0, queues)) == []


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ["cellular", "mpe-only", "tlbo"])
def test_threads_change_nothing(algorithm):
    # 151 islands make several spans for each thread, and a last one that is short.
    settings = {"algorithm": algorithm, "islands": 151, "generations": 4}
    one, three = (hpga.run(threads=n, set={"migration.size": 2}, **settings) for n in (1, 3))
    assert (one.host.threads, three.host.threads) == (1, 3)
    assert one.model_dump(exclude={"host"}) == three.model_dump(exclude={"host"})
    assert one.history.tolist() == three.history.tolist()
