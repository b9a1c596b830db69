/* A solution to lesson 11. Each line of the loop issues in one cycle. */
    .globl sphere
sphere:
    # Clear eight sums. $31 is always zero.
    vfmov $31, $0; vfmov $31, $1; vfmov $31, $2; vfmov $31, $3
    vfmov $31, $4; vfmov $31, $5; vfmov $31, $6; vfmov $31, $7
turn:
    vldd $18, 0($16);       subl $17, 32, $17
    vldd $19, 32($16)
    vldd $20, 64($16)
    vldd $21, 96($16)
    vldd $22, 128($16);     vmad $18, $18, $0, $0
    vldd $23, 160($16);     vmad $19, $19, $1, $1
    vldd $24, 192($16);     vmad $20, $20, $2, $2
    vldd $25, 224($16);     vmad $21, $21, $3, $3
    addl $16, 256, $16;     vmad $22, $22, $4, $4
    vmad $23, $23, $5, $5
    vmad $24, $24, $6, $6
    vmad $25, $25, $7, $7;  bgt $17, turn
    # Add up the eight sums, and then the four lanes.
    vaddd $0, $1, $0; vaddd $2, $3, $2; vaddd $4, $5, $4; vaddd $6, $7, $6
    vaddd $0, $2, $0; vaddd $4, $6, $4; vaddd $0, $4, $0
    vextf $0, 1, $1; vextf $0, 2, $2; vextf $0, 3, $3
    faddd $0, $1, $0; faddd $2, $3, $2; faddd $0, $2, $0
    ret
