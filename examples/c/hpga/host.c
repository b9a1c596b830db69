/* HPGA's MPE: it starts its island's kernel, carries migrants round the ring, and reports.
 *
 * Each rank of MPI is one island. The only argument is a file that job.py wrote. */
#include <athread.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "job.h"
#include "sha256.h"

extern SLAVE_FUN(run_island)();

#define SIGNATURE "HPGAJOB1"
#define DMA_ALIGNMENT 256
enum { MIGRANTS_TAG, POPULATION_TAG };

static const char *const PHASE_NAMES[PHASES] = {
    "setup",  "exchange", "breed",          "evaluate", "mutate",
    "reduce", "migrate",  "migration_wait", "finish",
};

static Island island;
static Prediction prediction;
static int rank, ranks;

static long now(void) {
    long cycle;
    __asm__ __volatile__("rtc %0" : "=r"(cycle));
    return cycle;
}

static void fence(void) { __asm__ __volatile__("memb" : : : "memory"); }

static void require(int is_so, const char *complaint) {
    if (is_so) return;
    fprintf(stderr, "hpga: %s\n", complaint);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

/* Zeroed, and for the whole run. */
static void *allocate(long bytes) {
    char *block = calloc(bytes + DMA_ALIGNMENT, 1);
    require(block != NULL, "out of memory");
    return block + (-(unsigned long)block & (DMA_ALIGNMENT - 1));
}

static void read_part(FILE *file, void *part, size_t bytes) {
    require(fread(part, 1, bytes, file) == bytes, "the job file ends too soon");
}

/* Every rank reads the problem. Only the first reads on, to the settings. */
static void read_job(const char *path) {
    FILE *file = fopen(path, "rb");
    require(file != NULL, "cannot open the job file");
    char signature[sizeof SIGNATURE] = "";
    read_part(file, signature, strlen(SIGNATURE));
    require(!strcmp(signature, SIGNATURE), "that file was not written by job.py");
    Sizes *sizes = &island.sizes;
    read_part(file, sizes, sizeof *sizes);
    require(sizes->cpes == athread_get_max_threads(), "the job is for another number of CPEs");
    read_part(file, island.image = allocate(sizes->image_bytes), sizes->image_bytes);
    read_part(file, island.streamed = allocate(sizes->streamed_bytes), sizes->streamed_bytes);
    if (rank == 0) {
        read_part(file, &island.settings, sizeof island.settings);
        read_part(file, &prediction, sizeof prediction);
        require(island.settings.islands == ranks, "start one rank for each island of the job");
    }
    fclose(file);
}

static void allocate_buffers(void) {
    const Sizes *sizes = &island.sizes;
    island.emigrants = allocate(sizes->cpes * sizes->record_bytes);
    island.immigrants = allocate(sizes->cpes * sizes->record_bytes);
    island.population = allocate(sizes->cpes * sizes->row_bytes);
    island.best = allocate(sizes->best_bytes);
    island.cycles = allocate(PHASES * sizeof(long));
    island.flags = allocate(sizeof(Flags));
}

/* Gives the cycles between sending and the arrival of the other island's message. */
static long carry_migrants(long generation) {
    int bytes = island.settings.migrants * island.sizes.record_bytes;
    int target = (rank + 1) % ranks, source = (rank + ranks - 1) % ranks;
    MPI_Request sending;
    while (island.flags->departed != generation) continue;
    fence();
    MPI_Isend(island.emigrants, bytes, MPI_BYTE, target, MIGRANTS_TAG, MPI_COMM_WORLD, &sending);
    long sent = now();
    MPI_Probe(source, MIGRANTS_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    long waited = now() - sent;
    MPI_Recv(island.immigrants, bytes, MPI_BYTE, source, MIGRANTS_TAG, MPI_COMM_WORLD,
             MPI_STATUS_IGNORE);
    MPI_Wait(&sending, MPI_STATUS_IGNORE);
    fence();
    island.flags->arrived = generation;
    return waited;
}

/* For MPI_Reduce, on one point with its value. NaN is worst, and a tie goes to the lower rank. */
static void keep_the_best(void *lower, void *higher, int *count, MPI_Datatype *type) {
    double first = ((double *)lower)[island.sizes.dim];
    double second = ((double *)higher)[island.sizes.dim];
    if (first <= second || second != second) memcpy(higher, lower, island.sizes.best_bytes);
}

/* All that is timed. On the first rank, it leaves the best of all the islands in `best`. */
static void run(double *best, long *cycles) {
    const Settings *settings = &island.settings;
    MPI_Datatype point;
    MPI_Type_contiguous(island.sizes.best_bytes, MPI_BYTE, &point);
    MPI_Type_commit(&point);
    MPI_Op best_of;
    MPI_Op_create(keep_the_best, 0, &best_of);
    MPI_Barrier(MPI_COMM_WORLD);

    long start = now(), waited = 0;
    MPI_Bcast(&island.settings, sizeof *settings, MPI_BYTE, 0, MPI_COMM_WORLD);
    athread_spawn(run_island, &island);
    long spawned = now(), interval = settings->migration_interval;
    for (long due = interval; settings->migrants && due <= settings->generations; due += interval)
        waited += carry_migrants(due);
    athread_join();
    MPI_Reduce(island.best, best, 1, point, best_of, 0, MPI_COMM_WORLD);
    long total = now() - start;

    memcpy(cycles, island.cycles, PHASES * sizeof *cycles);
    cycles[SETUP] += spawned - start;
    cycles[MIGRATE] -= waited;
    cycles[WAIT] = waited;
    cycles[FINISH] = total;
    for (int phase = 0; phase < FINISH; phase++) cycles[FINISH] -= cycles[phase];
}

/* Each gene as a little-endian word of 64 bits, as `population_sha256` has it. */
static void hash_genes(Sha256 *hash, const unsigned char *record) {
    const Sizes *sizes = &island.sizes;
    for (long gene = 0, bit = 0; gene < sizes->dim; gene++) {
        unsigned long word = 0;
        for (long place = 0; place < sizes->bits_per_gene; place++, bit++) {
            unsigned long is_set = sizes->is_packed ? record[bit >> 3] >> (bit & 7) : record[bit];
            word |= (is_set & 1) << place;
        }
        sha256_add(hash, &word, sizeof word);
    }
}

/* The first rank calls for each population in turn, so none travels while it is still timing. */
static void hash_populations(char *digits) {
    int bytes = island.sizes.cpes * island.sizes.row_bytes;
    Sha256 hash;
    sha256_begin(&hash);
    for (int source = 0; source < ranks; source++) {
        if (source)
            MPI_Sendrecv(NULL, 0, MPI_BYTE, source, POPULATION_TAG, island.population, bytes,
                         MPI_BYTE, source, POPULATION_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        for (long at = 0; at < bytes; at += island.sizes.row_bytes)
            hash_genes(&hash, (unsigned char *)island.population + at);
    }
    sha256_end(&hash, digits);
}

static void hand_in_population(void) {
    int bytes = island.sizes.cpes * island.sizes.row_bytes;
    MPI_Recv(NULL, 0, MPI_BYTE, 0, POPULATION_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(island.population, bytes, MPI_BYTE, 0, POPULATION_TAG, MPI_COMM_WORLD);
}

static void print_cycles(const char *name, long measured, long predicted) {
    printf("%-14s %14ld %14ld", name, measured, predicted);
    if (predicted) printf(" %+7.1f%%", 100.0 * (measured - predicted) / predicted);
    printf("\n");
}

/* Gives whether the population is the one that was predicted. */
static int report(const double *best, const long *cycles) {
    char hash[HASH_DIGITS + 1];
    hash_populations(hash);
    int is_same = !memcmp(hash, prediction.hash, HASH_DIGITS);
    printf("Population  %s\n", hash);
    printf("Predicted   %.*s (%s)\n", HASH_DIGITS, prediction.hash, is_same ? "same" : "DIFFERENT");
    printf("Best value  %.17g\n\n", best[island.sizes.dim]);
    printf("%-14s %14s %14s %8s\n", "Phase", "cycles", "predicted", "gap");
    long total = 0, predicted = 0;
    for (int phase = 0; phase < PHASES; phase++) {
        print_cycles(PHASE_NAMES[phase], cycles[phase], prediction.cycles[phase]);
        total += cycles[phase], predicted += prediction.cycles[phase];
    }
    print_cycles("total", total, predicted);
    return is_same;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    require(argc == 2, "give one argument: the file that job.py wrote");
    athread_init();
    island.number = rank;
    read_job(argv[1]);
    allocate_buffers();

    double *best = allocate(island.sizes.best_bytes);
    long cycles[PHASES];
    run(best, cycles);

    int status = 0;
    if (rank == 0)
        status = !report(best, cycles);
    else
        hand_in_population();
    athread_halt();
    MPI_Finalize();
    return status;
}
