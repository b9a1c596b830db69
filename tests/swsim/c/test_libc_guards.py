"""The C library on its own terms: where output goes, which files it touches, and bad arguments."""

import io
import os
import sys
from contextlib import redirect_stdout

import psutil
import pytest

import swsim
from swkit.errors import InputError
from swsim.records.faults import BadAccess, BadCall, ProgramCrash

HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in ("athread", "errno", "fcntl", "math", "sys/stat", "sys/times", "time")
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"


@pytest.fixture
def run(folder):
    def run_main(body, *arguments, kernel=None):
        host, slave = folder.parent / "host.c", folder.parent / "slave.c"
        host.write_text(f"{HEADERS}int main(int argc, char **argv) {{\n{body}\nreturn 0; }}")
        slave.write_text(f"#include <slave.h>\n#include <errno.h>\nvoid kernel() {{ {kernel} }}")
        return swsim.run(swsim.CProgram(host, [slave] if kernel else [], arguments=arguments))

    return run_main


def test_known_outputs(run, capsys):
    run(r"""
        int n; double x; char word[9];
        printf("[%5d|%-6.2f|%#x|%+.1e|%a|%s|%p]\n", 42, 3.14159, 255, 12345.0, 1.5, "s", NULL);
        printf("%d ", sscanf("7 2.5e1 abc", "%d %lf %8s", &n, &x, word));
        printf("%d %g %s\n", n, x, strchr(word, 'b'));
        printf("%d ", rand()), printf("%d %g\n", rand(), ldexp(x, n));
        time_t now = time(NULL);
        fputs(ctime(&now), stderr);
    """)
    assert capsys.readouterr() == (
        "[   42|3.14  |0xff|+1.2e+04|0x1.8p+0|s|(nil)]\n3 7 25 bc\n1804289383 846930886 3200\n",
        "Wed Jan  1 00:00:00 2020\n",
    )


def test_the_clocks_tell_simulated_time(run, capsys):
    result = run(r"""
        struct timeval t; struct timespec s = {0, 250000000}; char name[9];
        sleep(2), usleep(250000), nanosleep(&s, NULL);
        gettimeofday(&t, NULL), clock_gettime(CLOCK_MONOTONIC, &s), gethostname(name, 9);
        printf("%ld %ld %ld %ld ", t.tv_sec - 1577836800, t.tv_usec / 1000, s.tv_sec, times(NULL));
        printf("%ld %ld %s", clock() / 1000, sysconf(_SC_NPROCESSORS_ONLN), name);
    """)
    assert capsys.readouterr().out == "2 500 2 250 2500 4 swsim"
    assert result.simulated_seconds == pytest.approx(2.5, abs=1e-4)


def test_text_only_streams_get_whole_characters(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.StringIO("神威\n"))
    with redirect_stdout(io.StringIO()) as out:
        run(r'for (int c; (c = getchar()) != EOF;) putchar(c); printf("\xff.\xe7");')
    assert out.getvalue() == "神威\n\ufffd.\ufffd"


def test_every_cpe_can_use_the_library_and_has_its_own_errno(run, folder, capsys):
    kernel = r"""
        char name[16]; int back = -1;
        errno = 0, sprintf(name, "cpe%d", _MYID);
        if (_MYID % 2) strtol("99999999999999999999", NULL, 10);
        FILE *f = fopen(name, "w+");
        fprintf(f, "%d", _MYID * _MYID), rewind(f), fscanf(f, "%d", &back), fclose(f);
        char words[][2] = {"c", "a", "b"};
        qsort(words, 3, 2, (void *)strcmp);
        printf("%d %d %zu %s%s\n", back, errno, strlen(name), words[0], words[2]);
    """
    run("athread_spawn(kernel, 0), athread_join();", kernel=kernel)
    wanted = {f"{n * n} {34 * (n % 2)} {len(f'cpe{n}')} ac" for n in range(64)}
    assert set(capsys.readouterr().out.splitlines()) == wanted
    assert (folder / "cpe63").read_text() == "3969"


def test_nothing_outside_the_working_folder_is_touched(run, folder, capsys):
    outside = folder.parent / "work-other"
    outside.mkdir()
    (outside / "kept").write_text("kept")
    links = {"door": outside, "link": outside / "kept", "dangling": outside / "new", "loop": "loop"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    (folder / "own").write_text("own")
    body = r"""
        struct stat status;
        for (int i = 1; i < argc; i++) {
            char *name = argv[i];
            int done = !!fopen(name, "r") + !!fopen(name, "w");
            done += open(name, O_RDWR | O_CREAT, 0) >= 0;
            printf("%d ", errno);
            done += !stat(name, &status) + !access(name, F_OK) + !mkdir(name, 0777);
            if (strchr(name, '/'))
                done += !rename("own", name) + !rename(name, "x") + !remove(name);
            printf("%d,", done);
        }
        printf("%d ", !!fopen("pipe", "r")), printf("%d ", remove("/dev/null"));
        printf("%d ", rename(".", "x")), printf("%d", remove("link"));
    """
    names = [outside / "kept", "../work-other/kept", "door/kept", "door/new", "link", "dangling"]
    result = run(body, *names, "loop/../door/kept")
    assert capsys.readouterr().out == "13 0," * 6 + "40 0,0 -1 -1 0"
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"kept": "kept"}
    assert "is not under the working folder" in result.warnings[0].message


def test_files_are_complete_and_closed_after_a_fault(run, folder):
    with pytest.raises(ProgramCrash):
        run('fprintf(fopen("log", "w"), "so far"); abort();')
    assert (folder / "log").read_text() == "so far"
    assert str(folder / "log") not in [each.path for each in psutil.Process().open_files()]


def test_the_files_of_a_python_kernels_routines_are_closed(folder):
    (folder / "note.c").write_text(
        '#include <stdio.h>\nvoid note(int n) { fputc(n, fopen("log", "a")); }'
    )
    routines = swsim.compile("note.c")

    async def kernel(cpe):
        await cpe.call(routines.note, cpe.id)

    swsim.run(kernel)
    assert sorted((folder / "log").read_bytes()) == list(range(64))
    assert str(folder / "log") not in [each.path for each in psutil.Process().open_files()]


WILD_CALLS = [
    ('fprintf(NULL, "%d", 1)', BadCall, "null pointer"),
    ("fgetc((FILE *)argv)", BadCall, "not a FILE"),
    ("fclose(f), fclose(f)", BadCall, "has been closed"),
    ("printf(argv[argc])", BadAccess, "null pointer"),
    ('printf("%s.", (char *)8)', BadAccess, "null pointer"),
    ('printf("%n", "constant")', BadAccess, "constant"),
    ('printf("%99999$d", 1)', BadCall, "argument 99,999"),
    ("fwrite(argv, 1L << 40, 1L << 20, f)", BadAccess, "a read of"),
    ('fputs("text", f), rewind(f), fread(NULL, -1, -1, f)', BadAccess, "null pointer"),
    ('sscanf("1", "%d", NULL)', BadAccess, "null pointer"),
    ("return atoi(argv[argc])", BadAccess, "null pointer"),
    ("strlen(argv[argc]) && puts(argv[0])", BadAccess, "null pointer"),
]


@pytest.mark.parametrize("number", range(len(WILD_CALLS)))
def test_a_wild_argument_is_a_fault_at_its_line(run, number):
    cases = "".join(f"if (n == {n}) {call};\n" for n, (call, _, _) in enumerate(WILD_CALLS))
    call, fault, words = WILD_CALLS[number]
    with pytest.raises(fault, match=words) as caught:
        run(f'FILE *f = fopen("f", "w+"); int n = atoi(argv[1]);\n{cases}', number)
    assert call in str(caught.value)


def test_huge_sizes_are_errors_of_c(run, capsys):
    run(r"""
        #define SHOW(call) ({ long value = (errno = 0, call); printf("%ld/%d ", value, errno); })
        static char digits[9000];
        memset(digits, '9', 8999);
        SHOW(printf("%*d", 2147483647, 1)), SHOW(printf("%*d", -2147483647 - 1, 1));
        SHOW(printf("%.99999999999999999999f", 1.0));
        SHOW(snprintf(NULL, 0, "%40000000d%40000000d", 1, 2));
        SHOW(strtol(digits, NULL, 10)), SHOW(strtol(digits, NULL, 99)), SHOW(!!fopen(digits, "w"));
        FILE *f = fopen("f", "w+");
        fputs("ab", f), SHOW(fseek(f, ~0UL >> 1, SEEK_CUR)), SHOW(fseek(f, 0, 77));
        time_t far = 1L << 62;
        struct tm date = {.tm_mon = 1 << 30};
        SHOW(!!localtime(&far)), SHOW(mktime(&date)), SHOW(strftime(digits, 99, "%b", &date));
        while (fopen("f", "r")) {}
        printf("%d", errno);
    """)
    assert capsys.readouterr().out.split() == [
        *["-1/75"] * 4, f"{2**63 - 1}/34", "0/22", "0/36", "-1/22", "-1/22", "0/75", "-1/75",
        "0/22", "24",
    ]  # fmt: skip


@pytest.mark.thorough
def test_numbers_are_read_across_the_ends_of_buffers(run, folder, capsys):
    (folder / "numbers").write_text(" ".join(f"{n}.5e0" for n in range(15_000)))
    run(r"""
        FILE *f = fopen("numbers", "r");
        double sum = 0, x;
        while (fscanf(f, "%lf", &x) == 1) sum += x;
        char *text = calloc(1, 200000), *end;
        rewind(f), fread(text, 1, 200000, f);
        printf("%.1f", sum);
        for (; x = strtod(text, &end), end != text; text = end) sum -= x;
        printf(" %.1f", sum);
    """)
    assert capsys.readouterr().out == f"{15_000**2 / 2} 0.0"


def test_event_counters_count_nothing_and_say_so_once(run, capsys):
    result = run(r"""
        #include <swperf.h>
        long count = 5, other = 5, cycles = 0;
        penv_slave_float_ipc_init();
        penv_slave_float_ipc_count(&count, &cycles);
        penv_any_other_count(&other);
        printf("%ld %ld %d", count, other, cycles > 0);
    """)
    assert capsys.readouterr().out == "0 0 1"
    assert [(each.count, "count nothing" in each.message) for each in result.warnings] == [
        (1, True)
    ]


def test_what_is_left_out_is_refused_by_name(run):
    with pytest.raises(InputError, match="system is not defined"):
        run('system("true");')
