/* C += A B on one CPE's tiles, with 4 rows and 16 columns of C in registers at a time.
 *
 * A step is 16 multiply-adds on pipe P0, while pipe P1 brings each operand just after the last use
 * of the one that it replaces. The steps are a rolled loop, so each ends in a taken branch. */

#define A $16
#define B $17
#define C $18
#define A_ROW_BYTES $19
#define ROW_BYTES $20 /* Of B and of C. */
#define STEPS $21
#define ROW $9 /* Walks down C, while no step needs $9. */

/* The frame, above the saved registers. */
#define DEPTH 64($sp)
#define FIRST_A 72($sp)
#define FIRST_B 80($sp)
#define ROWS_LEFT 88($sp)
#define BYTES_LEFT 96($sp)
#define FRAME_BYTES 128

/* Entry i of a row of A transposed, in all four lanes; and vector j of a row of B. */
.macro send_a r, i
    ldder \r, 8*\i(A)
.endm
.macro get_a r, i
    getr \r
.endm
.macro send_b r, j
    vldc \r, 32*\j(B)
.endm
.macro get_b r, j
    getc \r
.endm
.macro skip r, n
.endm

/* The entries of A are in $9 to $12, and the vectors of B in $13, $14, $27 and $28. */
.macro step this_a, next_a, next_b
    vmad $9, $13, $0, $0;       \this_a $12, 3
    vmad $9, $14, $1, $1;       addl A, A_ROW_BYTES, A
    vmad $9, $27, $2, $2;       addl B, ROW_BYTES, B
    vmad $9, $28, $3, $3;       \next_a $9, 0
    vmad $10, $13, $4, $4;      subl STEPS, 1, STEPS
    vmad $10, $14, $5, $5
    vmad $10, $27, $6, $6
    vmad $10, $28, $7, $7;      \next_a $10, 1
    vmad $11, $13, $8, $8
    vmad $11, $14, $15, $15
    vmad $11, $27, $22, $22
    vmad $11, $28, $23, $23;    \next_a $11, 2
    vmad $12, $13, $24, $24;    \next_b $13, 0
    vmad $12, $14, $25, $25;    \next_b $14, 1
    vmad $12, $27, $26, $26;    \next_b $27, 2
    vmad $12, $28, $29, $29;    \next_b $28, 3
.endm

.macro row_of_c move, from, r0, r1, r2, r3
    \move \r0, 0(\from); \move \r1, 32(\from); \move \r2, 64(\from); \move \r3, 96(\from)
    addl \from, ROW_BYTES, ROW
.endm

.macro sums move
    row_of_c \move, C, $0, $1, $2, $3
    row_of_c \move, ROW, $4, $5, $6, $7
    row_of_c \move, ROW, $8, $15, $22, $23
    row_of_c \move, ROW, $24, $25, $26, $29
.endm

/* What a function must keep, and its return address. */
.macro kept move
    \move $9, 0($sp); \move $10, 8($sp); \move $11, 16($sp); \move $12, 24($sp)
    \move $13, 32($sp); \move $14, 40($sp); \move $15, 48($sp); \move $26, 56($sp)
    \move $29, 104($sp)
.endm

.macro multiply name, a, b
    .globl \name
    .ent \name
\name:
    ldi $sp, -FRAME_BYTES($sp)
    kept stl
    stl A, FIRST_A
    stl B, FIRST_B
    stl $19, ROWS_LEFT
    subl $21, 1, $21            /* The last step brings nothing, so it stands apart. */
    stl $21, DEPTH
    sll $19, 3, A_ROW_BYTES
    sll $20, 3, ROW_BYTES
1:  stl ROW_BYTES, BYTES_LEFT   /* A band of 4 rows of C. */
2:  sums vldd                   /* 16 columns of it. */
    ldl STEPS, DEPTH
    \a $9, 0; \a $10, 1; \a $11, 2
    \b $13, 0; \b $14, 1; \b $27, 2; \b $28, 3
3:  step \a, \a, \b
    bne STEPS, 3b
    step \a, skip, skip
    ldl $10, BYTES_LEFT
    ldl A, FIRST_A
    ldl B, FIRST_B
    sums vstd
    subl $10, 128, $10
    stl $10, BYTES_LEFT
    ldi C, 128(C)
    addl B, ROW_BYTES, $11
    subl $11, $10, $11
    selne $10, $11, B, B
    bne $10, 2b
    ldl $10, ROWS_LEFT
    ldi A, 32(A)
    stl A, FIRST_A
    s4addl ROW_BYTES, C, C
    subl C, ROW_BYTES, C
    subl $10, 4, $10
    stl $10, ROWS_LEFT
    bne $10, 1b
    kept ldl
    ldi $sp, FRAME_BYTES($sp)
    ret $31, ($26), 1
    .end \name
.endm

    .text
    multiply get_get, get_a, get_b
    multiply get_send, get_a, send_b
    multiply send_get, send_a, get_b
    multiply send_send, send_a, send_b
