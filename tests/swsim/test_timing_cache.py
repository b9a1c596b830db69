"""A stored cost serves exactly those machines that agree on what the work read."""

import pytest

import swsim
from helpers import PACKET, small_machine, with_status
from swsim.machine.description import PARAMETERS
from swsim.machine.timing_cache import TimingCache, known_costs


async def kernel(cpe):
    await cpe.compute(ops=swsim.Ops(sins=1))
    await (cpe.get_row() if cpe.col else cpe.broadcast_row(PACKET))
    if cpe.machine.cpe.ldm_bytes > 20_000:
        await cpe.sync()


@pytest.fixture
def timed():
    """Gives a machine's cycles through the cache, and whether they had to be simulated."""
    known_costs.cache_clear()

    def time(machine):
        cache, runs = TimingCache(machine), []

        def measure():
            runs.append(swsim.run(kernel, machine=cache.machine).cycles)
            return runs[0]

        return cache.once("kernel", measure), bool(runs)

    return time


def test_no_parameter_can_make_a_stored_cost_wrong(timed):
    base, simulated = small_machine(), set()
    timed(base)
    for key in PARAMETERS:
        value = not base[key] if isinstance(base[key], bool) else 2 * base[key] or 8
        machine = small_machine(changes={key: value})
        cycles, was_simulated = timed(machine)
        assert cycles == swsim.run(kernel, machine=machine).cycles, key
        if was_simulated:
            simulated.add(key)
    assert {"cpe.sin_cycles", "regbus.broadcast_latency_cycles", "cpe.ldm_bytes"} <= simulated
    assert not simulated & {"cpe.exp_cycles", "dma.startup_cycles", "barrier.cycles"}


def test_a_parameter_counts_on_the_machines_that_lead_the_work_to_it(timed):
    timed(small_machine())
    large = {"cpe.ldm_bytes": 32_768}
    slow, fast = (timed(small_machine(changes=large | {"barrier.cycles": n})) for n in (50, 10))
    assert slow[0].total - fast[0].total == 2 * 40


def test_a_change_of_status_counts(timed):
    assert timed(small_machine())[0].assumed_share == 0
    assert timed(with_status(small_machine(), "assumed"))[0].assumed_share == 1
