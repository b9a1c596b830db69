"""The report, the trace and the viewer of C."""

import json
import re
import shlex
from pathlib import Path

import pytest

import swsim
from browser import browser_tab
from c_folder import among_programs, edit, twice  # noqa: F401
from commands import command

MARKUP = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser_tab(tmp_path_factory.mktemp("profile")) as opened:
        yield opened


def ring(**define):
    return swsim.CProgram("mesh_host.c", ["mesh_slave.c", "chain.S"], define)


def rows(report, title):
    (table,) = (table for table in report.tables if table.title.startswith(title))
    return [dict(zip((c.name for c in table.columns), row, strict=True)) for row in table.rows]


def findings(program):
    return " ".join(swsim.report(swsim.run(program)).findings)


def kernel(body):
    Path("h.c").write_text(
        "#include <athread.h>\nint main() { athread_init(); athread_spawn(k, 0); athread_join(); }"
    )
    Path("k.c").write_text(f"#include <slave.h>\n__thread_local volatile double x[64];\n{body}")
    return swsim.CProgram("h.c", "k.c")


def test_the_report_has_the_spawns_the_warnings_and_the_profile():
    define = {"DIRECT": 1, "PENDING": 1, "ROUNDS": 2, "STATUS": 3}
    report = swsim.report(result := swsim.run(twice(define=define)))
    (group,) = rows(report, "Spawns by function")
    assert (group["spawns"], group["cycles"]) == (2, sum(s.cycles for s in result.spawns))
    (warning,) = rows(report, "What the program did")
    assert (warning["line"], warning["times"]) == ("slave.c:20", 128)
    (direct,) = rows(report, "Direct loads")
    assert (direct["line"], direct["accesses"]) == ("slave.c:16", 2 * 64 * 16)
    assert direct["source"] == "mine[i] *= factor;"
    assert sum(row["%"] for row in rows(report, "CPEs, by function")) == pytest.approx(100, abs=1)
    assert "its exit status is 3" in report.findings[2]
    assert "most at slave.c:16. Move that data by DMA" in report.findings[-1]
    assert all("twice (slave.c)" in report.to(form) for form in ("html", "md", "csv", "latex"))


def test_a_finding_is_made_only_where_it_matters():
    _, _, only = swsim.report(swsim.run(twice())).findings
    assert re.match(r"The kernel with the most time is twice: .* in 1 spawn \(DMA wait 9", only)
    chained = kernel(
        "void k() { double s = x[0];\nfor (int i = 0; i < 999; i++) s *= s; x[0] = s; }"
    )
    assert "earlier instructions, most at k.c:4." in findings(chained)
    reads = "".join(f"double v{n} = x[{n}];" for n in range(64))
    writes = "".join(f"x[{n}] = v{63 - n};" for n in range(64))
    assert "Spills are" in findings(kernel(f"void k() {{ {reads} {writes} }}"))


def test_loops_on_one_line_count_each_cycle_once():
    loops = "for (int i = 0; i < x[1] + 9; i++) for (int j = 0; j < x[2] + 9; j++) x[0]++;"
    profile = swsim.run(kernel(f"void k() {{\n{loops}\n}}")).profile
    (function,) = (row for row in profile.functions if row.function == "k")
    assert 0.9 * function.cycles < profile.loops[0].cycles <= function.cycles


@pytest.mark.thorough
def test_the_reports_command_repeats_the_run():
    program = twice(
        define={"N": "(2 + 2)", "ROUNDS": 3}, include=".", arguments=["-x", "a b"], spawns=2,
        ranks_per_chip=1,
    )  # fmt: skip
    result = swsim.run(program, core_groups=2, set={"mesh.rows": 2}, trace=True)
    name, verb, *words = shlex.split(swsim.report(result).command.replace("\\\n", ""))
    assert json.loads(command(name, verb, "--json", *words).stdout) == json.loads(result.to_json())


def test_sources_are_quoted_as_they_are_now_and_in_gbk():
    def quoted():
        return {row.text for row in swsim.run(twice()).profile.lines}

    assert "while (reply != 1);" in quoted()
    line = "while (reply != 1); /* 等待 */"
    text = Path("slave.c").read_text().replace("while (reply != 1);", line)
    Path("slave.c").write_bytes(text.replace("\n", "\r\n").encode("gbk"))
    assert line in quoted()


@pytest.mark.thorough
def test_the_trace_has_packets_multicasts_threads_and_assembly():
    result = swsim.run(ring(), trace="trace.json")
    assert result.cycles == swsim.run(ring()).cycles
    trace = json.loads(Path("trace.json").read_text())
    slices = [event for event in trace["traceEvents"] if event["ph"] == "X"]
    assert [len(each["args"]["cores"]) for each in slices if each["cat"] == "dma"] == [64, 64]
    packets = [each["args"] for each in slices if each["cat"] == "packet"]
    assert (len(packets), {each["at"] for each in packets}) == (128, {"mesh_slave.c:20"})
    assert any("chain.S:8" in each["args"].get("lines", ()) for each in slices)
    assert "vmad" in trace["otherData"]["sources"]["chain.S"]["text"]
    table = swsim.view("trace.json", core_group=1).table([1])
    assert "dependence  chain.S:8" in table
    assert "their order is not" in table


@pytest.mark.thorough
def test_the_viewer_explains_a_spin_and_a_deadlock(tab):
    view = swsim.view(ring(STUCK=1))
    view.save(page := Path("view.html").absolute())
    tab.open(page)
    assert "CPE 0 waits in get_row for CPE 1" in tab.evaluate("document.body.innerText")
    (row,) = (line for line in view.table([9]).splitlines() if "DMA wait" in line)
    first, last = map(int, row.split()[0].split("-"))
    for cycle, words in [
        (first, "Waits for CPE 0. It spins on a word of its LDM."),
        (last, "A dma_get of 256 bytes ends"),
        (last + 1, "cycles of compute, summed over a run of instructions"),
    ]:
        tab.open(page, fragment=f"#cycle={cycle}&cpe=9")
        assert words in tab.evaluate("document.body.innerText")
        assert tab.complaints == []


@pytest.mark.thorough
def test_users_text_stays_text_in_both_pages(tab):
    edit("slave.c", "while (reply != 1);", f"while (reply != 1); // {MARKUP}")
    name = Path("slave.c").rename("<img src=y>.c")
    program = swsim.CProgram("host.c", name, {"PENDING": 1}, arguments=[MARKUP])
    for made in swsim.report(swsim.run(program)), swsim.view(program):
        made.save(page := Path("page.html").absolute())
        tab.open(page)
        text = tab.evaluate("document.body.innerText")
        assert MARKUP in text
        assert name.name in text
        assert (tab.evaluate("document.images.length"), tab.complaints) == (0, [])
