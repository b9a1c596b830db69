/* The operators of hpga/evolution/operators.py, on chromosomes as they lie in records.
 *
 * Bit j of gene g is bit g * bits_per_gene + j of the chromosome. On the packed wire that is a bit
 * of the record, and otherwise a byte, which holds 0 or 1. */
#include "maths.h"
#include "streams.h"

#define GRID_ROW 8 /* variables in a row of the grid's table */

INLINE long length_bits(const Cell *cell) { return (long)cell->dim * cell->bits_per_gene; }
INLINE long chromosome_words(const Cell *cell) { return (cell->chromosome_bytes + 7) >> 3; }

/* Where a bit of the chromosome lies in the record. */
INLINE long in_record(const Cell *cell, long bit) { return bit << (cell->wire == PACKED ? 0 : 3); }

/* Between eight bits and eight bytes. Each multiplication moves them all at once. */
INLINE Word to_bytes(Word bits) {
    Word spread = (bits & 0xff) * 0x0101010101010101 & 0x8040201008040201;
    return (spread + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
}
INLINE Word to_bits(Word bytes) { return bytes * 0x0102040810204080 >> 56; }

/* In place, from the end backwards. */
static ROUTINE void unpack_bits(Word *record, long words) {
    ROLLED while (words & 7) words--, record[words] = to_bytes(((unsigned char *)record)[words]);
    ROLLED for (words -= 8; words >= 0; words -= 8) {
        Word bits = record[words >> 3], bytes[8];
        UNROLLED for (long k = 0; k < 8; k++) bytes[k] = to_bytes(bits >> 8 * k);
        UNROLLED for (long k = 0; k < 8; k++) record[words + k] = bytes[k];
    }
}

/* Adds a gene to the `held` bits that are not yet stored for good. */
#define APPEND(gene)                                                                               \
    (*half = bits |= (gene) << held, held += width, half += held >> 5, bits >>= held & 32, held &= 31)

/* Gene g is draw `first` + g, from bit `shift` up. */
static ROUTINE void random_genes(const Cell *cell, Word stream, long first, long shift, Word *out) {
    long end = first + cell->dim, width = cell->bits_per_gene, held = 0;
    Word mask = (1UL << width) - 1, bits = 0;
    unsigned *half = (unsigned *)out;
    ROLLED for (; first + WAYS <= end; first += WAYS) {
        Word genes[WAYS];
        UNROLLED for (long k = 0; k < WAYS; k++) genes[k] = draw(stream, first + k) >> shift & mask;
        UNROLLED for (long k = 0; k < WAYS; k++) APPEND(genes[k]);
    }
    ROLLED for (; first < end; first++) APPEND(draw(stream, first) >> shift & mask);
    half[0] = bits, half[1] = 0;
    if (cell->wire != PACKED) unpack_bits(out, chromosome_words(cell));
}

void draw_genes(const Cell *cell, long place, Word *record) {
    random_genes(cell, open_stream(cell, place, INITIALISE), 0, 64 - cell->bits_per_gene, record);
}

/* The bits of a word from `bit` up, where that may lie outside it. */
INLINE Word from_bit(long bit) { return choose(bit < 64, choose(bit > 0, -1UL << (bit & 63), -1), 0); }

/* The child has the second parent's bits from `start` to `end` of the record. */
static ROUTINE void splice(long words, const Word *first, const Word *second, long start, long end,
                           Word *child) {
    long low = start >> 6 & -LANES, high = end >> 6 & -LANES, at = 0;
#define PARENT(at) AT((const Word *)choose_place((Word)((at) - low) < high - low, second, first), at)
    ROLLED for (; at + 3 * LANES < words; at += 4 * LANES) {
        Vector parts[4];
        UNROLLED for (long k = 0; k < 4; k++) parts[k] = PARENT(at + k * LANES);
        UNROLLED for (long k = 0; k < 4; k++) AT(child, at + k * LANES) = parts[k];
    }
    ROLLED for (; at < words; at += LANES) AT(child, at) = PARENT(at);
    /* The two vectors that hold a cut are done again, word by word. */
    ROLLED for (long cut = 0; cut < 2; cut++, low = high) {
        Word mixed[LANES];
        UNROLLED for (long k = 0; k < LANES; k++) {
            Word mask = from_bit(start - 64 * (low + k)) & ~from_bit(end - 64 * (low + k));
            mixed[k] = (first[low + k] & ~mask) | (second[low + k] & mask);
        }
        UNROLLED for (long k = 0; k < LANES; k++) child[low + k] = mixed[k];
    }
}

/* `masks` become the child: it has the second parent's bits where they and `crosses` are set. */
static ROUTINE void blend(long words, const Word *first, const Word *second, long crosses,
                          Word *masks) {
    second = choose_place(crosses, second, first);
    ROLLED for (long at = 0; at < words; at += LANES) {
        Vector mask = AT(masks, at);
        AT(masks, at) = bits_or(bits_clear(AT(first, at), mask), bits_and(AT(second, at), mask));
    }
}

/* Draws 0 and 1 of the stream chose the parents. */
ROUTINE void cross(const Cell *cell, Word stream, const Word *first, const Word *second,
                   Word *child) {
    long crosses = uniform(stream, 2) < cell->crossover_rate, length = length_bits(cell);
    if (cell->crossover == UNIFORM) {
        random_genes(cell, stream, 3, 32, child);
        blend(chromosome_words(cell), first, second, crosses, child);
        return;
    }
    long start = 1 + below(stream, 3, length - 1), end = length;
    if (cell->crossover == TWO_POINT && length > 2) {
        long other = 1 + below(stream, 4, length - 2), is_later = other >= start;
        end = choose(is_later, other + 1, start);
        start = choose(is_later, start, other);
    }
    start = in_record(cell, choose(crosses, start, end));
    splice(chromosome_words(cell), first, second, start, in_record(cell, end), child);
}

INLINE void flip(const Cell *cell, Word *record, long bit, Word happens) {
    bit = in_record(cell, bit);
    record[bit >> 6] ^= happens << (bit & 63);
}

/* The gaps between flips are geometric. Gives whether the next falls within the chromosome. */
static ROUTINE long find_next_flip(Cell *cell) {
    long units = cell->mutation_unit == PER_BIT ? length_bits(cell) : cell->dim;
    double chance = 1.0 - uniform(cell->mutation_stream, 2L * cell->flips);
    double gap = log_of(chance) / cell->log_of_no_mutation;
    cell->next_unit += (long)choose_real(gap < units, gap, units);
    return cell->next_unit < units;
}

/* Call flip_next for as long as this, or that, gives 1. `flips` then has their number. */
ROUTINE long begin_mutation(Cell *cell, long place, Word *record) {
    Word stream = cell->mutation_stream = open_stream(cell, place, MUTATE);
    if (cell->mutation_unit == PER_INDIVIDUAL) {
        cell->flips = uniform(stream, 0) < cell->mutation_rate;
        flip(cell, record, below(stream, 1, length_bits(cell)), cell->flips);
        return 0;
    }
    cell->flips = cell->next_unit = 0;
    return find_next_flip(cell);
}

ROUTINE long flip_next(Cell *cell, Word *record) {
    long unit_bits = cell->mutation_unit == PER_BIT ? 1 : cell->bits_per_gene;
    long within = below(cell->mutation_stream, 2L * cell->flips + 1, unit_bits);
    flip(cell, record, cell->next_unit * unit_bits + within, 1);
    cell->next_unit++, cell->flips++;
    return find_next_flip(cell);
}

static ROUTINE void pack_bytes(const Word *bytes, long words, unsigned char *bits) {
    ROLLED for (; words >= 16; words -= 16, bytes += 16, bits += 16) {
        Word eights[16];
        UNROLLED for (long k = 0; k < 16; k++) eights[k] = to_bits(bytes[k]);
        UNROLLED for (long k = 0; k < 16; k++) bits[k] = eights[k];
    }
    ROLLED for (; words > 0; words--) *bits++ = to_bits(*bytes++);
}

/* As the double 2^52 + gene, which takes no conversion. */
INLINE Word gene_at(const Word *bits, long bit, Word mask, long is_gray) {
    const Word *pair = bits + (bit >> 6);
    Word gene = (pair[0] >> (bit & 63) | pair[1] << 1 << (~bit & 63)) & mask;
    UNROLLED for (long shift = 1; is_gray && shift < 32; shift *= 2) gene ^= gene >> shift;
    return gene | 0x4330000000000000;
}

INLINE void cut_genes(const Cell *cell, const Word *bits, Word *out, long is_gray) {
    long width = cell->bits_per_gene, left = cell->dim, bit = 0;
    Word mask = (1UL << width) - 1;
    ROLLED for (; left >= WAYS; left -= WAYS, out += WAYS) {
        Word genes[WAYS];
        UNROLLED for (long k = 0; k < WAYS; k++, bit += width)
            genes[k] = gene_at(bits, bit, mask, is_gray);
        UNROLLED for (long k = 0; k < WAYS; k++) out[k] = genes[k];
    }
    ROLLED for (; left > 0; left--, bit += width) *out++ = gene_at(bits, bit, mask, is_gray);
}

/* Rounding may put the last point of the grid just outside the box. */
INLINE Vector at_most(Vector x, Vector upper) { return where(less(x, upper), x, upper); }

/* A row has the lower bounds, the spacings, the upper bounds and any steps. */
static ROUTINE void scale_by_table(Cell *cell, double *x) {
    const Table *grid = cell->tables;
    long has_steps = cell->has_steps, row_words = grid->row_bytes / 8;
    FOR_EACH_TILE(cell, grid) ROLLED for (long n = 0; n < count; n++, x += GRID_ROW) {
        const double *row = tile + n * row_words;
        Vector distances[GRID_ROW / LANES];
#define EACH UNROLLED for (long k = 0, i = 0; i < GRID_ROW; k++, i += LANES)
        EACH distances[k] = (AT(x, i) - WHOLE) * AT(row + GRID_ROW, i);
        if (has_steps) EACH {
            Vector step = AT(row + 3 * GRID_ROW, i);
            distances[k] = unless(step, distances[k], floor_of(distances[k]) * step);
        }
        EACH distances[k] = at_most(AT(row, i) + distances[k], AT(row + 2 * GRID_ROW, i));
        EACH AT(x, i) = distances[k];
    }
}

static ROUTINE void decode(Cell *cell, const Word *record, double *x) {
    if (cell->wire != PACKED) {
        pack_bytes(record, chromosome_words(cell), (unsigned char *)cell->packed_bits);
        record = cell->packed_bits;
    }
    if (cell->is_gray)
        cut_genes(cell, record, (Word *)x, 1);
    else
        cut_genes(cell, record, (Word *)x, 0);
    if (cell->tables[0].rows) return scale_by_table(cell, x);
    Vector lower = all(cell->lower), spacing = all(cell->spacing), upper = all(cell->upper);
    long dim = cell->dim;
    MAP(x, dim, at_most(lower + (AT(x, i) - WHOLE) * spacing, upper));
}

/* An evaluation begins here. */
const double *point_of(Cell *cell, const Word *record) {
    begin_tiles(cell);
    if (cell->wire == REAL_GENES) return (const double *)record;
    decode(cell, record, cell->point);
    return cell->point;
}
