/* One island of the paper's Algorithm 2, with an individual on each CPE.
 *
 * The work is all in hpga/routines. This file only gives the order, and meets the MPE. */
#include <slave.h>

#include "buses.h"
#include "job.h"
#include "streams.h"

static __thread_local Island island;
static __thread_local long cycles[PHASES], phase_start;
static __thread_local volatile int reply;

INLINE long now(void) {
    long cycle;
    __asm__ __volatile__("rcsr %0, 4" : "=r"(cycle));
    return cycle;
}

/* The barrier of the whole array, without the cost of calling athread_syn. */
INLINE void meet(void) { __asm__ __volatile__("synr %0\n\tsync %0" : : "r"(0xff) : "memory"); }

/* The barrier also keeps one phase's packets and tiles out of the buffers of the one before. */
INLINE void end_phase(long phase) {
    meet();
    long cycle = now();
    cycles[phase] += cycle - phase_start;
    phase_start = cycle;
}

static void get(dma_mode mode, void *source, void *target, long bytes) {
    reply = 0;
    athread_get(mode, source, target, bytes, (void *)&reply, 0xff, 0, 0);
    dma_wait(&reply, 1);
}

static void put(void *source, void *target, long bytes) {
    reply = 0;
    athread_put(PE_MODE, source, target, bytes, (void *)&reply, 0, 0);
    dma_wait(&reply, 1);
}

/* The target has one address in every LDM. */
static void get_for_all(void *source, void *target, long bytes) {
    meet();
    if (athread_get_id(-1) == 0) get(BCAST_MODE, source, target, bytes);
    meet();
}

/* The image's pointers count from its own start, or from that of the streamed tables. */
static void relocate(Cell *cell) {
#define MOVE(pointer, base) ((pointer) = (void *)((long)(base) + (long)(pointer)))
    MOVE(cell->tables, cell), MOVE(cell->schedule, cell), MOVE(cell->constants, cell);
    MOVE(cell->rule, cell), MOVE(cell->own, cell), MOVE(cell->child, cell), MOVE(cell->best, cell);
    MOVE(cell->others, cell), MOVE(cell->wheel, cell), MOVE(cell->point, cell);
    MOVE(cell->packed_bits, cell), MOVE(cell->tiles[0], cell), MOVE(cell->tiles[1], cell);
    MOVE(cell->work[0], cell), MOVE(cell->work[1], cell), MOVE(cell->work[2], cell);
    Table *table = (Table *)cell->tables, *end = table + island.sizes.tables;
    for (; table < end; table++)
        MOVE(table->start, table->is_streamed ? island.streamed : (char *)cell);
}

static ROUTINE Cell *load(Island *original) {
    get_for_all(original, &island, sizeof island);
    Cell *cell = ldm_malloc(island.sizes.arena_bytes);
    if (!cell) {
        printf("The LDM has no room for the job's %ld bytes\n", island.sizes.arena_bytes);
        exit(2);
    }
    get_for_all(island.image, cell, island.sizes.image_bytes);
    relocate(cell);
    cell->id = athread_get_id(-1), cell->row = _ROW, cell->col = _COL;
    cell->island_stream = draw(draw(0, island.settings.seed), island.number);
    return cell;
}

INLINE void mutate(Cell *cell, Word *record) {
    long has_more = begin_mutation(cell, cell->id, record);
    while (has_more) has_more = flip_next(cell, record);
}

/* Lines 23 to 30 of the paper's listing. */
INLINE void evolve(Cell *cell) {
    if (exchange(cell) < 0) {
        printf("CPE %d got a packet that was meant for another\n", cell->id);
        exit(2);
    }
    end_phase(EXCHANGE);
    breed(cell);
    end_phase(BREEDING);
    if (island.settings.mutates_child) {
        mutate(cell, cell->child);
        end_phase(MUTATION);
    }
    challenge(cell);
    end_phase(EVALUATE);
    if (!island.settings.mutates_child) {
        mutate(cell, cell->own);
        long has_mutant = any_cell(cell, cell->flips);
        end_phase(MUTATION);
        if (has_mutant) {
            evaluate(cell, cell->own, cell->flips > 0);
            end_phase(EVALUATE);
        }
    }
    pick_best_and_worst(cell);
    end_phase(REDUCE);
}

/* Choosing takes all the CPEs, so once the last emigrant is out, the others are too. */
INLINE void emigrate(Cell *cell, long best_cell) {
    long bytes = island.sizes.record_bytes, has_left = 0;
    for (long turn = 0; turn < island.settings.migrants; turn++) {
        long is_known = turn == 0 && cell->emigrants == EXTREME;
        if (!is_known) choose_migrant(cell, EMIGRATE, has_left);
        if (cell->id != (is_known ? best_cell : cell->best_cell)) continue;
        has_left = 1;
        put(cell->own, island.emigrants + turn * bytes, bytes);
        if (turn == island.settings.migrants - 1) island.flags->departed = cell->generation;
    }
}

/* Only a CPE that makes room reads the flag. */
INLINE void immigrate(Cell *cell, long worst_cell) {
    long bytes = island.sizes.record_bytes, is_replaced = 0;
    for (long turn = 0; turn < island.settings.migrants; turn++) {
        long is_known = turn == 0 && cell->replaced == EXTREME;
        if (!is_known) choose_migrant(cell, MAKE_ROOM, is_replaced);
        if (cell->id != (is_known ? worst_cell : cell->best_cell)) continue;
        is_replaced = 1;
        while (island.flags->arrived != cell->generation) continue;
        get(PE_MODE, island.immigrants + turn * bytes, cell->own, bytes);
    }
}

/* Lines 31 to 34. */
static ROUTINE void migrate(Cell *cell) {
    long best_cell = cell->best_cell, worst_cell = cell->worst_cell;
    emigrate(cell, best_cell);
    immigrate(cell, worst_cell);
    end_phase(MIGRATE);
}

/* Lines 36 and 37. The MPE times this phase, since it ends there. */
static ROUTINE void submit(Cell *cell) {
    const Sizes *sizes = &island.sizes;
    find_best_ever(cell);
    put(cell->own, island.population + cell->id * sizes->row_bytes, sizes->record_bytes);
    if (cell->id == cell->best_cell) put(cell->best, island.best, sizes->best_bytes);
    if (cell->id == 0) put(cycles, island.cycles, sizeof cycles);
}

void run_island(Island *original) {
    phase_start = now();
    for (long phase = 0; phase < PHASES; phase++) cycles[phase] = 0;
    Cell *cell = load(original);
    find_routes(cell);
    draw_genes(cell, cell->id, cell->own);
    evaluate(cell, cell->own, 1);
    end_phase(SETUP);
    long next_migration = island.settings.migration_interval;
    while (cell->generation < island.settings.generations) {
        cell->generation++;
        evolve(cell);
        if (island.settings.migrants && cell->generation == next_migration) {
            migrate(cell);
            next_migration += island.settings.migration_interval;
        }
    }
    submit(cell);
    ldm_free(cell, island.sizes.arena_bytes);
}
