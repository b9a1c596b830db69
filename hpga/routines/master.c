/* The paper's Algorithm 1, on the MPE. `others` holds the parents, and `child` all the children. */
#include "selection.h"

INLINE Word *child_of(const Cell *cell, long place) { return cell->child + place * cell->slot_words; }

ROUTINE void draw_population(Cell *cell) {
    for (long place = 0; place < cell->population; place++)
        draw_genes(cell, place, slot_of(cell, place));
}

/* Each pair of parents has two children, which share out their bits. */
ROUTINE void breed_population(Cell *cell) {
    long size = cell->population;
    for (long place = 0; place < size; place++)
        cell->wheel[place] = FITNESS(cell, slot_of(cell, place));
    accumulate_weights(cell, cell->wheel, size);
    for (long pair = 0; pair < size; pair += 2) {
        Word stream = open_stream(cell, pair, BREED);
        const Word *first = slot_of(cell, spin(cell->wheel, size, uniform(stream, 0)));
        const Word *second = slot_of(cell, spin(cell->wheel, size, uniform(stream, 1)));
        cross(cell, stream, first, second, child_of(cell, pair));
        if (pair + 1 < size) cross(cell, stream, second, first, child_of(cell, pair + 1));
    }
}

/* Without the calls of flip_next, whose number varies. */
ROUTINE void begin_mutations(Cell *cell) {
    for (long place = 0; place < cell->population; place++)
        begin_mutation(cell, place, child_of(cell, place));
}

ROUTINE void decode_population(Cell *cell) {
    for (long place = 0; place < cell->population; place++) point_of(cell, child_of(cell, place));
}

/* Takes the values in the wheel as fitness, and keeps a copy of the best individual. */
ROUTINE void rank_population(Cell *cell) {
    long best = key_of(NOT_A_NUMBER), worst = key_of(-INFINITE), best_place = 0;
    for (long place = 0; place < cell->population; place++) {
        long key = key_of(FITNESS(cell, child_of(cell, place)) = cell->wheel[place]);
        best_place = choose(key < best, place, best_place);
        best = choose(key < best, key, best), worst = choose(key > worst, key, worst);
    }
    cell->island_best = value_of_key(best), cell->island_worst = value_of_key(worst);
    copy(cell->own, child_of(cell, best_place), cell->record_words);
}

/* The place with the lowest score, to EMIGRATE or to MAKE_ROOM. */
ROUTINE long find_migrant(Cell *cell, long purpose) {
    long lowest = key_of(NOT_A_NUMBER), chosen = 0;
    for (long place = 0; place < cell->population; place++) {
        double fitness = FITNESS(cell, child_of(cell, place));
        long key = key_of(migration_score(cell, place, purpose, fitness));
        chosen = choose(key < lowest, place, chosen), lowest = choose(key < lowest, key, lowest);
    }
    return chosen;
}

/* What it takes to read an objective's data once, which the objective's own cost leaves out. */
ROUTINE double read_through(const double *data, long words) {
    Vector seen = all(0);
    for (long i = 0; i < words; i += LANES) seen = bits_or(seen, AT(data, i));
    return first_lane(seen);
}
