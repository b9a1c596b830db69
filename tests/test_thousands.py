"""`2.000` is two thousand to much of the world, so no count or size takes it for two."""

import pytest
from typer.testing import CliRunner

import hpga
import swsim
from helpers import small_machine
from hpga.cli.app import app
from hpga.settings.resolving import resolve
from swsim import InputError, load_machine

FIX = "should have no point: for thousands, write 2000"
SMALL = {"dim": 2, "islands": 1, "set": {"machine.mesh.rows": 1, "machine.mesh.cols": 2}}


@pytest.mark.parametrize(
    ("read", "text"),
    [
        (resolve, "generations = 2.000"),
        (resolve, "generations = +2.000"),
        (resolve, "migration = { every = 2.000 }"),
        (resolve, "machine.cpe.ldm_bytes = 2.000"),
        (resolve, 'machine.cpe.ldm_bytes = "2.000 KB"'),
        (resolve, 'machine.cpe.ldm_bytes = "2.000 B"'),
        (load_machine, 'regbus.latency_cycles = { value = 2.000 }\nextends = "sw26010"'),
        (hpga.balance_evaluations, "ga.generations = 2.000"),
        (hpga.balance_shots, "shots = 2.000"),
    ],
)
def test_in_a_file(tmp_path, read, text):
    (tmp_path / "mine.toml").write_text(f"\n{text}")
    with pytest.raises(InputError, match=rf"mine.toml, line 2: .* = \+?2\.000.*: {FIX}"):
        read(tmp_path / "mine.toml")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("scaling --core-groups 1,2.000", FIX),
        ("balance-shots --set servers=[{count=2.000,shots_per_hour=1}]", f"count = 2.000: {FIX}"),
        ("run --trace --trace-window 1.000:2.000 --out OUT", "should be START:END in cycles"),
    ],
)
def test_in_a_command(tmp_path, words, cause):
    arguments = [str(tmp_path) if word == "OUT" else word for word in words.split()]
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(app, arguments, catch_exceptions=False)


@pytest.mark.parametrize("key", ["generations", "machine.regbus.latency_cycles"])
@pytest.mark.parametrize("values", ["2.000", "2.000:4.000"])
def test_in_a_sweep(key, values):
    sweep = hpga.sweep(vary={key: f"1,{values}"}, generations=1, threads=1, **SMALL)
    ran, *refused = sweep.points
    assert ran.error is None
    assert {point.error.partition(": ")[2] for point in refused} == {FIX}


def test_in_a_program_s_argument():
    async def kernel(cpe, cycles=1):
        await cpe.compute(cycles)

    sweep = swsim.sweep(kernel, machine=small_machine(1, 1), vary={"program.cycles": "1,2.000"})
    assert sweep.points[1].error.startswith("program.cycles = 2.000: ")


def test_what_has_one_meaning_still_loads(tmp_path):
    (tmp_path / "run.toml").write_text(
        "generations = 2e3\nislands = 2.0\nmutation.rate = 1.000\nbounds = [[-1, 2.500]]\n"
        "problem = 'sphere'\ndim = 1\nmachine.cpe.ldm_bytes = '1.125 MB'"
    )
    settings, _ = resolve(tmp_path / "run.toml", {"seed": 3.000})
    assert (settings.generations, settings.islands, settings.seed) == (2000, 2, 3)
    assert (settings.mutation.rate, settings.bounds) == (1, ((-1, 2.5),))
    assert settings.machine.cpe.ldm_bytes == 1152 * 1024


def test_a_real_valued_setting_may_be_varied_so():
    typed, plain = (
        hpga.sweep(vary={"mutation.rate": rates}, generations=1, threads=1, **SMALL)
        for rates in ("0.5:1.000:0.5", [0.5, 1])
    )
    assert typed.points == plain.points
