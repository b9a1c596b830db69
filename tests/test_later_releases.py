"""A release that has grown as docs/extending.md says must open all that the first one stored.

The later release is a copy of the source, with a new parameter, section, cause and counter, a
retired parameter, and a new timing model. Each test runs a script against that copy.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import pytest

import hpga
import swsim
from commands import finished
from helpers import FOUR_CPES
from swsim.machine.description import PARAMETERS, SETTABLE_KEYS
from swsim.machine.versions import FIRST_PARAMETERS, MODEL_VERSION
from test_released_files import RELEASE, assert_holds, stored

ROOT = Path(__file__).parent.parent
GROWTH = {
    "swsim/machine/description.py": {
        "class BarrierSpec(Section):\n": (
            "class Cache(Section):\n    hit_cycles: Cycles\n\n\n"
            "class BarrierSpec(Section):\n    wake_cycles: Cycles\n"
        ),
        "    barrier: BarrierSpec\n": "    barrier: BarrierSpec\n    cache: Cache\n",
        "    diagonal_latency_cycles: Latency\n": (
            '    diagonal_latency_cycles: Annotated[Latency, Retired("it is the buses")] = 10\n'
        ),
    },
    "models/sw26010.toml": {
        "[barrier]\n": "[cache]\nhit_cycles = 3\n\n[barrier]\nwake_cycles = 7\n"
    },
    "swsim/records/ledger.py": {
        "\n}\n# A ledger": '\n    "cache_miss": "A load waits.",\n}\n# A ledger',
        ") = range": "    CACHE_MISS,\n) = range",
    },
    "swsim/records/counters.py": {"\nROW_PACKETS:": '\n_counter("cache_hits", "")\nROW_PACKETS:'},
    "swsim/machine/versions.py": {
        f"MODEL_VERSION: Final = {MODEL_VERSION}": f"MODEL_VERSION: Final = {MODEL_VERSION + 1}"
    },
}


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """Runs a script on the later release. Gives the JSON that it prints, and its notices."""
    source = tmp_path_factory.mktemp("later")
    for folder in ("swkit", "swsim", "hpga", "models"):
        shutil.copytree(ROOT / folder, source / folder)
    for name, changes in GROWTH.items():
        text = (source / name).read_text(encoding="utf-8")
        for old, new in changes.items():
            assert text.count(old) == 1, f"{name} has changed: bring GROWTH up to date"
            text = text.replace(old, new)
        (source / name).write_text(text, encoding="utf-8")
    for model in (source / "models").glob("*.toml"):
        lines = model.read_text(encoding="utf-8").splitlines(keepends=True)
        kept = (line for line in lines if not line.startswith("diagonal_latency_cycles"))
        model.write_text("".join(kept), encoding="utf-8")

    def run(script, cwd=RELEASE):
        words = [sys.executable, "-c", f"import json, hpga, swsim\n{script}"]
        done = finished(words, cwd=cwd, env=os.environ | {"PYTHONPATH": str(source)})
        return json.loads(done.stdout), done.stderr

    return run


def test_no_parameter_of_the_first_release_is_ever_refused():
    assert set(SETTABLE_KEYS) >= FIRST_PARAMETERS


@pytest.mark.thorough
@pytest.mark.parametrize(("package", "folder"), [("hpga", "hpga_run"), ("swsim", "swsim_run")])
def test_a_result_opens_with_its_cycles_unchanged(later, package, folder):
    script = f"{package}.report({folder!r}).to('html')\nprint({package}.load({folder!r}).to_json())"
    now, _ = later(script)
    assert_holds(now, stored(folder))
    assert now["model_version"] == 1
    assert now["cycles"]["by_cause"]["cache_miss"] == 0
    assert now["settings"]["machine"]["barrier"]["wake_cycles"] == 7


def test_a_complete_machine_file_stays_complete(later, tmp_path):
    machine = swsim.load_machine(set={"regbus.latency_cycles": 13})
    lines = (f"{key} = {json.dumps(machine[key])}\n" for key in FIRST_PARAMETERS & set(PARAMETERS))
    (tmp_path / "whole.toml").write_text("".join(lines))
    now, notices = later("print(swsim.load_machine('whole.toml').model_dump_json())", tmp_path)
    assert (now["regbus"]["latency_cycles"], now["cache"]["hit_cycles"]) == (13, 3)
    assert now["provenance"]["cache.hit_cycles"]["status"] == "assumed"
    assert (
        "regbus.diagonal_latency_cycles is retired, and has no effect: it is the buses" in notices
    )


@pytest.mark.slow
def test_a_retired_parameter_can_still_be_set(later):
    script = (
        "print(hpga.run('run.toml', **{'machine.regbus.diagonal_latency_cycles': 9}).to_json())"
    )
    now, notices = later(script)
    assert now["population_sha256"] == stored("hpga_run")["population_sha256"]
    assert "regbus.diagonal_latency_cycles is retired" in notices


@pytest.mark.thorough
def test_a_checkpoint_goes_on_and_says_where_the_model_changed(later, tmp_path):
    shutil.copy(RELEASE / "hpga_run" / "checkpoint.npz", tmp_path)
    script = """
hpga.resume('.', generations=5)
result = hpga.resume('.', generations=7)
print(json.dumps([json.loads(result.to_json()), hpga.report('.').to('md')]))
"""
    (now, report), _ = later(script, tmp_path)
    unbroken = hpga.run(RELEASE / "run.toml", generations=7)
    assert now["population_sha256"] == unbroken.population_sha256
    new = MODEL_VERSION + 1
    assert now["model_changes"] == [{"generation": 5, "from_version": 1, "to_version": new}]
    assert "cache_hits" not in now["counters"]
    assert f"version 1 at first, then version {new} from generation 5" in report
    assert sum(now["cycles"]["by_cause"].values()) == pytest.approx(now["cycles"]["total"])


@pytest.mark.thorough
def test_a_journal_does_not_mix_models(later, tmp_path):
    vary, settings = {"islands": [1, 2]}, {"machine": FOUR_CPES, "dim": 2, "generations": 2}
    hpga.sweep(vary=vary, **settings, out=tmp_path)
    script = f"print(hpga.sweep(vary={vary}, **{settings}, out='.', resume=True).to_json())"
    later(script, tmp_path)
    lines = (tmp_path / "sweep.points.jsonl").read_text().strip().splitlines()
    entries = [json.loads(line) for line in lines]
    versions = [entry["result"]["model_version"] for entry in entries]
    assert versions == [MODEL_VERSION] * 2 + [MODEL_VERSION + 1] * 2


@pytest.mark.thorough
def test_this_release_names_what_it_does_not_know(later, tmp_path):
    later(f"print(hpga.run({str(RELEASE / 'run.toml')!r}, out='.').to_json())", tmp_path)
    for opening in (hpga.load, hpga.resume):
        with pytest.raises(swsim.InputError, match="Upgrade swsim") as error:
            opening(tmp_path)
        assert "damaged" not in str(error.value)
