"""HPGA's C against the host's compiled loops, and the rules that let a step be timed once."""

import ctypes
import math
import re
from functools import cache

import numpy as np
import pytest

import hpga
import swsim
from hpga.algorithms import ldm
from hpga.algorithms.arena import Arena, ProblemData
from hpga.algorithms.catalog import make_plan
from hpga.algorithms.cell import ROUTINES, CellFields, TableFields, routines_of
from hpga.problems.cec.data import load_shifts
from hpga.settings.resolving import resolve
from swsim.compiler.building import packaged_file

CLASSICS = "sphere", "sum-squares", "matyas", "zakharov", "rosenbrock", "rastrigin"
BUILT_IN = [f"cec2013:{number}" for number in range(1, 29)] + [*CLASSICS, "easom", "seismic"]
MESH = {"machine.mesh.rows": 3, "machine.mesh.cols": 4}


def plan_of(**settings):
    return make_plan(resolve(None, settings)[0])


def on_cpes(plan, points):
    """The value of a point on each CPE, and the cycles that it took there."""
    data = ProblemData(plan, 0)

    async def kernel(cpe):
        arena = Arena(cpe, cpe.ldm.alloc(plan.ldm.arena_bytes, np.uint8), data)
        await arena.load()
        arena.view("child").view(np.float64)[: plan.objective.dim] = points[cpe.id]
        await cpe.sync()
        start = cpe.now
        await arena.call("evaluate", arena.address("child"), 1)
        return plan.wire.read_fitness(arena.view("child")[: plan.record_bytes]), cpe.now - start

    values, cycles = zip(*swsim.run(kernel, machine=plan.machine).value, strict=True)
    return np.array(values), cycles


def awkward_points(objective, seed):
    """Random ones, corners, the origin, a centre of CEC2013, and one with a NaN."""
    rng, lower, upper = np.random.default_rng(seed), objective.lower, objective.upper
    points = rng.uniform(lower, upper, (12, objective.dim))
    points[0], points[1], points[2] = lower, upper, np.clip(0, lower, upper)
    points[3] = np.clip(points[3] * 1e-310, lower, upper)
    if objective.name.startswith("cec"):
        points[4] = load_shifts(objective.dim)[0]
        points[5] = points[4] + rng.normal(0, 1e-9, objective.dim)
    points[6, -1] = math.nan
    return points


@pytest.mark.parametrize("vector_bytes", [8, 32, 64])
@pytest.mark.parametrize("problem", [each for each in BUILT_IN if each != "easom"])
def test_an_objective_gives_the_hosts_bits_in_a_time_that_ignores_the_point(problem, vector_bytes):
    seed = BUILT_IN.index(problem) + vector_bytes
    dims = {"dim": (2, 5, 10, 30, 50)[seed % 5]} if problem not in ("matyas", "seismic") else {}
    machine = MESH | {"machine.cpe.vector_bytes": vector_bytes, "machine.cpe.ldm_bytes": 2**18}
    plan = plan_of(problem=problem, algorithm="jaya", **dims, **machine)
    points = awkward_points(plan.objective, seed)
    values, cycles = on_cpes(plan, points)
    np.testing.assert_array_equal(values, plan.objective(points))
    assert len(set(cycles)) == 1


@pytest.mark.parametrize("bound", [1e4, 1e16, 1e40, 1e150, 1e300])
@pytest.mark.parametrize("number", [8, 10, 14, 19, 28])
def test_the_planner_allows_for_the_largest_angle_in_any_box(number, bound):
    box = {"bounds": f"{-bound}:{bound}", "dim": 5}
    plan = plan_of(problem=f"cec2013:{number}", algorithm="jaya", **box, **MESH)
    points = awkward_points(plan.objective, number)
    np.testing.assert_array_equal(on_cpes(plan, points)[0], plan.objective(points))


def test_only_a_box_that_can_give_huge_angles_pays_for_them():
    def cycles(bounds):
        plan = plan_of(problem="cec2013:10", dim=10, algorithm="jaya", bounds=bounds, **MESH)
        return on_cpes(plan, np.zeros((12, 10)))[1][0]

    assert cycles("-1:1") == cycles("-1e6:1e6") < cycles("-1e20:1e20") < cycles("-1e200:1e200")


def test_easom_in_c_is_the_hosts_to_rounding():
    plan = plan_of(problem="easom", algorithm="jaya", **MESH)
    points = np.random.default_rng(1).normal(math.pi, 1, (12, 2))
    assert on_cpes(plan, points)[0] == pytest.approx(plan.objective(points), abs=5e-15)


@pytest.mark.parametrize("problem", ["cec2013:12", "cec2013:26"])
def test_matrices_that_stream_give_the_same_bits_and_take_their_bytes_time(problem):
    plan = plan_of(problem=problem, algorithm="jaya", **MESH)
    points = awkward_points(plan.objective, 0)
    values, cycles = on_cpes(plan, points)
    np.testing.assert_array_equal(values, plan.objective(points))
    streamed_bytes = 80_000 * len(plan.code.reads)
    assert min(cycles) > streamed_bytes / plan.machine.dma.broadcast_bytes_per_cycle


def test_python_and_c_lay_out_the_cell_alike(tmp_path):
    places = [
        (f"offsetof({name}, {field})", getattr(struct, field).offset)
        for name, struct in (("Cell", CellFields), ("Table", TableFields))
        for field, *_ in struct._fields_
    ]
    places += [("sizeof(Cell)", ldm.CELL_BYTES), ("sizeof(Table)", ldm.TABLE_BYTES)]
    checks = "".join(f'_Static_assert({text} == {value}, "");\n' for text, value in places)
    (tmp_path / "check.c").write_text(f'#include <stddef.h>\n#include "cell.h"\n{checks}')
    swsim.compile(tmp_path / "check.c", include=[ROUTINES])
    assert ctypes.sizeof(CellFields) == ldm.CELL_BYTES


@cache
def frames(name, vector_bytes):
    """Each function's frame in bytes, and those that it calls, from the listing."""
    macros = {"SWSIM_ROWS": "8", "SWSIM_COLS": "8", "SWSIM_LDM_BYTES": "65536"}
    macros |= dict.fromkeys(("SWSIM_VECTOR_BYTES", "VECTOR_BYTES"), str(vector_bytes))
    text = packaged_file(ROUTINES / name, "cpe", tuple(macros.items())).text
    return {
        function: (
            max(map(int, re.findall(r"ldi +\$30, -(\d+)", body)), default=0),
            set(re.findall(r"bsr +\$26, (\w+)", body)),
        )
        for function, body in re.findall(r"\.ent (\w+)(.*?)\.end", text, re.DOTALL)
    }


@pytest.mark.parametrize("vector_bytes", [8, 32, 64])
@pytest.mark.parametrize("algorithm", ["cellular", "tlbo", "master-slave"])
@pytest.mark.parametrize("problem", ["cec2013:28", "rastrigin", "seismic"])
def test_the_planned_stack_holds_the_deepest_call(problem, algorithm, vector_bytes):
    plan = plan_of(
        problem=problem, algorithm=algorithm, **{"machine.cpe.vector_bytes": vector_bytes}
    )
    entries = "worker.c" if algorithm == "master-slave" else "evaluation.c"
    names = "maths.c", "tables.c", "bits.c", "selection.c", entries, plan.code.source, *plan.sources
    graph = {key: each for name in names for key, each in frames(name, vector_bytes).items()}

    def depth(function):
        own, callees = graph.get(function, (0, ()))
        return own + max(map(depth, callees), default=0)

    deepest = max(map(depth, graph.keys() - frames("maths.c", vector_bytes)))
    assert deepest <= plan.ldm.sizes["stack"] < deepest + 1024


def test_no_routine_calls_the_library_for_its_maths():
    for problem in ("cec2013:28", "easom"):
        plan = plan_of(problem=problem)
        image = routines_of(plan, "cpe")._linked(plan.machine).image(2**30, 256)
        assert not [each for each in image.instructions if each.opcode.name.startswith("lib.")]


@pytest.mark.thorough
@pytest.mark.parametrize("problem", BUILT_IN)
def test_no_cycle_of_a_built_in_function_is_declared(problem):
    dim = {"dim": 10} if problem.startswith("cec") else {}
    assert hpga.run(problem=problem, islands=2, generations=2, **dim).cycles.declared_share == 0


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ["cellular", "master-slave", "mpe-only", "tlbo", "jaya"])
def test_the_librarys_prices_and_those_of_ops_move_nothing(algorithm):
    settings = {"problem": "cec2013:12", "dim": 10, "islands": 2, "generations": 3}
    names = "sin", "exp", "log", "pow", "flop", "vector_access"
    dearer = {f"machine.{core}.{name}_cycles": 999 for core in ("cpe", "mpe") for name in names}
    plain = hpga.run(algorithm=algorithm, **settings)
    assert hpga.run(algorithm=algorithm, set=dearer, **settings).cycles == plain.cycles
    assert plain.cycles.declared_share == 0


def evaluating_cycles(**machine):
    changes = {f"machine.cpe.{key}": value for key, value in machine.items()}
    result = hpga.run(problem="cec2013:11", islands=1, generations=1, set=changes)
    return result.cycles.by_phase["evaluate"], result.notes


@pytest.mark.thorough
def test_the_core_moves_hpga():
    plain, _ = evaluating_cycles()
    assert evaluating_cycles(vector_bytes=64)[0] < 0.8 * plain
    assert evaluating_cycles(issue_width=1)[0] > 1.1 * plain
    assert evaluating_cycles(chained_flop_cycles=14)[0] > 1.1 * plain
    assert evaluating_cycles(taken_branch_cycles=0)[0] < plain


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("given", "built", "words"),
    [(16, 8, "are scalar"), (48, 32, "use 32 bytes"), (256, 64, "use 64 bytes")],
)
def test_another_width_runs_as_the_next_below_and_says_so(given, built, words):
    (cycles, (note,)), (as_built, no_notes) = (
        evaluating_cycles(vector_bytes=each) for each in (given, built)
    )
    assert (cycles, list(no_notes)) == (as_built, [])
    assert f"cpe.vector_bytes = {given}" in note
    assert words in note


def test_a_sweep_says_how_it_treated_a_width():
    vary = {"machine.cpe.vector_bytes": [32, 128]}
    findings = hpga.sweep(vary=vary, dim=10, islands=1, generations=1).findings
    assert sum("cpe.vector_bytes = 128" in finding for finding in findings) == 1


def test_the_routines_have_all_the_computing_and_the_pipelines_stalls():
    changes = {"mutation.per": "gene", "mutation.rate": 0.1}
    result = hpga.run(problem="cec2013:12", dim=10, islands=3, generations=4, set=changes)
    for cause in ("dependence", "busy_pipe", "branch", "receive_stall"):
        in_routines = sum(each.by_cause.get(cause, 0) for each in result.routines)
        assert in_routines == sum(cpe[cause] for cpe in result.ledgers.cpes) > 0
    assert sum(each.instructions for each in result.routines) == result.counters["cpe_instructions"]


def test_a_chain_of_sums_is_the_spheres_stall():
    result = hpga.run(islands=1, generations=0)
    (squares,) = (each for each in result.routines if each.function == "sum_of_squares")
    # Each of 100 multiply-adds waits 7 cycles for the one before.
    assert 700 <= squares.cycles / 64 <= 800
    assert squares.by_cause["dependence"] > squares.cycles / 2


def test_the_report_names_the_hottest_routines_and_why_they_stall():
    text = hpga.report(hpga.run(problem="cec2013:12", islands=1, generations=5)).to("md")
    assert "The hottest routine is next" in text
    assert "waiting for the tile's DMA" in text
    assert re.search(r"rotate.*taken branches", text)


@pytest.mark.thorough
def test_a_resumed_run_has_the_routines_of_the_whole(tmp_path):
    settings = {"dim": 10, "islands": 2}
    hpga.run(generations=3, out=tmp_path, **settings)
    resumed = hpga.run(generations=6, out=tmp_path, resume=True, **settings)
    assert resumed.routines == hpga.run(generations=6, **settings).routines


def test_spawning_every_generation_moves_no_more_data():
    once, every = (
        hpga.run(dim=10, islands=2, generations=5, set={"spawn": spawn})
        for spawn in ("once", "every-generation")
    )
    assert every.counters == once.counters
    assert every.cycles.by_phase["spawn"] == 5 * once.settings.machine.mpe.spawn_join_cycles
