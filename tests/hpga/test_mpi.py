"""Real ranks under mpiexec: they only host."""

import pytest

import hpga
from commands import command, json_of


def flags(settings):
    return [word for key, value in settings.items() for word in ("--set", f"{key}={value}")]


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize(
    "settings",
    [
        {"problem": "cec2013:12", "dim": 10, "islands": 7, "generations": 25, "seed": 4},
        {"engine": "packet", "dim": 5, "islands": 5, "generations": 3, "machine.mesh.rows": 2},
    ],
    ids=["fast", "packet"],
)
def test_the_number_of_ranks_changes_nothing(ranks, settings, tmp_path):
    arguments = "run", *flags(settings), "--out", tmp_path, "--save-population"
    printed = json_of("hpga", *arguments, ranks=ranks)
    assert printed["host"]["ranks"] == ranks
    alone, together = hpga.run(set=settings, save_population=True), hpga.load(tmp_path)
    assert together == alone
    assert (together.population.genes == alone.population.genes).all()


@pytest.mark.parametrize("engine", ["fast", "packet"])
def test_more_ranks_than_islands(engine):
    settings = {"engine": engine, "dim": 2, "islands": 2, "generations": 3}
    printed, alone = json_of("hpga", "run", *flags(settings), ranks=3), hpga.run(set=settings)
    assert printed["population_sha256"] == alone.population_sha256
    assert printed["cycles"] == alone.cycles.model_dump()


def test_bad_input_is_reported_once(tmp_path):
    assert command("hpga", "run", "--dim", 7, ranks=2, status=2).stderr.count("Error") == 1
    (tmp_path / "result.json").touch()
    done = command("hpga", "run", "--out", tmp_path, ranks=2, status=2)
    assert done.stderr.count("already holds") == 1
