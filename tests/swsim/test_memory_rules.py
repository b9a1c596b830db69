"""Each rule of the memory model, with cycles worked out by hand.

A command is ready 110 cycles after it is given. A line of 128 bytes takes 4, a revisit 2, a partly
written word of 64 bytes 10, and a block with a row of 2,048 bytes to itself at least 5. A put that
meets a read pays 3 a line, and 50 to open one.
"""

import random

import numpy as np
import pytest

import swsim
from c_helpers import written
from helpers import run_small, small_machine, with_status

FAST_WIRES = dict.fromkeys(
    ("dma.link_bytes_per_cycle", "dma.bus_bytes_per_cycle", "dma.bridge_bytes_per_cycle"), 1e6
)


def blocks(count, block, pitch, offset=0):
    return np.zeros(offset + count * pitch, np.uint8)[offset:].reshape(count, pitch)[:, :block]


async def transfer(cpe, direction, view):
    local = cpe.ldm.alloc(view.shape, view.dtype)
    await (cpe.dma_get(view, local) if direction == "get" else cpe.dma_put(local, view))


def run_jobs(jobs, machine):
    """`jobs` gives some CPEs a direction and a view."""

    async def kernel(cpe):
        if cpe.id not in jobs:
            return None
        await transfer(cpe, *jobs[cpe.id])
        return cpe.now

    return swsim.run(kernel, machine=machine)


def ends_of(jobs, changes=FAST_WIRES):
    ends = run_jobs(jobs, small_machine(changes=changes)).value
    return [ends[cpe] for cpe in jobs]


@pytest.mark.parametrize(
    ("direction", "view", "cycles"),
    [
        ("get", blocks(8, 8, 256), 8 * 4),
        ("get", blocks(8, 8, 256, offset=124), 8 * 2 * 4),  # each block touches two lines
        ("get", blocks(8, 8, 32), 8 * (4 + 3 * 2)),  # four transactions for each line
        ("get", blocks(8, 8, 2048), 8 * 5),
        ("get", blocks(8, 8, 2048 - 128), 8 * 4),
        ("get", blocks(2, 256, 2048), 2 * 2 * 4),  # the least time is not an extra
        ("put", blocks(8, 8, 2048), 8 * (4 + 10)),  # not even beside a partial word
        ("put", blocks(8, 64, 256), 8 * 4),
        ("put", blocks(8, 8, 256, offset=8), 8 * (4 + 10)),  # both ends in one word
        ("put", blocks(8, 72, 256), 8 * (4 + 10)),
        ("put", blocks(8, 64, 256, offset=8), 8 * (4 + 2 * 10)),
    ],
)
def test_the_controllers_time_for_one_command(direction, view, cycles):
    assert ends_of({0: (direction, view)}) == [110 + cycles]


@pytest.mark.parametrize("seed", range(40))
def test_any_pattern_costs_what_its_bytes_say(seed):
    rng = random.Random(seed)
    block, count, offset = 4 * rng.randint(1, 80), rng.randint(2, 12), 4 * rng.randrange(64)
    pitch, direction = block + rng.choice([4, 12, 100, 2048]), rng.choice(["get", "put"])
    touched = [range(offset + n * pitch, offset + n * pitch + block) for n in range(count)]
    lines = [{byte // 128 for byte in each} for each in touched]
    each_cycles = 4 + 2 * (sum(map(len, lines)) / len(set().union(*lines)) - 1)
    cycles = 0
    for each, own in zip(touched, lines, strict=True):
        words = {byte // 64 for byte in each} if direction == "put" else ()
        partial = sum(not (64 * word in each and 64 * word + 63 in each) for word in words)
        cycles += max(len(own) * each_cycles + 10 * partial, 5 * (pitch >= 2048))
    (end,) = ends_of({0: (direction, blocks(count, block, pitch, offset))})
    assert end - 110 == pytest.approx(cycles, abs=1)


def test_a_put_pays_for_turning_around_only_while_a_read_waits():
    jobs = {0: ("put", blocks(1, 256, 256)), 1: ("get", blocks(1, 128, 128))}
    put_end = 110 + 2 * 4 + 2 * 3 + 50
    assert ends_of(jobs) == [put_end, put_end + 4]
    del jobs[1]
    assert ends_of(jobs) == [110 + 2 * 4]


@pytest.mark.parametrize(
    ("lines", "openings"), [([0, 0, 0, 0], 1), ([0, 1, 0, 1], 2), ([0, 1, 2, 0], 4)]
)
def test_the_last_two_lines_that_puts_opened_stay_open(lines, openings):
    memory = np.zeros((4, 128), np.uint8)
    jobs = {cpe: ("put", memory[line]) for cpe, line in enumerate(lines)} | {4: ("get", memory[3])}
    ends = ends_of(jobs, FAST_WIRES | {"dma.command_cycles": 0})
    assert ends[-1] == 100 + 4 * (4 + 3) + 50 * openings + 4


def test_commands_that_start_in_one_line_keep_their_distance():
    memory, changes = np.zeros((4, 64), np.uint8), FAST_WIRES | {"dma.same_line_cycles": 70}
    jobs = {cpe: ("get", memory[cpe]) for cpe in range(4)}
    # The third, in the next line, is ready at 130 and passes the second.
    assert ends_of(jobs, changes) == [114, 184, 134, 204]


def test_two_buses_share_their_bridge():
    jobs = {0: ("get", blocks(1, 1024, 1024)), 4: ("get", blocks(1, 1024, 1024))}
    changes = {"dma.bridge_bytes_per_cycle": 10.24}
    assert ends_of(jobs, changes) == [110 + 128, 210 + 128]
    assert ends_of(jobs, changes | {"dma.cpes_per_bridge": 4}) == [110 + 128, 142 + 128]


@pytest.mark.parametrize(("word_bytes", "apart"), [(64, 4 + 50 + 10), (8, 4 + 50)])
def test_a_direct_store_holds_the_controller_longer_than_a_load(word_bytes, apart):
    async def kernel(cpe, values):
        await cpe.store(values, cpe.id, 1.0)
        return cpe.now

    result = run_small(kernel, np.zeros(4), rows=1, changes={"dma.write_word_bytes": word_bytes})
    assert result.value == [100 + n * apart for n in range(4)]


@pytest.mark.parametrize(
    ("key", "value", "view", "assumed_cycles"),
    [
        ("dma.block_cycles", 9, blocks(8, 8, 2048), 2 * 8 * (9 - 4)),
        ("dma.block_cycles", 9, blocks(8, 8, 1024), 0),
        # The second burst could go at 142, and the bridge is free at 210.
        ("dma.bridge_bytes_per_cycle", 10.24, blocks(1, 1024, 1024), 210 - 142),
        ("dma.bridge_bytes_per_cycle", 100, blocks(1, 1024, 1024), 0),
        ("dma.same_line_cycles", 70, blocks(1, 1024, 1024), 180 - 142),
        ("dma.same_line_cycles", 5, blocks(1, 1024, 1024), 0),
    ],
)
def test_an_assumed_rule_counts_only_where_it_takes_time(key, value, view, assumed_cycles):
    cycles = run_jobs(
        dict.fromkeys([0, 4], ("get", view)), small_machine(changes={key: value})
    ).cycles
    assert round(cycles.assumed_share * cycles.total) == assumed_cycles


SHARING_HOST = """
#include <athread.h>
#include <pthread.h>
#include <stdlib.h>
extern SLAVE_FUN(kernel)();
char memory[4096];
void *drive(void *is_put) {
    athread_init(); athread_spawn(kernel, is_put); athread_join();
    return 0;
}
int main(int count, char **words) {
    pthread_t threads[3];
    int others = atoi(words[1]);
    void *is_put = (void *)atol(words[2]);
    for (int n = 0; n < others; n++) pthread_create(threads + n, 0, drive, is_put);
    drive(is_put);
    for (int n = 0; n < others; n++) pthread_join(threads[n], 0);
    return 0;
}
"""
SHARING_SLAVE = """
#include <slave.h>
extern char memory[];
__thread_local char local[1024];
void linger(void) { for (int n = 0; n < 2000; n++) asm volatile(""); }
void kernel(long is_put) {
    volatile int reply = 0;
    linger();
    if (is_put) athread_put(PE_MODE, local, memory, 1024, &reply, 128, 128);
    else athread_get(PE_MODE, memory, local, 1024, &reply, 0, 128, 128);
    while (!reply) {}
    linger();
}
"""


@pytest.mark.thorough
@pytest.mark.parametrize(("is_put", "turning"), [(0, 0), (1, 8 * 3 + 50)])
def test_kernels_that_share_a_memory_slow_each_others_blocks(is_put, turning, tmp_path):
    files = written(tmp_path / "h.c", SHARING_HOST), written(tmp_path / "s.c", SHARING_SLAVE)
    changes = FAST_WIRES | {"network.core_groups_per_chip": 4, "memory.bytes": "1GB"}
    machine = with_status(small_machine(1, 1, changes), "published")

    def cycles(others):
        result = swsim.run(swsim.CProgram(*files, arguments=[others, is_put]), machine=machine)
        (same,) = {spawn.cycles for spawn in result.spawns}
        return same

    alone = cycles(0)
    # Each of the 8 blocks takes 7 cycles for each rival, and not 4.
    assert [cycles(n) - alone for n in (1, 3)] == [8 * (7 * n - 4) + turning for n in (1, 3)]


def test_an_array_keeps_its_lines_while_others_are_used():
    """So the second put finds its line open, though nothing but the array has been kept."""
    target, source = np.zeros(16), np.zeros(16)

    async def kernel(cpe):
        taken = []
        for _ in range(2):
            start = cpe.now
            if cpe.id:
                await cpe.dma_get(source, cpe.ldm.alloc(16))
            else:
                await cpe.dma_put(cpe.ldm.alloc(16), target)
            taken.append(cpe.now - start)
            await cpe.sync()
        return taken

    result = run_small(kernel, rows=1, cols=2, changes=FAST_WIRES)
    assert result.value[0] == [110 + 4 + 3 + 50, 110 + 4 + 3]
