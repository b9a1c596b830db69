"""Settings, files and units."""

import pytest

import swsim
from swkit.errors import InputError, did_you_mean
from swkit.inputs import settings, units
from swkit.storage import files
from swkit.storage.formats import Format, read_stored_json


def test_assignments_keep_text_but_read_lists_and_quotes():
    given = ["a.b = 1e3", "c=[1, 2]", "d='x=y'", "a.b=7"]
    assert settings.parse_assignments(given) == {"a.b": "7", "c": [1, 2], "d": "x=y"}


@pytest.mark.parametrize("assignment", ["a", "a=", "=1", "a=[1,"])
def test_a_bad_assignment(assignment):
    with pytest.raises(InputError, match="--set"):
        settings.parse_assignments([assignment])


def test_flatten_and_nest_are_inverses():
    nested, flat = {"a": {"b": {"c": 1}, "d": [2]}, "e": 3}, {"a.b.c": 1, "a.d": [2], "e": 3}
    assert (settings.flatten(nested), settings.nest(flat)) == (flat, nested)


def test_validation_lists_every_problem_with_its_origin():
    class Job(settings.Section):
        size: units.Size
        steps: units.Count

    with pytest.raises(
        InputError, match=r"job\.toml: size = xB: should be a size.*\nsteps is miss"
    ):
        settings.validate(Job, {"size": "xB"}, {"size": "job.toml"})


@pytest.mark.parametrize(
    ("word", "hint"),
    [("rate", " Did you mean 'a.rate' or 'b.rate'?"), ("SEDE", " Did you mean 'seed'?"), ("z", "")],
)
def test_did_you_mean(word, hint):
    assert did_you_mean(word, ["a.rate", "b.rate", "rat", "seed"]) == hint


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_text_is_read_as_editors_save_it(tmp_path, encoding):
    (tmp_path / "file").write_text("5 µs", encoding=encoding)
    assert files.read_text(tmp_path / "file") == "5 µs"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "cannot read"),
        (b"\n\xb5", "damaged"),
        (b"{", "damaged"),
        (b"[]", "no format_version"),
        (b'{"format_version": true}', "whole number"),
        (b'{"format_version": 3}', "reads up to 2"),
    ],
)
def test_a_stored_result_that_cannot_be_read(tmp_path, content, message):
    if content is not None:
        (tmp_path / "result.json").write_bytes(content)
    with pytest.raises(InputError, match=message):
        Format(dict).upgrade(read_stored_json(tmp_path / "result.json"), "result.json")


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "result.json"
    files.write_text(path, '{"format_version": 1}')

    def write_half():
        with files.replacing(path) as file:
            file.write(b"{")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert list(tmp_path.iterdir()) == [path]
    assert read_stored_json(path) == {"format_version": 1}


def test_a_folder_is_claimed_only_if_nothing_would_be_lost(tmp_path):
    folder = tmp_path / "new" / "run"
    files.claim_folder(folder, ["result"], overwrite=False)
    (folder / "result").touch()
    with pytest.raises(InputError, match="--overwrite"):
        files.claim_folder(folder, ["result"], overwrite=False)
    files.claim_folder(folder, ["result"], overwrite=True)
    with pytest.raises(InputError, match="not a folder"):
        files.claim_folder(folder / "result", [], overwrite=True)


def test_numbers_as_people_read_them():
    texts = [units.format_seconds(seconds) for seconds in (1234.5, 0.002, 3.5e-6, 4e-8)]
    assert texts == ["1,234.50 s", "2.00 ms", "3.50 µs", "40 ns"]
    assert [units.counted(n, "packet") for n in (1, 1024)] == ["1 packet", "1,024 packets"]


def test_every_public_name_loads_and_no_other():
    assert [getattr(swsim, name).__name__ for name in dir(swsim)] == sorted(swsim.__all__)
    assert not hasattr(swsim, "nonsense")
