"""Loops that do nothing but test for messages.

A thread that comes back to a failed test with the same registers, having stored nothing, read no
clock and made no other call, will go round until something arrives. So it may as well wait for
that: the run is faster, and a message that never comes shows as a deadlock.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import coroutine
from typing import Final

from swsim.hardware.core import Operation
from swsim.isa.state import REGISTER_BYTES
from swsim.runtime.athread.mpi.matching import MpiRequest
from swsim.runtime.athread.mpi.messages import MpiWaiter
from swsim.runtime.athread.mpi.world import MpiCall

_IDLE_LAPS: Final = 3
"""The first may still change memory, by the flags that its tests write."""
_MOST_TESTS_IN_A_LAP: Final = 1024


@dataclass
class _IdleTests:
    """Those that a thread has made in a row, by its registers at each."""

    effects: int
    news: int
    visits: Counter[bytes] = field(default_factory=Counter)
    lacking: dict[bytes, Sequence[MpiRequest]] = field(default_factory=dict)


@coroutine
def note_idle_test(call: MpiCall, lacking: Sequence[MpiRequest]) -> Operation[None]:
    """A test has changed nothing, since these requests are not ready or it had none."""
    thread, news = call.thread, call.rank.matcher.news
    tests, effects = thread.local.pop(_IdleTests, None), thread.context.effects
    if not _is_alone(call):
        return
    # The call is itself one effect.
    if not tests or (tests.effects + 1, tests.news) != (effects, news):
        tests = _IdleTests(effects, news)
    if len(tests.visits) < _MOST_TESTS_IN_A_LAP:
        thread.local[_IdleTests], tests.effects = tests, effects
    registers = b"".join(thread.words[lane :: REGISTER_BYTES // 8].tobytes() for lane in range(4))
    tests.visits[registers] += 1
    tests.lacking[registers] = lacking
    if lacking and tests.visits[registers] >= _IDLE_LAPS:
        requests = [*lacking, *(each for some in tests.lacking.values() for each in some)]
        yield from MpiWaiter(call, list(dict.fromkeys(requests))).next_news()


def _is_alone(call: MpiCall) -> bool:
    """Otherwise the loop may also watch a word that another thread or a CPE will write."""
    hosts = call.thread.process.hosts.values()
    clusters = (host.cluster for host in hosts if "cluster" in vars(host))
    is_only_thread = call.thread.process.running_threads == 1
    return is_only_thread and not any(cluster.busy_mask for cluster in clusters)
