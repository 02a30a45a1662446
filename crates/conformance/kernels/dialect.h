// Uses each word of the dialect once. A thread writes RESULTS values, which the host predicts.

typedef struct {
    u64 wide;
    u32 narrow[2];
} Constants;

CONSTANT u32 PRIMES[4] = {2, 3, 5, 7};

INLINE u64 join(u32x2 halves) { return (u64)halves.y << 32 | halves.x; }

FUNCTION u64 fetch(const LOCAL u64* tile, u32 index) { return tile[index]; }

KERNEL void dialect(u32 bits, VIEW(const u32x4, input), Constants constants, VIEW(u64, output)) {
    OPEN(input);
    OPEN(output);
    LOCAL_MEMORY(u64, tile);
    u64 thread = GROUP_ID * GROUP_SIZE + THREAD_ID;
    GLOBAL u64* results = output + thread * RESULTS;
    u32x4 loaded = LOAD_CONSTANT(input + thread);
    u32x4 words = make_u32x4(loaded.x, loaded.y, loaded.z, loaded.w);
    u64 a = join(make_u32x2(words.x, words.y)), b = join(make_u32x2(words.z, words.w));

    results[0] = mul_hi32(words.x, words.y);
    results[1] = mul_hi64(a, b);
    results[2] = reverse32(words.x);
    results[3] = reverse64(a);
    results[4] = funnel_left(words.x, words.y, bits + THREAD_ID);
    results[5] = min(a, b) ^ min(words.x, words.y);
    results[6] = (u64)((i64)(i32)words.x >> 3) + (u8)words.y;
    u64 sum = constants.wide + GROUP_COUNT + PRIMES[THREAD_ID % 4];
    UNROLL for (u32 i = 0; i < 2; i++) sum += constants.narrow[i];
    results[7] = sum;

    // The very end of local memory, so that all of it must really be there.
    LOCAL u64* last = tile + TILE_LENGTH - GROUP_SIZE;
    last[THREAD_ID] = a;
    BARRIER();
    results[8] = fetch(last, GROUP_SIZE - 1 - THREAD_ID);
    BARRIER();
    tile[THREAD_ID] = b;
    WARP_BARRIER();
    results[9] = tile[THREAD_ID ^ 1];

#if HAS_SHUFFLES
    results[10] = shuffle_xor(a, 5) ^ shuffle_up(words.z, 3) ^ shuffle_down(b, 2);
#else
    results[10] = 0;
#endif
#if HAS_PTX
    u32 ones;
    asm("popc.b32 %0, %1;" : "=r"(ones) : "r"(words.x));
    results[11] = ones;
#else
    results[11] = 0;
#endif
}
