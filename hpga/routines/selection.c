/* The weights and scores of hpga/evolution/selection.py. */
#include "selection.h"

#include "maths.h"

#define MIN_ERROR 1e-12

INLINE long uses_window(const Cell *cell) { return cell->lower_bound != cell->lower_bound; }

INLINE Vector weight_of(const Cell *cell, Vector value, double worst) {
    Vector weight = worst - value;
    if (!uses_window(cell)) {
        Vector error = value - cell->lower_bound;
        weight = 1.0 / (where(less(error, all(0)), all(0), error) + MIN_ERROR);
    }
    return where(less(size_of(value), all(INFINITE)), weight, all(0));
}

/* Replaces fitness values by the running sum of their weights. */
ROUTINE void accumulate_weights(const Cell *cell, double *wheel, long count) {
    long worst = key_of(-INFINITE);
    if (uses_window(cell)) ROLLED for (long slot = 0; slot < count; slot++) {
        long key = key_of(wheel[slot]);
        worst = choose((worst < key) & (key < key_of(INFINITE)), key, worst);
    }
    ROLLED for (long i = 0; i < count; i += LANES)
        AT(wheel, i) = weight_of(cell, AT(wheel, i), value_of_key(worst));
    double total = 0;
    for (long slot = 0; slot < count; slot++) wheel[slot] = total += wheel[slot];
}

/* The lowest scores are chosen, to EMIGRATE or to MAKE_ROOM. */
ROUTINE double migration_score(const Cell *cell, long place, long purpose, double value) {
    long leaves = purpose == EMIGRATE, choice = leaves ? cell->emigrants : cell->replaced;
    value = choose_real(value == value, value, INFINITE);
    if (choice == EXTREME) return leaves ? value : -value;
    double time = -log_of(1.0 - uniform(open_stream(cell, place, purpose), 0));
    if (choice == RANDOM) return time;
    double weight = value - cell->island_best, worst = cell->island_worst;
    if (leaves) {
        /* Beside a value that is not finite, window weights are all alike. */
        long are_alike = uses_window(cell) & !(__builtin_fabs(worst) < INFINITE);
        weight = first_lane(weight_of(cell, all(value), worst));
        weight = choose_real(are_alike, choose_real(value < INFINITE, 1, 0), weight);
    }
    return choose_real(weight > 0, time / weight, INFINITE);
}
