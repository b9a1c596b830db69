/* The paper's packets, and the reductions. */
#include "buses.h"

#include "selection.h"

typedef uint256 Packet;

#ifdef __SWSIM__
#define EVERYONE SWSIM_BROADCAST
#define WITH_HEADER " !header" /* so that a trace shows the fields */
#define ANY_ORDER " !any_order" /* for swsim check */
#else
#define EVERYONE 8
#define WITH_HEADER ""
#define ANY_ORDER ""
#endif

#define PUT(text, packet, place) __asm__ __volatile__(text : : "r"(packet), "ri"(place))
#define GET(text, packet) __asm__ __volatile__(text : "=r"(packet))

INLINE void put(long lane, Packet packet, long place) {
    if (lane == ROW)
        PUT("putr %0, %1", packet, place);
    else
        PUT("putc %0, %1", packet, place);
}

INLINE void put_with_header(long lane, Packet data, Word header, long place) {
    Packet packet = simd_vinsf3(header, data);
    if (lane == ROW) PUT("putr %0, %1" WITH_HEADER, packet, place);
    if (lane == COL) PUT("putc %0, %1" WITH_HEADER, packet, place);
#ifdef DIAGONAL_LINKS
    if (lane >= DIAGONAL) PUT("putd %0, %1" WITH_HEADER, packet, lane - DIAGONAL);
#endif
}

INLINE Packet get(long lane) {
    Packet packet;
    if (lane == ROW) GET("getr %0", packet);
    if (lane == COL) GET("getc %0", packet);
#ifdef DIAGONAL_LINKS
    if (lane >= DIAGONAL) __asm__ __volatile__("getd %0, %1" : "=r"(packet) : "i"(5 - lane));
#endif
    return packet;
}

/* For packets that are merged in a way that does not depend on their order. */
INLINE Packet get_any(long lane) {
    Packet packet;
    if (lane == ROW) GET("getr %0" ANY_ORDER, packet);
    if (lane == COL) GET("getc %0" ANY_ORDER, packet);
    return packet;
}

/* A packet has three words of data. Its last word is the header: respos, src, dst, cva, cvb. */
#define DATA_BYTES 24
#define RESPOS(header) ((header) & 0xffff)
#define IDS(header) ((header) & 0xffff0000)
#define CVA(header) ((header) >> 32 & 0xffff)
INLINE Word header_of(long src, long dst, long cva) { return src << 16 | dst << 24 | cva << 32; }

/* Four packets carry three aligned vectors, so most of a record moves in such groups. */
#define GROUP_BYTES (4 * DATA_BYTES)
/* The lanes p and q of `low`, and then r and s of `high`. */
#define SHUFFLE(low, p, q, high, r, s) simd_vshff(high, low, p | q << 2 | r << 4 | s << 6)

typedef struct {
    Packet a, b, c;
} Group;

INLINE Group *group_at(const Word *record, long bytes) { return (Group *)((char *)record + bytes); }

INLINE void put_group(long lane, Group data, Word header, long place) {
    Packet second = simd_vinsf0(simd_vextf3(data.a), simd_sllow(data.b, 64));
    put_with_header(lane, data.a, header, place);
    put_with_header(lane, second, header + DATA_BYTES, place);
    put_with_header(lane, SHUFFLE(data.b, 2, 3, data.c, 0, 0), header + 2 * DATA_BYTES, place);
    put_with_header(lane, simd_srlow(data.c, 64), header + 3 * DATA_BYTES, place);
}

/* Packets of one sender arrive in order, so the first header places all four. */
INLINE Group get_group(long lane, Word *header) {
    Packet p = get(lane), q = get(lane), r = get(lane), s = get(lane);
    *header = simd_vextf3(p);
    return (Group){simd_vinsf3(simd_vextf0(q), p), SHUFFLE(q, 1, 2, r, 0, 1),
                   simd_vinsf0(simd_vextf2(r), simd_sllow(s, 64))};
}

#define STORE(group, to) ((to)->a = (group).a, (to)->b = (group).b, (to)->c = (group).c)
#define LOAD(from) ((Group){(from)->a, (from)->b, (from)->c})

/* The packet that starts at byte `at` of the chromosome. Past its end, that of the fitness. */
INLINE void put_one(long lane, const Cell *cell, const Word *record, long at, Word ids, long place) {
    long left = cell->chromosome_bytes - at;
    long bytes = choose(left > 0, choose(left < DATA_BYTES, left, DATA_BYTES), 8);
    at = choose(left > 0, at, 8L * (cell->record_words - 1));
    const Word *data = (const Word *)((const char *)record + at);
    Packet packet = {data[0], choose(bytes > 8, data[1], 0), choose(bytes > 16, data[2], 0)};
    put_with_header(lane, packet, ids | bytes << 32 | at, place);
}

/* A word that is not valid is stored where the first then covers it. Gives the header. */
INLINE Word get_one(long lane, Word *record) {
    Packet packet = get(lane);
    Word header = simd_vextf3(packet), *data = (Word *)((char *)record + RESPOS(header));
    data[2 * (CVA(header) > 16)] = simd_vextf2(packet);
    data[CVA(header) > 8] = simd_vextf1(packet);
    data[0] = simd_vextf0(packet);
    return header;
}

/* Puts run ahead of gets, to hide the latency, but never by more than the buffers hold. So this
 * cannot deadlock as long as each buffer has one sender. */
INLINE long pass_along(const Cell *cell, long lane, const Hop *hop, const Word *source,
                       Word *target) {
    long sends = hop->receiver != NOBODY, receives = hop->arriving_owner != NOBODY;
    unsigned size = cell->chromosome_bytes, slots = cell->bus_slots;
    long grouped = choose(slots < 4, 0, size / GROUP_BYTES * GROUP_BYTES), place = hop->place;
    long ahead = choose(receives, slots / 4 * GROUP_BYTES, grouped);
    Word out = header_of(hop->owner, hop->receiver, 0), header, wrong = 0;
    Word in = header_of(hop->arriving_owner, cell->id, 0), full = header_of(0, 0, DATA_BYTES);
    long sent = choose(sends, 0, grouped), got = choose(receives, 0, grouped);
    ROLLED for (; (sent < grouped) & (sent < ahead); sent += GROUP_BYTES)
        put_group(lane, LOAD(group_at(source, sent)), out + full + sent, place);
    ROLLED for (; sent < grouped; sent += GROUP_BYTES, got += GROUP_BYTES) {
        Group leaving = LOAD(group_at(source, sent)), arriving = get_group(lane, &header);
        put_group(lane, leaving, out + full + sent, place);
        STORE(arriving, group_at(target, RESPOS(header)));
        wrong |= header ^ in;
    }
    ROLLED for (; got < grouped; got += GROUP_BYTES) {
        Group arriving = get_group(lane, &header);
        STORE(arriving, group_at(target, RESPOS(header)));
        wrong |= header ^ in;
    }

    /* The rest of the chromosome goes packet by packet, and then the fitness. */
    long packets = (size + DATA_BYTES - 1) / DATA_BYTES + 1, end = packets * DATA_BYTES;
    sent = choose(sends, grouped, end), got = choose(receives, grouped, end);
    ROLLED while ((sent < end) | (got < end)) {
        ROLLED for (ahead = got + (long)slots * DATA_BYTES; (sent < end) & (sent < ahead);
                    sent += DATA_BYTES)
            put_one(lane, cell, source, sent, out, place);
        ROLLED for (; got < sent; got += DATA_BYTES) wrong |= get_one(lane, target) ^ in;
    }
    return choose(IDS(wrong), -(1L << 32), choose(receives, packets, 0));
}

ROUTINE long pass_record(const Cell *cell, long lane, const Hop *hop, const Word *source,
                         Word *target) {
#ifdef DIAGONAL_LINKS
    if (lane == DIAGONAL) return pass_along(cell, DIAGONAL, hop, source, target);
    if (lane == DIAGONAL + 1) return pass_along(cell, DIAGONAL + 1, hop, source, target);
    if (lane == DIAGONAL + 2) return pass_along(cell, DIAGONAL + 2, hop, source, target);
    if (lane == DIAGONAL + 3) return pass_along(cell, DIAGONAL + 3, hop, source, target);
#endif
    if (lane == ROW) return pass_along(cell, ROW, hop, source, target);
    return pass_along(cell, COL, hop, source, target);
}

/* Gives every CPE the packet of one: down that one's column, and then along the rows. */
INLINE Packet spread(const Cell *cell, long root_row, long root_col, Packet packet) {
    if (cell->col != root_col) return get(ROW);
    if (cell->row != root_row)
        packet = get(COL);
    else if (cell->rows > 1)
        put(COL, packet, EVERYONE);
    if (cell->cols > 1) put(ROW, packet, EVERYONE);
    return packet;
}

/* Merges every CPE's packet, in any order: along the rows, and then up column 0. */
#define REDUCE(cell, packet, merge)                                                                \
    if (cell->col) {                                                                               \
        put(ROW, packet, 0);                                                                       \
    } else {                                                                                       \
        for (long n = 1; n < cell->cols; n++) packet = merge(packet, get_any(ROW));                \
        if (cell->row)                                                                             \
            put(COL, packet, 0);                                                                   \
        else                                                                                       \
            for (long n = 1; n < cell->rows; n++) packet = merge(packet, get_any(COL));            \
    }                                                                                              \
    packet = spread(cell, 0, 0, packet)

/* The best key and its cell, and then the worst key and its cell. Ties go to the lowest cell. */
INLINE Packet merge_ranks(Packet a, Packet b) {
    long better = ((long)b[0] < (long)a[0]) | ((b[0] == a[0]) & (b[1] < a[1]));
    long worse = ((long)b[2] > (long)a[2]) | ((b[2] == a[2]) & (b[3] < a[3]));
    Packet merged = {choose(better, b[0], a[0]), choose(better, b[1], a[1]),
                     choose(worse, b[2], a[2]), choose(worse, b[3], a[3])};
    return merged;
}

/* Sets best_cell and worst_cell too. A vacant CPE only helps. */
ROUTINE void rank(Cell *cell, double value, double *best, double *worst) {
    long key = key_of(value), id = cell->id;
    Packet ranks = {choose(is_vacant(cell), key_of(NOT_A_NUMBER), key), id,
                    choose(is_vacant(cell), key_of(-INFINITE), key), id};
    REDUCE(cell, ranks, merge_ranks);
    *best = value_of_key(ranks[0]), cell->best_cell = ranks[1];
    *worst = value_of_key(ranks[2]), cell->worst_cell = ranks[3];
}

INLINE Packet merge_flags(Packet a, Packet b) { return a | b; }

ROUTINE long any_cell(const Cell *cell, long is_so) {
    Packet flags = {is_so};
    REDUCE(cell, flags, merge_flags);
    return flags[0] != 0;
}

/* Here a packet is four doubles and no header, since only one CPE sends. */
ROUTINE void broadcast(const Cell *cell, long root_row, long root_col, double *point) {
    Packet *packet = (Packet *)point, *end = (Packet *)(point + cell->dim);
    const Cell place = {.row = cell->row, .col = cell->col, .rows = cell->rows, .cols = cell->cols};
    for (; packet < end; packet++) *packet = spread(&place, root_row, root_col, *packet);
}

/* Sums flow along each row and down the last column, so their order is fixed. All get the total. */
ROUTINE void add_up(const Cell *cell, double *point) {
    long row = cell->row, col = cell->col, rows = cell->rows, cols = cell->cols;
    doublev4 *part = (doublev4 *)point, *end = (doublev4 *)(point + cell->dim);
    for (; part < end; part++) {
        doublev4 sum = *part, before;
        if (col > 0) sum = simd_getr(before) + sum;
        if (col < cols - 1) {
            simd_putr(sum, col + 1);
            continue;
        }
        if (row > 0) sum = simd_getc(before) + sum;
        if (row < rows - 1) simd_putc(sum, row + 1);
        *part = sum;
    }
    broadcast(cell, rows - 1, cols - 1, point);
}
