// Butterflies modulo p = 2^64 - 2^32 + 1. With B = 2^32, B^2 = B - 1 and B^3 = -1, so 2 has order
// 192 and every 64th root of unity is a power of two: a DFT of up to 64 points needs only shifts.
//
// A `word` is any u64. A `lazy` is a signed 96-bit integer, so that sums need no reduction until
// the round ends. Products and shifts stay below 2^66 in size, and 32 of them below 2^71.
// The carry chains are macros from src/narrow/goldilocks.rs.

typedef u64 word;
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

// x * 2^shift for a shift below 96 that is no multiple of 32.
INLINE lazy lazy_shifted(lazy x, u32 shift) {
    u32 bits = shift % 32;
    i64 d0 = x.low << bits, d1 = funnel_left(x.low, x.middle, bits), d2 = funnel_left(x.middle, x.top, bits);
    i64 d3 = (i32)x.top >> (32 - bits);
    // The powers of B go 1, B, B - 1, -1, -B, 1 - B.
    if (shift < 32) return lazy_from_parts(d0 - d2 - d3, d1 + d2);
    if (shift < 64) return lazy_from_parts(-d1 - d2, d0 + d1 - d3);
    return lazy_from_parts(d3 - d0 - d1, d0 - d2 - d3);
}

// a, b = a + b * 2^exponent, a - b * 2^exponent
INLINE void butterfly(lazy* a, lazy* b, u32 exponent) {
    lazy turned = exponent % 96 == 0 ? *b : lazy_shifted(*b, exponent % 96);
    lazy sum = lazy_sum(*a, turned), difference = lazy_difference(*a, turned);
    *a = exponent < 96 ? sum : difference;
    *b = exponent < 96 ? difference : sum;
}

// Adds 256 p. On a DFT's first input, which every output has once, it makes them all positive.
INLINE void make_positive(lazy* x) {
    lazy multiple = {0x100u, 0xffffff00u, 0xffu};
    *x = lazy_sum(*x, multiple);
}

// For a value that is not negative and is below 2^95.
INLINE word folded(lazy x) {
    u32 low, high;
    FOLD_CHAIN
    return join_words(low, high);
}

INLINE word word_product(word a, word b) {
    lazy product = lazy_product(a, b);
    make_positive(&product);
    return folded(product);
}

INLINE word reduced(word x) { return x + (x >= 0xffffffff00000001ul ? 0xffffffffu : 0u); }
