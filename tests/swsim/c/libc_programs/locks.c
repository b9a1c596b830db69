/* Every kind of lock, under more threads than there are MPEs. Its output must be glibc's. */
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 7, ROUNDS = 12 };

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_spinlock_t spin;
static pthread_barrier_t barrier;
static pthread_key_t key;
static sem_t semaphore, finished;
static volatile long counts[4], begun, torn, serial, turn, order, destroyed, mixed;
static __thread long own = 100;

/* It loses counts unless a lock keeps the others out. */
static void raise_slowly(volatile long *count) {
    long old = *count;
    sched_yield();
    *count = old + 1;
}

static void begin(void) { usleep(10), raise_slowly(&begun); }
static void destroy(void *value) { __sync_fetch_and_add(&destroyed, (long)value); }

static void *work(void *argument) {
    long me = (long)argument;
    pthread_once(&once, begin);
    if (begun != 1) mixed = 1;
    pthread_setspecific(key, (void *)(me + 1)), errno = 0;
    for (int round = 0; round < ROUNDS; round++) {
        pthread_mutex_lock(&mutex), raise_slowly(counts), pthread_mutex_unlock(&mutex);
        pthread_spin_lock(&spin), raise_slowly(counts + 1), pthread_spin_unlock(&spin);
        sem_wait(&semaphore), raise_slowly(counts + 2), sem_post(&semaphore);
        pthread_rwlock_wrlock(&shared), raise_slowly(counts + 3), pthread_rwlock_unlock(&shared);
        pthread_rwlock_rdlock(&shared);
        long seen = counts[3];
        sched_yield(), torn |= seen != counts[3], pthread_rwlock_unlock(&shared);
        if (pthread_barrier_wait(&barrier)) serial++;
        if (counts[0] < THREADS * (round + 1)) mixed = 2;
        own += me;
    }
    pthread_mutex_lock(&mutex);
    while (turn != THREADS - 1 - me) pthread_cond_wait(&changed, &mutex);
    order = 10 * order + me, turn++;
    pthread_cond_broadcast(&changed), pthread_mutex_unlock(&mutex);
    if (pthread_getspecific(key) != (void *)(me + 1)) mixed = 3;
    if (me % 2) pthread_exit((void *)own);
    return (void *)own;
}

static void *detached(void *argument) {
    pthread_cleanup_push((void (*)(void *))sem_post, &finished);
    pthread_mutex_lock(&mutex), turn = -1, pthread_cond_signal(&changed), pthread_mutex_unlock(&mutex);
    pthread_exit(NULL);
    pthread_cleanup_pop(0);
}

static struct timespec *in_seconds(double seconds) {
    static struct timespec moment;
    clock_gettime(CLOCK_REALTIME, &moment);
    long nanoseconds = moment.tv_nsec + seconds * 1e9;
    moment.tv_sec += nanoseconds / 1000000000, moment.tv_nsec = nanoseconds % 1000000000;
    return &moment;
}

#define SHOW(call) printf("%s = %d\n", #call, call)

int main(void) {
    pthread_t threads[THREADS];
    pthread_spin_init(&spin, 0), pthread_barrier_init(&barrier, NULL, THREADS);
    sem_init(&semaphore, 0, 1), sem_init(&finished, 0, 0), pthread_key_create(&key, destroy);
    for (long i = 0; i < THREADS; i++) pthread_create(threads + i, NULL, work, (void *)i);
    SHOW(!!pthread_equal(threads[0], pthread_self())), SHOW(pthread_join(pthread_self(), NULL));
    for (int i = 0; i < THREADS; i++) {
        void *result;
        pthread_join(threads[i], &result), printf("%ld ", (long)result);
    }
    printf("\n%ld %ld %ld %ld\n", counts[0], counts[1], counts[2], counts[3]);
    printf("%ld %ld %ld %ld %ld %ld %ld\n", begun, torn, serial, order, destroyed, mixed, own);

    for (int kind = PTHREAD_MUTEX_RECURSIVE; kind <= PTHREAD_MUTEX_ERRORCHECK; kind++) {
        pthread_mutexattr_t attributes;
        pthread_mutex_t m;
        pthread_mutexattr_init(&attributes), pthread_mutexattr_settype(&attributes, kind);
        pthread_mutex_init(&m, &attributes);
        SHOW(pthread_mutex_lock(&m)), SHOW(pthread_mutex_lock(&m)), SHOW(pthread_mutex_trylock(&m));
        for (int i = 0; i < 4; i++) SHOW(pthread_mutex_unlock(&m));
        SHOW(pthread_mutex_destroy(&m));
    }
    SHOW(pthread_spin_trylock(&spin)), SHOW(pthread_spin_trylock(&spin));
    SHOW(pthread_rwlock_tryrdlock(&shared)), SHOW(pthread_rwlock_trywrlock(&shared));
    SHOW(sem_trywait(&finished)), SHOW(errno);
    SHOW(sem_timedwait(&finished, in_seconds(1e-3))), SHOW(errno);
    SHOW(pthread_mutex_trylock(&mutex)), SHOW(pthread_mutex_trylock(&mutex));
    SHOW(pthread_mutex_timedlock(&mutex, in_seconds(1e-3)));
    SHOW(pthread_cond_timedwait(&changed, &mutex, in_seconds(1e-3)));

    pthread_attr_t attributes;
    pthread_attr_init(&attributes), pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_create(threads, &attributes, detached, NULL);
    SHOW(pthread_cond_timedwait(&changed, &mutex, in_seconds(100)));
    pthread_mutex_unlock(&mutex), SHOW(sem_wait(&finished));
    pthread_key_delete(key), pthread_key_create(&key, NULL), SHOW(!pthread_getspecific(key));
    pthread_exit(NULL);
}
