"""`--problem FILE.c:NAME`: values from the host's build, and the cost from a simulated core."""

import itertools
import json
import math
from pathlib import Path

import numpy as np
import pytest

import hpga
import swsim
from commands import command, flags
from hpga.problems.catalog import find_problem
from hpga.problems.own.sampling import CostSample
from hpga.settings.resolving import resolve
from swsim import InputError
from swsim.runtime.athread import trials

MESH = {"machine.mesh.rows": 2, "machine.mesh.cols": 2}
BOX = {"dim": 4, "bounds": (-5, 5)}
SMALL = {**BOX, "islands": 2, "generations": 3}
SOURCE = """\
#include <assert.h>
#include <math.h>
#include <simd.h>
#include <stdio.h>
#include "centre.h"
double bowl(const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += (x[i] - CENTRE) * (x[i] - CENTRE);
    return sum;
}
double uneven(const double *x, int n) {
    double y = x[1];
    for (int i = x[0] > 3 ? 200 : 10; i; i--) y = y * 0.5 + x[2];
    return y * y;
}
static double scratch(double *x, long n) {
    volatile double room[500];
    static double copy[4];
    for (int i = 0; i < n; i++) room[i] = copy[i] = x[i], x[i] = 0;
    return room[0] * copy[n - 1];
}
double vectors(const double *x, int n) {
    doublev4 a, b = simd_set_doublev4(1, -2, 3, -4);
    simd_load(a, x);
    doublev4 c = simd_vmad(a, b, simd_vshff(a, b, 0x1b)) + simd_vsellt(a, b, 7.0);
    c = simd_vinsf2(x[3], simd_vcpys(a, c) + simd_vcpysn(b, a)) + simd_vfcmplt(a, b);
    c += simd_vcpyf(x[1]);
    return simd_vextf0(c) + simd_vextf1(c) + simd_vextf2(c) - simd_vextf3(c);
}
double wild(const double *x, int n) { return *(double *)(long)(x[0] * 1e15); }
double past(const double *x, int n) { return x[n]; }
double endless(const double *x, int n) { for (volatile int i = 0; ; ) i; }
double slow(const double *x, int n) { double y = 9; while (y != x[0]) y += 1; return y; }
double deep(const double *x, int n) { volatile double a[9000]; a[n] = x[0]; return a[n]; }
double single(const float *x, int n) { return x[0]; }
double in_asm(const double *x, int n) { asm volatile("addl %0, 1, %0" : "+r"(n)); return n; }
double rare(const double *x, int n) { assert(x[0] != 0.125); return x[0]; }
double null(const double *x, int n) { return *(const double *volatile){x[0] == 0.125 ? 0 : x}; }
double loud(const double *x, int n) { printf("at %g\\n", x[0]); return x[0]; }
double unused_table[20000] = {1};
"""


def line_of(name):
    return next(n for n, line in enumerate(SOURCE.splitlines(), 1) if f" {name}(" in line)


def write(folder, source=SOURCE):
    """As an editor on Windows would."""
    folder.mkdir(exist_ok=True)
    (folder / "centre.h").write_text("#define CENTRE 1.1\n")
    (folder / "mine.c").write_text(source, encoding="utf-8-sig", newline="\r\n")
    return folder / "mine.c"


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return write(tmp_path_factory.mktemp("c") / "my files")


def objective(problem, **settings):
    return find_problem(resolve(None, {"problem": problem, **BOX, **settings})[0])


def on_a_cpe(file, name, points):
    """The value and the cycles at each point, by way of `cpe.call`."""
    routine = getattr(swsim.compile(file), name)

    async def kernel(cpe):
        x, found = cpe.ldm.alloc(4), []
        for x[:] in points:
            await cpe.compute(100)  # The pipeline drains.
            start = cpe.now
            found.append((await cpe.call(routine, x, 4), cpe.now - start))
        return found

    return zip(*swsim.run(kernel, set={"mesh.rows": 1, "mesh.cols": 1}).value[0], strict=True)


def test_it_evolves_as_the_same_function_in_python_and_costs_what_a_call_does(file):
    def bowl(x):
        total = 0.0
        for each in x - 1.1:
            total += each * each
        return total

    _, (cycles,) = on_a_cpe(file, "bowl", [[0, 0, 0, 0]])
    in_c = hpga.minimize(f"{file}:bowl", set=MESH, **SMALL)
    declared = hpga.run(problem=hpga.Problem(bowl, cost=cycles), set=MESH, **SMALL)
    assert (in_c.best, in_c.population_sha256) == (declared.best, declared.population_sha256)
    assert in_c.cycles.by_phase["evaluate"] == declared.cycles.by_phase["evaluate"]
    cost = in_c.problem.sampled_cost
    assert cost.least_cycles == cost.most_cycles == cost.charged_cycles == cycles
    assert in_c.cycles.declared_share == 0 < declared.cycles.declared_share
    assert in_c.problem.data_bytes == 0
    (routine,) = (each for each in in_c.routines if each.function == "bowl")
    assert routine.cycles == (cycles - 1) * in_c.nfev  # The caller takes the last cycle.


@pytest.mark.thorough
@pytest.mark.parametrize("algorithm", ["cellular", "master-slave", "mpe-only", "tlbo", "jaya"])
def test_the_engines_agree(file, algorithm):
    fast, packet = (
        hpga.run(problem=f"{file}:uneven", algorithm=algorithm, engine=engine, set=MESH, **SMALL)
        for engine in ("fast", "packet")
    )
    assert packet.model_copy(update={"settings": fast.settings}) == fast
    cost = fast.problem.sampled_cost
    assert cost.core == ("mpe" if algorithm == "mpe-only" else "cpe")
    assert (cost.charged_cycles == pytest.approx(cost.mean_cycles, abs=3)) == (cost.core == "mpe")


def test_cores_in_step_are_charged_the_expected_slowest(file):
    _, (quick, slow) = on_a_cpe(file, "uneven", [[0, 0, 0, 0], [4, 0, 0, 0]])
    result = hpga.run(problem=f"{file}:uneven", set=MESH, **SMALL)
    cost = result.problem.sampled_cost
    assert (cost.least_cycles, cost.most_cycles, cost.points) == (quick, slow, 256)
    share = (cost.mean_cycles - quick) / (slow - quick)
    assert share == pytest.approx(0.2, abs=0.07)
    slowest = slow - (slow - quick) * (1 - share) ** 4
    assert cost.charged_cycles == pytest.approx(slowest, abs=3)
    assert f"least {quick:,}, mean {cost.mean_cycles:,.0f}, most {slow:,}" in result._repr_html_()

    many = {"algorithm": "master-slave", "population": 36}
    in_rows = hpga.run(problem=f"{file}:uneven", set=MESH, **SMALL, **many).problem.sampled_cost
    assert in_rows.charged_cycles == pytest.approx((2 * cost.mean_cycles + slowest) / 3, abs=3)


def test_the_slowest_of_a_sample_is_the_mean_over_every_draw():
    cycles = [3, 3, 10, 41]
    draws = [max(draw) for draw in itertools.product(cycles, repeat=3)]
    assert CostSample(cycles, None, 0, 0).slowest_of(3) == sum(draws) / len(draws)


def test_vectors_give_the_values_of_the_simulated_core(file):
    points = np.random.default_rng(1).uniform(-5, 5, (40, 4))
    values, _ = on_a_cpe(file, "vectors", points)
    assert objective(f"{file}:vectors")(points).tolist() == list(values)


def test_its_stack_and_variables_take_room_and_it_gets_a_copy_of_the_point(file):
    result = hpga.run(problem=f"{file}:scratch", set=MESH, threads=2, **SMALL)
    assert 4032 <= result.ldm_bytes["objective's stack and variables"] <= 4200
    assert result.fun == result.x[0] * result.x[3]
    with pytest.raises(InputError, match="objective's stack"):
        hpga.run(problem=f"{file}:scratch", set={"machine.cpe.ldm_bytes": 4608}, **SMALL)
    assert objective(f"{file}:deep", algorithm="mpe-only")([[2, 0, 0, 0]]) == 2


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("wild", "Bad access"),
        ("past", "past the end of the point"),
        ("endless", "an endless loop"),
        ("slow", "has not returned"),
        ("deep", "the stack needs 72,0"),
        ("single", r"declared as double single\(const double \*x, int n\)"),
        ("in_asm", "an instruction of the chip"),
    ],
)
def test_a_bad_function_is_refused_with_its_line(file, name, cause, monkeypatch):
    monkeypatch.setattr(trials, "MAX_CALL_EFFORT", 10**6)
    with pytest.raises(InputError, match=cause) as refusal:
        objective(f"{file}:{name}")
    assert f"mine.c:{line_of(name)}" in str(refusal.value)


@pytest.mark.parametrize("name", ["rare", "null"])
def test_a_crash_outside_the_sample_names_its_line_and_point(file, name):
    function = objective(f"{file}:{name}")
    for _ in range(2):
        with pytest.raises(InputError, match=rf"(?s)mine.c:{line_of(name)}.*x = \[0.125, 1.0"):
            function([[1, 1, 1, 1], [0.125, 1, 1, 1]])
    assert function([[3, 1, 1, 1]]) == 3


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("a.c:g", "double gg(double *x, int n) { return 0; }", "no function called 'g'.*gg"),
        ("a.c:f", "double f;", "no function called 'f'"),
        ("a.c:f", "\ndouble f(double *x, int n) { return 0 }", "a.c:2:.*expected ';'"),
        ("a.c:f", "#include <slave.h>\ndouble f(double *x, int n) { return _MYID; }", "_MYID"),
        ("a.c:f", "double f(double *x, int n) { x[0] = 1; }", "a.c:1:.*does not return a value"),
        ("a.c", "", "name the function too"),
        ("a.C:f", "", r"C\+\+ is not supported"),
        ("a.c:f", None, "no such file"),
    ],
)
def test_a_bad_file_is_refused(tmp_path, name, text, cause):
    if text is not None:
        (tmp_path / name.partition(":")[0]).write_text(text)
    with pytest.raises(InputError, match=cause):
        objective(str(tmp_path / name))


def test_a_sweep_moves_the_cost_and_knows_what_was_never_read(file):
    vary = {"machine.cpe.chained_flop_cycles": [7, 14], "machine.cpe.sqrt_cycles": [30, 60]}
    sweep = hpga.sweep(problem=f"{file}:uneven", vary=vary, set=MESH, threads=1, **SMALL)
    most = [point.result.problem.sampled_cost.most_cycles for point in sweep.points]
    assert most[0] == most[1]
    assert most[2] - most[0] == pytest.approx(200 * 7, abs=30)
    assert sweep.unread == ["machine.cpe.sqrt_cycles"]
    assert "placeholder" not in sweep.title


def test_a_file_that_asks_for_the_shape_is_built_for_each(tmp_path):
    (tmp_path / "a.c").write_text("double f(double *x, int n) { return SWSIM_LDM_BYTES; }")
    vary = {"machine.cpe.ldm_bytes": [32768, 65536]}
    sweep = hpga.sweep(problem=f"{tmp_path}/a.c:f", vary=vary, set=MESH, threads=1, **SMALL)
    assert [point.result.fun for point in sweep.points] == [32768, 65536]


@pytest.mark.thorough
def test_a_resume_goes_on_unless_a_header_has_changed(tmp_path):
    file, out = write(tmp_path), tmp_path / "out"
    settings = {"problem": f"{file}:bowl", "set": MESH, **SMALL}
    hpga.run(out=out, checkpoint_every=1, **settings)
    assert hpga.resume(out, generations=5) == hpga.run(**settings | {"generations": 5})
    (tmp_path / "centre.h").write_text("#define CENTRE 1.2\n")
    with pytest.raises(InputError, match="has changed since its checkpoint"):
        hpga.resume(out, generations=7)
    file.unlink()
    assert "simulated CPE" in hpga.load(out)._repr_html_()


@pytest.mark.thorough
def test_the_command_on_two_ranks_keeps_what_c_prints_out_of_its_json(file):
    words = "run --problem mine.c:loud --dim 4 --bounds -5:5 --islands 2 --generations 3 --json"
    done = command("hpga", *words.split(), *flags(MESH), cwd=file.parent, ranks=2)
    printed, alone = json.loads(done.stdout), hpga.run(problem=f"{file}:loud", set=MESH, **SMALL)
    assert "at " in done.stderr
    assert printed["population_sha256"] == alone.population_sha256
    assert printed["cycles"] == alone.cycles.model_dump()


@pytest.mark.thorough
def test_the_example_is_zero_at_its_truth():
    example = Path(__file__).parents[2] / "examples" / "c" / "fit.c"
    misfit = objective(f"{example}:misfit", dim=6, bounds=(0, 4))
    assert math.isclose(misfit([[1, 0.5, 1, 2, 1.5, 3]])[0], 0, abs_tol=1e-20)
