/* What the MPE and its CPEs share. job.py writes the first three structures, field by field. */
#ifndef JOB_H
#define JOB_H

/* The phases of `hpga run`. */
enum { SETUP, EXCHANGE, BREEDING, EVALUATE, MUTATION, REDUCE, MIGRATE, WAIT, FINISH, PHASES };

typedef struct {
    long cpes, dim, bits_per_gene, is_packed, tables;
    long record_bytes, row_bytes; /* an individual, and its room in the final population */
    long best_bytes;              /* a point and then its value */
    long arena_bytes;             /* the LDM that the routines work in, which begins with... */
    long image_bytes;             /* the Cell and the constant data that stays there */
    long streamed_bytes;          /* the constant data that does not fit */
} Sizes;

typedef struct {
    long seed, islands, generations, mutates_child;
    long migrants, migration_interval; /* with no migrants, the islands are isolated */
} Settings;

#define HASH_DIGITS 64
typedef struct {
    long cycles[PHASES];
    char hash[HASH_DIGITS];
} Prediction;

/* A flag holds the latest generation whose migrants are in their buffer. */
typedef struct {
    volatile long departed, arrived;
} Flags;

/* The kernel's argument. All that it points to is in main memory. */
typedef struct {
    Sizes sizes;
    Settings settings;
    long number;
    char *image, *streamed, *emigrants, *immigrants, *population;
    double *best;
    long *cycles; /* by phase, as CPE 0 saw them */
    Flags *flags;
} Island;

#endif
