"""The athread library, through one program whose arguments choose a case."""

from pathlib import Path

import numpy as np
import pytest

import swsim
from c_helpers import PROGRAMS, line_of, link_only_once

HOST, SLAVE = PROGRAMS / "library_host.c", PROGRAMS / "library_slave.c"
PE, BROADCAST, ROW, ROW_BROADCAST, RANK = range(5)
ROW_SCOPE, COL_SCOPE, ARRAY_SCOPE = range(3)
ISSUER = 19
"""In row 2 and column 3."""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    link_only_once(monkeypatch)


def run(*arguments, spawns=None, **options):
    return swsim.run(swsim.CProgram(HOST, SLAVE, arguments=arguments, spawns=spawns), **options)


def memory(*arguments, **options):
    """What the program's arrays `out` and `in` hold at its end."""
    assert run(*arguments, **options).exit_status == 0
    words = np.fromfile("out.bin", np.int32)
    return words[:-4096].reshape(-1, 64), words[-4096:]


def places(size_bytes, gap_bytes, block_bytes):
    """The words of `in` that a transfer from its word 1 has."""
    words = np.arange(size_bytes // 4)
    return 1 + words + (words // (block_bytes // 4) * (gap_bytes // 4) if block_bytes else 0)


def dealt(words, col, piece_bytes):
    return words[np.arange(len(words)) // (piece_bytes // 4) % 8 == col]


@pytest.mark.parametrize(
    ("mode", "size", "mask", "gap", "block"),
    [
        (PE, 40, 0, 0, 0),
        (PE, 44, 0, 20, 12),
        (PE, 40, 0, 0, 8),
        (PE, 40, 0, 8, 0),
        (BROADCAST, 48, 0xFF, 0, 0),
        (BROADCAST, 48, 0x85, 8, 16),
        (BROADCAST, 48, 0x01, 0, 0),
        (ROW, 512, 0, 0, 0),
        (ROW, 512, 0, 64, 128),
        (ROW_BROADCAST, 512, 0x46, 0, 0),
        (ROW_BROADCAST, 768, 0xFF, 4, 256),
        (RANK, 256, 0, 0, 16),
        (RANK, 200, 0, 12, 8),
    ],
)
def test_a_get(mode, size, mask, gap, block):
    words, wanted = places(size, gap, block), np.zeros((64, 64), int)
    for cpe in range(64):
        row, col = divmod(cpe, 8)
        is_masked = mode in (BROADCAST, ROW_BROADCAST)
        is_reached = mask >> row & 1 if is_masked else cpe == ISSUER if mode == PE else row == 2
        if is_reached:
            own = words if mode <= BROADCAST else dealt(words, col, block if mode == RANK else 32)
            wanted[cpe, : len(own)] = own
        wanted[cpe, -1] = cpe == ISSUER or (is_masked and is_reached)
    out, _ = memory("get", ISSUER, mode, size, mask, gap, block)
    assert out.tolist() == wanted.tolist()


@pytest.mark.parametrize(
    ("mode", "size", "gap", "block"),
    [(PE, 40, 0, 0), (PE, 44, 20, 12), (ROW, 512, 0, 0), (ROW, 512, 8, 64), (RANK, 200, 12, 8)],
)
def test_a_put(mode, size, gap, block):
    words, wanted = places(size, gap, block), np.arange(4096)
    for cpe in [ISSUER] if mode == PE else range(16, 24):
        own = words if mode == PE else dealt(words, cpe % 8, block if mode == RANK else 32)
        wanted[own] = -100 * cpe - np.arange(len(own))
    assert memory("put", ISSUER, mode, size, 0, gap, block)[1].tolist() == wanted.tolist()


@pytest.mark.parametrize("trace", [False, True])
def test_others_wait_on_their_reply_words_for_one_cpes_broadcast(trace):
    out, _ = memory("await_broadcast", trace=trace)
    assert (out[:, :4] == [7, 8, 9, 10]).all()
    assert np.ptp(out[:, 4]) == 0


def test_a_reply_word_counts_more_transfers_than_the_queue_holds():
    out, _ = memory("many_transfers")
    assert (out[:, :12] == 100 * np.arange(12) + np.arange(64)[:, None]).all()
    assert (out[:, -1] == 22).all()


def test_a_dma_barrier_lets_a_put_follow_a_get():
    assert (memory("fenced")[0][:, :2] == np.arange(64)[:, None] + [0, 1]).all()


@pytest.mark.parametrize(
    ("scope", "mask", "rows", "cols", "held"),
    [
        (ROW_SCOPE, 0xFF, 0xFF, 0xFF, list(range(16, 24))),
        (ROW_SCOPE, 0x09, 0xFF, 0x09, [16, 19]),
        (COL_SCOPE, 0x86, 0x86, 0xFF, [11, 19, 59]),
        (ARRAY_SCOPE, 0xFFFF, 0xFF, 0xFF, list(range(64))),
        (ARRAY_SCOPE, 0x1805, 0x05, 0x18, [3, 4, 19, 20]),
    ],
)
def test_a_barrier_waits_for_those_of_its_mask_alone(scope, mask, rows, cols, held):
    ends = memory("barrier", scope, mask, rows, cols, ISSUER)[0][:, 0]
    assert np.flatnonzero(ends > ends.max() - 50_000).tolist() == held
    assert np.ptp(ends[held]) == 0


def test_variables_and_blocks_of_the_ldm_outlive_a_spawn():
    wanted = [[40 + 2 * cpe, 7 * cpe, 0, 128 // 4] for cpe in range(64)]
    assert memory("twice")[0][:, :4].tolist() == wanted


def test_the_allocatable_size_is_just_what_fits():
    before, after, is_refused, left = memory("allocate")[0][7, :4]
    assert 65536 - 2048 < before < 65536
    assert (before - after, is_refused, left) == (1024, 1, 0)


@pytest.mark.parametrize("trace", [False, True])
def test_each_side_spins_on_what_h2ldm_reaches(trace):
    wanted = [[(turn + cpe) ** 2 for turn in (1, 2, 3)] for cpe in range(4)]
    assert memory("ping_pong", trace=trace)[0][:4, 1:4].tolist() == wanted


def test_a_ticket_lock_excludes_alike_traced_or_not():
    out, total = memory("ticket_lock", set={"mesh.rows": 2})
    assert (sorted(out[:, :2].flat), total[0]) == (list(range(32)), 2 * sum(range(1, 17)))
    assert (memory("ticket_lock", set={"mesh.rows": 2}, trace=True)[0] == out).all()


def test_a_kernel_on_some_cpes():
    marks = memory("some_cpes")[0][:, 0]
    assert {n: mark for n, mark in enumerate(marks) if mark} == {0: 100, 1: 105, 2: 5, 9: 7, 63: 5}


def test_waiting_for_one_cpe_leaves_another_running():
    out, _ = memory("one_after_another")
    assert (out[0, :4].tolist(), out[1, 0]) == ([7, 7, 0, 1], 8)


def test_the_clocks_tell_simulated_time():
    on_cpe, on_mpe, microseconds = memory("clocks")[0][0, :3]
    assert 0 <= on_cpe - 1_450_000 < 30
    assert 0 <= on_mpe - on_cpe - 35_000 < 300
    assert abs(microseconds - on_mpe / 1450) < 1.5


def test_a_run_stops_after_so_many_spawns(capsys):
    result = run("five_times", spawns=3)
    assert (len(result.spawns), result.exit_status, capsys.readouterr().out) == (3, None, "0\n1\n")
    last = result.spawns[-1]
    assert (last.function, result.cycles.total) == ("mark", last.start + last.cycles + 17_500)


@pytest.mark.parametrize(("status", "trace"), [(3, False), (3, True), (0, False)])
def test_exit_on_a_cpe_ends_the_program(status, trace):
    result = run("leave", status, trace=trace)
    assert (result.exit_status, Path("out.bin").exists()) == (status, False)
    assert {sum(core.ledger.values()) for core in result.cores} == {result.cycles.total}


@pytest.mark.thorough
@pytest.mark.parametrize("size", [4096, 256 * 1024, 2**20])
def test_an_ldm_of_another_size(size):
    out, _ = memory("fill", set={"cpe.ldm_bytes": size, "mesh.rows": 1, "mesh.cols": 2})
    first = size // 4 - 512 - 8
    assert out[:, :8].tolist() == [[*range(first, first + 4), 5, 6, 7, 8]] * 2


@pytest.mark.thorough
def test_a_mesh_of_16_by_16():
    out, _ = memory("ring", set={"mesh.rows": 16, "mesh.cols": 16})
    wanted = [
        [16 * row + (col - 1) % 16, 240 + col if row < 15 else 0, 9, row, col]
        for row in range(16)
        for col in range(16)
    ]
    assert out[:, :5].tolist() == wanted


def test_the_peak_has_the_variables_the_heap_and_the_stack():
    result = run("peak")
    peaks = [core.ldm_peak_bytes for core in result.cores[1:]]
    assert (result.ldm_peak.cpe, peaks[3] - peaks[0]) == (3, 20_000 - 64)
    sizes = {region.line: region.bytes for region in result.ldm_peak.regions}
    assert sizes.pop(line_of(SLAVE, "? 20000")) == 20_000
    assert 256 <= sizes.pop(line_of(SLAVE, "int buffer[WORDS]")) < 320
    assert 8000 <= max(sizes.values()) < 8500
    assert 28_512 <= peaks[3] < 29_200


def test_a_transfer_past_its_ldm_array_is_a_warning(tmp_path):
    (host := tmp_path / "host.c").write_text(
        "#include <athread.h>\ndouble a[99];\nint main() { athread_spawn(k, a); athread_join(); }\n"
    )
    (slave := tmp_path / "slave.c").write_text(
        "#include <slave.h>\n__thread_local double x[8];\nvoid k(double *a) { volatile int r = 0;\n"
        "athread_get(PE_MODE, a, x + 1, 64, &r, 0, 0, 0);\nwhile (r != 1); }\n"
    )
    (warning,) = swsim.run(swsim.CProgram(host, slave)).warnings
    assert (warning.line, warning.count) == (4, 64)
    assert "runs 8 bytes past the end of its LDM array from " in warning.message
    assert warning.message.endswith("slave.c:2")
