// The compression that BLAKE2s and BLAKE3 share. Needs IV, a list of eight words, and ROUNDS: a call of its
// argument for each round, with the order of the message's words.

#define IS_SPONGE 0
typedef u32 cell;

INLINE u32 padded(u32 total) { return total; }

// Rotations and XORs keep the ALU busy, so on NVIDIA's GPUs the sums go to the multipliers. The grid's height is a 1
// that the compiler cannot see through.
INLINE u32 plus(u32 a, u32 b) {
#if HAS_PTX
    u32 one;
    asm("mov.u32 %0, %%nctaid.y;" : "=r"(one));
    asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(a) : "r"(b), "r"(one));
    return a;
#else
    return a + b;
#endif
}

INLINE void stir(u32 *v, u32 a, u32 b, u32 c, u32 d, u32 first, u32 second) {
    v[a] = plus(plus(v[a], first), v[b]), v[d] = rotate_right(v[d] ^ v[a], 16);
    v[c] = plus(v[c], v[d]), v[b] = rotate_right(v[b] ^ v[c], 12);
    v[a] = plus(plus(v[a], second), v[b]), v[d] = rotate_right(v[d] ^ v[a], 8);
    v[c] = plus(v[c], v[d]), v[b] = rotate_right(v[b] ^ v[c], 7);
}

#define ROUND(m0, m1, m2, m3, m4, m5, m6, m7, m8, m9, m10, m11, m12, m13, m14, m15) \
    stir(v, 0, 4, 8, 12, m[m0], m[m1]), stir(v, 1, 5, 9, 13, m[m2], m[m3]);           \
    stir(v, 2, 6, 10, 14, m[m4], m[m5]), stir(v, 3, 7, 11, 15, m[m6], m[m7]);         \
    stir(v, 0, 5, 10, 15, m[m8], m[m9]), stir(v, 1, 6, 11, 12, m[m10], m[m11]);       \
    stir(v, 2, 7, 8, 13, m[m12], m[m13]), stir(v, 3, 4, 9, 14, m[m14], m[m15]);

// The two halves of the mixed state, folded together. `last_row` is its last four words at the start.
FUNCTION Digest mixed(Digest chain, const u32 *m, u32x4 last_row) {
    u32 v[16];
    Digest iv = {{IV}};
    UNROLL for (u32 i = 0; i < 8; i++) v[i] = chain.w[i], v[8 + i] = iv.w[i];
    v[12] = last_row.x, v[13] = last_row.y, v[14] = last_row.z, v[15] = last_row.w;
    ROUNDS(ROUND)
    UNROLL for (u32 i = 0; i < 8; i++) chain.w[i] = v[i] ^ v[8 + i];
    return chain;
}
