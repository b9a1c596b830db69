"""The settings that a run is said not to use, against what it does."""

import json

import pytest

import hpga
from helpers import FOUR_CPES
from hpga.operators import built_in
from hpga.settings.resolving import as_layer, resolve
from hpga.settings.unused import unused_settings
from swsim import InputError

pytestmark = pytest.mark.filterwarnings("ignore:the algorithm .* ignores")

OURS = built_in.__file__
OPERATORS = {"selection": "tournament", "crossover": "blend", "mutation": "nudge"}
OPERATORS["update"] = "differential"
OTHER_VALUES = {
    "seismic.vp1": 3500,
    "seismic.vs1": 1400,
    "seismic.rho1": 2.0,
    "seismic.rho2": 2.6,
    "rtm.volume_x": 8,
    "rtm.volume_y": 8,
    "rtm.volume_z": 8,
    "rtm.order": 2,
    "rtm.tile_lines": 2,
    "neighborhood": "von-neumann",
    "torus": True,
    "encoding": "gray",
    "decoder": "as-printed",
    "bits_per_gene": 9,
    "wire": "packed",
    "exchange": "memory",
    "spawn": "every-generation",
    "selection.weights": "window",
    "crossover.rate": 0.1,
    "crossover.kind": "uniform",
    "mutation.rate": 0.9,
    "mutation.per": "bit",
    "mutation.when": "before",
    **{f"operators.{role}": f"{OURS}:{name}" for role, name in OPERATORS.items()},
    "migration.topology": "broadcast",
    "migration.every": 2,
    "migration.size": 2,
    "migration.probability": 0.3,
    "migration.emigrants": "proportional",
    "migration.replace": "random",
    "migration.mode": "sequential",
    "offload.core_groups": 2,
    "offload.items_per_task": 3,
    "offload.cpes_per_item": 2,
}
SMALL = {"problem": "sphere", "dim": 3, "islands": 3, "generations": 6}
RING, ISOLATED = {"migration.topology": "ring"}, {"migration.topology": "isolated"}
RUNS = [
    {},
    {"islands": 1},
    ISOLATED,
    ISOLATED | {"migration.mode": "master"},
    {"algorithm": "master-slave"},
    {"algorithm": "mpe-only"} | ISOLATED,
    {"algorithm": "de"},
    {"algorithm": "tlbo"},
    {"algorithm": "tlbo", "migration.replace": "proportional"} | RING,
    {"algorithm": "jaya", "migration.emigrants": "proportional"} | RING,
]


def run(changes):
    return hpga.run(machine=FOUR_CPES, set={"algorithm": "cellular"} | SMALL | changes)


def outcome(result):
    return json.loads(result.to_json()) | {"settings": None, "host": None}


def listed(result):
    (table,) = (each for each in hpga.report(result).tables if each.title == "Resolved settings")
    return {key: value for key, value, _ in table.rows}


@pytest.mark.parametrize("changes", RUNS, ids=str)
def test_unused_settings_change_no_result(changes):
    result = run(changes)
    others = {key: OTHER_VALUES[key] for key in unused_settings(result.settings)}
    assert not others.items() & as_layer(result.settings).items()
    for key in [key for key in others if key.startswith("offload.")]:
        with pytest.raises(InputError, match="offloads nothing"):
            run(changes | {key: others.pop(key)})
    assert outcome(run(changes | others)) == outcome(result)


@pytest.mark.parametrize(
    ("changes", "key"),
    [
        (ISOLATED, "migration.topology"),
        (ISOLATED | {"migration.mode": "master"}, "migration.mode"),
        ({"algorithm": "tlbo"}, "spawn"),
        (RUNS[-1], "selection.weights"),
    ],
    ids=str,
)
def test_settings_that_only_seem_unused_are_listed(changes, key):
    result = run(changes)
    assert key in listed(result)
    assert outcome(run(changes | {key: OTHER_VALUES[key]})) != outcome(result)


def test_the_report_lists_only_what_the_run_used():
    common = {*SMALL, "population", "core_groups", "seed", "engine", "algorithm", "preset"}
    settings = listed(run({"algorithm": "tlbo"}))
    assert set(settings) == common | {"spawn", "migration.topology"}
    assert settings["population"] == "4"
    of_others = ("offload.", "seismic.", "rtm.", "operators.")
    of_cellular = {key for key in OTHER_VALUES if not key.startswith(of_others)}
    assert set(listed(run({"target": 0}))) == common | of_cellular | {"target"}


@pytest.mark.parametrize(("problem", "other"), [("seismic", "rtm"), ("rtm", "seismic")])
def test_an_application_uses_its_own_section(problem, other):
    settings, _ = resolve(None, {"problem": problem, "algorithm": "master-slave"})
    sections = {key.partition(".")[0] for key in unused_settings(settings)}
    assert (problem in sections, other in sections) == (False, True)
    assert ("offload" in sections) == (problem == "rtm")
