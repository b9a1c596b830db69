#include "../host.h"
#include "job.h"

int main(int argc, char **argv) {
    static Job job;
    job.share = largest(argv + 1);
    long bytes = SWSIM_CPES * job.share * sizeof(doublev4), count = bytes / sizeof(double);
    double *x = (double *)array(bytes, 0), *y = (double *)array(bytes, 0);
    double *result = (double *)array(bytes, 0);
    job.x = (doublev4 *)x, job.y = (doublev4 *)y, job.result = (doublev4 *)result;

    for (long i = 0; i < count; i++) x[i] = i, y[i] = i % 7 + 1;
    measure(&job, argv + 1);
    for (long i = 0; i < count; i++)
        if (result[i] != x[i] + SCALAR * y[i]) return WRONG;
    return RIGHT;
}
