/* Each CPE sends its id along its row's register bus. Column 0 adds them up. */
#include <slave.h>

void hello(long *row_sums) {
    int256 packet = athread_get_id(-1);
    if (_COL != 0) {
        simd_putr(packet, 0);
        return;
    }
    long sum = packet[0];
    for (int sender = 1; sender < SWSIM_COLS; sender++) {
        packet = simd_getr(packet);
        sum += packet[0];
    }
    row_sums[_ROW] = sum; /* A direct store to main memory. */
}
