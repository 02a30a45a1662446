// Bit reversal in place. An element is ELEMENT_WORDS words, and strides count words.

INLINE u64 reverse_low(u64 value, u32 bits) { return reverse64(value) >> 1 >> (63 - bits); }

#if EDGE_BITS == 0

// One thread a word, for elements or rows so long that they fill memory transactions by themselves.
// A run is the `run_words` adjacent words that one index has.
KERNEL void reverse(VIEW(u32, data), u64 words, u64 run_words, u64 column_stride, u64 index_stride, u32 log_length) {
    OPEN(data);
    u64 word = (u64)GROUP_ID * GROUP_SIZE + THREAD_ID;
    if (word >= words) return;
    u64 run = word / run_words;
    u64 index = run & (((u64)1 << log_length) - 1), partner = reverse_low(index, log_length);
    if (index >= partner) return;
    GLOBAL u32* column = data + (run >> log_length) * column_stride + (word - run * run_words);
    u32 kept = column[index * index_stride];
    column[index * index_stride] = column[partner * index_stride];
    column[partner * index_stride] = kept;
}

#else

#define EDGE (1 << EDGE_BITS)
#define ROW_WORDS (EDGE * ELEMENT_WORDS)
#define TILE_WORDS (EDGE * ROW_WORDS)
#define PADDED_ROW_WORDS (ROW_WORDS + ELEMENT_WORDS)
#define PADDED_TILE_WORDS (EDGE * PADDED_ROW_WORDS)

// An index is (row, middle, place), with EDGE_BITS at each end. A group swaps the tile of one middle
// with that of its reverse, and transposes both, so that whole rows are read and written.
KERNEL void reverse(VIEW(u32, data), u64 column_stride, u32 log_length) {
    OPEN(data);
    LOCAL_MEMORY(u32, tiles);
    u32 middle_bits = log_length - 2 * EDGE_BITS;
    u64 middle = GROUP_ID & (((u64)1 << middle_bits) - 1), partner = reverse_low(middle, middle_bits);
    // An idle group stays, because PoCL miscompiles a return before a barrier.
    const u32 words = middle > partner ? 0 : TILE_WORDS;
    GLOBAL u32* column = data + ((u64)GROUP_ID >> middle_bits) * column_stride;
    GLOBAL u32* first = column + middle * ROW_WORDS;
    GLOBAL u32* second = column + partner * ROW_WORDS;
    u64 row_stride = (u64)ROW_WORDS << middle_bits;

    for (u32 word = THREAD_ID; word < words; word += GROUP_SIZE) {
        u32 row = word / ROW_WORDS, along = word % ROW_WORDS;
        u32 cell = (u32)reverse_low(row, EDGE_BITS) * PADDED_ROW_WORDS + along;
        tiles[cell] = first[row * row_stride + along];
        tiles[PADDED_TILE_WORDS + cell] = second[row * row_stride + along];
    }
    BARRIER();
    for (u32 word = THREAD_ID; word < words; word += GROUP_SIZE) {
        u32 row = word / ROW_WORDS, along = word % ROW_WORDS;
        u32 cell = along / ELEMENT_WORDS * PADDED_ROW_WORDS + (u32)reverse_low(row, EDGE_BITS) * ELEMENT_WORDS
            + along % ELEMENT_WORDS;
        first[row * row_stride + along] = tiles[PADDED_TILE_WORDS + cell];
        if (middle != partner) second[row * row_stride + along] = tiles[cell];
    }
}

#endif
