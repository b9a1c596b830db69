"""An algorithm is three files and one registration, with no import circle."""

import inspect
import sys
from graphlib import TopologicalSorter

import grimp
import pytest

import hpga
from commands import command, finished
from hpga.algorithms.catalog import make_algorithm, make_plan
from hpga.algorithms.cellular import algorithm as cellular
from hpga.algorithms.cellular.loops import CellularBatch
from hpga.algorithms.resident import PICK_BEST_AND_WORST, keep_the_better, resident_algorithm
from hpga.algorithms.steps import Stage, Step
from hpga.settings.algorithms import ALGORITHMS, Registration
from hpga.settings.resolving import resolve
from swsim import InputError

SMALL = {"machine.mesh.rows": 2, "machine.mesh.cols": 3, "dim": 5, "islands": 2, "generations": 4}


def without_mutation(plan):
    setup = Step("setup", cellular.initialise, CellularBatch.initialise)
    routes = Step("setup", cellular.find_routes)
    generation = [
        Step("exchange", cellular.exchange, after=routes),
        Step("breed", cellular.breed, CellularBatch.breed, after=routes),
        Step("evaluate", keep_the_better, CellularBatch.keep_the_better),
        PICK_BEST_AND_WORST,
    ]
    return resident_algorithm(plan, cellular.Cell, CellularBatch, setup, generation, [routes])


def test_one_registration_adds_an_algorithm_to_settings_engines_and_report(monkeypatch):
    with pytest.raises(InputError, match=r"should be 'cellular', .*'real' or 'de'"):
        hpga.run(algorithm="no-mutation")
    registration = Registration(
        "Algorithm 2 without line 29",
        plan=ALGORITHMS["cellular"].plan,
        algorithm=f"{__name__}:without_mutation",
        defaults={"migration.every": 2},
        phase_meanings={"breed": "Crossover alone."},
    )
    monkeypatch.setitem(ALGORITHMS, "no-mutation", registration)
    fast, packet = (
        hpga.run(algorithm="No_Mutation", engine=engine, set=SMALL) for engine in ("fast", "packet")
    )
    peer = hpga.run(set=SMALL | {"mutation.rate": 0, "migration.every": 2})
    assert fast.population_sha256 == packet.population_sha256 == peer.population_sha256
    assert fast.cycles == packet.cycles
    assert fast.cycles.total == peer.cycles.total - peer.cycles.by_phase["mutate"]
    assert "Crossover alone." in hpga.report(fast).to("md")


def test_the_help_names_every_algorithm():
    text = command("hpga", "run", "--help").stdout
    assert [name for name in ALGORITHMS if name not in text] == []


@pytest.mark.thorough
def test_every_algorithm_is_planned_without_numba():
    script = (
        "import sys; from hpga.algorithms.catalog import make_plan;"
        "from hpga.settings.resolving import resolve;"
        f"[make_plan(resolve(None, dict(algorithm=name))[0]) for name in {list(ALGORITHMS)}];"
        "print('numba' in sys.modules)"
    )
    assert finished([sys.executable, "-c", script]).stdout.strip() == "False"


@pytest.mark.thorough
@pytest.mark.parametrize("name", ALGORITHMS)
def test_programs_are_plain_functions_and_their_facts_are_declared(name):
    plan = make_plan(resolve(None, SMALL | {"algorithm": name})[0])
    steps = make_algorithm(plan).steps
    assert set(steps) == set(Stage)
    listed = [step for stage in steps.values() for step in stage]
    for step in listed + [step.count.each for step in listed if step.count]:
        for program in filter(None, (step.on_cpe, step.on_mpe)):
            assert inspect.isfunction(program)
            assert program.__closure__ is None
        assert {step.key, step.only_if, step.count and step.count.fact} <= {None, *plan.facts}


def test_no_import_circle_even_in_functions_type_checks_or_the_registry():
    graph = grimp.build_graph("hpga", cache_dir=None)
    parts = "hpga.algorithms", "hpga.evolution", "hpga.settings"
    imports = {
        module: graph.find_modules_directly_imported_by(module)
        for module in graph.modules
        if module.startswith(parts)
    }
    for each in ALGORITHMS.values():
        named = {name.partition(":")[0] for name in (each.plan, each.algorithm)}
        imports["hpga.algorithms.catalog"] |= named
    order = list(TopologicalSorter(imports).static_order())  # It raises CycleError.
    assert order.index("hpga.algorithms.plan") < order.index("hpga.algorithms.cellular.plan")
