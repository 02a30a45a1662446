// Where a twiddle's words are. It is FACTOR_PARTS residues, or FACTOR_CHUNKS chunks. The rows of a
// table are interleaved chunk by chunk, ROWS_IN_BLOCK at a time, so that threads which read
// neighbouring rows read one cache line. A table whose first digit has only ones leaves it out,
// and its offset is where that digit would start.

#define FACTOR_CHUNKS (FACTOR_PARTS * BASE_CHUNKS)

INLINE u64 row_start(u32 row, u32 stored_digits) {
    return (u64)(row / ROWS_IN_BLOCK * stored_digits) * (FACTOR_CHUNKS * ROWS_IN_BLOCK) + row % ROWS_IN_BLOCK;
}

INLINE u32 chunk_in_row(u32 digit, u32 chunk) { return (digit * FACTOR_CHUNKS + chunk) * ROWS_IN_BLOCK; }
