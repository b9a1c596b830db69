"""What the routines are given: their code, and the settings and constant data as bytes."""

import ctypes
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, Final, Literal

import numpy as np

from hpga.algorithms.ldm import CELL_BYTES, Evaluation, stored_bytes
from hpga.algorithms.plan import Plan
from hpga.evolution.streams import draw
from hpga.evolution.wire import Record
from hpga.problems.objective import ConstantTable
from hpga.routines import ROUTINES, built_vector_bytes
from swsim import Machine
from swsim.internal import Routines, aligned, packaged_routines, plain

_SHARED_SOURCES: Final = "maths.c", "tables.c", "bits.c", "selection.c"
_POINTERS: Final = [
    "rule",
    "constants",
    "own",
    "child",
    "best",
    "others",
    "wheel",
    "point",
    "packed_bits",
]
_STREAMED_ALIGNMENT_BYTES: Final = 256


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class CellFields(ctypes.Structure):
    """The `Cell` of hpga/routines/cell.h."""

    _fields_ = (
        *_fields(ctypes.c_int64, "tables schedule constants rule own child best others wheel"),
        *_fields(ctypes.c_int64, "point packed_bits"),
        ("work", ctypes.c_int64 * 3),
        ("tiles", ctypes.c_int64 * 2),
        ("island_stream", ctypes.c_uint64),
        *_fields(ctypes.c_double, "lower_bound crossover_rate mutation_rate log_of_no_mutation"),
        *_fields(ctypes.c_double, "lower spacing upper island_best island_worst"),
        *_fields(ctypes.c_int64, "mutation_stream generation"),
        *_fields(ctypes.c_int32, "dim bits_per_gene chromosome_bytes record_words slot_words"),
        *_fields(ctypes.c_int32, "population bus_slots present flips next_unit"),
        *_fields(ctypes.c_int32, "tile_table tile_row tile_buffer reply"),
        *_fields(ctypes.c_int16, "id row col rows cols best_cell worst_cell"),
        *_fields(
            ctypes.c_int8, "wire is_gray has_steps crossover mutation_unit emigrants replaced"
        ),
        *_fields(ctypes.c_int8, "shifts neighbors is_torus"),
    )


class TableFields(ctypes.Structure):
    """Its `Table`."""

    _fields_ = (
        ("start", ctypes.c_int64),
        *_fields(ctypes.c_int32, "rows row_bytes tile_rows is_streamed"),
    )


def routines_of(plan: Plan, core: Literal["cpe", "mpe"]) -> Routines:
    """All that this kind of core runs under a plan, compiled for the width of its vectors."""
    machine, names = plan.machine, [*_SHARED_SOURCES]
    names += plan.sources if core == "cpe" else ["master.c"]
    if plan.code:
        names += [plan.code.source, "evaluation.c" if "resident.c" in names else "worker.c"]
    links = ["DIAGONAL_LINKS"] if "cellular.c" in names and machine.regbus.diagonal_links else []
    paths = tuple(ROUTINES / name for name in names)
    return packaged_routines(paths, core, built_vector_bytes(machine[core]), *links)


def width_notes(plan: Plan) -> list[str]:
    """How the routines treat each width of vector in use for which there are no instructions."""
    machine, notes = plain(plan.machine), []
    # An algorithm with no routines of its own for the CPEs runs the MPE's.
    runs_routines = {"cpe": plan.uses_cpes, "mpe": not plan.sources}
    for core in filter(runs_routines.get, runs_routines):
        given, built = machine[core].vector_bytes, built_vector_bytes(machine[core])
        if given != built:
            used = "are scalar" if built == 8 else f"use {built} bytes of each vector"
            notes.append(
                f"{core}.vector_bytes = {given}: there are instructions only for vectors of 32 and "
                f"64 bytes, so HPGA's routines {used}."
            )
    return notes


def streamed_places(plan: Plan) -> dict[int, slice]:
    """Where each table that streams lies among them all, by its number."""
    tables, machine = plan.ldm.needs.evaluation.tables, plan.machine
    places, start = {}, 0
    for number in plan.ldm.tile_rows:
        size_bytes = tables[number].rows * stored_bytes(tables[number].row_bytes, machine)
        places[number] = slice(start, start + size_bytes)
        start += aligned(size_bytes, stored_bytes(_STREAMED_ALIGNMENT_BYTES, machine))
    return places


@lru_cache(maxsize=2)
def streamed_tables(plan: Plan) -> Record:
    """Those that stay in main memory, as one array. The islands of a run share it."""
    tables, places = plan.ldm.needs.evaluation.tables, streamed_places(plan)
    memory = np.zeros(max((place.stop for place in places.values()), default=0), np.uint8)
    for number, place in places.items():
        _write_table(tables[number], plan.machine, memory[place])
    return memory


def write_loaded_part(
    image: Record,
    plan: Plan,
    evaluation: Evaluation,
    places: Mapping[str, slice],
    address: int,
    streamed: Mapping[int, tuple[int, int]],
) -> CellFields:
    """Fill `image`, which is to lie at `address`, with the settings and the resident data.

    `streamed` has the address and the tiles' rows of each other table. Gives a view of the cell.
    """
    cell, tables = CellFields.from_buffer(image.data), evaluation.tables
    addresses = {name: address + place.start for name, place in places.items()}
    for name, value in {**_settings(plan), **plan.cell_fields}.items():
        setattr(cell, name, value)
    for name in addresses.keys() & _POINTERS:
        setattr(cell, name, addresses[name])
    cell.work[:] = [addresses[f"work {n}"] for n in range(len(cell.work))]
    cell.tiles[:] = [addresses[f"tiles {n}"] for n in range(len(cell.tiles))]
    image[places["rule"]] = memoryview(plan.rule)
    image[places["constants"]] = memoryview(evaluation.code.constants if evaluation.code else b"")
    entries = (TableFields * len(tables)).from_buffer(image.data, CELL_BYTES)
    for number, (table, entry) in enumerate(zip(tables, entries, strict=True)):
        entry.rows, entry.row_bytes = table.rows, stored_bytes(table.row_bytes, plan.machine)
        if number in streamed:
            (entry.start, entry.tile_rows), entry.is_streamed = streamed[number], True
        elif (name := f"table {number}") in places:
            entry.start, entry.tile_rows = addresses[name], table.rows
            _write_table(table, plan.machine, image[places[name]])
    schedule = [number for number in evaluation.reads if number in streamed]
    start = CELL_BYTES + ctypes.sizeof(entries)
    image[start:].view(np.int8)[: len(schedule) + 1] = *schedule, -1
    cell.tables, cell.schedule = address + CELL_BYTES, address + start
    return cell


def ldm_image(plan: Plan, island: int, address: int, streamed_address: int) -> Record:
    """What every CPE loads to the LDM at `address`, given that of the `streamed_tables`."""
    ldm, places = plan.ldm, streamed_places(plan)
    streamed = {n: (streamed_address + places[n].start, rows) for n, rows in ldm.tile_rows.items()}
    image = np.zeros(ldm.loaded_bytes, np.uint8)
    cell = write_loaded_part(image, plan, ldm.needs.evaluation, ldm.places, address, streamed)
    cell.island_stream = draw(np.uint64(draw(np.uint64(0), plan.rules.seed)), island)
    cell.rows, cell.cols = plan.machine.mesh.rows, plan.machine.mesh.cols
    cell.slot_words = ldm.needs.slot_bytes // 8
    if "buses.c" in plan.sources:
        cell.bus_slots = plan.machine.regbus.send_slots + plan.machine.regbus.receive_slots
    return image


def _settings(plan: Plan) -> dict[str, float]:
    rules, wire = plan.rules, plan.wire
    with np.errstate(divide="ignore"):
        log_of_no_mutation = float(np.log1p(-rules.mutation_rate))
    return {
        **{name: value for name, value in rules._asdict().items() if name != "seed"},
        "log_of_no_mutation": log_of_no_mutation,
        "dim": wire.genes,
        "chromosome_bytes": wire.chromosome_bytes,
        "record_words": wire.record_bytes // 8,
        "population": plan.cells,
    }


def _write_table(table: ConstantTable, machine: Machine, target: Record) -> None:
    """Each row is padded so that DMA can move it."""
    if table.rows:
        contents = np.ascontiguousarray(table.contents()).reshape(-1).view(np.uint8)
        contents = contents[: table.rows * table.row_bytes]
        contents = np.pad(contents, (0, -len(contents) % table.row_bytes))
        rows = target[: table.rows * stored_bytes(table.row_bytes, machine)].reshape(table.rows, -1)
        rows[:, : table.row_bytes] = contents.reshape(table.rows, -1)
