/* The random numbers of hpga/evolution/streams.py: a draw is a hash of who asks, when and why. */
#ifndef STREAMS_H
#define STREAMS_H

#include "cell.h"

enum { INITIALISE, BREED, MUTATE, EMIGRATE, MAKE_ROOM, SEND };

INLINE Word draw(Word stream, Word counter) {
    Word bits = stream + (counter + 1) * 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/* The stream of the individual at a place of this island, in this generation. */
INLINE Word open_stream(const Cell *cell, long place, long purpose) {
    return draw(draw(draw(cell->island_stream, cell->generation), purpose), place);
}

INLINE double uniform(Word stream, long counter) {
    return (double)(long)(draw(stream, counter) >> 11) * 0x1p-53;
}

INLINE long below(Word stream, long counter, long limit) {
    return (long)(uniform(stream, counter) * (double)limit);
}

#endif
