import pytest

import hpga
from hpga.runs import execution
from hpga.settings.resolving import resolve
from swsim import InputError


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"generatons": 5}, "unknown key 'generatons'. Did you mean 'generations'?"),
        ({"mutation.rat": 0.1}, "Did you mean 'mutation.rate'?"),
        ({"regbus.send_slots": 1}, "Did you mean 'machine.regbus.send_slots'?"),
        ({"mutation": 0.1}, "'mutation' is a section. Its keys are mutation.rate, mutation.per"),
        ({"mutation.rate": 1.5}, "mutation.rate = 1.5: should be at most 1"),
        ({"crossover.rate": "nan"}, "crossover.rate = nan: should be a finite number"),
        ({"islands": 0}, "islands = 0: should be greater than or equal to 1"),
        ({"islands": 2.5}, "islands = 2.5: should be a whole number"),
        ({"islands": 163_841, "dim": 2}, "163,841 core groups, and sw26010 has 163,840"),
        ({"core_groups": 17}, "16 islands cannot use that many"),
        ({"islands": 10**7}, "GB of memory in this process"),
        ({"islands": 160_000, "engine": "packet"}, "Use the fast engine"),
        ({"max_wall": "1:30"}, "could be hours or minutes"),
        ({"max_wall": "soon"}, "should be a time such as"),
        ({"max_wall": "0s"}, "greater than 0"),
        ({"seed": -1}, "seed = -1: should be greater than or equal to 0"),
        ({"threads": 0}, "threads = 0"),
        ({"engine": "quick"}, "engine = quick: should be 'fast' or 'packet'"),
        ({"problem": "cec2013:29"}, "CEC2013 has no function 29"),
        ({"dim": 64}, "Its dimensions are 2, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 100"),
        ({"machine": "sw2601"}, "Did you mean 'sw26010'?"),
        ({"machine.regbus.send_slots": 0}, "regbus.send_slots = 0: should be greater"),
        ({"machine.cpe.ldm_bytes": "16KB"}, "bytes of LDM on each CPE, and sw26010 has 16,384"),
        ({"machine.mesh.rows": 33}, "8-bit ids name at most 256 CPEs"),
        ({"machine.mesh.rows": 1, "machine.mesh.cols": 1}, "a cell needs a neighbour"),
    ],
)
def test_bad_input_is_refused_before_any_work(changes, message, monkeypatch, tmp_path):
    monkeypatch.setattr(execution.Execution, "run", lambda *_: pytest.fail("the run started"))
    with pytest.raises(InputError) as refusal:
        hpga.run(out=tmp_path / "out", set=changes)
    assert message in str(refusal.value)
    assert not (tmp_path / "out").exists()


def test_flags_beat_the_file_and_set_beats_flags(tmp_path):
    file = tmp_path / "run.toml"
    file.write_text(
        "dim = 10\nislands = 2\nseed = 3\nsave-population = true\n[mutation]\nrate = 0.5"
    )
    settings, options = resolve(file, {"islands": 5, "seed": 6, "dim": None}, {"seed": "1e3"})
    assert (settings.dim, settings.islands, settings.seed) == (10, 5, 1000)
    assert (settings.mutation.rate, settings.crossover.rate) == (0.5, 0.8)
    assert options.save_population


def test_a_run_file_finds_its_machine_beside_it(tmp_path):
    (tmp_path / "slow.toml").write_text('extends = "sw26010"\n[regbus]\nlatency_cycles = 20')
    file = tmp_path / "run.toml"
    file.write_text('[machine]\nextends = "slow.toml"\nmesh.rows = 4')
    machine = resolve(file)[0].machine
    assert (machine.name, machine.regbus.latency_cycles, machine.mesh.rows) == ("slow", 20, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("islnds = 3", "run.toml, line 1: unknown key 'islnds'"),
        ("islands = -3", "run.toml, line 1: islands = -3"),
        ("islands = ", "run.toml, line 1: .* is not valid TOML"),
        ("format_version = 99", "Upgrade swsim"),
    ],
)
def test_a_bad_run_file_is_named(tmp_path, text, message):
    (tmp_path / "run.toml").write_text(text)
    with pytest.raises(InputError, match=message):
        resolve(tmp_path / "run.toml")


def test_names_are_read_in_any_case():
    settings, _ = resolve(None, {"problem": "CEC2013:F12", "engine": "Packet", "wire": "PACKED"})
    assert (settings.problem, settings.engine, settings.wire) == ("cec2013:12", "packet", "packed")
