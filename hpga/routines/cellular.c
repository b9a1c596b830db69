/* The exchange and the breeding of the paper's Algorithm 2. */
#include <slave.h>

#include "buses.h"
#include "selection.h"

/* On a torus an index wraps round. Otherwise it is negative past either edge. */
INLINE long along(long index, long length, long is_torus) {
    long wrapped = index < 0 ? index + length : index < length ? index : index - length;
    return is_torus || wrapped == index ? wrapped : NOBODY;
}

INLINE long cell_at(const Cell *cell, long down, long right) {
    long row = along(cell->row + down, cell->rows, cell->is_torus);
    long col = along(cell->col + right, cell->cols, cell->is_torus);
    return row < 0 || col < 0 ? NOBODY : row * cell->cols + col;
}

/* Once, before the first exchange: this cell's part in each shift, and its neighbours. */
ROUTINE void find_routes(Cell *cell) {
    cell->present = 0;
    for (Shift *shift = cell->rule, *end = shift + cell->shifts; shift < end; shift++) {
        long down = shift->sends_row - shift->delivers_row;
        long right = shift->sends_col - shift->delivers_col;
        Hop *hop = &shift->hop;
        hop->owner = cell_at(cell, shift->sends_row, shift->sends_col);
        hop->receiver = hop->owner == NOBODY ? NOBODY : cell_at(cell, down, right);
        hop->place = shift->lane == ROW ? along(cell->col + right, cell->cols, 1)
                                        : along(cell->row + down, cell->rows, 1);
        hop->arriving_owner = cell_at(cell, shift->delivers_row, shift->delivers_col);
        cell->present |= (hop->arriving_owner != NOBODY) << shift->slot;
    }
}

/* Brings each neighbour's record into its slot. Gives the packets that neighbours sent.
 *
 * Eight neighbours do not by themselves rule out deadlock, as the paper says they do: puts block.
 * This schedule does. In a shift each buffer has one sender, and a barrier keeps the next shift's
 * packets out. A diagonal link serves one shift, and needs no barrier. */
ROUTINE long exchange(Cell *cell) {
    const Shift *shift = cell->rule, *end = shift + cell->shifts;
    long packets = 0;
    for (; shift < end; shift++) {
        const Word *source = slot_of(cell, shift->source_slot);
        source = choose_place(shift->source_slot < 0, cell->own, source);
        long got = pass_record(cell, shift->lane, &shift->hop, source, slot_of(cell, shift->slot));
        packets += choose((shift->slot < cell->neighbors) | (got < 0), got, 0);
        if (shift->ends_with_barrier) athread_syn(shift->lane == ROW ? ROW_SCOPE : COL_SCOPE, 0xff);
    }
    return packets;
}

/* Chooses two parents among the neighbours by roulette, and crosses them into the child. */
ROUTINE void breed(Cell *cell) {
    double *wheel = cell->wheel;
    unsigned char slots[25];
    long count = 0, present = cell->present, slot_words = cell->slot_words;
    const double *fitness = &FITNESS(cell, cell->others);
    for (long slot = 0, end = cell->neighbors; slot < end; slot++, fitness += slot_words) {
        wheel[count] = *fitness, slots[count] = slot;
        count += present >> slot & 1;
    }
    accumulate_weights(cell, wheel, count);
    Word stream = open_stream(cell, cell->id, BREED);
    const Word *first = slot_of(cell, slots[spin(wheel, count, uniform(stream, 0))]);
    const Word *second = slot_of(cell, slots[spin(wheel, count, uniform(stream, 1))]);
    cross(cell, stream, first, second, cell->child);
}
