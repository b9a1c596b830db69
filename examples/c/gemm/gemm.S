/* C += A B on tiles of 32 by 32, with 4 rows and 16 columns of C in registers at a time.
 *
 * A step is 16 multiply-adds on pipe P0. Pipe P1 meanwhile brings the next step's operands, each
 * just after the last use of the one that it replaces. The sender of a factor loads and broadcasts
 * it in one instruction, and the others get it from the bus. */

#define A $16
#define B $17
#define C $18
#define ROW_BYTES 256

/* Entry (i, k) of A, in all four lanes of register r. */
.macro send_a r, i, k
    ldder \r, \i*ROW_BYTES+8*(\k)(A)
.endm
.macro get_a r, i, k
    getr \r
.endm

/* Vector j of row k of B. */
.macro send_b r, j, k
    vldc \r, 32*\j+ROW_BYTES*(\k)(B)
.endm
.macro get_b r, j, k
    getc \r
.endm

/* The last step brings nothing. */
.macro skip r, n, k
.endm

/* Rows 0 to 3 of A are in $9 to $12, and the vectors of B in $13, $14, $27 and $28. */
.macro step this_a, next_a, next_b
    vmad $9, $13, $0, $0;       \this_a $12, 3, k
    vmad $9, $14, $1, $1
    vmad $9, $27, $2, $2
    vmad $9, $28, $3, $3;       \next_a $9, 0, k+1
    vmad $10, $13, $4, $4
    vmad $10, $14, $5, $5
    vmad $10, $27, $6, $6
    vmad $10, $28, $7, $7;      \next_a $10, 1, k+1
    vmad $11, $13, $8, $8
    vmad $11, $14, $19, $19
    vmad $11, $27, $20, $20
    vmad $11, $28, $21, $21;    \next_a $11, 2, k+1
    vmad $12, $13, $22, $22;    \next_b $13, 0, k+1
    vmad $12, $14, $23, $23;    \next_b $14, 1, k+1
    vmad $12, $27, $24, $24;    \next_b $27, 2, k+1
    vmad $12, $28, $25, $25;    \next_b $28, 3, k+1
    k = k + 1
.endm

.macro row_of_c move, i, r0, r1, r2, r3
    \move \r0, \i*ROW_BYTES(C)
    \move \r1, \i*ROW_BYTES+32(C)
    \move \r2, \i*ROW_BYTES+64(C)
    \move \r3, \i*ROW_BYTES+96(C)
.endm

.macro sums move
    row_of_c \move, 0, $0, $1, $2, $3
    row_of_c \move, 1, $4, $5, $6, $7
    row_of_c \move, 2, $8, $19, $20, $21
    row_of_c \move, 3, $22, $23, $24, $25
.endm

/* On the chip, a function must keep $9 to $15. */
.macro kept move
    \move $9, 0($sp); \move $10, 8($sp); \move $11, 16($sp); \move $12, 24($sp)
    \move $13, 32($sp); \move $14, 40($sp); \move $15, 48($sp)
.endm

.macro multiply name, a, b
    .globl \name
    .ent \name
\name:
    ldi $sp, -64($sp)
    kept stl
    ldi $15, 16($31)            /* 8 bands of rows, each in two halves */
1:  \a $9, 0, 0; \a $10, 1, 0; \a $11, 2, 0
    \b $13, 0, 0; \b $14, 1, 0; \b $27, 2, 0; \b $28, 3, 0
    sums vldd
    k = 0
.rept 31
    step \a, \a, \b
.endr
    step \a, skip, skip
    sums vstd
    subl $15, 1, $15
    ldi B, 128(B)
    ldi C, 128(C)
    blbs $15, 1b
    ldi A, 4*ROW_BYTES(A)
    ldi B, -ROW_BYTES(B)
    ldi C, 3*ROW_BYTES(C)
    bne $15, 1b
    kept ldl
    ldi $sp, 64($sp)
    ret $31, ($26), 1
    .end \name
.endm

    .text
    multiply get_get, get_a, get_b
    multiply get_send, get_a, send_b
    multiply send_get, send_a, get_b
    multiply send_send, send_a, send_b
