"""Answers that students might give. A wrong one comes with words that its mark must have."""

from course import begun, edited, solution, solved, starter

LATE = "It works in the usual timing"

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
    return (*above_and_below, *await swap(cpe, cpe.put_row, cpe.get_row, cpe.col, mine))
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
COUNTING_BY_SENDER = """
import swsim

async def receive(cpe, senders, size_bytes):
    pieces, missing = {sender: {} for sender in senders}, len(senders) * size_bytes
    while missing:
        packet = swsim.Packet.unpack(await cpe.get_row())
        print(packet.src, packet.data.decode())
        pieces[packet.src][packet.respos] = packet.data[: packet.cva]
        missing -= packet.cva
    return {src: b"".join(own[at] for at in sorted(own)) for src, own in pieces.items()}
"""
IN_BATCHES = """
async def swap(cpe, put, get, at, packets):
    received = []
    for step in (1, -1):
        for first in range(0, len(packets), 3):
            batch = packets[first : first + 3]
            for packet in batch if 0 <= at + step < 8 else []:
                await put(packet, at + step)
            for _ in batch if 0 <= at - step < 8 else []:
                received.append(await get())
        await cpe.sync()
    return received

async def exchange(cpe, mine):
    beside = await swap(cpe, cpe.put_row, cpe.get_row, cpe.col, mine)
    return beside + await swap(cpe, cpe.put_col, cpe.get_col, cpe.row, mine + beside)
"""
EVERY_BATCH = "range(0, len(packets), 3)"
BY_BROADCASTS = """
import struct

async def find_best(cpe, fitness):
    best = fitness, cpe.id
    if cpe.row:
        await cpe.put_col(struct.pack("<fi24x", *best), 0)
        return list(struct.unpack("<fi24x", await cpe.get_col()))
    best = min([best] + [struct.unpack("<fi24x", await cpe.get_col()) for _ in range(7)])
    for bit in (1, 2, 4):
        await cpe.put_row(struct.pack("<fi24x", *best), cpe.col ^ bit)
        best = min(best, struct.unpack("<fi24x", await cpe.get_row()))
    await cpe.broadcast_col(struct.pack("<fi24x", *best))
    return best
"""
TWO_TILES = """
import numpy as np

async def add_up(cpe, table):
    tiles, total = cpe.ldm.alloc((2, 2000)), 0
    parts = np.array_split(table, -(-len(table) // 2000))
    coming = cpe.dma_get(parts[0], tiles[0, : len(parts[0])])
    for number, part in enumerate(parts):
        await coming
        for later in parts[number + 1 : number + 2]:
            coming = cpe.dma_get(later, tiles[1 - number % 2, : len(later)])
        total += np.sum(tiles[number % 2, : len(part)])
    return total
"""
ALL_EIGHT = """
import struct

async def shift(cpe, put, get, at, packets):
    came = []
    for step in (1, -1):
        for packet in packets if 0 <= at + step < 8 else []:
            await put(packet, at + step)
        if 0 <= at - step < 8:
            came.append([await get() for _ in packets])
        await cpe.sync()
    return came

async def choose_mate(cpe, bits, fitness):
    number = int("".join(map(str, bits)), 2).to_bytes(len(bits) // 8 + 1, "big")
    raw = number + struct.pack("<dB", fitness, cpe.id)
    raw = raw.rjust(-(-len(raw) // 32) * 32, b"\\0")
    own = [raw[first : first + 32] for first in range(0, len(raw), 32)]
    def rank(packets):
        return struct.unpack("<dB", packets[-1][-9:])
    upright = await shift(cpe, cpe.put_col, cpe.get_col, cpe.row, own)
    beside = await shift(cpe, cpe.put_row, cpe.get_row, cpe.col, min([own, *upright], key=rank))
    number = int.from_bytes(b"".join(min(upright + beside, key=rank))[:-9], "big")
    return bytearray(map(int, f"{number:0{len(bits)}b}"))
"""
# The program of lesson 9 as it was first released, when the exercise was to change its settings.
ONLY_SETTINGS = """
SETTINGS = {
    "problem": "cec2013:1",
    "dim": 20,
    "islands": 2,
    "generations": 1,
    "neighborhood": "moore",
    "exchange": "registers",
    "wire": "packed",
}

def show(result):
    print(result.cycles.by_phase)
"""
ONE_PACKET_AT_A_TIME = """
#include <slave.h>

long exchange(const void *mine, long count, doublev4 *received) {
    int me = athread_get_id(-1), row = me / 8, col = me % 8;
    doublev4 *next = received, packet;
    for (int i = 0; i < count; i++) {
        doublev4 three[3];
        int have = 1;
        simd_load(three[0], (double *)mine + 4 * i);
        if (row > 0) simd_putc(three[0], row - 1);
        if (row < 7) simd_putc(three[0], row + 1);
        for (int n = (row > 0) + (row < 7); n; n--) *next++ = three[have++] = simd_getc(packet);
        if (me == 9) printf("at %ld\\n", (long)RTC());
        for (int j = 0; j < have; j++) {
            if (col > 0) simd_putr(three[j], col - 1);
            if (col < 7) simd_putr(three[j], col + 1);
        }
        for (int n = have * ((col > 0) + (col < 7)); n; n--) *next++ = simd_getr(packet);
        athread_syn(ARRAY_SCOPE, 0xffff);
    }
    return next - received;
}
"""
THROUGH_MAIN_MEMORY = """
#include <slave.h>

int256 shared[64][75];

int exchange(const int256 *mine, int count, int256 *received) {
    int total = 0;
    for (int i = 0; i < count; i++) shared[_MYID][i] = mine[i];
    athread_syn(ARRAY_SCOPE, 0xffff);
    for (int cpe = 0; cpe < 64; cpe++)
        if (cpe != _MYID && abs(cpe / 8 - _ROW) < 2 && abs(cpe % 8 - _COL) < 2)
            for (int i = 0; i < count; i++) received[total++] = shared[cpe][i];
    return total;
}
"""
PACKED = "np.packbits(np.frombuffer(bits, np.uint8)).tobytes()"
UNPACKED = "np.unpackbits(np.frombuffer(packed, np.uint8), count=len(bits))"
BETWEEN_SHIFTS = '    await cpe.sync("row")\n'
COLLECT = solution("luck")[solution("luck").index("    if cpe.row > 0:") :].partition("\n\n")[0]
LUCKY_COLLECT = starter("luck")[starter("luck").index("    if cpe.row > 0:") :].partition("\n\n")[0]
UP_A_CHAIN = """
    below = [await cpe.get_col() for _ in range(7 - cpe.row)]
    for packet in [report, *below] if cpe.row else []:
        await cpe.put_col(packet, cpe.row - 1)
    return [report, *below]
"""
IN_TURNS = """
    reports = [report]
    for row in range(1, 8):
        if cpe.row == row:
            await cpe.put_col(report, 0)
        if cpe.row == 0:
            reports.append(await cpe.get_col())
        await cpe.sync("col")
    return reports
"""
WITH_HEADERS = """
    for half in (0, 16) if cpe.row else ():
        await cpe.put_col(bytes([cpe.row, half]).ljust(16) + report[half : half + 16], 0)
    if cpe.row == 0:
        halves = sorted([await cpe.get_col() for _ in range(14)])
        return [report] + [one[16:] + two[16:] for one, two in zip(halves[::2], halves[1::2])]
"""


def loop(*steps):
    """Lesson 11 with this loop. "L3" loads vector 3, "M3" multiplies it, and the rest stand."""

    def line(step):
        if step[0] == "L":
            return f"vldd ${18 + int(step[1]) % 8}, {32 * int(step[1])}($16)"
        if step[0] == "M":
            return "vmad ${0}, ${0}, ${1}, ${1}".format(18 + int(step[1]), step[1])
        return step

    source = starter("pipeline")
    old = source[source.index("turn:\n") : source.index("    # Add up")]
    return begun("pipeline", old, "".join(f"    {line(step)}\n" for step in steps))


def settings(*edits):
    return "generation", edited(ONLY_SETTINGS, *edits)


def batches(*edits):
    return "deadlock", edited(IN_BATCHES, *edits)


def words(text):
    return text.split()


LOADS, PRODUCTS = words("L0 L1 L2 L3 L4 L5 L6 L7"), words("M0 M1 M2 M3 M4 M5 M6 M7")
PAIRED = words("L0 L1 L2 L3 L4 M0 L5 M1 L6 M2 L7 M3")
ADD, SUB, BRANCH = "addl $16, 256, $16", "subl $17, 32, $17", "bgt $17, turn"
# Each load follows the product that frees its register, and fetches for the next turn.
AHEAD = (*LOADS, "turn:", ADD, *(x for pair in zip(PRODUCTS, LOADS, strict=True) for x in pair))


RIGHT = {
    "1 a bytearray": solved(
        "packet", "packet.data[: packet.cva]", "bytearray(packet.data)[: packet.cva]"
    ),
    "2 the sender works first": begun("streams", "*ends)\n" + WORK, "*ends)\n", PUTS, WORK + PUTS),
    "3 columns first": solved(
        "broadcast",
        *("root_row, _ =", "_, root_row =", "cpe.row", "cpe.col"),
        *("_row(", "_swap(", "_col(", "_row(", "_swap(", "_col("),
    ),
    "4 whole pieces, cut at the end": solved(
        "senders",
        *("bytearray(size_bytes)", "bytearray(size_bytes + 24)", "packet.cva", "24"),
        *("return texts", "return {src: bytes(text[:size_bytes]) for src, text in texts.items()}"),
    ),
    "5 the other corner": ("diagonals", COLUMN_FIRST),
    "6 one way at a time": ("deadlock", ONE_WAY_AT_A_TIME),
    "7 a butterfly": ("reduction", BUTTERFLY),
    "8 small tiles": solved("memory", "4096", "512"),
    "1 by the columns": solved(
        "packet", "source // cpe.cols == row", "source % cpe.cols != col", "cva=", "cvb=7, cva="
    ),
    "1 packs and prints": solved(
        "packet",
        *("(packet, to_", "(packet.pack(), to_"),
        *("return packet.data", "print(packet.data.decode())\n        return packet.data"),
    ),
    "2 knows the count": solved("streams", "range(count)", "range(PACKETS)"),
    "2 works in two parts": solved(
        "streams",
        *("    packets = []\n", "    packets = []\n    await cpe.compute(5)\n"),
        *(WORK + "    return packets", "    await cpe.compute(95)\n    return tuple(packets)"),
    ),
    "3 knows the root by its data": solved("broadcast", "if cpe.id == root:", "if data:"),
    "3 a Packet": solved("broadcast", "return data", "return swsim.Packet.unpack(data)"),
    "4 counts bytes, and prints": ("senders", COUNTING_BY_SENDER),
    "4 a key for every column": solved(
        "senders", "for sender in senders", "for sender in range(8)"
    ),
    "5 its own at the edge": solved("diagonals", "return None", "return mine"),
    "5 sends more than it must": solved(
        "diagonals",
        *("has_row_below and ", ""),
        *("await cpe.put_col(", "if has_row_below: await cpe.put_col("),
    ),
    "6 batches of three": batches(),
    "6 sorted, as an array": batches(
        *("return beside + await", "return as_array(beside + await", "mine + beside)"),
        "mine + beside))\n\nimport numpy as np\n"
        "def as_array(packets): return np.array([list(x) for x in sorted(packets)], np.uint8)",
    ),
    "7 columns first, in float32": ("reduction", BY_BROADCASTS),
    "7 starts from infinity": solved(
        "reduction", "(fitness, cpe.id)", "min((float('inf'), 64), (fitness, cpe.id))"
    ),
    "7 the first to come wins a tie": solved(
        "reduction",
        *("min(best, BEST.unpack(await cpe.get_row()))", "first(best, await cpe.get_row())"),
        *(
            "best = (fitness, cpe.id)",
            "best = (fitness, cpe.id)\n"
            "    first = lambda one, raw: min(one, BEST.unpack(raw), key=lambda x: x[0])",
        ),
    ),
    "8 two tiles at once": ("memory", TWO_TILES),
    "8 value by value": solved(
        "memory",
        "total += tile[: len(part)].sum()",
        "for x in tile[: len(part)]:\n            x = float(x)\n            total += x",
    ),
    "7 starts from a huge number": solved(
        "reduction", "(fitness, cpe.id)", "min((1e18, 0), (fitness, cpe.id))"
    ),
    "8 the tail by loads": solved(
        "memory",
        "        await cpe.dma_get(part",
        "        if len(part) < 4:\n"
        "            return total + sum([await cpe.load(part, at) for at in range(len(part))])\n"
        "        await cpe.dma_get(part",
    ),
    "9 whole numbers, columns first": ("generation", ALL_EIGHT),
    "9 an array": solved("generation", "len(bits)).tobytes()", "len(bits))"),
    "9 as first released": settings(),
    "10 a packet at a time, and prints": ("exchange", ONE_PACKET_AT_A_TIME),
    "10 all puts, then all gets": solved(
        "exchange",
        "        if (receives)",
        "    }\n    for (int i = 0; i < count; i++) {\nif (receives)",
    ),
    "11 the counting last": loop("turn:", *PAIRED, ADD, "M4", SUB, "M5", "M6", "M7", BRANCH),
    "11 loads a turn ahead": loop(*AHEAD, SUB, BRANCH),
    "11 other registers": solved("pipeline", "$25", "$8", "$24", "$27", "bgt", "bne"),
    "12 up a chain": solved("luck", COLLECT, UP_A_CHAIN),
    "12 in turns": solved("luck", COLLECT, IN_TURNS, 'sync("row")', "sync()"),
    "12 prints as it goes": solved(
        "luck", "    return received", "    print(cpe.id)\n    return received"
    ),
}

WRONG = {
    "1 starter": (*begun("packet"), "24 bytes, not 5: the rest is padding"),
    "1 strips zeros": (*solved("packet", "[: packet.cva]", ".rstrip(b'\\0')"), "ends in zeros"),
    "1 an id for a row": (*solved("packet", "to_row=row", "to_row=target"), "Illegal route"),
    "1 false header": (*solved("packet", "dst=target", "dst=col"), "dst=0, and should say 40"),
    "1 knows the text": (*solved("packet", "packet.data[: packet.cva]", "b'hello'"), "CPE 40"),
    "2 starter": (*begun("streams"), "takes 213 cycles"),
    "2 less work": (*begun("streams", "CYCLES = 100", "CYCLES = 50"), "did 50 of its 100"),
    "2 reversed": (
        *solved("streams", "return packets", "return packets[::-1]"),
        "right packets, but not in the order",
    ),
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
    "4 keeps the padding": (
        *solved("senders", "packet.cva", "24"),
        "72 bytes, not 60: the rest is padding",
    ),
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
    "another lesson": ("memory", starter("packet"), "`async def add_up(cpe, table)`"),
    "other parameters": (*solved("diagonals", "mine: bytes", "mine, more"), "shift(cpe, mine)"),
    "exits": ("packet", "raise SystemExit", "packet.py:1: raise SystemExit"),
    "loops as it loads": ("packet", "while True: pass", "packet.py:1: while True: pass"),
    "loops in no time": (
        "diagonals",
        "async def shift(cpe, mine):\n while 1: pass",
        "never to end",
    ),
    "1 false respos": (*solved("packet", "respos=0", "respos=99"), "respos=99, and should say 0"),
    "1 the length as respos": (*solved("packet", "respos=0", "respos=len(text)"), "respos=5"),
    "1 ends swapped": (
        *solved("packet", "src=source, dst=target", "src=target, dst=source"),
        "src=1",
    ),
    "1 a column as src": (*solved("packet", "src=source", "src=cpe.col"), "should say 61"),
    "1 near means a row": (
        *solved("packet", "source // cpe.cols == row", "abs(source - target) <= 8"),
        "Illegal route",
    ),
    "1 strips spaces": (*solved("packet", "packet.cva]", "packet.cva].strip()"), "8 bytes, not 10"),
    "1 a str": (*solved("packet", "packet.cva]", "packet.cva].decode()"), "Its type is str"),
    "1 the Packet": (*solved("packet", ".data[: packet.cva]", ""), "a whole Packet"),
    "1 numbers": (
        *solved("packet", "packet.data[: packet.cva]", "[*packet.data[:packet.cva]]"),
        "`bytes(",
    ),
    "1 backwards": (
        *solved("packet", "data=text", "data=text[::-1]", "packet.cva]", "packet.cva][::-1]"),
        "valid data is b'olleh'",
    ),
    "2 drops repeats": (
        *solved("streams", "return packets", "return [*dict.fromkeys(packets)]"),
        "packets, not 16",
    ),
    "2 drops zeros": (
        *solved("streams", "return packets", "return filter(any, packets)"),
        "not 16",
    ),
    "2 sorted": (*solved("streams", "return packets", "return sorted(packets)"), "in the order"),
    "2 joined": (
        *solved("streams", "return packets", "return b''.join(packets)"),
        "run of 512 bytes",
    ),
    "2 as hex": (
        *solved("streams", "return packets", "return [x.hex() for x in packets]"),
        "type is str",
    ),
    "2 only the data": (
        *solved("streams", "get_row())", "get_row()); packets[-1] = packets[-1][:24]"),
        "24 bytes, not 32",
    ),
    "2 no work": (*solved("streams", WORK + "    return", "    return"), "CPE 1 did 0 of its 100"),
    "2 the wrong bus": (*solved("streams", "get_row", "get_col"), "Deadlock"),
    "3 strips zeros": (*solved("broadcast", "return data", "return data.rstrip(b'\\0')"), "not 32"),
    "3 zeros mean nothing": (
        *solved("broadcast", "if cpe.id == root:", "if any(data):"),
        "all zeros",
    ),
    "3 the column for the row": (
        *solved("broadcast", "root_row, _ =", "_, root_row ="),
        "Deadlock",
    ),
    "3 forgets the root's column": (
        *solved(
            "broadcast",
            "    if cpe.row == root_row:",
            "    if cpe.id == root: pass\n    elif cpe.row == root_row:",
        ),
        "Deadlock",
    ),
    "3 a barrier": (
        *solved("broadcast", "return data", "await cpe.sync(); return data"),
        "limit is 28",
    ),
    "3 a str": (*solved("broadcast", "return data", "return data.hex()"), "Its type is str"),
    "3 returns the get": (
        *solved("broadcast", "data = await cpe.get_col()", "return cpe.get_col()"),
        "Forgotten await",
    ),
    "4 a str": (
        *solved("senders", "return texts", "return {src: x.decode() for src, x in texts.items()}"),
        "Its type is str, and bytes are wanted",
    ),
    "4 pieces": ("senders", edited(COUNTING_BY_SENDER, 'b"".join(', "list("), "join(pieces)"),
    "4 names for keys": (
        "senders",
        edited(COUNTING_BY_SENDER, "{src:", "{str(src):"),
        "keys are ['0', '2']",
    ),
    "4 strips zeros": (
        *solved("senders", "packet.data[: packet.cva]", "packet.data.rstrip(b'\\0')"),
        "not what it sent",
    ),
    "4 sorts offsets as text": (
        "senders",
        edited(COUNTING_BY_SENDER, "sorted(own)", "sorted(own, key=str)"),
        "is wrong from byte",
    ),
    "4 drops equal pieces": (
        "senders",
        edited(
            COUNTING_BY_SENDER,
            "own[at] for at in sorted(own)",
            "{own[at]: 0 for at in sorted(own)}",
        ),
        "equal pieces",
    ),
    "4 rounds down": (*solved("senders", "math.ceil", "int"), "senders.py:"),
    "4 one too many": (
        *solved("senders", "math.ceil(size_bytes / 24)", "(size_bytes // 24 + 1)"),
        "96 bytes",
    ),
    "4 the wrong bus": (*solved("senders", "get_row", "get_col"), "Deadlock"),
    "4 no gets": (
        "senders",
        "async def receive(cpe, senders, size):\n    return {}",
        "senders.py:2: return {}",
    ),
    "4 the last piece ends it": (
        "senders",
        edited(
            COUNTING_BY_SENDER, "missing -= packet.cva", "missing -= size_bytes * (packet.cva < 24)"
        ),
        "out of order",
    ),
    "5 zeros mean nothing": (
        *solved(
            "diagonals",
            "return await cpe.get_col()",
            "return x if any(x := await cpe.get_col()) else None",
        ),
        "zeros",
    ),
    "5 only the data": (
        *solved("diagonals", "await cpe.get_col()", "(await cpe.get_col())[:24]"),
        "24 bytes, not 32",
    ),
    "5 a str": (
        *solved("diagonals", "await cpe.get_col()", "str(await cpe.get_col())"),
        "type is str",
    ),
    "5 takes turns": (
        *solved(
            "diagonals",
            "    has_row_below =",
            "    await cpe.compute(9 * cpe.row)\n    has_row_below =",
        ),
        "limit is 60",
    ),
    "5 returns a call": (
        "diagonals",
        solution("diagonals").replace("def shift", "def real")
        + "async def shift(cpe, mine): return real(cpe, mine)",
        "Forgotten await",
    ),
    **{
        f"6 drops the rest of batches of {size}": (
            *batches(
                *(EVERY_BATCH, f"range(0, max(1, len(packets) // {size} * {size}), {size})"),
                *("first + 3", f"first + {size}"),
            ),
            "lacks",
        )
        for size in (2, 3, 5, 15, 25)
    },
    "6 drops the rest unless all is small": (
        *batches(EVERY_BATCH, "range(0, len(packets) - 2 * (len(packets) > 6), 3)"),
        "lacks",
    ),
    "6 a set": (
        *solved(
            "deadlock",
            "return beside + await",
            "return set(beside) | set(await",
            "mine + beside)",
            "mine + beside))",
        ),
        "Equal packets all count",
    ),
    "6 drops repeats": (
        *batches("return received", "return [*dict.fromkeys(received)]"),
        "with repeats",
    ),
    "6 drops zeros": (
        *batches(
            "return beside + await",
            "return filter(any, beside + await",
            "mine + beside)",
            "mine + beside))",
        ),
        "zeros",
    ),
    "6 at most 64": (*batches("mine):\n", "mine):\n    mine = mine[:64]\n"), "75 packets a CPE"),
    "6 gets first": (
        *solved(
            "deadlock",
            "    for packet in packets:\n",
            "    await get()\n    for packet in packets:\n",
        ),
        "Deadlock",
    ),
    "6 keeps the puts": (
        *solved(
            "deadlock",
            "await put(packet, place)",
            "received.append(await put(packet, place))",
            "mine + beside)",
            "mine)",
        ),
        "A put gives None",
    ),
    "6 lists in a list": (
        *solved("deadlock", "return beside + await", "return [beside] + await"),
        "type is list",
    ),
    "6 a str": (
        *solved("deadlock", "return beside +", "return [*map(str, beside)] +"),
        "type is str",
    ),
    "6 no barrier": (*batches("        await cpe.sync()\n", ""), LATE),
    "6 no barrier on the rows": (
        *batches("await cpe.sync()", "if put == cpe.put_col: await cpe.sync('col')"),
        LATE,
    ),
    "7 the highest": (*solved("reduction", "min(", "max("), "CPE 0 returned"),
    "7 starts from a billion": (
        *solved("reduction", "(fitness, cpe.id)", "min((1e9, 0), (fitness, cpe.id))"),
        "(1000000000.0, 0)",
    ),
    "7 zero means none": (
        *solved("reduction", "(fitness, cpe.id)", "(fitness or float('inf'), cpe.id)"),
        "fitness, 0,",
    ),
    "7 by magnitude": (
        *solved("reduction", "(fitness, cpe.id)", "(abs(fitness), cpe.id)"),
        "returned",
    ),
    "7 swapped": (
        "reduction",
        edited(BUTTERFLY, "best[:2]", "best[1::-1]"),
        "The fitness comes first",
    ),
    "7 only the fitness": (
        "reduction",
        edited(BUTTERFLY, "np.array(best[:2])", "best[0]"),
        "a pair of numbers",
    ),
    "7 still packed": (*solved("reduction", "return BEST.unpack(", "return ("), "still bytes"),
    "8 adds up the table": (
        *solved("memory", "tile[: len(part)].sum()", "part.sum()"),
        "not made from what was fetched",
    ),
    "8 drops the tail": (
        *solved("memory", "0, len(table),", "0, len(table) - TILE_VALUES + 1,"),
        "returned",
    ),
    "8 whole numbers": (
        *solved("memory", "tile[: len(part)].sum()", "tile[: len(part)].astype(int).sum()"),
        "returned",
    ),
    "8 the tail by remainder": (
        *solved(
            "memory",
            "+= tile[: len(part)]",
            "+= tile[: len(table) % 4096 if first + 4096 >= len(table) else None]",
        ),
        "16,384 values",
    ),
    "8 a tile each time": (
        *solved(
            "memory", "        part =", "        tile = cpe.ldm.alloc(TILE_VALUES)\n        part ="
        ),
        "LDM overflow",
    ),
    "8 an eighth at a time": (
        *solved(
            "memory",
            "    total, tile =",
            "    TILE_VALUES = len(table) // 8 + 1\n    total, tile =",
        ),
        "LDM overflow",
    ),
    "8 a str": (*solved("memory", "return total", "return str(total)"), "of type str"),
    "8 no await": (*solved("memory", "await cpe.dma_get(part", "cpe.dma_get(part"), "memory.py:"),
    "9 starter": (*begun("generation"), "CPE 0 returned its own bits"),
    "9 only the settings changed": (
        *begun("generation", '"byte-per-bit"', '"packed"'),
        "its own bits",
    ),
    "9 a byte for each bit": (
        *solved("generation", PACKED, "bits", UNPACKED + ".tobytes()", "packed"),
        "limit is 500",
    ),
    "9 counts itself": (
        *solved("generation", "min(beside +", "min([own] + beside +"),
        "its own bits",
    ),
    "9 no diagonals": (*solved("generation", "min([own, *beside])", "own"), "'s bits, not those"),
    "9 keeps the padding": (*solved("generation", ", count=len(bits)", ""), "24 bytes, not 18"),
    "9 still packed": (
        *solved("generation", UNPACKED + ".tobytes()", "packed"),
        "45 bytes, not 360",
    ),
    "9 wide numbers": (
        *solved("generation", "len(bits)).tobytes()", "len(bits)).astype('i8')"),
        "array of int64",
    ),
    "9 a str": (
        *solved("generation", "len(bits)).tobytes()", "len(bits)).tobytes().hex()"),
        "type is str",
    ),
    "9 float32": (*solved("generation", '"<dB"', '"<fB"'), "close fitnesses"),
    "9 ignores ties": (*solved("generation", "fitness, cpe.id, np", "fitness, 0, np"), "many ties"),
    "9 no barrier": (*solved("generation", "        await cpe.sync(scope)\n", ""), LATE),
    "9 another lesson": ("generation", starter("packet"), "`async def choose_mate("),
    "9 settings as they were": (*settings('"packed"', '"byte-per-bit"'), "The limit is"),
    "9 through memory": (
        *settings('"packed"', '"byte-per-bit"', '"registers"', '"memory"'),
        "The limit is",
    ),
    "9 fewer genes": (*settings('"dim": 20', '"dim": 2'), "Keep 'dim': 20"),
    "9 fewer bits": (*settings('"dim"', '"bits_per_gene": 2, "dim"'), "differs"),
    "9 faster chip": (
        *settings('"dim"', '"machine.regbus.latency_cycles": 1, "dim"'),
        "another machine",
    ),
    "9 misspelt": (*settings('"packed"', '"pack"'), "packed"),
    "10 starter": (*begun("exchange"), "CPE 0 lacks 1 packet of its neighbour, CPE 8"),
    "10 no diagonals": (
        *solved("exchange", "(received, beside,", "(received, 0,"),
        "neighbour, CPE 9",
    ),
    "10 relays too much": (
        *solved("exchange", "(received, beside,", "(received, total,"),
        "Deadlock",
    ),
    "10 the wrong bus": (*solved("exchange", "simd_getc", "simd_getr"), "Deadlock"),
    "10 the wrong barrier": (*solved("exchange", "COL_SCOPE", "ROW_SCOPE"), LATE),
    "10 no barrier on the rows": (*solved("exchange", "athread_syn(ROW_SCOPE, 0xff);", ""), LATE),
    "10 through main memory": ("exchange", THROUGH_MAIN_MEMORY, "got 0 from the buses"),
    "10 off the mesh": (*solved("exchange", "0 <= to && ", ""), "exchange.c:"),
    "10 knows the count": (*solved("exchange", "i < count", "i < PACKETS"), "wrote past the end"),
    "10 in pairs": (
        *solved("exchange", "i < count", "i < (count > 2 ? count / 2 * 2 : count)"),
        "lacks",
    ),
    "10 counts bytes": (
        *solved("exchange", "return total;", "return 32 * total;"),
        "returned 96, which is not",
    ),
    "10 returns nothing": (
        *solved(
            "exchange",
            "int exchange(",
            "void exchange(",
            "return total;",
            "",
            "int total = exchange(",
            "int total = 0; exchange(",
        ),
        "should export `int exchange(",
    ),
    "10 static": (*solved("exchange", "int exchange(", "static int exchange("), "should export"),
    "10 a missing get": (*solved("exchange", "= simd_getc(received[i])", "= packets[i]"), "unread"),
    "10 a null pointer": (
        *solved("exchange", "int beside = total;", "int beside = *(volatile int *)0;"),
        "Bad access",
    ),
    "10 never ends": (
        *solved(
            "exchange", "int beside = total;", "volatile int beside = 0; while (beside++ >= 0) {}"
        ),
        "Over budget",
    ),
    "10 no semicolon": (*solved("exchange", "beside = total;", "beside = total"), "exchange.c:"),
    "11 starter": (*begun("pipeline"), "takes 5,036 cycles"),
    "11 all loads first": (*loop("turn:", SUB, *LOADS, ADD, *PRODUCTS, BRANCH), "limit is 2,200"),
    "11 one sum": (
        *solved(
            "pipeline",
            *(x for n in range(1, 8) for x in (f"${18 + n}, ${n}, ${n}", f"${18 + n}, $0, $0")),
        ),
        "limit is",
    ),
    "11 advances too soon": (*loop("turn:", ADD, SUB, *PAIRED, *PRODUCTS[4:], BRANCH), "returned"),
    "11 drops a product": (*loop("turn:", SUB, *PAIRED, ADD, "M4", "M5", "M6", BRANCH), "returned"),
    "11 a product before its load": (*loop(*AHEAD[8:], SUB, BRANCH), "returned"),
    "11 a turn too many": (*solved("pipeline", "bgt", "bge"), "returned"),
    "11 two turns at once": (
        *loop("turn:", *[SUB, *PAIRED, ADD, *PRODUCTS[4:]] * 2, BRANCH),
        "32 values",
    ),
    "11 knows the count": (*solved("pipeline", "turn:", "ldi $17, 4096($31)\nturn:"), "32 values"),
    "11 does not clear": (*solved("pipeline", "; vfmov $31, $3", ""), "second call"),
    "11 squares in place": (
        *solved("pipeline", "    ret", "    vstd $0, -32($16)\n    ret"),
        "wrote to `x`",
    ),
    "11 never ends": (
        *solved("pipeline", "subl $17, 32, $17", "addl $17, 1, $17", "addl $16, 256, $16", "nop"),
        "Over budget",
    ),
    "11 runs off the LDM": (*solved("pipeline", "subl $17, 32, $17", "nop"), "pipeline.S:"),
    "11 no such instruction": (*solved("pipeline", "vmad $23", "vmadd $23"), "pipeline.S:"),
    "11 not exported": (*solved("pipeline", ".globl sphere", ""), "should export `double sphere("),
    "12 starter": (*begun("luck"), LATE),
    "12 mends only the rows": (*solved("luck", COLLECT, LUCKY_COLLECT), "`collect` returned"),
    "12 mends only the columns": (*solved("luck", BETWEEN_SHIFTS, ""), LATE),
    "12 a pause": (*solved("luck", BETWEEN_SHIFTS, "    await cpe.compute(100)\n"), LATE),
    "12 the wrong barrier": (*solved("luck", 'sync("row")', 'sync("col")'), LATE),
    "12 a barrier too soon": (
        *begun("luck", "    from_left = ", "    await cpe.sync()\n    from_left = "),
        LATE,
    ),
    "12 a barrier only for many": (
        *solved("luck", BETWEEN_SHIFTS, "    if len(mine) > 10: await cpe.sync()\n"),
        LATE,
    ),
    "12 a barrier at each packet": (
        *solved("luck", "    return received", "        await cpe.sync()\n    return received"),
        "limit is 600",
    ),
    "12 races without harm": (*solved("luck", COLLECT, WITH_HEADERS), "no proof"),
    "12 sorts the reports": (
        *solved("luck", "return reports", "return sorted(reports)"),
        "right packets, but not",
    ),
    "12 sides swapped": (
        *solved("luck", "return from_left, from_right", "return from_right, from_left"),
        "from the left",
    ),
    "12 one list": (
        *solved("luck", "return from_left, from_right", "return from_left + from_right"),
        "not a pair",
    ),
    "12 a str": (*solved("luck", "return reports", "return [*map(str, reports)]"), "type is str"),
}
