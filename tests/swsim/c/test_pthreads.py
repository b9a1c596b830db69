"""Threads of one process: each drives a core group, or they take turns on an MPE."""

import pytest

import swsim
from swsim.records.faults import BadCall, Deadlock

HEADERS = "#include <athread.h>\n#include <semaphore.h>\n"

FOUR_GROUPS = r"""
long table[4][64], total;
pthread_mutex_t mutex;
pthread_barrier_t barrier;
__thread long own = 10;

void *drive(void *argument) {
    long *row = table[(long)argument];
    own += (long)argument;
    athread_init();
    for (int round = 0; round < 2; round++) {
        pthread_barrier_wait(&barrier);
        athread_spawn(kernel, row);
        athread_join();
        pthread_mutex_lock(&mutex);
        for (int i = 0; i < 64; i++) total += row[i];
        printf("%ld", (long)argument);
        pthread_mutex_unlock(&mutex);
    }
    return (void *)own;
}

int main(int argc, char **argv) {
    pthread_t threads[4];
    long count = atoi(argv[1]), result;
    pthread_barrier_init(&barrier, NULL, count);
    for (long i = 0; i < count; i++) pthread_create(threads + i, NULL, drive, (void *)i);
    long owns = own;
    for (int i = 0; i < count; i++) pthread_join(threads[i], (void **)&result), owns += result;
    printf(" %ld %ld", total, owns);
    return 0;
}
"""
KERNEL = """
#include <slave.h>
void kernel(long *row) {
    for (volatile int i = 0; i < 5000; i++) {}
    row[_MYID] += _MYID;
}
"""
RELAY = r"""
volatile long turn;

void *relay(void *argument) {
    long me = (long)argument;
    if (me % 3 == 0) while (turn != me) {}
    if (me % 3 == 1) while (turn != me) usleep(20);
    if (me % 3 == 2) while (turn != me) atoi("1"), fflush(stdout);
    printf("%ld", me);
    turn = me - 1;
}

int main() {
    pthread_t thread;
    for (long i = 1; i < 10; i++) pthread_create(&thread, NULL, relay, (void *)i);
    for (turn = 9; turn;) {}
    return 0;
}
"""


@pytest.fixture
def run(tmp_path):
    def run_host(host, *arguments, slave="", **options):
        (tmp_path / "host.c").write_text(HEADERS + host)
        (tmp_path / "slave.c").write_text(slave)
        files = tmp_path / "host.c", [tmp_path / "slave.c"] if slave else []
        return swsim.run(swsim.CProgram(*files, arguments=arguments), **options)

    return run_host


@pytest.mark.thorough
def test_four_threads_drive_four_core_groups_at_once(run, capsys):
    one, four = (run(FOUR_GROUPS, count, slave=KERNEL) for count in (1, 4))
    assert capsys.readouterr().out.split()[-2:] == [str(4 * 3 * sum(range(64))), "56"]
    first = four.spawns[:4]
    assert sorted(spawn.core_group for spawn in first) == [0, 1, 2, 3]
    assert max(each.start for each in first) < min(each.start + each.cycles for each in first)
    assert four.cycles.total < 1.1 * one.cycles.total


@pytest.mark.thorough
@pytest.mark.parametrize("program", [FOUR_GROUPS, RELAY], ids=["four groups", "relay"])
def test_a_trace_changes_nothing_and_accounts_for_every_cycle(run, program, capsys):
    options = {"slave": KERNEL if program is FOUR_GROUPS else ""}
    plain, printed = run(program, 4, **options), capsys.readouterr()
    traced = run(program, 4, trace=True, **options)
    assert (traced.cycles, capsys.readouterr()) == (plain.cycles, printed)
    assert traced.cores == plain.cores
    assert {sum(core.ledger.values()) for core in traced.cores} == {traced.cycles.total}
    assert traced.critical_path.length == traced.cycles.total


@pytest.mark.thorough
def test_more_threads_than_mpes_take_turns_however_they_wait(run, capsys):
    assert run(RELAY).exit_status == 0
    assert capsys.readouterr().out == "987654321"


def test_threads_sleep_at_the_same_time(run):
    result = run("""
        void *nap(void *argument) { sleep(1); }
        int main() {
            pthread_t threads[12];
            for (int i = 0; i < 12; i++) pthread_create(threads + i, NULL, nap, NULL);
            for (int i = 0; i < 12; i++) pthread_join(threads[i], NULL);
        }
    """)
    assert result.simulated_seconds == pytest.approx(1, abs=1e-3)


@pytest.mark.slow
def test_a_spinning_thread_is_not_stuck_while_another_of_its_mpe_works(run):
    program = """
        volatile int flag;
        void *spin(void *argument) { while (!flag) {} }
        int main() {
            pthread_t thread;
            for (int i = 0; i < 8; i++) pthread_create(&thread, NULL, spin, NULL);
            for (volatile int i = 0; i < 50000; i++) {}
            usleep(500);
            flag = FLAG;
            return pthread_join(thread, NULL);
        }
    """
    assert run(program.replace("FLAG", "1")).exit_status == 0
    with pytest.raises(Deadlock, match="polls a word"):
        run(program.replace("FLAG", "0"), max_cycles=10**8)


def test_a_deadlock_of_locks_names_the_threads_and_their_lines(run):
    program = """pthread_mutex_t a, b;
        void *other(void *argument) { pthread_mutex_lock(&b), usleep(9);
            pthread_mutex_lock(&a); }
        int main() { pthread_t t; pthread_create(&t, NULL, other, NULL);
            pthread_mutex_lock(&a), usleep(9);
            pthread_mutex_lock(&b); }
    """
    with pytest.raises(Deadlock) as caught:
        run(program)
    assert caught.match(r"thread 1 waits for a lock that the main thread holds at \S*host.c:5")
    assert caught.match(r"the main thread waits for a lock that thread 1 holds at \S*host.c:8")


def test_the_threads_of_a_rank_end_with_it(run, capsys):
    program = """
        void *late(void *argument) { usleep(100), puts("late"); }
        void *busy(void *argument) { for (volatile int i = 0; i < 99999; i++) {} puts("busy"); }
        int main() {
            pthread_t t;
            if (getpid() % 2) return usleep(5000), 0;
            pthread_create(&t, NULL, late, NULL), pthread_create(&t, NULL, busy, NULL);
            return usleep(1), 0;
        }
    """
    assert run(program, core_groups=2).exit_status == 0
    assert capsys.readouterr().out == ""


def test_too_many_threads_is_an_error_of_c(run):
    result = run("""
        sem_t never;
        int main() {
            pthread_t t;
            int error;
            while (!(error = pthread_create(&t, NULL, (void *)sem_wait, &never))) {}
            return error;
        }
    """)
    assert result.exit_status == 11
    assert "1,024 threads at once" in result.warnings[0].message


@pytest.mark.parametrize(
    ("number", "words"),
    [(0, "not the address"), (1, "lock has not"), (2, "barrier has not"), (3, "without holding")],
)
def test_misuse_is_a_fault(run, number, words):
    program = """
        long zeros[8], junk[8] = {12345};
        int main(int argc, char **argv) {
            switch (atoi(argv[1])) {
            case 0: return pthread_create(zeros, NULL, NULL, NULL);
            case 1: return pthread_mutex_lock(junk);
            case 2: return pthread_barrier_wait(zeros);
            case 3: return pthread_cond_wait(zeros, zeros);
            }
        }
    """
    with pytest.raises(BadCall, match=words):
        run(program, number)
