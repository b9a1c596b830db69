"""`--check` takes any right solution, and says what is wrong with the others.

The solutions in the docs are marked in test_course_text.py.
"""

import pytest

import hpga
from course import LESSONS, edited, saved, solution, starter
from hpga.lessons.starters.generation import SETTINGS
from swsim.lessons.attempts import check_solution

BUTTERFLY = """
import numpy as np

async def find_best(cpe, fitness):
    best = [fitness, cpe.id, 0, 0]
    for put, get, at in ((cpe.put_row, cpe.get_row, cpe.col), (cpe.put_col, cpe.get_col, cpe.row)):
        for bit in (1, 2, 4):
            await put(np.array(best, float), at ^ bit)
            best = min(best, list(np.frombuffer(await get())))
    return np.array(best[:2])
"""
COLUMN_FIRST = """
import numpy as np

async def shift(cpe, mine):
    if cpe.row < 7:
        await cpe.put_col(mine, cpe.row + 1)
    passing = await cpe.get_col() if cpe.row else None
    await cpe.sync()
    if cpe.row and cpe.col < 7:
        await cpe.put_row(passing, cpe.col + 1)
    if cpe.row and cpe.col:
        return np.frombuffer(await cpe.get_row(), np.uint8)
"""
ONE_WAY_AT_A_TIME = """
async def swap(cpe, put, get, at, packets):
    received = []
    for step in (1, -1):
        for packet in packets * (0 <= at + step < 8):
            await put(packet, at + step)
        for _ in packets * (0 <= at - step < 8):
            received.append(await get())
        await cpe.sync()
    return received

async def exchange(cpe, mine):
    above_and_below = await swap(cpe, cpe.put_col, cpe.get_col, cpe.row, mine)
    mine += above_and_below
    return {*above_and_below, *await swap(cpe, cpe.put_row, cpe.get_row, cpe.col, mine)}
"""
PLAIN_PUTS = """
async def spread(cpe, root, data):
    row, col = divmod(root, 8)
    if cpe.id != root:
        data = await (cpe.get_row() if cpe.row == row else cpe.get_col())
    for other in range(8):
        if cpe.id == root and other != col:
            await cpe.put_row(data, other)
        if cpe.row == row and other != row:
            await cpe.put_col(data, other)
    return data
"""
THROUGH_A_GLOBAL = """
SHARED = {}

async def shift(cpe, mine):
    SHARED[cpe.id] = mine
    await cpe.sync()
    return SHARED.get(cpe.id - 9)
"""
BY_THE_HELPER = """
import numpy as np
from swsim import reduce as merge

async def find_best(cpe, fitness):
    best = np.array([fitness, cpe.id])
    await merge(cpe, best, lambda one, other: min(one, other, key=tuple))
    return best
"""
WORK, PUTS = "    await cpe.compute(WORK_CYCLES)\n", "    for packet in packets:\n"
BY_HEADER = "packet.respos : packet.respos + packet.cva"


def solved(name, *edits):
    return name, edited(solution(name), *edits)


def begun(name, *edits):
    return name, edited(starter(name), *edits)


RIGHT = {
    "a bytearray": solved(
        "packet", "packet.data[: packet.cva]", "bytearray(packet.data)[: packet.cva]"
    ),
    "the sender works first": begun("streams", "*ends)\n" + WORK, "*ends)\n", PUTS, WORK + PUTS),
    "columns first": solved(
        "broadcast",
        *("root_row, _ =", "_, root_row =", "cpe.row", "cpe.col"),
        *("_row(", "_swap(", "_col(", "_row(", "_swap(", "_col("),
    ),
    "whole pieces, cut at the end": solved(
        "senders",
        *("bytearray(size_bytes)", "bytearray(size_bytes + 24)", "packet.cva", "24"),
        *("return texts", "return {src: bytes(text[:size_bytes]) for src, text in texts.items()}"),
    ),
    "the other corner": ("diagonals", COLUMN_FIRST),
    "one way at a time": ("deadlock", ONE_WAY_AT_A_TIME),
    "a butterfly": ("reduction", BUTTERFLY),
    "small tiles": solved("memory", "4096", "512"),
}

WRONG = {
    "1 starter": (*begun("packet"), "not exactly that text"),
    "1 strips zeros": (*solved("packet", "[: packet.cva]", ".rstrip(b'\\0')"), "ends in zeros"),
    "1 an id for a row": (*solved("packet", "to_row=row", "to_row=target"), "Illegal route"),
    "1 false header": (*solved("packet", "dst=target", "dst=col"), "dst=0, and should say 40"),
    "1 knows the text": (*solved("packet", "packet.data[: packet.cva]", "b'hello'"), "CPE 40"),
    "2 starter": (*begun("streams"), "takes 213 cycles"),
    "2 less work": (*begun("streams", "CYCLES = 100", "CYCLES = 50"), "did 50 of its 100"),
    "2 reversed": (*solved("streams", "return packets", "return packets[::-1]"), "in the order"),
    "2 no return": (*solved("streams", "return packets", "pass"), "returned None"),
    "2 too few gets": (*solved("streams", "range(count)", "range(12)"), "4 packets unread"),
    "3 starter": (*begun("broadcast"), "CPE 0 returned b''"),
    "3 knows the news": (*begun("broadcast", "return data", "return NEWS"), "not the root's data"),
    "3 one root": (*solved("broadcast", "divmod(root,", "divmod(ROOT,"), "root at CPE 0"),
    "3 plain puts": ("broadcast", PLAIN_PUTS, "The limit is 28"),
    "4 starter": (*begun("senders"), "text of CPE 0"),
    "4 appends": (
        *solved("senders", "bytearray(size_bytes)", "bytearray()", BY_HEADER, "size_bytes:"),
        "out of order",
    ),
    "4 keeps the padding": (*solved("senders", "packet.cva", "24"), "72 bytes, not 60"),
    "4 two senders only": (*solved("senders", "len(senders)", "2"), "senders [7, 0, 4]"),
    "4 a list": (*solved("senders", "return texts", "return [*texts]"), "not a dict"),
    "5 starter": (*begun("diagonals"), "CPE 10 returned None"),
    "5 sends its own": (*solved("diagonals", "put_col(passing", "put_col(mine"), "bytes of CPE 0"),
    "5 misses an edge": (*solved("diagonals", "cpe.row > 0 and ", ""), "Deadlock"),
    "5 no await": (*solved("diagonals", "await cpe.put_col", "cpe.put_col"), "Forgotten await"),
    "5 through a global": ("diagonals", THROUGH_A_GLOBAL, "CPE 9 returned None"),
    "6 starter": (*begun("deadlock"), "Cycle of waits"),
    "6 fewer packets": (*begun("deadlock", "PACKETS = 12", "PACKETS = 1"), "Cycle of waits"),
    "6 no diagonals": (
        *solved("deadlock", "mine + beside", "mine"),
        "CPE 0 lacks 1 packet of its neighbour, CPE 9",
    ),
    "6 its own too": (*solved("deadlock", "beside + await", "mine + beside + await"), "too many"),
    "7 starter": (*begun("reduction"), "CPE 1 returned"),
    "7 ignores ties": (
        *solved(
            "reduction",
            "best = min(best, BEST.unpack(await cpe.get_col()))",
            "best = min(BEST.unpack(await cpe.get_col()), best, key=lambda pair: pair[0])",
        ),
        "CPE 22 and CPE 41 and CPE 47",
    ),
    "7 forgets a row": ("reduction", edited(BUTTERFLY, "(1, 2, 4)", "(1, 2)"), "CPE 0 returned"),
    "7 too slow": ("reduction", edited(BUTTERFLY, "(1, 2, 4)", "(1, 2, 4) * 2"), "120 cycles"),
    "7 the helper": ("reduction", BY_THE_HELPER, "swsim.reduce does the exercise for you"),
    "8 starter": (*begun("memory"), f"takes {10_000 * 177:,} cycles"),
    "8 one tile": (*solved("memory", "4096", "10_000"), "LDM overflow"),
    "8 tiny tiles": (*solved("memory", "4096", "64"), "The limit is 30,000"),
    "8 stale tail": (*solved("memory", "tile[: len(part)].sum()", "tile.sum()"), "returned"),
    "8 reads for free": (
        *begun("memory", "await cpe.load(table, index)", "table[index]"),
        "Only 0 bytes were fetched",
    ),
    "9 through memory": (*begun("generation", '"registers"', '"memory"'), "The limit is"),
    "9 fewer genes": (*begun("generation", '"dim": 20', '"dim": 2'), "Keep 'dim': 20"),
    "9 fewer bits": (*begun("generation", '"dim"', '"bits_per_gene": 2, "dim"'), "differs"),
    "9 faster chip": (
        *solved("generation", '"dim"', '"machine.regbus.latency_cycles": 1, "dim"'),
        "another machine",
    ),
    "9 misspelt": (*solved("generation", '"packed"', '"pack"'), "packed"),
    "9 another lesson": ("generation", starter("packet"), "`SETTINGS`"),
    "another lesson": ("memory", starter("packet"), "`async def add_up(cpe, table)`"),
    "other parameters": (*solved("diagonals", "mine: bytes", "mine, more"), "shift(cpe, mine)"),
    "exits": ("packet", "raise SystemExit", "packet.py:1: raise SystemExit"),
    "loops as it loads": ("packet", "while True: pass", "packet.py:1: while True: pass"),
    "loops in no time": (
        "diagonals",
        "async def shift(cpe, mine):\n while 1: pass",
        "never to end",
    ),
}


@pytest.mark.parametrize(("name", "source"), RIGHT.values(), ids=RIGHT)
def test_other_right_solutions_pass(name, source, tmp_path):
    verdict = check_solution(LESSONS[name], saved(tmp_path, name, source))
    assert verdict.error is None, verdict.message


@pytest.mark.parametrize(("name", "source", "reason"), WRONG.values(), ids=WRONG)
def test_a_wrong_solution_is_told_why(name, source, reason, tmp_path):
    verdict = check_solution(LESSONS[name], saved(tmp_path, name, source))
    assert verdict.error is not None
    assert reason in verdict.message


def test_the_last_lessons_starter_is_too_slow_and_packing_the_bits_is_enough(tmp_path):
    def marked(source):
        return check_solution(LESSONS["generation"], saved(tmp_path, "generation", source))

    cycles = hpga.run(set=SETTINGS).cycles.by_phase["exchange"]
    too_slow = marked(starter("generation"))
    assert too_slow.error is not None
    assert f"takes {cycles:,} cycles. The limit is {cycles * 4 // 5:,}." in too_slow.message
    assert marked(solution("generation")).error is None
