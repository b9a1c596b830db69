import json
import os

import pytest

import swsim
from commands import command, json_of
from swsim.machine.description import PARAMETERS

PING = """\
async def kernel(cpe):
    if cpe.id == 0:
        print("sending")
        await cpe.put_row(bytes(32), to_col=1)
    elif cpe.id == 1:
        with cpe.phase("[bold]listen"):
            await cpe.get_row()
"""


@pytest.fixture
def ping(tmp_path):
    (tmp_path / "ping.py").write_text(PING)
    return tmp_path / "ping.py"


def test_a_pipe_gets_utf_8_whatever_the_locale(ping):
    ping.write_text(PING.replace("[bold]listen", "接收"), encoding="utf-8")
    in_ascii = os.environ | {"LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    printed = json_of("swsim", "run", ping, env=in_ascii, encoding="utf-8")
    assert "接收" in printed["cycles"]["by_phase"]


@pytest.mark.thorough
def test_json_is_alone_on_standard_output_and_ledgers_sum_to_the_total(ping):
    printed = json_of("swsim", "run", ping)
    assert len(printed["cores"]) == 65
    assert {sum(core["ledger"].values()) for core in printed["cores"]} == {
        printed["cycles"]["total"]
    }
    slower = json_of("swsim", "run", ping, "--set", "machine.regbus.latency_cycles=25")
    assert slower["cycles"]["total"] - printed["cycles"]["total"] == 15


@pytest.mark.thorough
def test_the_summary_and_the_saved_result(ping, tmp_path):
    text = command("swsim", "run", ping, "--out", tmp_path / "out").stdout
    saved = json.loads((tmp_path / "out" / "result.json").read_text())
    assert f"{saved['cycles']['total']:,} cycles" in text
    assert "[bold]listen" in text
    assert (
        "--overwrite" in command("swsim", "run", ping, "--out", tmp_path / "out", status=2).stderr
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("body", "status", "message"),
    [
        ("await cpe.get_row()", 3, "Deadlock"),
        ("cpe.ldm.alloc(10_000)", 3, "LDM overflow"),
        ("await cpe.put_row(bytes(32), 8)", 3, "Illegal route"),
        ("1 / 0", 3, "ZeroDivisionError"),
        ("while True: await cpe.compute(1000)", 3, "Over budget"),
        ("await", 2, "SyntaxError"),
    ],
)
def test_a_fault_names_the_line_and_prints_no_traceback(tmp_path, body, status, message):
    (tmp_path / "bad.py").write_text(f"async def kernel(cpe):\n    {body}\n")
    done = command("swsim", "run", "bad.py", "--max-cycles", "1e5", status=status, cwd=tmp_path)
    assert message in done.stderr
    assert f"bad.py:2: {body}" in done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.thorough
def test_machines_are_listed_and_shown():
    listed = json_of("swsim", "machine", "list")["machines"]
    assert [machine["name"] for machine in listed] == ["sw26010", "sw26010-pro"]
    assert "approximate" in listed[1]["description"]
    rows = json_of("swsim", "machine", "show", "sw26010")["parameters"]
    assert [row["key"] for row in rows] == list(PARAMETERS)
    assert all(row["unit"] and row["source"] and row["meaning"] for row in rows)
    assert (
        "regbus.latency_cycles = 10 cycles   published"
        in command("swsim", "machine", "show").stdout
    )


def test_an_approximate_machine_assumes_what_it_inherits():
    pro = swsim.load_machine("sw26010-pro")
    assert (pro.cpe.ldm_bytes, pro.cpe.divide_cycles) == (256 * 1024, 34)
    assert (pro.assumes("cpe.ldm_bytes"), pro.assumes("cpe.divide_cycles")) == (False, True)


@pytest.mark.thorough
@pytest.mark.parametrize("place", ["", "async def kernel(cpe): "], ids=["loading", "kernel"])
def test_sigterm_in_the_users_code_is_no_fault_of_the_program(place, tmp_path):
    file = tmp_path / "stopped.py"
    file.write_text(f"import signal\n{place}signal.raise_signal(signal.SIGTERM)")
    assert not command("swsim", "run", file, status=143).stderr
