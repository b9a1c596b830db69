/* A thread's attributes and its own data, and what must call the program's functions. */
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <string.h>

typedef void *(*routine)(void *);
typedef struct { size_t stack_bytes; int detach_state; } attributes;

int __swsim_create_thread(pthread_t *id, void *start, routine function, void *argument,
                          size_t stack_bytes);
_Noreturn void __swsim_end_thread(void *result);

static unsigned key_count;
static void (*destructors[PTHREAD_KEYS_MAX])(void *);
static char is_taken[PTHREAD_KEYS_MAX];
/* A key's generation rises when it is deleted, which voids its value in every thread. */
static unsigned generations[PTHREAD_KEYS_MAX];
static __thread struct { void *value; unsigned generation; } own[PTHREAD_KEYS_MAX];
static __thread struct __ptcb *cleanups;

static void start(routine function, void *argument) { pthread_exit(function(argument)); }

int pthread_create(pthread_t *id, const pthread_attr_t *given, routine function, void *argument) {
    attributes chosen = given ? *(const attributes *)given : (attributes){0};
    int error = __swsim_create_thread(id, start, function, argument, chosen.stack_bytes);
    if (!error && chosen.detach_state) pthread_detach(*id);
    return error;
}

void pthread_exit(void *result) {
    while (cleanups) _pthread_cleanup_pop(cleanups, 1);
    for (int round = 0; round < PTHREAD_DESTRUCTOR_ITERATIONS; round++)
        for (unsigned key = 0; key < key_count; key++) {
            void *value = pthread_getspecific(key);
            if (value && destructors[key]) own[key].value = NULL, destructors[key](value);
        }
    __swsim_end_thread(result);
}

int(pthread_equal)(pthread_t a, pthread_t b) { return a == b; }

void _pthread_cleanup_push(struct __ptcb *cleanup, void (*function)(void *), void *argument) {
    *cleanup = (struct __ptcb){function, argument, cleanups};
    cleanups = cleanup;
}

void _pthread_cleanup_pop(struct __ptcb *cleanup, int runs) {
    cleanups = cleanup->__next;
    if (runs) cleanup->__f(cleanup->__x);
}

int pthread_key_create(pthread_key_t *result, void (*destructor)(void *)) {
    for (unsigned key = 0; key < PTHREAD_KEYS_MAX; key++)
        if (!__sync_lock_test_and_set(&is_taken[key], 1)) {
            destructors[*result = key] = destructor;
            for (unsigned seen; (seen = *(volatile unsigned *)&key_count) <= key;)
                __sync_val_compare_and_swap(&key_count, seen, key + 1);
            return 0;
        }
    return EAGAIN;
}

static int is_key(pthread_key_t key) { return key < PTHREAD_KEYS_MAX && is_taken[key]; }

int pthread_key_delete(pthread_key_t key) {
    if (!is_key(key)) return EINVAL;
    generations[key]++, is_taken[key] = 0;
    return 0;
}

void *pthread_getspecific(pthread_key_t key) {
    return is_key(key) && own[key].generation == generations[key] ? own[key].value : NULL;
}

int pthread_setspecific(pthread_key_t key, const void *value) {
    if (!is_key(key)) return EINVAL;
    own[key].value = (void *)value, own[key].generation = generations[key];
    return 0;
}

int pthread_attr_init(pthread_attr_t *a) { return *(attributes *)a = (attributes){1 << 24}, 0; }
int pthread_attr_destroy(pthread_attr_t *a) { return 0; }

#define ATTRIBUTE(name, type, field)                               \
    int pthread_attr_set##name(pthread_attr_t *a, type x) {        \
        return ((attributes *)a)->field = x, 0;                    \
    }                                                              \
    int pthread_attr_get##name(const pthread_attr_t *a, type *x) { \
        return *x = ((attributes *)a)->field, 0;                   \
    }

ATTRIBUTE(stacksize, size_t, stack_bytes)
ATTRIBUTE(detachstate, int, detach_state)

/* There is one way of scheduling, and every stack has a guard. */
int pthread_attr_setscope(pthread_attr_t *a, int scope) { return 0; }
int pthread_attr_setguardsize(pthread_attr_t *a, size_t bytes) { return 0; }
int pthread_attr_setinheritsched(pthread_attr_t *a, int inherits) { return 0; }
int pthread_attr_setschedpolicy(pthread_attr_t *a, int policy) { return 0; }
int pthread_attr_setschedparam(pthread_attr_t *a, const struct sched_param *priority) { return 0; }
int pthread_setconcurrency(int level) { return 0; }
