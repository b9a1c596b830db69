/* Runs a file's checks on the MPE, and then on one CPE. */
#include <athread.h>

int main() {
    checks();
    athread_init();
    athread_create(0, checks, 0);
    athread_wait(0);
    return 0;
}
