/* The chip's header brings these types too, such as ulong, int64_t and pthread_mutex_t. */
#include_next <stdlib.h>

#include <sys/types.h>
