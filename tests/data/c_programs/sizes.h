#ifndef N
#define N 16
#endif
#ifndef ROUNDS
#define ROUNDS 1
#endif
#ifndef STATUS
#define STATUS 0
#endif
