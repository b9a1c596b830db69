"""Utilisation by hand, and whether lifting the key that a run names really gains most."""

from functools import partial

import numpy as np
import pytest

import swsim
from commands import command
from helpers import PACKET, run_small, small_machine
from swsim.machine.description import PARAMETERS
from swsim.records.bottleneck import hardware_limit
from swsim.records.resources import HOLDUPS

SHARED = np.zeros(2**13, np.uint8)


async def transfers(cpe, cpes=8, size=1024, count=6, mode="single", pitch=0, offset=None, work=0):
    buffer, memory = cpe.ldm.alloc(size, np.uint8), np.zeros(2**15, np.uint8)
    shared = SHARED[:size] if mode != "single" else None
    for _ in range(count if cpe.id < cpes else 0):
        if offset is not None:
            await cpe.dma_put(buffer, memory[offset:][:size])
        elif pitch:
            await cpe.dma_get(memory.reshape(-1, pitch)[: size // 32, :32], buffer.reshape(-1, 32))
        else:
            await cpe.dma_get(memory[:size] if shared is None else shared, buffer, mode=mode)
        await cpe.compute(work)


async def direct(cpe, cpes=8, stores=False):
    memory = np.zeros(8)
    for _ in range(10 if cpe.id < cpes else 0):
        await (cpe.store(memory, 0, 1) if stores else cpe.load(memory, 0))


async def stream(cpe):
    for _ in range(50 * (3 if cpe.col == 0 else 1)):
        await (cpe.put_row(PACKET, 0) if cpe.col else cpe.get_row())


async def ping_pong(cpe):
    for turn in range(20 if cpe.id < 2 else 0):
        await (cpe.put_row(PACKET, 1 - cpe.id) if turn % 2 == cpe.id else cpe.get_row())


async def broadcasts(cpe):
    for turn in range(20):
        await (cpe.broadcast_row(PACKET) if turn % 4 == cpe.col else cpe.get_row())


async def barriers(cpe):
    for _ in range(20):
        await cpe.sync()


async def messages(mpe, size=8, distance=1):
    await mpe.send(bytes(size), mpe.id ^ distance)
    await mpe.receive(mpe.id ^ distance)


def busy(result):
    return {name: round(share * result.cycles.total) for name, share in result.utilisation.items()}


def test_the_memory_system_by_hand():
    # 8 CPEs get 6 x 1,024 bytes each, which is 8 transactions of 4 cycles a get.
    assert busy(run_small(transfers)) == {
        "memory_controller": 48 * 8 * 4,
        "dma_bus": 4 * 6 * 1024 // 16,
        "dma_bridge": 48 * 1024 // 64,
        "dma_link": 6 * 1024 // 8,
        "dma_command_server": 48 * 10,
    }


def test_the_busiest_register_port_by_hand():
    assert busy(run_small(stream)) == {"register_port": 3 * 50 * 2}


def test_the_network_by_hand():
    # 8,000 bytes at 10 or 2 a cycle. Two core groups share a port, and two chips a link.
    def run(distance):
        return busy(run_small(partial(messages, size=8000, distance=distance), core_groups=8))

    assert run(1) == {"network_on_chip": 800}
    assert run(2) == {"network_port": 2 * (4000 + 700)}
    assert run(4) == {"network_port": 2 * (4000 + 700), "network_supernode_link": 4 * 4000}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("key", "program", "changes"),
    [
        ("memory.gb_per_s", transfers, {"memory.gb_per_s": 8}),
        ("dma.bridge_bytes_per_cycle", transfers, {"dma.bridge_bytes_per_cycle": 8}),
        ("dma.bus_bytes_per_cycle", partial(transfers, cpes=4, size=4096), {}),
        ("dma.link_bytes_per_cycle", partial(transfers, cpes=1, size=4096), {}),
        ("dma.broadcast_bytes_per_cycle", partial(transfers, mode="broadcast", size=4096), {}),
        ("dma.startup_cycles", partial(transfers, cpes=2, size=64), {}),
        ("dma.command_cycles", partial(transfers, size=64), {"dma.command_cycles": 60}),
        ("dma.block_cycles", partial(transfers, size=512, pitch=2048), {"dma.block_cycles": 7}),
        ("dma.revisit_cycles", partial(transfers, pitch=64), {"dma.revisit_cycles": 9}),
        (
            "dma.partial_write_cycles",
            partial(transfers, size=64, offset=4),
            {"dma.partial_write_cycles": 30},
        ),
        ("memory.load_cycles", direct, {}),
        ("memory.store_cycles", partial(direct, cpes=1, stores=True), {"memory.store_cycles": 300}),
        ("memory.turnaround_cycles", partial(direct, stores=True), {}),
        ("regbus.cycles_per_packet", stream, {"regbus.receive_slots": 16}),
        ("regbus.latency_cycles", ping_pong, {}),
        ("regbus.broadcast_latency_cycles", broadcasts, {}),
        ("barrier.cycles", barriers, {}),
        ("network.send_cycles", messages, {}),
        ("network.on_chip_gb_per_s", partial(messages, size=10**6), {}),
        ("network.port_gb_per_s", partial(messages, size=10**5, distance=2), {}),
        ("network.latency_ns", partial(messages, distance=2), {"network.latency_ns": 9000}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_lifting_the_named_key_gains_most(key, program, changes):
    machine = small_machine(changes=changes)
    run = partial(swsim.run, program, core_groups=4 if key.startswith("network") else 1)
    result, gains = run(machine=machine), {}
    for each in (each for holdup in HOLDUPS.values() for each in holdup.keys):
        is_time = PARAMETERS[each].unit in ("cycles", "ns") or "oversubscription" in each
        lifted = {each: machine[each] // 2 if is_time else machine[each] * 2}
        gains[each] = result.cycles.total - run(machine=machine, set=lifted).cycles.total
    assert result.limit.key == key == max(gains, key=gains.get)
    assert 0 < gains[key] <= 1.1 * result.limit.cycles
    assert f"{'lower' if key.endswith(('cycles', '_ns', 'packet')) else 'raise'} {key}" in (
        hardware_limit(result)
    )


def test_computing_has_no_limit_and_latency_is_called_so():
    computing = run_small(partial(transfers, work=10**5))
    assert computing.limit is None
    assert "No part of the hardware" in hardware_limit(computing)
    assert "near full, so the limit is latency" in hardware_limit(run_small(ping_pong))


def test_a_long_set_up_hides_no_limit():
    async def main(mpe):
        await mpe.compute(10**7)
        await mpe.spawn(transfers)
        await mpe.join()

    result = run_small(main, changes={"memory.gb_per_s": 4})
    assert result.utilisation["memory_controller"] < 0.01
    assert result.limit.name == "memory_controller"
    assert "99% of the time in kernels (under 1% of the run)" in hardware_limit(result)


def test_a_sweep_says_what_limits_once_its_gain_ends():
    machine = small_machine(changes={"dma.bridge_bytes_per_cycle": 2})
    sweep = swsim.sweep(transfers, machine=machine, vary={"memory.gb_per_s": [1, 16, 160]})
    names = [point.result.limit.name for point in sweep.points]
    assert names == ["memory_controller", "dma_bridge", "dma_bridge"]
    assert sweep.findings[-1].startswith("From memory.gb_per_s = 16 up")
    assert "dma.bridge_bytes_per_cycle would lift it" in sweep.findings[-1]


@pytest.mark.thorough
def test_the_summary_the_file_and_the_report_have_it(tmp_path):
    printed = command("swsim", "run", "examples/matmul.py", "--out", tmp_path).stdout
    result = swsim.load(tmp_path)
    report = swsim.report(result).to("md")
    for text in (printed, report):
        assert f"{busy(result)['memory_controller']:,}" in text
        assert result.limit.key in text
