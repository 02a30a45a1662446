// Makes test data and digests of results on the device, so that gigabytes need not cross the bus.
// Both work on 32-bit words, numbered as if the matrix were column-major.

typedef struct {
    u64 words;
    u32 element_words;
    // The width of a row-major matrix, and otherwise 1.
    u32 row_length;
    // An element's top word stays below this, which keeps it reduced. 0 sets no bound.
    u32 top_bound;
    u32 is_goldilocks;
} Shape;

// The finaliser of SplitMix64, which is a bijection.
INLINE u64 scramble(u64 x) {
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9UL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebUL;
    return x ^ (x >> 31);
}

INLINE u64 word_number(Shape shape, u64 position) {
    if (shape.row_length == 1) return position;
    u64 element = position / shape.element_words, rows = shape.words / shape.element_words / shape.row_length;
    u64 number = element % shape.row_length * rows + element / shape.row_length;
    return number * shape.element_words + position % shape.element_words;
}

KERNEL void fill(VIEW(u32, data), Shape shape, u64 seed) {
    OPEN(data);
    for (u64 i = GROUP_ID * GROUP_SIZE + THREAD_ID; i < shape.words; i += GROUP_COUNT * GROUP_SIZE) {
        u32 word = (u32)scramble((seed << 48) + word_number(shape, i));
        u32 is_top = ((i + 1) & (shape.element_words - 1)) == 0;
        data[i] = is_top && shape.top_bound != 0 ? word % shape.top_bound : word;
    }
}

// The digest is the sum of `sums`.
KERNEL void digest(VIEW(const u32, data), VIEW(u64, sums), Shape shape) {
    OPEN(data);
    OPEN(sums);
    u64 thread = GROUP_ID * GROUP_SIZE + THREAD_ID, sum = 0;
    for (u64 i = thread; i < shape.words; i += GROUP_COUNT * GROUP_SIZE) {
        u32 word = data[i];
        // boojum-cuda leaves its results unreduced.
        if (shape.is_goldilocks && data[i | 1] == 0xffffffffu && data[(i | 1) - 1] != 0) word = (i & 1) ? 0 : word - 1;
        sum += scramble((word_number(shape, i) << 32) + word);
    }
    sums[thread] = sum;
}
