// Butterflies modulo a PRIME below 2^31, with NEGATED_INVERSE = -1 / PRIME modulo 2^32.
//
// A `word` is below 2p. A `lazy` is reduced until the DFT's last stage, whose results go to a
// product or to `reduced` anyway. Table entries are in Montgomery form, whichever form the data has.

typedef u32 word;
#define WORD_PTX_TYPE "u32"
#define WORD_PTX_CONSTRAINT "r"
typedef u32 lazy;

INLINE void unpack_chunk(word* words, u32x4 chunk) {
    words[0] = chunk.x;
    words[1] = chunk.y;
    words[2] = chunk.z;
    words[3] = chunk.w;
}

// Below p the subtraction wraps around, and loses.
INLINE word reduced(word x) { return min(x, x - PRIME); }

INLINE lazy lazy_input(word x) { return x; }
INLINE lazy lazy_word(word x) { return reduced(x); }
INLINE word folded(lazy x, u32 all_ones) { return x; }

INLINE word word_product(word a, word b) {
    u64 product = (u64)a * b;
    return (u32)((product + (u64)((u32)product * NEGATED_INVERSE) * PRIME) >> 32);
}

INLINE lazy lazy_product(word a, word b) { return reduced(word_product(a, b)); }

// a, b = a + b, (a - b) * root. `quotient` is root * 2^32 / p rounded down, for Shoup's product.
INLINE void butterfly(lazy* a, lazy* b, u32 root, u32 quotient) {
    u32 difference = *a - *b;
    *a = reduced(*a + *b);
    if (root == 1) {
        *b = min(difference, difference + PRIME);
    } else {
        difference += PRIME;
        *b = reduced(difference * root - mul_hi32(difference, quotient) * PRIME);
    }
}

INLINE void last_butterfly(lazy* a, lazy* b) {
    u32 difference = *a - *b + PRIME;
    *a += *b;
    *b = difference;
}
