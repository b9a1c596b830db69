"""A traced pipeline: against cases worked by hand, and against the ledger and the profile."""

import json
from collections import Counter
from pathlib import Path

import pytest

import swsim
from c_folder import among_programs, twice  # noqa: F401
from commands import command
from pipelined import PASSING, WORKED, calling, loop
from swsim.reports.viewer.reading import read_replay


def traced(program, core_group=None, **options):
    try:
        result = swsim.run(program, trace="trace.json", **options)
    except swsim.ProgramFault:
        result = None
    return result, {each.cpe: each for each in read_replay("trace.json", core_group).pipelines}


def traced_lines(text, cols=1, **more):
    kernel, options = calling(Path(), text, cols)
    return traced(kernel, **options, **more)


def texts(pipeline):
    return [pipeline.instructions[issue.instruction]["text"] for issue in pipeline.issues]


def table(pipeline):
    """A stall ends with the register and the row, from 0, that it waits for."""
    return [
        (
            text,
            x.pipe,
            x.cycle,
            [(*s[:4], s.on_issue) if s.on_issue is not None else s[:3] for s in x.stalls],
        )
        for text, x in zip(texts(pipeline), pipeline.issues, strict=True)
    ]


def stalled(pipeline):
    cycles = Counter()
    for stall in (stall for issue in pipeline.issues for stall in issue.stalls):
        cycles[stall.cause] += stall.end - stall.start
    del cycles["compute"]
    return +cycles


def ledger_of(result, cpe):
    (core,) = (each for each in result.cores if (each.core_group, each.cpe) == (0, cpe))
    return +Counter({cause: n for cause, n in core.ledger.items() if cause != "idle"})


def test_each_stall_of_the_pipeline_worked_by_hand():
    _, pipelines = traced_lines(WORKED)
    assert table(pipelines[0]) == [
        ("vldd $1, 256($31)", "P1", 0, []),
        ("vmad $1, $1, $1, $2", "P0", 4, [("dependence", 1, 4, "$1", 0)]),
        ("addl $3, 1, $3", "P1", 4, []),
        ("fdivd $4, $4, $5", "P0", 5, []),
        ("fdivd $4, $4, $6", "P0", 35, [("busy_pipe", 6, 35, None, 3)]),
        ("mov 2, $7", "P1", 35, []),
        ("subl $7, 1, $7", "P0", 36, [("dependence", 36, 36, "$7", 5)]),
        ("bne $7, again", "P1", 37, [("dependence", 37, 37, "$7", 6), ("branch", 38, 42)]),
        ("subl $7, 1, $7", "P0", 42, []),
        ("bne $7, again", "P1", 43, [("dependence", 43, 43, "$7", 8)]),
        ("vldd $8, 264($31)", "P1", 94, [("busy_pipe", 44, 94)]),
        ("lib.floor $4, $9", "both", 94, []),
        ("jmp $31, 0($26)", "P1", 100, [("branch", 101, 105)]),
    ]
    ready = [issue.ready_cycle for issue in pipelines[0].issues]
    assert ready == [4, 11, 5, 39, 69, 36, 37, None, 43, None, 98, 101, None]


def test_waits_for_a_packet_a_barrier_and_main_memory():
    result, pipelines = traced_lines(PASSING, cols=2, trace_pipeline="0-1")
    # The multiply-adds issue in 1, 8 and 15, so the put waits until 22. Its packet flies for 10.
    assert table(pipelines[0])[5] == ("putr $2, 1", "P1", 22, [("dependence", 16, 22, "$2", 4)])
    assert table(pipelines[1])[2] == ("getr $2", "P1", 31, [("receive_stall", 6, 31)])
    for cpe, pipeline in pipelines.items():
        after = {
            text: [x[0] for x in stalls if x[1] == at] for text, _, at, stalls in table(pipeline)
        }
        assert (after["synr $3"][-1], after["ldl $5, 0($4)"][-1]) == ("barrier", "direct_access")
        assert stalled(pipeline) == ledger_of(result, cpe) - Counter(compute=10**9)


@pytest.mark.thorough
@pytest.mark.parametrize("width", [1, 2, 4])
def test_compiled_c_with_dma_agrees_with_the_ledger_and_the_profile(width):
    changes = {"mesh.rows": 1, "mesh.cols": 1, "cpe.issue_width": width}
    result, pipelines = traced(twice(), set=changes)
    untraced = swsim.run(twice(), set=changes)
    assert (result.cycles, result.profile) == (untraced.cycles, untraced.profile)
    pipeline, ledger = pipelines[0], ledger_of(result, 0)
    assert len(pipeline.issues) < 1000
    assert stalled(pipeline) == ledger - Counter(compute=10**9)
    assert stalled(pipeline).keys() >= {"dma_wait", "dependence", "branch"}
    assert pipeline.issues[-1].stalls[-1].end - pipeline.issues[0].cycle == ledger.total()
    by_line = Counter()
    for issue in pipeline.issues:
        for cause, start, end, *_ in issue.stalls:
            if cause in ("dependence", "branch") and (at := pipeline.instructions[issue[0]]["at"]):
                by_line[at, cause] += end - start
    assert +by_line == {
        (f"{row.file}:{row.line}", cause): cycles
        for row in result.profile.lines
        for cause, cycles in row.by_cause.items()
        if row.core == "cpe" and row.file and cause in ("dependence", "branch")
    }
    slots = Counter((issue.cycle, issue.pipe) for issue in pipeline.issues)
    assert max(slots.values()) == (width + 1) // 2


LOOPS = (
    loop("often", 3000, "nop")
    + loop("heavy", 700, ".rept 40; vaddd $1, $1, $2; .endr")
    + loop("late", 600, "mulw $1, $1, $3")
)


def test_by_default_it_is_the_loop_with_the_most_instructions():
    _, pipelines = traced_lines(LOOPS)
    names = Counter(text.split()[0] for text in texts(pipelines[0]))
    assert (names.keys(), names.total()) == ({"vaddd", "subl", "bne"}, 1000)


@pytest.mark.thorough
@pytest.mark.parametrize("options", [{"trace_pipeline": "0@603"}, {"trace_window": "603:700"}])
def test_a_chosen_start_keeps_the_producer_from_before_it(options):
    # They issue in 0, 7, 14 and so on, so the one of cycle 609 is waiting.
    _, pipelines = traced_lines(".rept 2000; vmad $1, $1, $1, $1; .endr", **options)
    (stall,), issues = pipelines[0].issues[-1].stalls, pipelines[0].issues
    assert (issues[0].cycle, issues[0].stalls[0].on_issue) == (609, None)
    assert pipelines[0].instructions[issues[0].stalls[0].on_instruction]["text"].startswith("vmad")
    assert (len(issues), stall.end) == ((14, 700) if "trace_window" in options else (1000, 7602))


def test_before_a_fault_it_is_the_last_instructions():
    _, pipelines = traced_lines(LOOPS + "getr $1", cols=2)
    assert texts(pipelines[0])[-4:] == [
        "mulw $1, $1, $3",
        "subl $7, 1, $7",
        "bne $7, late",
        "getr $1",
    ]
    assert (pipelines[0].issues[-1].cycle, pipelines[0].issues[-1].stalls[-1].cause) == (
        None,
        "receive_stall",
    )


@pytest.mark.parametrize(
    "text", ["here: br here", "jmp $31, 0($5)", "divl $1, $2, $3", "ldl $1, -8($31)"]
)
def test_a_fault_is_the_same_under_the_stepper(text):
    kernel, options = calling(Path(), text)
    with pytest.raises(swsim.ProgramFault) as plain:
        swsim.run(kernel, **options, max_cycles=10**6)
    assert swsim.view(kernel, **options, max_cycles=10**6).fault == str(plain.value)


def test_it_follows_the_first_traced_cpe_unless_others_are_chosen():
    assert list(traced_lines("nop", cols=4, trace_cores="2-3")[1]) == [2]
    assert list(traced_lines("nop", cols=4, trace_pipeline=[3, 1])[1]) == [1, 3]
    assert list(traced_lines("nop", core_groups=2, core_group=1)[1]) == [0]


def test_a_choice_that_finds_nothing_is_explained(capsys):
    assert traced_lines("nop", trace_pipeline="0@5000")[1] == {}
    assert "no C or assembly on CPE 0 from cycle 5,000 on" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"trace_pipeline": 64}, "CPEs go from 0 to 63"),
        ({"trace_pipeline": "first"}, "cannot read 'first'"),
        ({"trace_pipeline": "3@soon"}, "a cycle should follow the @"),
        ({"trace_pipeline": "mpe"}, "not the MPE's"),
        ({"trace_pipeline": "all"}, "at most 8 CPEs"),
        ({"trace_pipeline": 3, "trace_cores": "0-2"}, "leaves out CPE 3"),
        ({"trace_pipeline": "@9", "trace_window": "10:"}, "outside --trace-window"),
        ({"trace_pipeline": 3, "trace": True}, "none is being written"),
    ],
)
def test_a_bad_choice(options, words):
    with pytest.raises(swsim.InputError, match=words):
        swsim.run(twice(), **{"trace": "trace.json"} | options)


@pytest.mark.thorough
def test_the_command_takes_the_choice():
    words = "--host", "host.c", "--slave", "slave.c", "--set", "machine.mesh.rows=1"
    command("swsim", "run", *words, "--trace", "--trace-pipeline", "5", "--out", "run")
    (pipeline,) = json.loads(Path("run/trace.json").read_text())["otherData"]["pipelines"]
    assert pipeline["core"] == "CPE 5"
    refused = command("swsim", "view", *words, "--text", "--trace-pipeline", "5", status=2)
    assert "only the page shows a pipeline" in refused.stderr


def test_a_trace_that_is_cut_short_has_a_pipeline_from_before_the_cut():
    meeting = "mov 0xff, $3\n" + loop("meet", 900, "synr $3")
    _, pipelines = traced_lines(meeting + LOOPS, trace_limit="4KB")
    stop = json.loads(Path("trace.json").read_text())["otherData"]["window"][1]
    assert "synr $3" in texts(pipelines[0])
    assert pipelines[0].issues[-1].cycle <= stop
