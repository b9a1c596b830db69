/* TLBO and Jaya: the equations of hpga/algorithms/tlbo_jaya/loops.py, and the data that they need.
 *
 * Slot 0 holds the best point, and later TLBO's partner. Slot 1 holds TLBO's mean. Jaya's worst
 * point arrives in the child, which is then computed over it. */
#include <slave.h>

#include "buses.h"
#include "selection.h"

#define POINT(record) ((double *)(record))

/* A NaN, which an overflow can leave, goes to the lower bound. */
INLINE double clipped(double value, double lower, double upper) {
    return choose_real(value > lower, choose_real(upper < value, upper, value), lower);
}

/* out[j] = expression, within the bounds. Hashes are scalar, so four variables go at once. */
#define MOVE(cell, purpose, out, expression)                                                       \
    Word stream = open_stream(cell, cell->id, purpose);                                            \
    long dim = is_vacant(cell) ? 0 : cell->dim;                                                    \
    const double *lower = cell->rule, *upper = lower + dim;                                        \
    ROLLED for (long first = 0; first < dim; first += 4) {                                         \
        double moved[4];                                                                           \
        UNROLLED for (long k = 0, j = first; k < 4; k++, j++)                                      \
            moved[k] = clipped(expression, lower[j], upper[j]);                                    \
        UNROLLED for (long k = 0; k < 4; k++) out[first + k] = moved[k];                           \
    }

ROUTINE void draw_point(Cell *cell) {
    double *x = POINT(cell->own);
    MOVE(cell, INITIALISE, x, lower[j] + uniform(stream, j) * (upper[j] - lower[j]));
}

/* Equations 1 and 2. A draw's top bit says whether it is at least a half. */
ROUTINE void teach(Cell *cell) {
    const double *x = POINT(cell->own), *teacher = POINT(slot_of(cell, 0));
    const double *mean = POINT(slot_of(cell, 1));
    double *child = POINT(cell->child);
#define FACTOR choose_real(draw(stream, 2 * j + 1) >> 63, 2, 1)
    MOVE(cell, BREED, child, x[j] + uniform(stream, 2 * j) * (teacher[j] - FACTOR * mean[j]));
}

/* Equation 3. */
ROUTINE void learn(Cell *cell) {
    const double *x = POINT(cell->own), *partner = POINT(slot_of(cell, 0));
    double sign = choose_real(is_better(FITNESS(cell, x), FITNESS(cell, partner)), -1, 1);
    double *child = POINT(cell->child);
    MOVE(cell, MUTATE, child, x[j] + uniform(stream, j) * (sign * (partner[j] - x[j])));
}

/* Equation 4. */
ROUTINE void jaya_move(Cell *cell) {
    const double *x = POINT(cell->own), *best = POINT(slot_of(cell, 0));
    double *worst = POINT(cell->child);
#define PULL(point, counter) (uniform(stream, counter) * (point[j] - __builtin_fabs(x[j])))
    MOVE(cell, BREED, worst, x[j] + PULL(best, 2 * j) - PULL(worst, 2 * j + 1));
}

/* Gives every CPE the point of CPE `root`. */
void share_point(Cell *cell, long root, double *point) {
    long root_row = root / cell->cols;
    if (cell->id == root) copy(point, cell->own, cell->dim);
    broadcast(cell, root_row, root - root_row * cell->cols, point);
}

/* Shares are scaled before the sum, lest it overflow. Adding 0 leaves no share at -0. */
ROUTINE void find_mean(Cell *cell) {
    const double *x = POINT(cell->own);
    double *mean = POINT(slot_of(cell, 1)), share = 1.0 / cell->population;
    Vector is_absent = all(is_vacant(cell));
    long dim = cell->dim;
    MAP(mean, dim, where(is_absent, all(0), AT(x, i) * share + 0.0));
    add_up(cell, mean);
}

/* A round of the partners' exchange: each learner from `first` to `end` gets the record that is
 * `offset` ids after it. If that `wraps`, ids count round the island. */
typedef struct {
    long first, end, offset, wraps;
} Round;

INLINE long learner_of(const Cell *cell, Round round, long owner) {
    long learner = owner - round.offset;
    learner += round.wraps && learner < 0 ? cell->population : 0;
    return owner < cell->population && round.first <= learner && learner < round.end ? learner
                                                                                     : NOBODY;
}

/* A record goes along its row to a corner, in its learner's column, and then along that column. */
static long fetch_partners(Cell *cell, Round round) {
    long id = cell->id, col = cell->col, cols = cell->cols, row_start = id - col;
    long right = round.offset % cols; /* from a corner's column to its owner's */
    right += right < 0 ? cols : 0;
    long corner_col = col - right + (col < right ? cols : 0);
    long passing = id + right - (col + right < cols ? 0 : cols);
    long its_learner = learner_of(cell, round, passing), stays = its_learner == id;
    long partner = id + round.offset - (id + round.offset < cell->population ? 0 : cell->population);
    long is_afar = round.first <= id && id < round.end && (Word)(partner - row_start) >= cols;

    /* The child's buffer is free between the two stages, and holds what is only passing. */
    long sends = right && learner_of(cell, round, id) != NOBODY;
    Hop hop = {id, sends ? row_start + corner_col : NOBODY, corner_col,
               right && its_learner != NOBODY ? passing : NOBODY};
    long got = pass_record(cell, ROW, &hop, cell->own, stays ? slot_of(cell, 0) : cell->child);
    hop = (Hop){passing, stays ? NOBODY : its_learner, its_learner / cols, is_afar ? partner : NOBODY};
    got = stays || got < 0 ? got : 0;
    return got + pass_record(cell, COL, &hop, right ? cell->child : cell->own, slot_of(cell, 0));
}

/* Individual i learns from i + pairing + 1, wrapping round. Gives the packets of its partner. */
ROUTINE long fetch_partner(Cell *cell, long pairing) {
    long size = cell->population, offset = pairing + 1;
    if (size % cell->cols == 0) return fetch_partners(cell, (Round){0, size, offset, 1});
    /* With a last row that is not full, those that wrap round might want the others' corners. */
    long packets = fetch_partners(cell, (Round){0, size - offset, offset});
    athread_syn(ARRAY_SCOPE, 0xffff);
    return packets + fetch_partners(cell, (Round){size - offset, size, offset - size});
}
