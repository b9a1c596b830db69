/* Where a process begins. */
#include <stdlib.h>

int main(int argc, char **argv, char **environment);

void __start(int argc, char **argv, char **environment) { exit(main(argc, argv, environment)); }
