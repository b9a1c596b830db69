#include "../host.h"
#include "job.h"

int main(int argc, char **argv) {
    static Job job;
    job = (Job){atol(argv[1]), atol(argv[2]), atol(argv[3]), atol(argv[4]), atol(argv[5]),
                atol(argv[6])};
    job.memory = array(start_of(&job, job.cpes - 1) + span_bytes(&job), 0);
    measure(&job, argv + 7);
    return RIGHT;
}
