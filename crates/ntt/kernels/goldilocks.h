// Butterflies modulo p = 2^64 - 2^32 + 1. With B = 2^32, B^2 = B - 1 and B^3 = -1, so 2 has order
// 192 and every 64th root of unity is a power of two: a DFT of up to 64 points needs only shifts.
//
// A `word` is any u64. A `lazy` is a signed 96-bit integer, so that sums need no reduction until
// the round ends. src/narrow/goldilocks.rs keeps their size within 2^93, and prints the carry chains.

typedef u64 word;
#define WORD_PTX_TYPE "u64"
#define WORD_PTX_CONSTRAINT "l"
typedef struct { u32 low, middle, top; } lazy;

INLINE u64 join_words(u32 low, u32 high) { return (u64)high << 32 | low; }

INLINE void unpack_chunk(word* words, u32x4 chunk) {
    words[0] = join_words(chunk.x, chunk.y);
    words[1] = join_words(chunk.z, chunk.w);
}

INLINE lazy lazy_word(word x) {
    lazy value = {(u32)x, (u32)(x >> 32), 0};
    return value;
}

INLINE lazy lazy_input(word x) { return lazy_word(x); }

INLINE lazy lazy_sum(lazy a, lazy b) {
    lazy sum;
    SUM_CHAIN
    return sum;
}

INLINE lazy lazy_difference(lazy a, lazy b) {
    lazy difference;
    DIFFERENCE_CHAIN
    return difference;
}

// ones + bs * B
INLINE lazy lazy_from_parts(i64 ones, i64 bs) {
    u64 upper = bs + (ones >> 32);
    lazy value = {(u32)ones, (u32)upper, (u32)(upper >> 32)};
    return value;
}

INLINE lazy lazy_product(word a, word b) {
    u32 p0, p1, p2, p3;
    PRODUCT_CHAIN
    return lazy_from_parts((i64)p0 - p2 - p3, (i64)p1 + p2);
}

// x * 2^shift, for a shift below 96 that is no multiple of 32, but negated from 32 on.
// `fits` says that the plain product is small enough as it is.
INLINE lazy lazy_shifted(lazy x, u32 shift, bool fits) {
    u32 bits = shift % 32;
    i64 d0 = x.low << bits, d1 = funnel_left(x.low, x.middle, bits), d2 = funnel_left(x.middle, x.top, bits);
    i64 d3 = (i32)x.top >> (32 - bits);
    lazy unreduced = {(u32)d0, (u32)d1, (u32)d2};
    // The powers of B go 1, B, B - 1, -1, -B, -B^2.
    if (shift < 32) return fits ? unreduced : lazy_from_parts(d0 - d2 - d3, d1 + d2);
    if (shift < 64) return lazy_from_parts(join_words(d2, d3) + d1, -d0 - d1);
    return lazy_from_parts(d0 + d1, join_words(d2, d3) - d0);
}

// a, b = a + b * 2^exponent, a - b * 2^exponent
INLINE void butterfly(lazy* a, lazy* b, u32 exponent, bool fits) {
    lazy turned = exponent % 96 == 0 ? *b : lazy_shifted(*b, exponent % 96, fits);
    lazy sum = lazy_sum(*a, turned), difference = lazy_difference(*a, turned);
    bool negated = exponent >= 32 && exponent < 128;
    *a = negated ? difference : sum;
    *b = negated ? sum : difference;
}

// Adds the 2^30 p + 2^64 that `folded` expects. A DFT passes it from its first input to every output.
INLINE void add_bias(lazy* x) {
    lazy bias = {0x40000000u, 0xc0000000u, 0x40000000u};
    *x = lazy_sum(*x, bias);
}

// The reduced value of a biased x.
INLINE word folded(lazy x, u32 all_ones) {
    u32 low, high;
    FOLD_CHAIN
    return join_words(low, high);
}

INLINE word word_product(word a, word b) {
    lazy product = lazy_product(a, b);
    add_bias(&product);
    return folded(product, 0xffffffffu);
}

// Every word that a round gives is already reduced.
INLINE word reduced(word x) { return x; }
