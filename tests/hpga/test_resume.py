"""A resumed run equals the unbroken one, and a checkpoint that cannot be trusted is refused."""

import json
import random
import re
from zipfile import ZIP_LZMA, ZipFile

import numpy as np
import pytest
from hypothesis import example, given, settings, strategies as st

import hpga
from commands import command
from hpga.runs.checkpoints import read_header
from swsim import InputError

pytestmark = pytest.mark.thorough

SMALL = {"dim": 10, "islands": 5, "generations": 9}
# Mutants, skipped migrations and a machine of its own, on a mesh that `packet` is quick on.
VARIED = {
    "problem": "cec2013:12",
    "dim": 5,
    "islands": 4,
    "mutation.rate": 0.3,
    "migration.every": 2,
    "machine.mesh.rows": 2,
    "machine.mesh.cols": 3,
    "machine.regbus.latency_cycles": 13,
}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("core_groups", [4, 3])
@pytest.mark.parametrize("second", ["fast", "packet"])
@pytest.mark.parametrize("first", ["fast", "packet"])
def test_an_extended_run_equals_the_unbroken_one(first, second, core_groups, tmp_path):
    settings = VARIED | {"core_groups": core_groups}
    hpga.run(set=settings, generations=0, engine=first, out=tmp_path)
    hpga.resume(tmp_path, generations=3)
    resumed = hpga.resume(tmp_path, generations=6, engine=second)
    assert resumed == hpga.run(set=settings, generations=6, engine=second)
    assert hpga.load(tmp_path) == resumed


@pytest.mark.slow
def test_the_number_of_ranks_may_change(tmp_path):
    settings = VARIED | {"islands": 2}
    hpga.run(set=settings, generations=3, out=tmp_path)
    command("hpga", "resume", tmp_path, "--generations", 6, ranks=3)
    assert hpga.resume(tmp_path, generations=9) == hpga.run(set=settings, generations=9)


def test_run_with_resume_starts_or_continues_or_is_done(tmp_path, capsys):
    job = SMALL | {"out": tmp_path / "job", "resume": True}
    assert hpga.run(**job, max_wall=1e-9).stopped == "max-wall"
    assert list(contents(job["out"])) == ["checkpoint.npz"]
    assert "Resuming" not in capsys.readouterr().err
    for generation in (0, 9):
        assert hpga.run(**job) == hpga.run(**SMALL) == hpga.load(job["out"])
        assert f"Resuming from generation {generation}" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 2}, "seed was 1, not 2"),
        ({"mutation.rate": 0.5}, "mutation.rate was 0.005, not 0.5"),
        ({"machine.regbus.latency_cycles": 20}, "machine.regbus.latency_cycles was 10"),
        ({"generations": 8}, "has already done 9"),
    ],
)
def test_changed_settings_are_refused(change, message, tmp_path):
    hpga.run(**SMALL, out=tmp_path)
    before = contents(tmp_path)
    with pytest.raises(InputError, match=re.escape(message)):
        hpga.run(**SMALL, set=change, out=tmp_path, resume=True)
    assert contents(tmp_path) == before


def test_an_unfinished_run_is_not_replaced_unasked(tmp_path):
    with pytest.raises(InputError, match="holds no checkpoint"):
        hpga.resume(tmp_path)
    hpga.run(**SMALL, out=tmp_path, max_wall=1e-9)
    with pytest.raises(InputError, match="Continue it with --resume"):
        hpga.run(**SMALL, out=tmp_path)


def test_an_extension_that_stops_short_leaves_no_old_result(tmp_path):
    hpga.run(**SMALL, out=tmp_path, save_population=True)
    hpga.resume(tmp_path, generations=12, max_wall=1e-9)
    assert list(contents(tmp_path)) == ["checkpoint.npz"]
    assert hpga.resume(tmp_path).generations == 12
    assert hpga.load(tmp_path).population is not None


@pytest.fixture
def checkpoint(tmp_path):
    hpga.run(set=VARIED, generations=2, out=tmp_path)
    return tmp_path / "checkpoint.npz"


def test_any_damage_is_named(checkpoint):
    whole, chance = checkpoint.read_bytes(), random.Random(1)
    # The archive's own tables are at its two ends.
    places = [*range(60), *range(len(whole) - 400, len(whole))]
    places += chance.sample(range(len(whole)), 400)
    damaged = [whole[:place] for place in places[::5]] + [whole + b"\0"]
    for place in places:
        flipped = bytearray(whole)
        flipped[place] ^= 1 << chance.randrange(8)
        damaged.append(flipped)
    for content in damaged:
        checkpoint.write_bytes(content)
        with pytest.raises(InputError, match=r"checkpoint\.npz is damaged"):
            hpga.resume(checkpoint.parent)


def test_any_bytes_put_in_or_cut_out_are_named(checkpoint):
    whole = checkpoint.read_bytes()
    tables = whole.index(b"PK\1\2")

    @settings(derandomize=True, database=None, deadline=None, max_examples=100)
    @given(
        st.integers(0, len(whole)) | st.integers(tables, tables + 60),
        st.binary(max_size=8),
        st.none() | st.integers(0, 2000),
    )
    @example(tables + 10, bytes([ZIP_LZMA]), None)
    def check(place, inserted, removed):
        damaged = whole[:place] + inserted + whole[place + (removed or len(inserted)) :]
        if damaged != whole:
            checkpoint.write_bytes(damaged)
            with pytest.raises(InputError, match=r"checkpoint\.npz is damaged"):
                read_header(checkpoint)

    check()


@pytest.mark.parametrize("ranks", [None, 2])
def test_a_foreign_archive_is_damaged_and_left_alone(checkpoint, ranks):
    np.savez(checkpoint, genes=np.zeros(3))
    before = contents(checkpoint.parent)
    done = command("hpga", "run", "--resume", "--out", checkpoint.parent, ranks=ranks, status=2)
    assert done.stderr.count("is damaged") == 1
    assert contents(checkpoint.parent) == before


@pytest.mark.parametrize(
    ("header", "message"), [({"format_version": 99}, "Upgrade swsim"), ([1], "is damaged")]
)
def test_another_format_is_refused(checkpoint, header, message):
    with ZipFile(checkpoint, "w") as archive:
        archive.writestr("header.json", json.dumps(header))
    with pytest.raises(InputError, match=message):
        hpga.resume(checkpoint.parent)
