/* The shape of the machine that a program is built for, and what the other headers share.
 * The compiler defines the first four from the machine. The chip's own headers have none of this. */
#ifndef __SWSIM_H
#define __SWSIM_H

#ifndef SWSIM_ROWS
#define SWSIM_ROWS 8
#define SWSIM_COLS 8
#define SWSIM_LDM_BYTES 65536
#define SWSIM_VECTOR_BYTES 32
#endif
#define SWSIM_CPES (SWSIM_ROWS * SWSIM_COLS)

/* As the target of a put, it means all the others on a row or a column of any length. */
#define SWSIM_BROADCAST (-1)

#define SLAVE_FUN(name) slave_##name

static inline unsigned long __swsim_cycles(void) {
    unsigned long cycles;
    __asm__ __volatile__("rcsr %0, 4" : "=r"(cycles));
    return cycles;
}

#endif
