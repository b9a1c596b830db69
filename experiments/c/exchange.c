/* The neighbour exchange of plain_simpy.py, ROUNDS times: eight shifts of a record of 76 packets. */
#include <slave.h>

enum { PACKETS = 76 };

extern long results[];

/* By the offset of the CPE whose record it is, plus 1. */
__thread_local int256 records[3][3][PACKETS];

static int is_inside(int row, int col) { return row >= 0 && row < 8 && col >= 0 && col < 8; }

/* Take the record of the CPE at this offset: along the row, or else along the column. */
static inline void shift(int down, int right) {
    int to_row = _ROW - down, to_col = down ? _COL : _COL - right;
    int sends = is_inside(to_row, to_col) && (!down || is_inside(_ROW, _COL + right));
    int gets = is_inside(_ROW + down, _COL + right);
    int256 *source = records[1][down ? 1 + right : 1], *target = records[1 + down][1 + right];
    for (int i = 0; i < PACKETS; i++) {
        if (sends && down) simd_putc(source[i], to_row);
        if (sends && !down) simd_putr(source[i], to_col);
        if (gets) target[i] = down ? simd_getc(target[i]) : simd_getr(target[i]);
    }
    athread_syn(ARRAY_SCOPE, 0xffff);
}

void kernel(void) {
    for (int i = 0; i < PACKETS; i++) records[1][1][i] = _MYID;
    for (int round = 0; round < ROUNDS; round++) {
        shift(0, -1);
        shift(0, 1);
        for (int down = -1; down <= 1; down += 2)
            for (int right = -1; right <= 1; right++) shift(down, right);
    }
    results[_MYID] = records[2][2][PACKETS - 1][0];
}
