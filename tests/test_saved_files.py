"""Run files, machine files, programs and objectives, as people save and mistype them."""

import codecs
import os
import random
import re
from pathlib import Path

import pytest

import hpga
import swsim
from helpers import small_machine
from hpga.settings.resolving import resolve
from swkit.inputs.toml_files import read_toml
from swkit.storage.files import read_text
from swkit.storage.formats import Format
from swsim import InputError, load_machine

MACHINE = """\
# 神威, café
extends = "sw26010"
approximate = true
[cpe]
ldm_bytes = { value = "128KB", status = "fitted", unit = "bytes" }
"""
RUN = """\
# Запуск
problem = "моя задача.py:чаша"
machine = "神威 2.toml"
bounds = [
    [-5, 5],  # a ] in a comment
    [0, 1e3],
]
torus = true
[mutation]
per = "gene"
"""
OBJECTIVE = "# Чаша\ndef чаша(x):\n    return 7\n"
PROGRAM = "# 程序\nasync def kernel(cpe):\n    return '''é\n'''\n"
SAVERS = {
    "mark": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be-mark": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "utf-16-le": lambda text: text.encode("utf-16-le"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "utf-32": lambda text: text.encode("utf-32"),
}


def settings_saved(folder, save, run=RUN, machine=MACHINE):
    files = {"запуск 1.toml": run, "神威 2.toml": machine, "моя задача.py": OBJECTIVE}
    for name, text in files.items():
        (folder / name).write_bytes(save(text))
    settings, _ = resolve(folder / "запуск 1.toml")
    return settings.model_dump(), settings.own_problem.digest


@pytest.mark.parametrize("save", SAVERS.values(), ids=SAVERS)
def test_every_way_of_saving_gives_the_same(tmp_path, save):
    plain = settings_saved(tmp_path, str.encode)
    assert (plain[0]["dim"], plain[0]["machine"]["cpe"]["ldm_bytes"]) == (2, 131_072)
    assert settings_saved(tmp_path, save) == plain
    (tmp_path / "程序 1.py").write_bytes(save(PROGRAM))
    assert swsim.run(tmp_path / "程序 1.py", machine=small_machine(1, 1)).value == ["é\n"]


def test_values_may_be_in_any_case(tmp_path):
    run = RUN.replace("true", "True").replace("gene", "GENE")
    machine = MACHINE.replace("true", "TRUE").replace("sw26010", "SW26010")
    machine = machine.replace("fitted", "Fitted").replace("128KB", "128 kib")
    plain = settings_saved(tmp_path, str.encode)
    assert settings_saved(tmp_path, str.encode, run, machine) == plain


@pytest.mark.parametrize(("encoding", "word"), [("gbk", "程序"), ("koi8-r", "Чаша")])
def test_a_program_may_declare_its_encoding(tmp_path, encoding, word):
    source = f"# coding: {encoding}\nasync def kernel(cpe):\n    return '{word}'\n"
    (tmp_path / "old.py").write_bytes(source.encode(encoding))
    assert swsim.run(tmp_path / "old.py", machine=small_machine(1, 1)).value == [word]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_few_characters_of_any_script_are_never_misread(tmp_path, encoding):
    """Left to its own ranking, charset-normalizer misreads a quarter of those in UTF-8."""
    chance, path = random.Random(1), tmp_path / "short.txt"
    scripts = ["¡ÿ", "Āſ", "Αω", "Ая", "את", "ءي", "अह", "–‰", "←⋿", "ぁヾ", "一龥", "가힣", "😀🙏"]  # noqa: RUF001
    forms = ['out = "{}"', "# {}\nseed = 1\n", "# coding: gbk {}\n", "angle,rpp,{}\n0,0.1,a\n"]
    for _ in range(400):
        first, last = map(ord, chance.choice(scripts))
        word = "".join(chr(chance.randint(first, last)) for _ in range(chance.randint(1, 6)))
        text = chance.choice(forms).format(word)
        path.write_bytes(text.encode(encoding))
        assert read_text(path) == text


@pytest.mark.parametrize("text", ["", "hello", "{}", "神威"])
def test_utf_8_is_read_whatever_it_says(tmp_path, text):
    (tmp_path / "short.txt").write_bytes(text.encode())
    assert read_text(tmp_path / "short.txt") == text


@pytest.mark.parametrize(("encoding", "word"), [("cp1252", "café à 30°"), ("gbk", "数据")])
@pytest.mark.parametrize("end", ["", "\n"], ids=["one length", "the other"])
def test_a_run_file_in_a_windows_code_page(tmp_path, encoding, word, end):
    (tmp_path / "run.toml").write_bytes(f'out = "{word}"\n{end}'.encode(encoding))
    assert resolve(tmp_path / "run.toml")[1].out.name == word


@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_a_code_page_never_costs_a_sheet_its_numbers(tmp_path, encoding):
    """The guess between the two may garble a title, and no more."""
    chance, path = random.Random(2), tmp_path / "short.csv"
    letters = {"cp1252": "aeno éèàçñöüßÅ°µ€", "gbk": "地震数据角度振幅井一，说明 a"}[encoding]  # noqa: RUF001
    for _ in range(300):
        title = "".join(chance.choices(letters, k=chance.randint(1, 9)))
        rows = "angle;rpp\n" + "3;-0,25\n" * chance.randint(0, 3)
        path.write_bytes(f"{title}\n{rows}".encode(encoding))
        assert read_text(path).partition("\n")[2] == rows


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="needs named descriptors")
def test_a_pipe_is_read():
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"):
        with os.fdopen(writing, "wb") as pipe:
            pipe.write("seed = 7 # 神威".encode("utf-16"))
        assert resolve(Path(f"/dev/fd/{reading}"))[0].seed == 7


def test_escapes_are_read_as_toml_says(tmp_path):
    (tmp_path / "mine.toml").write_text('extends = "sw26010"\ndescription = "two\\nlines\\tTrue"')
    assert read_toml(tmp_path / "mine.toml", Format())[0]["description"] == "two\nlines\tTrue"
    assert load_machine(tmp_path / "mine.toml").mesh == load_machine().mesh


@pytest.mark.parametrize(
    ("read", "line"),
    [
        (hpga.run, r'problem = "seismic:data\new.csv"'),
        (hpga.run, 'dim = 2\nbounds = "0:1"\n' r'problem = "data\new.py:bowl"'),
        (hpga.balance_evaluations, r'times = "data\new.csv"'),
        (hpga.balance_shots, r'out = "data\new"'),
        (load_machine, r'extends = "data\new.toml"'),
    ],
)
def test_a_windows_path_in_double_quotes_gets_its_fix(tmp_path, read, line):
    (tmp_path / "mine.toml").write_text(line)
    with pytest.raises(InputError, match=re.escape(r"data\new") + ".* in single quotes"):
        read(tmp_path / "mine.toml")


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    (tmp_path / "mine.toml").write_text(MACHINE, encoding="utf-8")
    settings, options = resolve(None, {"machine": "~/mine.toml", "out": "~/run"})
    assert (settings.machine.name, options.out) == ("mine", tmp_path / "run")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "it is a folder"),
        (b"\x7fELF\2\1\1\0\0\0\0\0", "is not a text file"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\xd8", "is not a text file"),
        ("# a\r# b\r# é".encode("cp1252"), "line 3: not UTF-8"),
        ("# a\né = 1".encode("cp1252"), "line 2: not UTF-8"),
    ],
)
@pytest.mark.parametrize("read", [resolve, swsim.run])
def test_what_is_no_text_file(tmp_path, read, content, message):
    path = tmp_path / "given.py"
    path.mkdir() if content is None else path.write_bytes(content)
    with pytest.raises(InputError, match=rf"given\.py.* {message}"):
        read(path)


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("[machine.cpe]\nldm_bytes = 64KB", 2, 'needs quotes: ldm_bytes = "64KB"'),
        ("engine = fast # quick", 1, 'needs quotes: engine = "fast"'),
        ("mutation.rate = 0,5", 1, "as in 0.5, 1000 or 1_000"),
        ("engine = “fast”", 1, "retype the left double quotation mark"),
        ("seed\N{NO-BREAK SPACE}= 1", 1, "retype the no-break space"),
        ('out = "runs\\new"', 1, "Write a path with /"),
        ('machine = "chips\\two.toml"', 1, "control character '\\t'"),
        ("# [\n'seed' = -1 # = ]", 2, "seed = -1: should be"),
        ('out = "C:\\Users"', 1, "Write a path with /"),
        ("seed: 1", 1, "as key = value"),
        ("seed =", 1, "the value is missing"),
        ("seed = 1\nseed = 2", 2, "set further up too"),
        ("max-wall = 1\nmax_wall = 2", 2, "max_wall is set on line 3 too"),
        ("bounds = [\n[0, 1],\n", 1, "is not valid TOML"),
        ("bounds = [\n[0, 1],\n]\nislands = 0", 4, "islands = 0: should be"),
        ("out = '''\nseed = 1\n'''\nseed = -1", 4, "seed = -1: should be"),
        ("[mutation]\n\nrat = 1", 3, "Did you mean 'mutation.rate'?"),
        ("[mutation]\nseed = 1", 2, "Did you mean 'seed'? In a file, it goes above the first"),
        ("mutation = { rate = 2 }", 1, "mutation.rate = 2: should be"),
        ('problem = "spere"', 1, "Did you mean 'sphere'?"),
        ('[machine]\nextends = "sw2601"', 2, "Did you mean 'sw26010'?"),
        ("[machine]\nmesh.rows = nan", 2, "mesh.rows = nan: should be"),
        ("[seismic]\nvs1 = 9000", 2, "S waves are the slower"),
    ],
)
def test_a_run_file_s_mistake_has_its_line(tmp_path, text, line, cause):
    (tmp_path / "run.toml").write_text(f"# Two lines\r\n\r\n{text}\r\n", "utf-16", newline="")
    with pytest.raises(InputError) as refusal:
        resolve(tmp_path / "run.toml")
    assert f"run.toml, line {2 + line}: " in str(refusal.value)
    assert cause in str(refusal.value)


def test_settings_that_do_not_suit_each_other_have_their_lines(tmp_path):
    (tmp_path / "run.toml").write_text("seed = 2\ndim = 64")
    with pytest.raises(InputError, match=r"dimension 64.*\n.*run\.toml, line 2 sets dim\.$"):
        hpga.run(tmp_path / "run.toml")
    with pytest.raises(InputError, match=r"dimension 65.*$"):
        hpga.run(tmp_path / "run.toml", dim=65)


def test_an_empty_run_file_does_not_run_the_defaults(tmp_path):
    (tmp_path / "run.toml").touch()
    with pytest.raises(InputError, match=r"run\.toml is empty"):
        resolve(tmp_path / "run.toml")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("[regbus]\nsend_slots = 0", 3, "regbus.send_slots = 0: should be"),
        ("[clock_hz]\nvalue = 2e9\nstatus = 'guess'", 4, "published, fitted or assumed"),
        ("[network.port_gb_per_s]\nvalue = 100\nunit = 'Gb/s'", 4, "in GB/s, not in Gb/s"),
        ("approximate = 'rather'", 2, "approximate = rather: should be"),
    ],
)
def test_a_mistake_in_a_parent_machine_has_its_line(tmp_path, text, line, cause):
    (tmp_path / "parent.toml").write_text(f'extends = "sw26010"\n{text}')
    (tmp_path / "child.toml").write_text('extends = "parent.toml"')
    with pytest.raises(InputError, match=rf"parent\.toml, line {line}: .*{cause}"):
        load_machine(tmp_path / "child.toml")
