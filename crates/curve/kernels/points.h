// Points, and the group law's special cases around the functions that src/formulas.rs generates.
//
// A coordinate is DEGREE values of `base`. Infinity is an affine point of all zeros, or a sum whose ZZ is zero.

typedef struct { base c[2 * DEGREE]; } Affine;
typedef struct { base c[4 * DEGREE]; } Sum;

#define EACH(i, count) UNROLL for (int i = 0; i < (count); i++)

INLINE bool are_zero(const base *values, int count) {
    u32 bits = 0;
    EACH(i, count) {
        base_words words = base_split(values[i]);
        EACH(j, BASE_WORDS) bits |= words.w[j];
    }
    return bits == 0;
}

INLINE bool is_infinite(const Sum *sum) { return are_zero(sum->c + 2 * DEGREE, DEGREE); }

INLINE Affine read_point(GLOBAL const Affine *from) {
    Affine point;
    EACH(i, 2 * DEGREE) point.c[i] = base_read(from->c + i);
    return point;
}

INLINE void store_point(GLOBAL Affine *to, Affine point) { EACH(i, 2 * DEGREE) base_store(to->c + i, point.c[i]); }

INLINE Sum read_sum(GLOBAL const Sum *from) {
    Sum sum;
    EACH(i, 4 * DEGREE) sum.c[i] = base_read(from->c + i);
    return sum;
}

INLINE void store_sum(GLOBAL Sum *to, Sum sum) { EACH(i, 4 * DEGREE) base_store(to->c + i, sum.c[i]); }

INLINE Sum infinity(void) {
    Sum sum;
    EACH(i, 4 * DEGREE) sum.c[i] = base_zero();
    return sum;
}

INLINE Sum sum_of(Affine point) {
    Sum sum = infinity();
    EACH(i, 2 * DEGREE) sum.c[i] = point.c[i];
    if (!are_zero(point.c, 2 * DEGREE)) sum.c[2 * DEGREE] = sum.c[3 * DEGREE] = base_one();
    return sum;
}

// Negates a point or a sum if the digit or entry has its sign set.
INLINE void apply_sign(base *coordinates, u32 signed_word) {
    if (signed_word & NEGATIVE) EACH(i, DEGREE) coordinates[DEGREE + i] = base_neg(coordinates[DEGREE + i]);
}

#if DOUBLES
// Equal points have no chord, and are doubled by the same code. Opposite ones have no run, which gives ZZ = 0.
INLINE Sum along(Sum sum, base *line) {
    bool is_tangent = are_zero(line, 2 * DEGREE);
    if (is_tangent) point_tangent(sum.c, line);
    base kept[2 * DEGREE];
    point_along_x(sum.c, line, sum.c, kept);
    if (is_tangent) EACH(i, DEGREE) sum.c[i] = base_add(sum.c[i], kept[i]);
    point_along_y(sum.c, line, kept, sum.c);
    return sum;
}

INLINE Sum doubled(Sum sum) {
    base line[2 * DEGREE];
    EACH(i, 2 * DEGREE) line[i] = base_zero();
    return along(sum, line);
}
#endif

#if ADDS_POINTS
INLINE Sum plus_point(Sum sum, Affine point) {
    if (is_infinite(&sum)) return sum_of(point);
    if (are_zero(point.c, 2 * DEGREE)) return sum;
    base line[2 * DEGREE];
    point_chord(sum.c, point.c, line);
    return along(sum, line);
}
#elif ADDS_SUMS
// Sets `line` to the chord. If either is infinity there is none, and `sum` has the result.
INLINE bool has_chord(Sum *sum, Sum other, base *line) {
    if (is_infinite(sum)) {
        *sum = other;
        return false;
    }
    if (is_infinite(&other)) return false;
    point_shared_chord(sum->c, other.c, sum->c, line);
    return true;
}

INLINE Sum plus_sum(Sum sum, Sum other) {
    base line[2 * DEGREE];
    if (!has_chord(&sum, other, line)) return sum;
    return along(sum, line);
}
#endif
