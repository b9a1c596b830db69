import csv
import hashlib
import json
import re

import pytest

import hpga
from commands import command, json_of
from hpga.cli.app import app
from hpga.settings.model import Settings
from swsim import InputError, load_machine

pytestmark = pytest.mark.thorough

SMALL = ("run", "--dim", 10, "--islands", 3, "--generations", 5)


def test_the_summary_shows_the_best_value_and_where_the_cycles_went():
    result = hpga.run(dim=10, islands=3, generations=5)
    text = command("hpga", *SMALL).stdout
    assert f"{result.fun:,.10g}" in text
    assert f"{result.cycles.total:,} cycles" in text
    assert "preset paper" in text
    for phase, cycles in result.cycles.by_phase.items():
        assert re.search(rf"^{phase} +{cycles:,} ", text, re.MULTILINE)


def test_out_saves_what_json_prints_and_never_overwrites_unasked(tmp_path):
    out = tmp_path / "new" / "résultat"
    printed = json_of("hpga", *SMALL, "--out", out, "--save-population")
    assert json.loads((out / "result.json").read_text()) == printed
    assert printed["format_version"] == 1
    assert printed["settings"]["machine"]["regbus"]["latency_cycles"] == 10
    assert (out / "convergence.png").read_bytes().startswith(b"\x89PNG")
    rows = list(csv.DictReader((out / "history.csv").read_text().splitlines()))
    assert (len(rows), float(rows[-1]["best_value"])) == (6, printed["best"]["value"])
    loaded = hpga.load(out)
    assert loaded == hpga.run(dim=10, islands=3, generations=5)
    genes = loaded.population.genes.astype("<u8")
    assert hashlib.sha256(genes).hexdigest() == printed["population_sha256"]

    before = {path.name: path.read_bytes() for path in out.iterdir()}
    refusal = command("hpga", *SMALL, "--seed", 2, "--out", out, status=2)
    assert "--overwrite" in refusal.stderr
    assert {path.name: path.read_bytes() for path in out.iterdir()} == before

    command("hpga", *SMALL, "--seed", 2, "--out", out, "--overwrite")
    assert hpga.load(out).settings.seed == 2
    assert not (out / "population.npz").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "islnds=3"], "Did you mean 'islands'?"),
        (["--set", "islands"], "KEY=VALUE"),
        (["--dim", "7"], "dimensions are"),
        (["missing.toml"], "cannot read missing.toml"),
        (["--save-population"], "add --out"),
    ],
)
def test_bad_input_exits_with_2_and_no_traceback(arguments, message):
    done = command("hpga", "run", *arguments, "--json", status=2)
    assert message in done.stderr
    assert "Traceback" not in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("name", ["result.json", "history.csv", "population.npz"])
def test_a_damaged_file_is_named(tmp_path, name):
    hpga.run(dim=2, islands=1, generations=1, out=tmp_path, save_population=True)
    (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:100])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        hpga.load(tmp_path)


def test_the_help_states_the_real_defaults():
    from typer.main import get_command

    stated = {
        option.name: found[1]
        for option in get_command(app).commands["run"].params
        if option.name in Settings.model_fields.keys() - {"population"}
        and (found := re.search(r"\[default: ([^;]+).*\]", option.help))
    }
    assert stated.pop("machine") == load_machine().name
    assert stated == {name: str(Settings.model_fields[name].default) for name in stated}
    assert {"problem", "dim", "islands", "generations"} <= set(stated)


def test_problems_lists_all_28():
    assert json_of("hpga", "problems")["problems"][27]["name"] == "cec2013:28"
    assert "Rotated Rastrigin" in command("hpga", "problems").stdout
