/* Fit a sum of damped waves to 4,096 samples of a signal. Each wave has three variables.
 *
 *   hpga run --problem examples/c/fit.c:misfit --dim 6 --bounds 0:4 --generations 20
 */
#include <math.h>

#define SAMPLES 4096

static double signal[SAMPLES];
static int is_ready;

static double wave(const double *w, double t) { return w[0] * exp(-w[1] * t) * cos(6 * w[2] * t); }

double misfit(const double *x, int n) {
    if (!is_ready) { /* The first call is not timed. */
        static const double truth[] = {1, 0.5, 1, 2, 1.5, 3};
        for (int i = 0; i < SAMPLES; i++)
            signal[i] = wave(truth, 2.0 * i / SAMPLES) + wave(truth + 3, 2.0 * i / SAMPLES);
        is_ready = 1;
    }
    double sum = 0;
    for (int i = 0; i < SAMPLES; i++) {
        double error = -signal[i];
        for (int k = 0; k + 3 <= n; k += 3) error += wave(x + k, 2.0 * i / SAMPLES);
        sum += error * error;
        if (sum > 1000) return 1000.0 * SAMPLES / (i + 1); /* Hopeless: the sooner, the worse. */
    }
    return sum;
}
