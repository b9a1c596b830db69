"""MPI's collectives, operators and communicators."""

from functools import reduce

import numpy as np
import pytest

from mpi_programs import run_mpi

MOVING = """
    int counts[16], places[16], mine[64], all[256];
    EACH(r, size) counts[r] = r % 3, places[r] = 3 * (size - 1 - r);
#define CLEAR() memset(all, -1, sizeof all)
#define FILL() EACH(i, 64) mine[i] = 100 * rank + i
#define EVEN() EACH(r, size) EACH(i, 2) assert(all[2 * r + i] == 100 * r + i)
#define VARIED() \\
    EACH(r, size) EACH(i, 3) assert(all[places[r] + i] == (i < r % 3 ? 100 * r + i : -1))
    EACH(root, size) {
        int is_root = rank == root;
        FILL();
        MPI_Bcast(mine, 2, MPI_INT, root, WORLD);
        assert(mine[1] == 100 * root + 1 && mine[2] == 100 * rank + 2);
        FILL();
        CLEAR(), MPI_Gather(mine, 2, MPI_INT, is_root ? all : 0, 2, is_root * MPI_INT, root, WORLD);
        if (is_root) EVEN();
        memset(mine, 0, 8), MPI_Scatter(all, 2, MPI_INT, mine, 2, MPI_INT, root, WORLD);
        assert(mine[0] == 100 * rank && mine[1] == 100 * rank + 1);
        CLEAR(), memcpy(all + places[rank], mine, 4 * counts[rank]);
        void *own = is_root ? MPI_IN_PLACE : mine;
        MPI_Gatherv(own, rank % 3, MPI_INT, all, counts, places, MPI_INT, root, WORLD);
        if (is_root) VARIED();
        memset(mine, 0, 8);
        int *known = is_root ? counts : 0;
        MPI_Scatterv(all, known, places, MPI_INT, own, rank % 3, MPI_INT, root, WORLD);
        EACH(i, 2) assert(mine[i] == (!is_root && i < rank % 3 ? 100 * rank + i : 0));
    }
    FILL();
    CLEAR(), MPI_Allgather(mine, 2, MPI_INT, all, 2, MPI_INT, WORLD);
    EVEN();
    CLEAR(), memcpy(all + 2 * rank, mine, 8);
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 2, MPI_INT, WORLD);
    EVEN();
    CLEAR(), MPI_Allgatherv(mine, rank % 3, MPI_INT, all, counts, places, MPI_INT, WORLD);
    VARIED();
    MPI_Alltoall(mine, 2, MPI_INT, all, 2, MPI_INT, WORLD);
    EACH(r, size) EACH(i, 2) assert(all[2 * r + i] == 100 * r + 2 * rank + i);
    MPI_Alltoall(MPI_IN_PLACE, 0, 0, all, 2, MPI_INT, WORLD), assert(!memcmp(all, mine, 8 * size));
    int mine_each[16];
    EACH(r, size) mine_each[r] = rank % 3;
    CLEAR(), MPI_Alltoallv(mine, mine_each, places, MPI_INT, all, counts, places, MPI_INT, WORLD);
    EACH(r, size) EACH(i, 3)
        assert(all[places[r] + i] == (i < r % 3 ? 100 * r + places[rank] + i : -1));

    /* Nobody leaves a barrier before the last has come. */
    work(rank == size / 2 ? 100000 : 0);
    long came = now(), last;
    MPI_Barrier(WORLD);
    long left = now();
    MPI_Allreduce(&came, &last, 1, MPI_LONG, MPI_MAX, WORLD), assert(left >= last);
"""

DIGITS = """
    /* Writing numbers one after another is associative, and does not commute. */
    typedef struct { long value; int scale; } digits;
    static void append(void *in, void *in_out, int *count, MPI_Datatype *type) {
        digits *a = in, *b = in_out;
        assert(*type == MPI_LONG_INT);
        EACH(i, *count)
            b[i] = (digits){a[i].value * b[i].scale + b[i].value, a[i].scale * b[i].scale};
    }
    static long up_to(int n) { return n ? 10 * up_to(n - 1) + n : 0; }
"""
REDUCING = """
    MPI_Op op;
    digits own[2] = {{rank + 1, 10}, {0, 1}}, got[2] = {{-1}};
    MPI_Op_create(append, 0, &op);
    MPI_Exscan(own, got, 2, MPI_LONG_INT, op, WORLD);
    assert(got->value == (rank ? up_to(rank) : -1));
    MPI_Scan(own, got, 2, MPI_LONG_INT, op, WORLD), assert(got->value == up_to(rank + 1));
    MPI_Allreduce(own, got, 2, MPI_LONG_INT, op, WORLD);
    assert(got->value == up_to(size) && got[1].scale == 1);
    EACH(root, size) {
        got->value = -1, MPI_Reduce(own, got, 2, MPI_LONG_INT, op, root, WORLD);
        assert(got->value == (rank == root ? up_to(size) : -1));
        int x = 1 << rank;
        MPI_Reduce(rank == root ? MPI_IN_PLACE : &x, &x, 1, MPI_INT, MPI_SUM, root, WORLD);
        assert(x == (rank == root ? (1 << size) - 1 : 1 << rank));
    }
    MPI_Op_free(&op), assert(op == MPI_OP_NULL);

    int counts[9], x[40], part[3] = {0}, first = 0, base = 50 * size * (size - 1);
    EACH(r, size) counts[r] = r % 3, first += r < rank ? r % 3 : 0;
    EACH(i, 40) x[i] = 100 * rank + i;
    MPI_Reduce_scatter(x, part, counts, MPI_INT, MPI_SUM, WORLD);
    EACH(i, 3) assert(part[i] == (i < rank % 3 ? base + size * (first + i) : 0));
    MPI_Reduce_scatter_block(MPI_IN_PLACE, x, 2, MPI_INT, MPI_SUM, WORLD);
    assert(x[1] == base + size * (2 * rank + 1));
    MPI_Allreduce(0, 0, 0, MPI_INT, MPI_SUM, WORLD);

    struct { double value; int index; } place = {rank % 3, 50 - rank}, best;
    MPI_Allreduce(&place, &best, 1, MPI_DOUBLE_INT, MPI_MINLOC, WORLD);
    assert(best.value == 0 && best.index == 50 - (size - 1) / 3 * 3);
    int pair[2] = {rank > 0, rank};
    MPI_Allreduce(MPI_IN_PLACE, pair, 1, MPI_2INT, MPI_MAXLOC, WORLD);
    assert(pair[0] == (size > 1) && pair[1] == (size > 1));
"""

COMMUNICATORS = """
    MPI_Comm odd, grid, line, none;
    int n, at[2], lengths[3] = {0}, periods[2], from, to;
    MPI_Comm_split(WORLD, rank % 2, -rank, &odd);
    MPI_Comm_size(odd, &n), assert(n == 4 - rank % 2);
    MPI_Comm_rank(odd, &n), assert(n == (6 - rank) / 2);
    n = rank, MPI_Bcast(&n, 1, MPI_INT, 0, odd), assert(n == 6 - rank % 2);
    MPI_Comm_free(&odd), assert(odd == MPI_COMM_NULL);
    MPI_Comm_split(WORLD, MPI_UNDEFINED, 0, &none), assert(none == MPI_COMM_NULL);

#define DIMS(ranks, n, a, b, c, x, y, z) { int d[] = {a, b, c}; MPI_Dims_create(ranks, n, d); \\
    assert(d[0] == x && d[1] == y && d[2] == z); }
    DIMS(72, 2, 0, 0, 0, 9, 8, 0) DIMS(7, 3, 0, 0, 0, 7, 1, 1) DIMS(16, 3, 0, 0, 0, 4, 2, 2)
    DIMS(6, 3, 0, 3, 0, 2, 3, 1) DIMS(1, 2, 0, 0, 0, 1, 1, 0) DIMS(360, 3, 0, 0, 0, 9, 8, 5)

    MPI_Cart_create(WORLD, 2, (int[]){2, 3}, (int[]){0, 1}, 1, &grid);
    assert((grid == MPI_COMM_NULL) == (rank == 6));
    if (rank < 6) {
        MPI_Cart_get(grid, 2, lengths, periods, at);
        assert(lengths[1] == 3 && !periods[0] && periods[1] && 3 * at[0] + at[1] == rank);
        MPI_Cart_coords(grid, 5, 2, at), assert(at[0] == 1 && at[1] == 2);
        MPI_Cart_rank(grid, (int[]){1, -2}, &n), assert(n == 4);
        MPI_Cart_shift(grid, 0, 1, &from, &to);
        assert(rank < 3 ? from == MPI_PROC_NULL && to == rank + 3 : to == MPI_PROC_NULL);
        MPI_Cart_shift(grid, 1, 1, &from, &to);
        assert(from == "201534"[rank] - '0' && to == "120453"[rank] - '0');
        MPI_Cart_sub(grid, (int[]){1, 0}, &line), MPI_Cartdim_get(line, &n), assert(n == 1);
        MPI_Allreduce(&rank, &n, 1, MPI_INT, MPI_SUM, line), assert(n == 3 + rank % 3 * 2);
    }
"""


@pytest.mark.thorough
@pytest.mark.parametrize("ranks", [1, 2, 3, 6, 7, 8])
@pytest.mark.parametrize("body", [MOVING, REDUCING], ids=["moving", "reducing"])
def test_every_collective_from_every_root(tmp_path, body, ranks):
    assert run_mpi(tmp_path, ranks, body, DIGITS, trace=ranks == 7).warnings == []


def test_splits_and_grids(tmp_path):
    assert run_mpi(tmp_path, 7, COMMUNICATORS, trace=True).warnings == []


def test_the_predefined_operators_agree_with_numpy(tmp_path, capsys):
    arithmetic = {"MAX": np.maximum, "MIN": np.minimum, "SUM": np.add, "PROD": np.multiply}
    logic = {"LAND": np.logical_and, "LOR": np.logical_or, "LXOR": np.logical_xor}
    bits = {"BAND": np.bitwise_and, "BOR": np.bitwise_or, "BXOR": np.bitwise_xor}
    types = {
        "signed char": "i1", "unsigned char": "u1", "short": "i2", "unsigned short": "u2",
        "int": "i4", "unsigned": "u4", "long": "i8", "unsigned long": "u8", "float": "f4",
        "double": "f8",
    }  # fmt: skip
    values = np.array([[3, 0, -7], [-2, 0, 6], [9, 5, 4], [1, 0, -1], [7, 2, 12]])
    body, expected = f"long values[] = {{{', '.join(map(str, values.flat))}}};", []
    for name, code in types.items():
        operators = arithmetic if code[0] == "f" else arithmetic | logic | bits
        handle = "MPI_" + name.upper().replace(" ", "_")
        body += f"""
        EACH(k, {len(operators)}) {{
            MPI_Op ops[] = {{{", ".join(f"MPI_{each}" for each in operators)}}};
            {name} x[3], y[3];
            EACH(i, 3) x[i] = values[3 * rank + i];
            MPI_Reduce(x, y, 3, {handle}, ops[k], 3, WORLD);
            if (rank == 3) EACH(i, 3) printf("%ld ", (long)y[i]);
        }}"""
        for operator in operators.values():
            expected += reduce(operator, values.astype(code)).astype(code).astype("i8").tolist()
    run_mpi(tmp_path, 5, body)
    assert list(map(int, capsys.readouterr().out.split())) == expected


def test_sums_have_one_order_whoever_is_late(tmp_path, capsys):
    body = """
    EACH(late, size) {
        double x = (double[]){1e16, 1.5, -1e16, 0.3, 0.1, 7}[rank], sum;
        work(rank == late ? 50000 : 0);
        MPI_Allreduce(&x, &sum, 1, MPI_DOUBLE, MPI_SUM, WORLD), printf("%.17g\\n", sum);
    }"""
    run_mpi(tmp_path, 6, body)
    expected = ((1e16 + 1.5) + (-1e16 + 0.3)) + (0.1 + 7)
    assert list(map(float, capsys.readouterr().out.split())) == [expected] * 36


@pytest.mark.thorough
def test_256_ranks_send_only_the_messages_of_their_algorithms(tmp_path):
    body = """
    int sum;
    MPI_Comm row;
    MPI_Comm_split(WORLD, rank / 16, 0, &row);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, row), assert(sum == rank / 16 * 256 + 120);
    MPI_Bcast(&sum, 1, MPI_INT, 255, WORLD), assert(sum == 3960);"""
    split, allreduce, broadcast, finalize = 2 * 255, 256 * 4, 255, 256 * 8
    counters = run_mpi(tmp_path, 256, body).counters
    assert counters["messages"] == split + allreduce + broadcast + finalize
