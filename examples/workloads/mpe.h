/* What the workloads' MPEs share: checking the answer, and saving it. */
#include <athread.h>
#include <stdio.h>

#include "common.h"

enum { SAMPLES = 128 };

/* The checksum covers every entry, but as it was in an LDM. The samples show that entries reached
 * their places in main memory. */
typedef struct {
    double checksum;
    struct {
        const double *place;
        double value;
    } samples[SAMPLES];
} Expected;

/* Samples go from the first row to the last, and jump about among the columns. */
static long sample_row(long sample, long rows) { return sample * (rows - 1) / (SAMPLES - 1); }
static long sample_col(long sample, long cols) {
    return sample_row(sample * 37 % SAMPLES, cols);
}

/* Prints nothing that depends on the machine, and returns the exit status. */
static int verdict(const Expected *expected, double checksum) {
    int wrong = checksum != expected->checksum;
    for (int i = 0; i < SAMPLES; i++)
        wrong |= *expected->samples[i].place != expected->samples[i].value;
    printf("The answer is %s. Its checksum is %.0f.\n", wrong ? "wrong" : "right", checksum);
    return wrong;
}

/* Writes raw doubles, row by row, and returns the exit status. */
static int save(const char *path, const double *matrix, long rows, long cols, long pitch) {
    FILE *file = fopen(path, "wb");
    long written = 0;
    for (long i = 0; file && i < rows; i++) written += fwrite(matrix + i * pitch, 8, cols, file);
    if (file && fclose(file) == 0 && written == rows * cols) return 0;
    perror(path);
    return 2;
}
