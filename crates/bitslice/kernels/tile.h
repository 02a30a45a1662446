// A work group's tile, and its transposition in local memory. src/tiling.rs defines the terms.
//
// A block is one column of one slab: 32 words, which are rows before the transposition and bits
// after it. Blocks lie 33 words apart, so that 32 threads with a block each use 32 banks.

#define BLOCK_PITCH 33

// Mirrors `Job` in src/tiling.rs.
typedef struct {
    u64 count;
    u64 groups;
    u32 element_words;
    u32 plane_words;
    u32 planes;
    u32 mapped;
    u32 columns;
    u32 windows;
    u32 slabs;
    u32 span;
    u32 spans;
    u32 tile_groups;
    u32 planes_at;
    u32 windows_at;
} Job;

// Mirrors `Tile` in src/tiling.rs.
typedef struct {
    u64 elements_at;
    u64 packed_at;
    u32 rows;
    u32 columns;
    u32 groups;
    u32 span;
    u32 first_link;
    u32 links;
} Tile;

INLINE Tile find_tile(Job job, GLOBAL const u32* table, u64 index) {
    u32 window = 0, first_word = 0;
    if (job.windows > 1) {
        window = (u32)(index % job.windows);
        index /= job.windows;
    }
    if (job.spans > 1) {
        first_word = (u32)(index % job.spans) * job.span;
        index /= job.spans;
    }
    u64 first_group = index * job.tile_groups;
    u64 first_row = min((first_group * job.plane_words + first_word) * 32, job.count);
    u32 first_column = window * job.columns;

    Tile tile;
    tile.elements_at = first_row * job.element_words + first_column;
    tile.packed_at = first_group * job.planes * job.plane_words + first_word;
    tile.groups = (u32)min((u64)job.tile_groups, job.groups - first_group);
    tile.span = min(job.span, job.plane_words - first_word);
    tile.rows = (u32)min((u64)(tile.groups * tile.span * 32), job.count - first_row);
    tile.columns = min(job.columns, job.element_words - first_column);
    tile.first_link = 0;
    tile.links = job.planes;
    if (job.windows > 1) {
        tile.first_link = LOAD_CONSTANT(table + job.windows_at + window);
        tile.links = LOAD_CONSTANT(table + job.windows_at + window + 1) - tile.first_link;
    }
    return tile;
}

INLINE bool is_vector_aligned(GLOBAL const u32* words) {
    return (size_t)words % 16 == 0;
}

INLINE void load_vector(GLOBAL const u32* from, u32* words) {
    u32x4 vector = *(GLOBAL const u32x4*)from;
    words[0] = vector.x;
    words[1] = vector.y;
    words[2] = vector.z;
    words[3] = vector.w;
}

INLINE void store_vector(const u32* words, GLOBAL u32* to) {
    *(GLOBAL u32x4*)to = make_u32x4(words[0], words[1], words[2], words[3]);
}

// The low halves of every 2 * half_side bits of a and b, interleaved, and the high halves likewise.
INLINE void interleave(u32 a, u32 b, u32 half_side, u32 low_bits, u32* low, u32* high) {
#if HAS_PTX
    // Left to itself, the compiler takes three instructions for each result.
    if (half_side >= 8) {
        asm("prmt.b32 %0, %1, %2, %3;" : "=r"(*low) : "r"(a), "r"(b), "r"(half_side == 16 ? 0x5410 : 0x6240));
        asm("prmt.b32 %0, %1, %2, %3;" : "=r"(*high) : "r"(a), "r"(b), "r"(half_side == 16 ? 0x7632 : 0x7351));
    } else {
        asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(*low) : "r"(low_bits), "r"(a), "r"(b << half_side));
        asm("lop3.b32 %0, %1, %2, %3, 0xca;" : "=r"(*high) : "r"(low_bits), "r"(a >> half_side), "r"(b));
    }
#else
    *low = (a & low_bits) | (b << half_side & ~low_bits);
    *high = (a >> half_side & low_bits) | (b & ~low_bits);
#endif
}

// Swaps the two off-diagonal quarters of every square of 2 * half_side bits a side.
INLINE void swap_quarters(u32* words, u32 half_side, u32 low_bits) {
    UNROLL for (u32 pair = 0; pair < 16; pair++) {
        u32* upper = words + pair / half_side * half_side + pair;
        interleave(upper[0], upper[half_side], half_side, low_bits, upper, upper + half_side);
    }
}

INLINE void transpose_blocks(Job job, LOCAL u32* blocks) {
    NO_UNROLL for (u32 block = THREAD_ID; block < job.slabs * job.columns; block += GROUP_SIZE) {
        LOCAL u32* home = blocks + block * BLOCK_PITCH;
        u32 words[32];
        UNROLL for (u32 i = 0; i < 32; i++) words[i] = home[i];
        swap_quarters(words, 16, 0x0000ffffu);
        swap_quarters(words, 8, 0x00ff00ffu);
        swap_quarters(words, 4, 0x0f0f0f0fu);
        swap_quarters(words, 2, 0x33333333u);
        swap_quarters(words, 1, 0x55555555u);
        UNROLL for (u32 i = 0; i < 32; i++) home[i] = words[i];
    }
}

INLINE void clear_blocks(Job job, LOCAL u32* blocks) {
    for (u32 i = THREAD_ID; i < job.slabs * job.columns * BLOCK_PITCH; i += GROUP_SIZE) blocks[i] = 0;
}
