/* CEC2013's F1 and F12 as they would first be written: scalar loops and the C library's maths.
 * experiments/code_study.py puts DIM, centre, matrix and stretch before this text. */
#include <math.h>

double f1(const double *x, int n) {
    double sum = 0;
    for (int i = 0; i < n; i++) sum += (x[i] - centre[i]) * (x[i] - centre[i]);
    return sum - 1400;
}

static void rotate(const double rows[DIM][DIM], const double *v, double *out, int n) {
    for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++) sum += rows[i][j] * v[j];
        out[i] = sum;
    }
}

static double oscillate(double v) {
    if (v == 0) return 0;
    double h = log(fabs(v));
    return v * exp(0.049 * (sin((v > 0 ? 10 : 5.5) * h) + sin((v > 0 ? 7.9 : 3.1) * h)));
}

double f12(const double *x, int n) {
    double y[DIM], z[DIM], sum = 0;
    for (int i = 0; i < n; i++) y[i] = (x[i] - centre[i]) * 0.0512;
    rotate(matrix[0], y, z, n);
    for (int i = 0; i < n; i++) {
        double v = i == 0 || i == n - 1 ? oscillate(z[i]) : z[i];
        if (v > 0) z[i] = pow(v, 1 + 0.2 * i / (n - 1) * sqrt(v));
    }
    rotate(matrix[1], z, y, n);
    for (int i = 0; i < n; i++) y[i] *= stretch[i];
    rotate(matrix[0], y, z, n);
    for (int i = 0; i < n; i++) sum += z[i] * z[i] - 10 * cos(2 * M_PI * z[i]) + 10;
    return sum - 300;
}
