/* The cycle counter, under the names that programs expect of the system. */
#include <swsim.h>

unsigned long rpcc(void) { return __swsim_cycles(); }
unsigned long RTC(void) { return __swsim_cycles(); }
