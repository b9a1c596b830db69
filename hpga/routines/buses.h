/* What the CPEs tell each other over the register buses. */
#ifndef BUSES_H
#define BUSES_H

#include "cell.h"

/* The four diagonal links follow, in the order up-left, up-right, down-left, down-right. */
enum { ROW, COL, DIAGONAL };

/* Gives the packets that it got. If their headers are not as expected, that is very negative. */
long pass_record(const Cell *cell, long lane, const Hop *hop, const Word *source, Word *target);

/* Every CPE calls each of these. */
void rank(Cell *cell, double value, double *best, double *worst);
long any_cell(const Cell *cell, long is_so);
void broadcast(const Cell *cell, long root_row, long root_col, double *point);
void add_up(const Cell *cell, double *point);

#endif
