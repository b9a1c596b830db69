"""Small register programs, and every way in which they can end, by exhaustive search.

This shares no code with the simulator. A program is a list of steps for each CPE:

    ("put", axis, place)   to that place on the row or column, or with None, to all the others
    ("get", axis)
    ("any", axis)          a get of a run of such, whose packets the program then sorts
    ("pass", axis, a, b)   put to a if the last packet came from an even CPE, and otherwise to b
    ("sync", scope)
    ("send", cpe), ("receive", cpe)   one packet of an array helper, which names its sender
"""

import numpy as np

import swsim

AXES = "row", "col"


def line_of(cpe, axis, shape):
    rows, cols = shape
    if axis == "array":
        return list(range(rows * cols))
    first = cpe - cpe % cols
    return list(
        range(first, first + cols) if axis == "row" else range(cpe % cols, rows * cols, cols)
    )


def axis_between(a, b, shape):
    return "row" if a // shape[1] == b // shape[1] else "col"


def random_program(rng, has_helpers):
    """Transfers are laid down in one order, so most programs can end. Some steps then move."""
    shape = rng.choice([(1, 2), (1, 3), (1, 3), (1, 4), (2, 2), (2, 2), (2, 3)])
    steps = [[] for _ in range(shape[0] * shape[1])]
    for _ in range(rng.randint(2, 7)):
        cpe, roll = rng.randrange(len(steps)), rng.random()
        axis = rng.choice(AXES[: shape[0]])
        line = line_of(cpe, axis, shape)
        others = [each for each in line if each != cpe]
        target = others[0] if rng.random() < 0.6 else rng.choice(others)
        if roll < 0.15:
            scope = rng.choice([axis, "array"])
            for member in line_of(cpe, scope, shape):
                steps[member].append(("sync", scope))
        elif roll < 0.27:
            steps[cpe].append(("put", axis, None))
            for other in others:
                steps[other].append(("get", axis))
        elif roll < 0.32:
            steps[cpe].append(("pass", axis, line.index(target), line.index(rng.choice(others))))
            steps[target].append(("get", axis))
        else:
            is_named, count = has_helpers and rng.random() < 0.75, rng.choice([1, 1, 2, 3])
            steps[cpe] += [
                ("send", target) if is_named else ("put", axis, line.index(target))
            ] * count
            steps[target] += [("receive", cpe) if is_named else ("get", axis)] * count
    for own in steps:
        if has_helpers and rng.random() < 0.4:
            own[:] = [("any", *x[1:]) if x[0] == "get" and rng.random() < 0.9 else x for x in own]
        if len(own) > 1 and rng.random() < 0.5:
            own.insert(rng.randrange(len(own)), own.pop(rng.randrange(len(own))))
    return shape, steps


def with_packet(got, packet, own_steps, place):
    """What a CPE has got, after the step at this place."""
    run = 1
    while own_steps[place][0] == "any" and own_steps[: place - run + 1][-1:] == [own_steps[place]]:
        run += 1
    got = (*got, packet)
    return (*got[:-run], *sorted(got[-run:]))


def endings(shape, steps, send_slots, receive_slots):
    """A set of "deadlock", "fault", and the packets that each CPE got."""
    cpes = range(len(steps))
    ports = {(cpe, axis): 2 * cpe + AXES.index(axis) for cpe in cpes for axis in AXES}

    def changed(values, place, value):
        return (*values[:place], value, *values[place + 1 :])

    def moves(places, got, parked, outs, ins):
        for port, out in enumerate(outs):
            if out and all(len(ins[target]) < receive_slots for target in out[0][1]):
                filled = tuple((*x, out[0][0]) if n in out[0][1] else x for n, x in enumerate(ins))
                yield places, got, parked, changed(outs, port, out[1:]), filled
        for cpe in cpes:
            if places[cpe] == len(steps[cpe]):
                continue
            (kind, *what), on = steps[cpe][places[cpe]], changed(places, cpe, places[cpe] + 1)
            if kind == "sync":
                members = line_of(cpe, what[0], shape)
                if all(steps[m][places[m] : places[m] + 1] == [(kind, *what)] for m in members):
                    yield (
                        tuple(n + (m in members) for m, n in enumerate(places)),
                        got,
                        parked,
                        outs,
                        ins,
                    )
                continue
            is_named = kind in ("send", "receive")
            axis = axis_between(cpe, what[0], shape) if is_named else what[0]
            port, line = ports[cpe, axis], line_of(cpe, axis, shape)
            if kind in ("put", "pass", "send"):
                place = line.index(what[0]) if is_named else what[1]
                if kind == "pass" and got[cpe] and got[cpe][-1][0] % 2:
                    place = what[2]
                targets = [x for x in line if x != cpe] if place is None else [line[place]]
                packet = (cpe, places[cpe], is_named), tuple(ports[x, axis] for x in targets)
                if len(outs[port]) < send_slots:
                    yield on, got, parked, changed(outs, port, (*outs[port], packet)), ins
            elif early := [x for x in parked[cpe] if is_named and x[0] == what[0]]:
                rest = changed(parked, cpe, tuple(x for x in parked[cpe] if x != early[0]))
                yield on, changed(got, cpe, (*got[cpe], early[0][:2])), rest, outs, ins
            elif ins[port]:
                packet, left = ins[port][0], changed(ins, port, ins[port][1:])
                if not is_named:
                    yield (
                        on,
                        changed(
                            got, cpe, with_packet(got[cpe], packet[:2], steps[cpe], places[cpe])
                        ),
                        parked,
                        outs,
                        left,
                    )
                elif packet[2]:
                    yield places, got, changed(parked, cpe, (*parked[cpe], packet)), outs, left
                else:
                    yield "fault"

    nothing, empty = ((),) * len(steps), ((),) * len(ports)
    waiting = [((0,) * len(steps), nothing, nothing, empty, empty)]
    seen, found = set(waiting), set()
    while waiting:
        following = set(moves(*(state := waiting.pop())))
        places, got, parked, *buffers = state
        if any(parked[cpe] and places[cpe] == len(steps[cpe]) for cpe in cpes):
            following = {"fault"}
        if not following:
            is_over = places == tuple(map(len, steps))
            found.add("deadlock" if not is_over else "fault" if any(map(any, buffers)) else got)
        found |= following & {"fault"}
        waiting += following - seen - {"fault"}
        seen |= following
    return found


async def kernel(cpe, steps):
    """The same program, for the simulator."""
    got, array = [], cpe.ldm.alloc(2, np.uint8)
    for number, (kind, *what) in enumerate(steps[cpe.id]):
        data = bytes([cpe.id, number]).ljust(32, b"\0")
        if kind == "sync":
            await cpe.sync(what[0])
        elif kind in ("get", "any"):
            packet = tuple((await getattr(cpe, f"get_{what[0]}")())[:2])
            got[:] = with_packet(got, packet, steps[cpe.id], number)
            if kind == "any":  # As the note !any_order does in C.
                cpe._core.clock.auditor.allow_any_order(cpe._core)
        elif kind == "send":
            array[:] = cpe.id, number
            await swsim.send_array(cpe, array, what[0])
        elif kind == "receive":
            await swsim.receive_array(cpe, array, what[0])
            got.append(tuple(array.tolist()))
        elif what[1] is None:
            await getattr(cpe, f"broadcast_{what[0]}")(data)
        else:
            place = what[2] if kind == "pass" and got and got[-1][0] % 2 else what[1]
            await getattr(cpe, f"put_{what[0]}")(data, place)
    return got
