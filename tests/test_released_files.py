"""What each release stored must open, whole, in every later one. Never remake these files."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import hpga
import swsim
from commands import command
from swsim.machine.versions import MODEL_VERSION

pytestmark = pytest.mark.filterwarnings("ignore:the algorithm .* ignores")

RELEASE = Path(__file__).parent / "data" / "release_1"


def stored(folder):
    return json.loads((RELEASE / folder / "result.json").read_text(encoding="utf-8"))


def assert_holds(now, then, place=""):
    """Later releases may add keys, and may lose or change none."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{place}.{key}")
    elif isinstance(then, list):
        for one, other in zip(now, then, strict=True):
            assert_holds(one, other, place)
    else:
        assert now == then, place


@pytest.mark.parametrize(
    ("package", "folder"), [(hpga, "hpga_run"), (hpga, "tlbo_run"), (swsim, "swsim_run")]
)
def test_a_result_opens_whole(package, folder):
    assert_holds(json.loads(package.load(RELEASE / folder).to_json()), stored(folder))
    assert f"{stored(folder)['cycles']['total']:,}" in package.report(RELEASE / folder).to("md")


def test_the_history_and_the_population_open():
    result = hpga.load(RELEASE / "hpga_run")
    assert result.history["best_value"][4] == result.fun
    assert result.population.genes.shape == (3, 6, 5)


def test_a_trace_opens():
    assert "put_row" in swsim.view(RELEASE / "swsim_run").to_html()


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("folder", "changes"), [("hpga_run", {}), ("tlbo_run", {"algorithm": "tlbo", "population": 4})]
)
def test_a_checkpoint_goes_on_as_the_unbroken_run(folder, changes, tmp_path):
    shutil.copy(RELEASE / folder / "checkpoint.npz", tmp_path)
    resumed = hpga.resume(tmp_path, generations=7)
    unbroken = hpga.run(RELEASE / "run.toml", generations=7, **changes)
    assert resumed.population_sha256 == unbroken.population_sha256
    # The release may have taken other routes, so only the packets since then are comparable.
    stopped = hpga.run(RELEASE / "run.toml", generations=4, **changes)
    for bus, then in stored(folder)["ledgers"]["packets_sent"].items():
        since = np.subtract(unbroken.ledgers.packets_sent[bus], stopped.ledgers.packets_sent[bus])
        assert list(resumed.ledgers.packets_sent[bus]) == (then + since).tolist()
    assert resumed.counts == unbroken.counts
    # What the release did not count is left out, and not given for part of the run.
    assert resumed.cycles.declared_share is None
    assert set(resumed.counters) == {"row_packets", "col_packets", "diagonal_packets"}
    assert hpga.resume(tmp_path, generations=8).counters.keys() == resumed.counters.keys()
    assert np.array_equal(resumed.history[:5], hpga.load(RELEASE / folder).history)


def test_a_settings_file_means_the_same_evolution():
    result, then = hpga.run(RELEASE / "run.toml"), stored("hpga_run")
    del then["settings"]["machine"]  # Its parent, sw26010, may be recalibrated.
    assert_holds(json.loads(result.settings.model_dump_json()), then["settings"])
    assert result.population_sha256 == then["population_sha256"]


def test_a_machine_file_opens():
    machine = swsim.load_machine(RELEASE / "machine.toml")
    assert (machine.mesh.size, machine.cpe.ldm_bytes, machine.regbus.latency_cycles) == (
        6,
        32768,
        20,
    )
    assert machine.provenance["regbus.latency_cycles"].status == "fitted"


@pytest.mark.thorough
@pytest.mark.parametrize(
    "words",
    [
        "hpga sweep ../release_1/run.toml --vary machine.regbus.latency_cycles=10,30",
        "swsim sweep program.py --machine ../release_1/machine.toml --vary program.cycles=5,9",
    ],
)
def test_a_journal_is_known_again(words, tmp_path):
    """Its points are kept, or else run again because the timing model has changed."""
    studies, name = RELEASE.with_name("release_1_studies"), words.split()[0]
    shutil.copy(studies / f"{name}_sweep" / "sweep.points.jsonl", tmp_path)
    said = command(*words.split(), "--out", tmp_path, cwd=studies).stderr
    assert ("Continued from 2 points" if MODEL_VERSION == 1 else "Ran 2 points") in said


@pytest.mark.thorough
def test_only_the_points_of_a_journal_are_said_to_run_again(tmp_path):
    """Though `sw26010` has been recalibrated since, and so no fingerprint is the same."""
    studies = RELEASE.with_name("release_1_studies")
    shutil.copy(studies / "swsim_sweep" / "sweep.points.jsonl", tmp_path)
    words = "swsim sweep program.py --machine ../release_1/machine.toml --vary program.cycles=5,7"
    assert "Ran 1 point " in command(*words.split(), "--out", tmp_path, cwd=studies).stderr
    again = command(*words.split(), "--out", tmp_path, "--resume", cwd=studies).stderr
    assert "Continued from 2 points" in again
    assert "Ran " not in again


SECOND = RELEASE.with_name("release_2")


def stored_by_the_second(path):
    return json.loads((SECOND / path).read_text(encoding="utf-8"))


@pytest.mark.parametrize(
    ("package", "folder"), [(hpga, "de_run"), (hpga, "cellular_run"), (swsim, "c_run")]
)
def test_a_result_of_the_second_release_opens_whole(package, folder):
    then = stored_by_the_second(f"{folder}/result.json")
    assert_holds(json.loads(package.load(SECOND / folder).to_json()), then)
    assert f"{then['cycles']['total']:,}" in package.report(SECOND / folder).to("md")


@pytest.mark.parametrize(
    ("folder", "changes"),
    [("de_run", {}), ("cellular_run", {"algorithm": "cellular", "preset": "tuned"})],
)
def test_its_run_file_and_its_checkpoint_give_the_same_evolution(folder, changes, tmp_path):
    then = stored_by_the_second(f"{folder}/result.json")["population_sha256"]
    assert hpga.run(SECOND / "run.toml", **changes).population_sha256 == then
    shutil.copy(SECOND / folder / "checkpoint.npz", tmp_path)
    resumed = hpga.resume(tmp_path, max_evaluations=200)
    unbroken = hpga.run(SECOND / "run.toml", max_evaluations=200, **changes)
    assert (resumed.population_sha256, resumed.nit) == (unbroken.population_sha256, 10)


def test_its_trace_and_its_population_open():
    assert "simd_getr" in swsim.view(SECOND / "c_run").to_html()
    assert hpga.load(SECOND / "de_run").population.genes.shape == (3, 6, 5 + 2)


@pytest.mark.thorough
def test_its_linked_program_and_its_object_run(tmp_path):
    command("swsim", "cc", "-hybrid", SECOND / "host.c", SECOND / "slave.o", "-o", tmp_path / "new")
    for program in (SECOND / "hello", tmp_path / "new"):
        assert "ids sum to 476" in command("swsim", "run", program).stdout


@pytest.mark.parametrize(
    "words",
    [
        "hpga sweep run.toml --vary algorithm=de,real --metric error",
        "swsim study study.toml",
    ],
)
@pytest.mark.thorough
def test_its_studies_go_on_and_keep_their_keys(words, tmp_path):
    kind = words.split()[1]
    shutil.copy(SECOND / kind / f"{kind}.points.jsonl", tmp_path)
    done = command(*words.split(), "--out", tmp_path, "--json", cwd=SECOND)
    then = stored_by_the_second(f"{kind}/{kind}.json")
    if then["model_version"] == MODEL_VERSION:
        assert "Continued from 2 points" in done.stderr
        assert_holds(json.loads(done.stdout), then)
    assert json.loads(done.stdout).keys() >= then.keys()


def test_a_check_keeps_its_keys():
    program = swsim.CProgram(SECOND / "host.c", SECOND / "slave.c")
    found = json.loads(swsim.check(program, machine=SECOND / "machine.toml", tries=2).to_json())
    then = stored_by_the_second("check/check.json")
    assert found.keys() >= then.keys()
    assert found["verdict"] == then["verdict"]
