// Field elements in doubles, modulo a PRIME below 2^31. Sums are exact and need almost no reduction. A product takes
// its quotient from the doubles and its remainder from the integer units, so that both are busy.
// src/poseidon2/doubles.rs keeps every value within the bounds named here.

typedef double item;

// Added to a double below 2^51, it rounds that to an integer, which then lies in the low word.
#define ROUNDER 6755399441055744.0
#define RECIPROCAL (1.0 / PRIME)

// x modulo p, within 0.51 p of zero, for an integer below 2^51. NVIDIA's GPUs round on a unit of their own.
INLINE double nearest(double x) { return fma(rint(x * RECIPROCAL), -(double)PRIME, x); }

// The integer that x is congruent to, if its denominator divides PRIME - SIDE. SIDE is 1 or -1.
INLINE double whole(double x) { return fma(x - rint(x), -SIDE * PRIME, x); }

INLINE u32 low_word(double x) { return papilio_low_word(x + ROUNDER); }

// a * b modulo p, near zero, for a quotient of up to 2^50. The true result is small, so the low words are enough.
INLINE i32 product(double a, u32 low_a, u32 low_b, double b_over_p) {
    return (i32)(low_a * low_b - papilio_low_word(fma(a, b_over_p, ROUNDER)) * PRIME);
}

// The same for a times b times c. The first product is made positive, and so is a subnormal double as it stands, which
// saves its conversion. TINY_ROUNDER is ROUNDER on that scale.
#define TINY_ROUNDER 0x1.8p-1022
INLINE i32 product_of_three(double a, u32 low_a, u32 low_b, double b_over_p, u32 low_c, double c_over_p) {
    u32 low = low_a * low_b - papilio_low_word(fma(a, b_over_p, ROUNDER - 1)) * PRIME;
    union { u64 bits; double tiny; } first = {low};
    return (i32)(low * low_c - papilio_low_word(fma(first.tiny, c_over_p, TINY_ROUNDER)) * PRIME);
}

INLINE item item_of(base x) { return (double)(i32)x; }

INLINE base base_of(item x) {
    u32 word = (u32)product(x, low_word(x), 1, RECIPROCAL);
    return min(word, word + PRIME);
}
