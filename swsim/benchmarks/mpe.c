/* The loops that have been timed on a real MPE. The argument names the one to run.
 * Nothing has touched the arrays before, so they are in no cache, however large. */
#include <string.h>

#define MEASURED __attribute__((noinline))

double source[ELEMENTS], target[ELEMENTS], filters[ELEMENTS];

/* Variables, as in the program that was timed, so that the compiler knows none of them. */
int batch = BATCH, inputs = INPUTS, outputs = OUTPUTS, side = SIDE;
int rows = 1, cols = 1, width = SIDE;

MEASURED void scale(void) {
    for (long j = 0; j < ELEMENTS; j++) source[j] = 2 * source[j];
}

/* An image is [row][column][channel][batch]. */
static int place(int row, int col, int length, int channel, int channels, int item) {
    return item + channel * batch + col * batch * channels + row * length * batch * channels;
}

/* A filter is [row][column][output][input]. */
MEASURED void convolve(double *image, double *filter, double *result) {
    for (int row = 0; row < rows; row++)
        for (int col = 0; col < cols; col++)
            for (int down = 0; down < side; down++)
                for (int across = 0; across < side; across++)
                    for (int out = 0; out < outputs; out++)
                        for (int in = 0; in < inputs; in++)
                            for (int item = 0; item < batch; item++)
                                result[place(row, col, cols, out, outputs, item)] +=
                                    image[place(row + down, col + across, width, in, inputs, item)]
                                    * filter[in + inputs * (out + outputs * (across + side * down))];
}

int main(int count, char **words) {
    if (!strcmp(words[1], "memcpy")) memcpy(target, source, sizeof source);
    if (!strcmp(words[1], "scale")) scale();
    if (!strcmp(words[1], "convolve")) convolve(source, filters, target);
    return 0;
}
