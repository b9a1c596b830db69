"""C on the MPE: its window and caches, by hand and against a plain model of their rules."""

import math
import random

import pytest

import swsim
from c_helpers import line_of, link_only_once, written
from swsim.benchmarks import mpe

HIT, L2, MEMORY, OWNING, LINE_BYTES = 3, 12, 177, 222, 128
MISS = HIT + L2 + MEMORY
FAST_FETCH = {"mpe.fetch_gb_per_s": 1e6, "memory.gb_per_s": 1e6}
MAIN = """
#include <stdio.h>
char data[1 << 20] __attribute__((aligned(256)));
long f(char *);
int main(void) { printf("%ld", f(data + 4096)); return 0; }
"""


@pytest.fixture
def timed(tmp_path, capsys):
    """Gives the cycles of some lines and their run. $16 points to zeros that no cache holds.

    The clock is read in cycle 0, and again once the lines have ended.
    """

    def run(*lines, before="", after="", set=None, **options):
        text = [".globl f", f"f: {before}", "rtc $15", *lines, "rtc $0", "subl $0, $15, $0", after]
        files = (
            written(tmp_path / "main.c", MAIN),
            written(tmp_path / "f.s", "\n".join([*text, "ret"])),
        )
        result = swsim.run(swsim.CProgram(files), set=set, **options)
        return int(capsys.readouterr().out), result

    return run


def loads(*lines):
    return "; ".join(f"ldl $1, {line * LINE_BYTES}($16)" for line in lines)


def in_c(tmp_path, text, **options):
    return swsim.run(swsim.CProgram(written(tmp_path / "a.c", text)), **options)


@pytest.mark.parametrize(
    ("before", "body", "cycles"),
    [
        ("", loads(0), MISS),
        (loads(0), "ldl $1, 120($16)", HIT),
        (loads(0), loads(1), HIT + L2),
        (loads(1), loads(0), HIT + L2),
        (loads(0), loads(2), MISS),
        # The L1 has 32 sets of 8 lines, and the L2 256.
        (loads(*range(0, 8 * 32, 32)), loads(0), HIT),
        (loads(*range(0, 9 * 32, 32)), loads(0), HIT + L2),
        (loads(*range(0, 9 * 256, 256)), loads(0), MISS),
        ("", "stl $31, 0($16)", MISS),
        (loads(0), "stl $31, 0($16)", HIT + OWNING),
        (loads(0, 2), "stl $31, 0($16); stl $31, 256($16)", HIT + 2 * OWNING),
        ("stl $31, 0($16)", "stl $31, 8($16)", HIT),
        (f"{loads(0)}; stl $31, 0($16); {loads(*range(32, 9 * 32, 32))}", "stl $1, 0($16)", 15),
        (loads(0), "faal $1, 0($16)", HIT + OWNING),
    ],
)
def test_an_access(timed, before, body, cycles):
    assert timed(body, before=before)[0] == cycles


def test_misses_overlap_unless_one_needs_the_other(timed):
    assert timed(loads(0, 2, 4, 6), set=FAST_FETCH | {"mpe.issue_width": 1})[0] == 4 + MISS
    chase = "ldl $1, 0($16); addl $16, $1, $2; ldl $1, 256($2)"
    assert timed(chase)[0] == 2 * MISS + 1


def test_a_line_on_its_way_is_waited_for(timed):
    assert timed("ldl $1, 0($16); ldl $2, 8($16); mull $2, $2, $3")[0] == MISS + 5


@pytest.mark.parametrize(("window", "cycles"), [(11, MISS + 10), (10, 2 * MISS)])
def test_only_misses_within_one_window_overlap(timed, window, cycles):
    body = loads(0), ".rept 9; mov 0, $2; .endr", loads(2)
    changes = {"mpe.window_instructions": window, "mpe.issue_width": 1}
    assert timed(*body, set=changes)[0] == 1 + cycles


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("body", "window", "cycles"),
    [
        ("addl $20, 1, $1", 64, 100),
        ("fmad $20, $21, $22, $1", 64, 200),
        ("fmad $20, $21, $22, $1", 1, 2800),
        ("fmad $1, $21, $22, $1", 64, 2800),
        # In order, these would take 3 + 7 cycles each time. They are two of P1 and one of P0.
        ("fldd $1, 0($16); fmuld $1, $1, $1; fstd $1, 8($16)", 64, 400),
        ("fldd $1, 0($16); fmuld $1, $1, $1; fstd $1, 0($16)", 64, 4000),
        ("fdivd $20, $21, $1", 64, 400 * 30),
        ("fmuld $1, $1, $1; fdivd $1, $21, $1", 64, 400 * (7 + 34)),
    ],
)
def test_throughput(timed, body, window, cycles):
    """The difference that 400 more make, which leaves out the two ends."""
    options = {"before": "stl $31, 0($16)", "set": {"mpe.window_instructions": window}}
    once, twice = (timed(f".rept {n}; {body}; .endr", **options)[0] for n in (400, 800))
    assert twice - once == cycles


@pytest.mark.parametrize("key", ["mpe.fetch_gb_per_s", "memory.gb_per_s"])
def test_a_stream_comes_at_the_lower_rate(timed, key):
    """At 1.45 GB/s, a byte takes a cycle."""
    assert timed(loads(*range(50)), set={key: 1.45})[0] == 50 * LINE_BYTES + HIT


class PlainCache:
    def __init__(self, lines, ways):
        self.sets, self.ways, self.misses = [{} for _ in range(lines // ways)], ways, 0

    def get(self, number):
        return self.sets[number % len(self.sets)].get(number)

    def use(self, number, fetch):
        held = self.sets[number % len(self.sets)]
        if number not in held:
            self.misses += 1
            if len(held) == self.ways:
                del held[next(iter(held))]
        held[number] = held.pop(number, None) or fetch()
        return held[number]


def plain_model(accesses, l1, l2, line_bytes, window):
    """The cycles of independent accesses that issue one a cycle, with a byte fetched a cycle."""
    cycle, ends, fetched, owned = 0, [0] * window, 0, 0
    for is_store, address in accesses:
        cycle, number = max(cycle + 1, ends[-window]), address // line_bytes

        def from_memory(cycle=cycle, number=number, is_store=is_store):
            nonlocal fetched
            fetched = max(fetched, cycle) + line_bytes
            latency = L2 if l1.get(number - 1) or l1.get(number + 1) else L2 + MEMORY
            return {"at": max(cycle + latency, fetched), "owned": is_store}

        def from_l2(cycle=cycle, number=number, from_memory=from_memory):
            outer = l2.use(number, from_memory)
            return outer | {"at": max(cycle + L2, outer["at"])}

        line = l1.use(number, from_l2)
        ready = max(cycle, line["at"])
        if is_store and not line["owned"]:
            ready = owned = max(ready, owned) + OWNING
            line["owned"] = (l2.get(number) or {})["owned"] = True
        ends.append(ready + HIT)
    return max(ends)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(12))
def test_random_accesses_against_a_plain_model(timed, seed):
    rng = random.Random(seed)
    line_bytes, ways = rng.choice([32, 96, 128]), rng.choice([1, 2, 3, 8])
    lines, window = (
        (ways * rng.choice([1, 3, 4]), ways * rng.choice([2, 7, 16])),
        rng.randint(1, 40),
    )
    changes = {
        "mpe.cache_line_bytes": line_bytes,
        "mpe.cache_ways": ways,
        "mpe.l1_bytes": lines[0] * line_bytes + rng.randrange(line_bytes),
        "mpe.l2_bytes": lines[1] * line_bytes,
        "mpe.window_instructions": window,
        "mpe.issue_width": 1,
        "mpe.fetch_gb_per_s": 1.45,
    }
    span_bytes = rng.choice([1, 2, 4]) * lines[1] * line_bytes
    accesses = [(rng.random() < 0.3, rng.randrange(0, span_bytes, 8)) for _ in range(1500)]
    body = [f"{'stl $31' if is_store else 'ldl $1'}, {at}($16)" for is_store, at in accesses]
    # So that $16 starts a line, and the rest of the program finds the same lines in both runs.
    before = f"mov {line_bytes}, $1; ureml $16, $1, $1; subl $16, $1, $16"
    after = "; ".join(f"ldl $1, {2**19 + n * line_bytes}($16)" for n in range(300))
    (cycles, full), (_, empty) = (
        timed(*each, before=before, after=after, set=changes) for each in (body, [])
    )
    l1, l2 = (PlainCache(count, ways) for count in lines)
    assert cycles == plain_model(accesses, l1, l2, line_bytes, window)
    for name, cache in (("mpe_l1_misses", l1), ("mpe_l2_misses", l2)):
        assert full.counters[name] - empty.counters[name] == cache.misses


def test_a_miss_is_charged_to_its_line_and_is_assumed(timed):
    _, result = timed(loads(0), "mull $1, $1, $1")
    rows = {row.line: row.by_cause for row in result.profile.lines if row.function == "f"}
    assert rows[4]["direct_access"] == MISS - 1  # In one cycle, the clock's read issues.
    assert rows[5]["dependence"] == 5
    waits = sum(row.by_cause.get("direct_access", 0) for row in result.profile.functions)
    assert result.cores[0].ledger["direct_access"] == waits
    assert sum(row.cycles for row in result.profile.functions) == result.cycles.total
    assert result.cycles.assumed_share == 1
    assert result.counters["direct_accesses"] == result.counters["memory_transactions"] == 0


def test_a_traced_run_is_the_same_and_its_path_has_the_misses(tmp_path):
    text = """
    double a[40000];
    volatile int seen;
    int main(void) {
        for (int j = 0; j < 40000; j++) a[j] = 2 * a[j] + (j % 999 ? 0 : seen++);
        return 0;
    }"""
    plain, traced = in_c(tmp_path, text), in_c(tmp_path, text, trace=tmp_path / "trace.json")
    for part in ("cycles", "cores", "counters", "profile"):
        assert getattr(plain, part) == getattr(traced, part)
    assert traced.critical_path.by_cause["direct_access"] == plain.cores[0].ledger["direct_access"]
    assert plain.profile.lines[0].line == line_of(tmp_path / "a.c", "2 * a[j]")


SUMMING = """
#include <pthread.h>
long a[2048];
void *sum(void *total) {
    for (int j = 0; j < 2048; j++) total += a[j];
    return total;
}
int main(void) {
    pthread_t thread;
    void *volatile total = sum(0);
    pthread_create(&thread, 0, sum, 0), pthread_join(thread, 0);
    return 0;
}"""


@pytest.mark.parametrize(("groups", "passes"), [(1, 1), (4, 2)])
def test_threads_share_the_caches_of_their_own_mpe(tmp_path, groups, passes):
    result = in_c(tmp_path, SUMMING, set={"network.core_groups_per_chip": groups})
    assert 0 <= result.counters["mpe_l2_misses"] - passes * 128 < 20


def test_a_write_by_a_cpe_is_seen_and_leaves_the_line_in_the_cache(tmp_path, capsys):
    text = """
    volatile long word;
    #ifdef __sw_host__
    #include <athread.h>
    #include <stdio.h>
    int main(void) {
        long before = word;
        athread_spawn(kernel, 0), athread_join();
        long start = rpcc(), after = word, end = rpcc();
        printf("%ld %ld", after - before, end - start);
        return 0;
    }
    #else
    void kernel(void) { word = 7; }
    #endif"""
    path = written(tmp_path / "a.c", text)
    swsim.run(swsim.CProgram(path, path))
    change, cycles = map(int, capsys.readouterr().out.split())
    assert change == 7
    assert cycles < L2


@pytest.mark.thorough
@pytest.mark.parametrize(
    "changes",
    [
        {"l1_bytes": 1, "l2_bytes": 1, "cache_ways": 64, "window_instructions": 1},
        {"l1_bytes": 2**26, "l2_bytes": 2**26, "cache_line_bytes": 32, "window_instructions": 1024},
        {"l1_bytes": 2**26, "l2_bytes": 100, "cache_line_bytes": 1023, "fetch_gb_per_s": 1e9},
        {"l2_cycles": 10**8, "ownership_cycles": 10**8, "fetch_gb_per_s": 1e-3},
        {"l2_cycles": 0, "ownership_cycles": 0, "cache_ways": 1},
    ],
)
def test_extreme_parameters_are_harmless(tmp_path, monkeypatch, changes):
    link_only_once(monkeypatch)
    result = in_c(tmp_path, SUMMING, set={f"mpe.{key}": x for key, x in changes.items()})
    assert result.exit_status == 0
    assert min(result.cores[0].ledger.values()) >= 0


@pytest.mark.parametrize(
    "key", ["l1_bytes", "l2_bytes", "cache_line_bytes", "cache_ways", "window_instructions"]
)
@pytest.mark.parametrize("value", [0, 2**40])
def test_a_size_that_the_host_could_not_hold_is_refused(key, value):
    with pytest.raises(swsim.InputError, match=key):
        swsim.load_machine("sw26010", set={f"mpe.{key}": value})


@pytest.mark.parametrize(
    ("benchmark", "published"),
    [
        (mpe.copy_gb_per_s, 9.9),
        (mpe.scale_cycles_per_element, 13.9),
        (mpe.convolution_gflops, 0.96),
    ],
)
def test_the_figures_that_the_parameters_were_chosen_for(benchmark, published):
    assert math.isclose(benchmark(swsim.load_machine("sw26010")), published, rel_tol=0.05)
