/* The CEC2013 functions of hpga/problems/cec, to the bit.
 *
 * That code has a point in each lane, and adds up its terms one after the other. Here the lanes are
 * coordinates, so each function first makes all its terms, and then adds them in the same order. */
#include "cell.h"
#include "maths.h"

enum {
    SPHERE, ELLIPTIC, BENT_CIGAR, DISCUS, DIFFERENT_POWERS, ROSENBROCK, SCHAFFER_F7, ACKLEY,
    WEIERSTRASS, GRIEWANK, RASTRIGIN, STEP_RASTRIGIN, SCHWEFEL, KATSUURA, LUNACEK,
    GRIEWANK_ROSENBROCK, SCHAFFER_F6
};

/* hpga/problems/cec/code.py makes these. An array is given by its offset from them, in doubles. */
typedef struct {
    short kernel, centre, huge_pieces, first_matrix; /* that table is 0 if it is not rotated */
    double width, scale;
} Component;

typedef struct {
    short components, indices, stretch_10, stretch_100, weights, inverse_roots, pieces, unused;
    double optimum, katsuura_power, steepness, separation;
    Component component[];
} Constants;

/* What a kernel works with. It leaves x as it is, and may change y, z and t. */
typedef struct {
    Cell *cell;
    const Constants *constants;
    const Component *component;
    const double *x;
    double *y, *z, *t;
    long dim;
} Frame;

#define ARRAY(frame, offset) ((const double *)(frame)->constants + (offset))
#define TABLE(frame, name) ARRAY(frame, (frame)->constants->name)
#define NO_HUGE_ANGLES ((HugeAngles){0, 0})
enum { A, B };

INLINE HugeAngles huge_angles(const Frame *f) {
    return (HugeAngles){TABLE(f, pieces), f->component->huge_pieces};
}

/* The transformations. */

static ROUTINE void shift(const Frame *f, double scale, double *out) {
    const double *x = f->x, *centre = ARRAY(f, f->component->centre);
    long dim = f->dim;
    MAP(out, dim, (AT(x, i) - AT(centre, i)) * scale);
}

static ROUTINE void multiply(double *v, const double *factors, long count) {
    MAP(v, count, AT(v, i) * AT(factors, i));
}

/* Sums some columns of a matrix, each times its v, in `ways` vectors. It `goes_on` from out. */
INLINE void add_columns(const double *column, long step, const double *v, long count, double *out,
                        Vector goes_on, long ways) {
    Vector sums[2 * WAYS];
    UNROLLED for (long k = 0; k < ways; k++) sums[k] = unless(goes_on, all(0), AT(out, k * LANES));
    _Pragma("unroll 4") for (const double *end = v + count; v < end; v++, column += step)
        UNROLLED for (long k = 0; k < ways; k++)
            sums[k] = multiply_add(AT(column, k * LANES), all(*v), sums[k]);
    UNROLLED for (long k = 0; k < ways; k++) AT(out, k * LANES) = sums[k];
}

/* out = matrix v. The table's rows are the matrix's columns, so no sum crosses lanes. */
static ROUTINE void rotate(const Frame *f, long which, const double *v, double *out) {
    long dim = f->dim;
    if (!f->component->first_matrix) return copy(out, v, dim);
    const Table *matrix = f->cell->tables + f->component->first_matrix + which;
    long step = matrix->row_bytes / 8;
    FOR_EACH_TILE(f->cell, matrix) {
        Vector goes_on = all(first);
        long at = 0;
        ROLLED for (; at + BLOCK < dim; at += 2 * BLOCK)
            add_columns(tile + at, step, v + first, count, out + at, goes_on, 2 * WAYS);
        if (at < dim) add_columns(tile + at, step, v + first, count, out + at, goes_on, WAYS);
    }
}

/* T_osz, in place. It changes only the two end coordinates. */
static ROUTINE void oscillate(const Frame *f, double *v) {
    double *t = f->t, ends[2] = {v[0], v[f->dim - 1]};
    UNROLLED for (long k = 0; k < 2; k++) t[k] = __builtin_fabs(ends[k]);
    logs(t, 2);
    UNROLLED for (long k = 0; k < 2; k++) {
        t[k + 2] = choose_real(ends[k] > 0, 7.9, 3.1) * t[k];
        t[k] *= choose_real(ends[k] > 0, 10, 5.5);
    }
    sines(t, 4, NO_HUGE_ANGLES);
    UNROLLED for (long k = 0; k < 2; k++) t[k] = 0.049 * (t[k] + t[k + 2]);
    exps(t, 2);
    UNROLLED for (long k = 0; k < 2; k++)
        v[k * (f->dim - 1)] = choose_real(__builtin_fabs(ends[k]) > 0, ends[k] * t[k], ends[k]);
}

/* T_asy, written only where v is positive, as in the organisers' program. */
static ROUTINE void skew(const Frame *f, double beta, const double *v, double *out) {
    const double *indices = TABLE(f, indices);
    long dim = f->dim;
    double *t = f->t, step = beta / (dim - 1);
    MAP(t, dim, size_of(AT(v, i)));
    logs(t, dim);
    MAP(t, dim, multiply_add(step * AT(indices, i), root(size_of(AT(v, i))), all(1)) * AT(t, i));
    exps(t, dim);
    MAP(out, dim, where(less(all(0), AT(v, i)), AT(t, i), AT(out, i)));
}

/* From x to z, through both matrices. */
static void skew_between_rotations(const Frame *f, double scale, long stretches) {
    shift(f, scale, f->y);
    rotate(f, A, f->y, f->z);
    skew(f, 0.5, f->z, f->y);
    if (stretches) multiply(f->y, TABLE(f, stretch_10), f->dim);
    rotate(f, B, f->y, f->z);
}

/* From x to z, through the first. */
static void shift_and_rotate(const Frame *f, double scale) {
    shift(f, scale, f->y);
    rotate(f, A, f->y, f->z);
}

/* y, in place. */
static void stretch_between_rotations(const Frame *f) {
    rotate(f, A, f->y, f->z);
    multiply(f->z, TABLE(f, stretch_100), f->dim);
    rotate(f, B, f->z, f->y);
}

/* The sums. Each is one chain of dependent steps, or two side by side. */

static ROUTINE double sum(const double *terms, long count) {
    double total = 0;
    for (long i = 0; i < count; i++) total += terms[i];
    return total;
}

static ROUTINE double sum_of_squares(const double *z, long count) {
    double total = 0;
    for (long i = 0; i < count; i++) total = fused(z[i], z[i], total);
    return total;
}

static ROUTINE double sum_with_squares(const double *terms, const double *z, long count,
                                       double *squares) {
    double total = 0, squared = 0;
    for (long i = 0; i < count; i++) total += terms[i], squared = fused(z[i], z[i], squared);
    *squares = squared;
    return total;
}

/* The kernels. */

#define KERNEL(name) static ROUTINE double name(const Frame *f, double *y, double *z, long dim)
#define NEXT(z, i) unaligned(z + i + 1)

KERNEL(sphere) {
    shift(f, 1, y);
    return sum_of_squares(y, dim);
}

KERNEL(elliptic) {
    const double *weights = TABLE(f, weights);
    shift_and_rotate(f, 1);
    oscillate(f, z);
    MAP(z, dim, AT(weights, i) * square(AT(z, i)));
    return sum(z, dim);
}

KERNEL(bent_cigar) {
    skew_between_rotations(f, 1, 0);
    return z[0] * z[0] + 1e6 * sum_of_squares(z + 1, dim - 1);
}

KERNEL(discus) {
    shift_and_rotate(f, 1);
    oscillate(f, z);
    return 1e6 * z[0] * z[0] + sum_of_squares(z + 1, dim - 1);
}

/* The power rises from 2 to 6 in whole steps. */
INLINE Vector rising_power(Vector z, Vector index, double last) {
    Vector term = square(z);
    UNROLLED for (long extra = 1; extra <= 4; extra++)
        term *= where(less(index, all(0.25 * extra * last)), all(1), size_of(z));
    return term;
}

KERNEL(different_powers) {
    const double *indices = TABLE(f, indices);
    shift_and_rotate(f, 1);
    MAP(z, dim, rising_power(AT(z, i), AT(indices, i), dim - 1));
    return scalar_root(sum(z, dim));
}

static ROUTINE void valleys(double *out, const double *z, long count) {
    MAP(out, count, 100.0 * square(square(AT(z, i) + 1.0) - (NEXT(z, i) + 1.0)) + square(AT(z, i)));
}

KERNEL(rosenbrock) {
    shift_and_rotate(f, 0.02048);
    valleys(y, z, dim);
    return sum(y, dim - 1);
}

KERNEL(schaffer_f7) {
    skew_between_rotations(f, 1, 1);
    MAP(y, dim, root(square(AT(z, i)) + square(NEXT(z, i))));
    copy(z, y, dim);
    logs(z, dim);
    MAP(z, dim, 0.2 * AT(z, i));
    exps(z, dim);
    MAP(z, dim, 50 / PI * AT(z, i));
    sin_pi_squares(z, dim);
    MAP(z, dim, root(AT(y, i)) * (1.0 + AT(z, i)));
    double mean = sum(z, dim - 1) / (dim - 1);
    return mean * mean;
}

KERNEL(ackley) {
    skew_between_rotations(f, 1, 1);
    MAP(y, dim, 2 * PI * AT(z, i));
    cosines(y, dim, huge_angles(f));
    double squares, waves = sum_with_squares(y, z, dim, &squares);
    y[0] = -0.2 * scalar_root(squares / dim), y[1] = waves / dim;
    exps(y, 2);
    return (20 - 20 * y[0]) + (2.718281828459045 - y[1]);
}

/* From the squared sine of a to that of 3a. */
INLINE Vector tripled(Vector s) { return s * square(multiply_add(all(-4), s, all(3))); }

/* Three chains of seven terms each start from a sine, and go on by the triple-angle formula. */
KERNEL(weierstrass) {
    double *t = f->t, total = 0;
    skew_between_rotations(f, 0.005, 1);
    MAP(z, dim, wrap(AT(z, i)));
    MAP(y, dim, 2187.0 * AT(z, i));
    MAP(t, dim, 4782969.0 * AT(z, i));
    sin_pi_squares(z, dim), sin_pi_squares(y, dim), sin_pi_squares(t, dim);
    ROLLED for (long i = 0; i < dim; i += LANES) {
        Vector low = AT(z, i), middle = AT(y, i), high = AT(t, i), terms[7];
        UNROLLED for (long k = 0; k < 7; k++) {
            terms[k] = multiply_add(all(0x1p-7), multiply_add(all(0x1p-7), high, middle), low);
            low = tripled(low), middle = tripled(middle), high = tripled(high);
        }
        const double *term = (const double *)terms;
        ROLLED for (long lane = 0; lane < LANES && i + lane < dim; lane++, term++)
            UNROLLED for (long k = 0; k < 7; k++)
                total = fused(2.0 / (1 << k), term[k * LANES], total);
    }
    return total;
}

KERNEL(griewank) {
    const double *inverse_roots = TABLE(f, inverse_roots);
    shift_and_rotate(f, 6);
    multiply(z, TABLE(f, stretch_100), dim);
    MAP(y, dim, AT(z, i) * AT(inverse_roots, i));
    cosines(y, dim, huge_angles(f));
    double product = 1, squares = 0;
    for (long i = 0; i < dim; i++) product *= y[i], squares = fused(z[i], z[i], squares);
    return 1 + squares / 4000 - product;
}

/* To the nearest half, except within a half of zero. */
INLINE Vector quantised(Vector v) {
    return where(less(all(0.5), size_of(v)), 0.5 * floor_of(2.0 * v + 0.5), v);
}

KERNEL(rastrigin) {
    shift_and_rotate(f, 0.0512);
    if (f->component->kernel == STEP_RASTRIGIN) MAP(z, dim, quantised(AT(z, i)));
    copy(y, z, dim);
    oscillate(f, y);
    skew(f, 0.2, y, z);
    rotate(f, B, z, y);
    multiply(y, TABLE(f, stretch_10), dim);
    rotate(f, A, y, z);
    copy(y, z, dim);
    sin_pi_squares(y, dim);
    double squares, bumps = sum_with_squares(y, z, dim, &squares);
    return squares + 20 * bumps;
}

/* Beyond 500 the landscape is folded back, and a quadratic penalty is added. */
INLINE Vector folded(Vector size) {
    Vector next_fold = floor_of(size * (1.0 / 500)) + 1.0;
    return where(less(all(500), size), size_of(multiply_subtract(all(500), next_fold, size)), size);
}

INLINE Vector schwefel_term(Vector a, Vector folded, Vector sine, double penalty) {
    Vector excess = where(less(all(500), size_of(a)), size_of(a) - 500.0, all(0));
    Vector wave = with_sign_of(a, folded) * sine;
    return multiply_add(all(penalty), square(excess), 418.9828872724338 - wave);
}

KERNEL(schwefel) {
    const double *stretch = TABLE(f, stretch_10);
    double *t = f->t, penalty = 1 / (10000.0 * dim);
    shift_and_rotate(f, 10);
    MAP(z, dim, AT(z, i) * AT(stretch, i) + 420.9687462275036);
    MAP(y, dim, folded(size_of(AT(z, i))));
    MAP(t, dim, root(AT(y, i)));
    sines(t, dim, huge_angles(f));
    MAP(t, dim, schwefel_term(AT(z, i), AT(y, i), AT(t, i), penalty));
    return sum(t, dim);
}

/* Two of the 32 terms at once, since d(y) + d(2y) / 2 = 2 min(d(y), 1/4). */
INLINE Vector roughness(Vector y) {
    Vector distance = size_of(wrap(y));
    return where(less(all(0.25), distance), all(0.25), distance);
}

KERNEL(katsuura) {
    const double *indices = TABLE(f, indices);
    double scale = 8, weight = 0.25, product = 1;
    shift(f, 0.05, y);
    stretch_between_rotations(f);
    MAP(z, dim, roughness(2.0 * AT(y, i)));
    ROLLED for (long k = 1; k < 16; k++, scale *= 4, weight *= 0.25)
        MAP(z, dim, multiply_add(all(weight), roughness(scale * AT(y, i)), AT(z, i)));
    MAP(z, dim, multiply_add(AT(indices, i) + 1.0, AT(z, i), all(1)));
    for (long i = 0; i < dim; i++) product *= z[i];
    return 10.0 / (dim * dim) * (exp_of(f->constants->katsuura_power * log_of(product)) - 1);
}

KERNEL(lunacek) {
    const double *centre = ARRAY(f, f->component->centre);
    double separation = f->constants->separation, bowl;
    shift(f, 0.2, y);
    MAP(y, dim, where(less(AT(centre, i), all(0)), -AT(y, i), AT(y, i)));
    MAP(z, dim, square(AT(y, i) + separation));
    double decoy = dim + f->constants->steepness * sum_with_squares(z, y, dim, &bowl);
    stretch_between_rotations(f);
    sin_pi_squares(y, dim);
    return choose_real(bowl < decoy, bowl, decoy) + 20 * sum(y, dim);
}

/* In these two, the last coordinate pairs with the first. */

KERNEL(griewank_rosenbrock) {
    shift(f, 0.05, z);
    z[dim] = z[0];
    valleys(y, z, dim);
    copy(z, y, dim);
    cosines(z, dim, huge_angles(f));
    MAP(z, dim, multiply_add(all(1.0 / 4000), square(AT(y, i)), 1.0 - AT(z, i)));
    return sum(z, dim);
}

KERNEL(schaffer_f6) {
    skew_between_rotations(f, 1, 0);
    z[dim] = z[0];
    MAP(y, dim, square(AT(z, i)) + square(NEXT(z, i)));
    MAP(z, dim, root(AT(y, i)) * (1 / PI));
    sin_pi_squares(z, dim);
    MAP(z, dim, 0.5 + (AT(z, i) - 0.5) / square(1.0 + 0.001 * AT(y, i)));
    return sum(z, dim);
}

/* A table of these functions would lie in main memory, which a CPE is slow to reach. */
INLINE double kernel(const Frame *f) {
#define CASE(number, name) case number: return name(f, f->y, f->z, f->dim)
    switch (f->component->kernel) {
        CASE(SPHERE, sphere);
        CASE(ELLIPTIC, elliptic);
        CASE(BENT_CIGAR, bent_cigar);
        CASE(DISCUS, discus);
        CASE(DIFFERENT_POWERS, different_powers);
        CASE(ROSENBROCK, rosenbrock);
        CASE(SCHAFFER_F7, schaffer_f7);
        CASE(ACKLEY, ackley);
        CASE(WEIERSTRASS, weierstrass);
        CASE(GRIEWANK, griewank);
        CASE(SCHWEFEL, schwefel);
        CASE(KATSUURA, katsuura);
        CASE(LUNACEK, lunacek);
        CASE(GRIEWANK_ROSENBROCK, griewank_rosenbrock);
        CASE(SCHAFFER_F6, schaffer_f6);
        default: return rastrigin(f, f->y, f->z, f->dim);
    }
}

/* A composition averages its components, favouring those with a centre nearby. */
static ROUTINE double weight(const Frame *f) {
    shift(f, 1, f->y);
    double r = sum_of_squares(f->y, f->dim);
    return choose_real(r > 0, exp_of(-r / f->component->width) / scalar_root(r), 1e99);
}

ROUTINE double objective(Cell *cell, const double *x) {
    const Constants *constants = cell->constants;
    Frame f = {cell, constants, constants->component, x,
               cell->work[0], cell->work[1], cell->work[2], cell->dim};
    long count = constants->components;
    double parts[5], weights[5], total = 0, value = 0;
    ROLLED for (long c = 0; c < count; c++, f.component++) {
        double part = kernel(&f);
        if (count == 1) return part + constants->optimum;
        parts[c] = f.component->scale * part + 100.0 * c;
        total += weights[c] = weight(&f);
    }
    /* Far outside the box every weight underflows, and the components count equally. */
    for (long c = 0; c < count; c++)
        value += choose_real(total > 0, weights[c] / total, 1.0 / count) * parts[c];
    return value + constants->optimum;
}
