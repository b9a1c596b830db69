"""The event-driven buses against a model that ticks every cycle and shares no code with them."""

import random
from collections import defaultdict
from fractions import Fraction
from typing import NamedTuple

import pytest

import swsim
from helpers import small_machine


class Op(NamedTuple):
    kind: str
    axis: str = ""
    targets: tuple[int, ...] = ()
    data: bytes = b""
    cycles: int = 0


def random_case(seed):
    """A machine, and a program for each CPE that follows one global order of messages."""
    rng = random.Random(seed)
    rows, cols = rng.choice([(1, 2), (1, 5), (4, 1), (2, 2), (2, 3), (3, 4)])
    regbus = {
        "latency_cycles": rng.choice([1, 2, 10]),
        "broadcast_latency_cycles": rng.choice([1, 4, 14]),
        "cycles_per_packet": rng.choice([0.5, 1, 1.25, 2, 2.33, 5.5]),
        "issue_cycles": rng.choice([1, 1, 3]),
        "send_slots": rng.choice([1, 2, 4]),
        "receive_slots": rng.choice([1, 2, 6]),
    }
    if seed % 2:
        regbus |= {"line_channels": 1, "reach_cpes": rng.choice([1, 2]), "hop_cycles": 3}
    programs = [[] for _ in range(rows * cols)]
    for number in range(40):
        sender = rng.randrange(rows * cols)
        axis = rng.choice(["row"] * (cols > 1) + ["col"] * (rows > 1))
        row, col = divmod(sender, cols)
        line = (
            range(row * cols, (row + 1) * cols) if axis == "row" else range(col, rows * cols, cols)
        )
        others = tuple(cpe for cpe in line if cpe != sender)
        kind, targets = (
            ("broadcast", others) if rng.random() < 0.25 else ("put", (rng.choice(others),))
        )
        for repeat in range(rng.choice([1, 1, 2, 7])):
            data = bytes([sender, number, repeat]).ljust(32, b"\0")
            programs[sender].append(Op(kind, axis, targets, data))
            for target in targets:
                programs[target].append(Op("get", axis))
        rng.choice(programs).append(Op("compute", cycles=rng.randint(1, 30)))
    return small_machine(rows, cols, {"regbus": regbus}), programs


def tick_model(spec, cols, programs):
    """For each CPE, the end cycle of each operation and the data received. None if stuck."""
    outbox, inbox = defaultdict(list), defaultdict(list)
    out_free, in_free = defaultdict(int), defaultdict(int)
    rate = max(1, Fraction(str(spec.cycles_per_packet)))
    logs = [[] for _ in programs]
    earliest_end = {}  # of each CPE's present operation; None while a put has no slot

    def present(cpe):
        return programs[cpe][len(logs[cpe])] if len(logs[cpe]) < len(programs[cpe]) else None

    def admit_puts(now):
        for cpe, end in earliest_end.items():
            if end is None and len(outbox[cpe, present(cpe).axis]) < spec.send_slots:
                outbox[cpe, present(cpe).axis].append((now, present(cpe)))
                earliest_end[cpe] = now + spec.issue_cycles

    for now in range(5_000):
        for cpe, end in list(earliest_end.items()):
            op = present(cpe)
            waiting = inbox[cpe, op.axis]
            has_packet = waiting and waiting[0][0] <= now
            if end is not None and end <= now and (op.kind != "get" or has_packet):
                logs[cpe].append((now, waiting.pop(0)[1] if op.kind == "get" else None))
                del earliest_end[cpe]
        for cpe in range(len(programs)):
            if cpe not in earliest_end and (op := present(cpe)):
                ends = {"compute": now + op.cycles, "get": now + spec.issue_cycles}
                earliest_end[cpe] = ends.get(op.kind)
        if not earliest_end:
            return logs
        admit_puts(now)
        for _, port in sorted((queue[0][0], port) for port, queue in outbox.items() if queue):
            op = outbox[port][0][1]
            targets = [(target, op.axis) for target in op.targets]
            # With one channel, each hop from a CPE to its neighbour is one more port to hold.
            step, hops, distance = 1 if op.axis == "row" else cols, set(), 0
            for target in op.targets:
                way = step if target > port[0] else -step
                hops |= {(cpe, way, op.axis) for cpe in range(port[0], target, way)}
                distance = max(distance, (target - port[0]) // way)
            held = [*targets, *(hops if spec.line_channels == 1 else ())]
            start = max(now, out_free[port], *(in_free[each] for each in held))
            if start < now + 1 and all(len(inbox[to]) < spec.receive_slots for to in targets):
                outbox[port].pop(0)
                out_free[port] = start + rate
                latency = spec.latency_cycles if op.kind == "put" else spec.broadcast_latency_cycles
                latency += max(0, distance - spec.reach_cpes) * spec.hop_cycles
                in_free |= dict.fromkeys(held, start + rate)
                for target in targets:
                    inbox[target].append((now + latency, op.data))
        admit_puts(now)
    return None


async def follow(cpe, programs):
    log = []
    for op in programs[cpe.id]:
        call = getattr(cpe, f"{op.kind}_{op.axis}".rstrip("_"))
        if op.kind == "put":
            row, col = divmod(op.targets[0], cpe.cols)
            arguments = [op.data, col if op.axis == "row" else row]
        else:
            arguments = {"compute": [op.cycles], "get": [], "broadcast": [op.data]}[op.kind]
        data = await call(*arguments)
        log.append((cpe.now, data))
    return log


@pytest.mark.parametrize("seed", range(80))
def test_every_operation_ends_when_the_tick_model_says(seed):
    machine, programs = random_case(seed)
    logs = swsim.run(follow, programs, machine=machine).value
    assert logs == tick_model(machine.regbus, machine.mesh.cols, programs)
    for cpe, log in enumerate(logs):
        sent = [op.data for program in programs for op in program if cpe in op.targets]
        received = [data for _, data in log if data]
        # A stable sort by sender keeps the order in which each sender's packets came.
        assert sorted(received, key=lambda data: data[0]) == sent
