"""Whatever is typed, the settings are read rightly or refused with an InputError."""

import re
import tomllib
from contextlib import suppress

import pytest
from hypothesis import example, given, settings, strategies as st

from hpga.runs.preparing import prepare
from hpga.settings.model import HostOptions, Settings
from hpga.settings.resolving import as_layer, resolve
from swkit.host.ranks import Ranks
from swkit.inputs.settings import dotted_fields, flatten, parse_assignments
from swkit.inputs.toml_files import read_toml
from swkit.storage.formats import Format
from swsim import InputError, load_machine

SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=100)
BASE = {"machine": load_machine(), "dim": 2, "islands": 2}
KEYS = [key for key, _ in dotted_fields(Settings) if not key.startswith("machine.")]
KEYS += [*HostOptions.model_fields, "machine.mesh.rows", "machine.cpe.ldm_bytes"]
SCALARS = st.one_of(
    st.integers(-2, 70),
    st.integers(),
    st.floats(),
    st.booleans(),
    st.text('01e._-:,[]"KB é', max_size=6),
)
TOML = """\
# [a] = "b"
seed = 1
'out' = '''
x = 1'''
bounds = [ # ]
  [-5, 5e0],
]
[ mutation ]
rate = 0.5
a."b c" = { d = "\\"=", e = true }
"""


@SEEDED
@given(
    st.sampled_from(KEYS), SCALARS | st.lists(SCALARS | st.lists(SCALARS, max_size=2), max_size=2)
)
def test_any_value_is_refused_or_survives_being_stored(key, value):
    for layer in (lambda: {key: value}, lambda: parse_assignments([f"{key}={value}"])):
        with suppress(InputError):
            resolved, options = resolve(None, BASE, layer())
            prepare(resolved, options, Ranks())
            stored = Settings.model_validate_json(resolved.model_dump_json())
            assert resolve(None, as_layer(stored))[0] == resolved


@settings(SEEDED, max_examples=25)
@given(st.integers(1, 2**40))
def test_every_spelling_of_a_number_is_that_number(kib):
    for seed in (str(kib), f"{kib:_}", f"{kib}e0", f"{kib}000E-3", f" +{kib} ", float(kib)):
        assert resolve(None, BASE, {"seed": seed})[0].seed == kib
    for size in (f"{kib}KB", f"{kib} KiB", f"{kib:_}kb", f"{kib * 1024} B", kib * 1024):
        assert (
            load_machine(BASE["machine"], set={"cpe.ldm_bytes": size}).cpe.ldm_bytes == kib * 1024
        )


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("edited") / "run.toml"


@SEEDED
@given(st.integers(0, len(TOML)), st.integers(0, 3), st.text("[]{}=.,#'\"\\\n 1a“", max_size=3))
@example(place=99, removed=1, inserted=".")  # A dot and a space within a quoted key.
def test_an_edited_file_reads_as_toml_says_or_names_a_line(file, place, removed, inserted):
    text = TOML[:place] + inserted + TOML[place + removed :]
    file.write_text(text, encoding="utf-8")
    try:
        expected = flatten(tomllib.loads(text))
    except tomllib.TOMLDecodeError:
        with pytest.raises(InputError, match=r"run\.toml, line \d+: "):
            read_toml(file, Format())
        return
    values, origins = read_toml(file, Format())
    assert values == expected
    for key, origin in origins.items():
        assert re.findall(r"\w*", key.rpartition(".")[2])[0] in text.split("\n")[origin.line - 1]
