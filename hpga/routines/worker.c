/* Evaluating by a built-in objective, where the MPE holds the population. */
#include "cell.h"

void evaluate_records(Cell *cell, long count, const char *record, long record_step_bytes,
                      char *value, long value_step_bytes) {
    for (; count > 0; count--, record += record_step_bytes, value += value_step_bytes)
        *(double *)value = objective(cell, point_of(cell, (const Word *)record));
}
