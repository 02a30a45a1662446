// Tries a witness a thread, and keeps the number of the lowest thread that succeeds. src/grind.rs has the same struct.

typedef struct {
    u64 first, count, mask;
    // The units that are given. For a permutation, the items that hold the witness and that decide.
    u32 length, witness, output;
    // For bytes: the witness is an element, and the digest's end decides.
    u32 is_challenge;
} GrindJob;

KERNEL void hash_grind(VIEW(const unit, given), VIEW(u32, lowest), GrindJob job) {
    OPEN(given);
    OPEN(lowest);
    u64 thread = GROUP_ID * GROUP_SIZE + THREAD_ID, witness = job.first + thread;
    if (thread >= job.count) return;
    BEGIN_STATE(state);
    base_words words = base_no_words();
    UNROLL for (u32 i = 0; i < BASE_WORDS && i < 2; i++) words.w[i] = (u32)(witness >> 32 * i);
    base value = BASE_IS_MONTGOMERY ? base_to_mont(base_join(words)) : base_join(words);
#if HASHES_BYTES
    words = base_split(value);
    if (job.is_challenge) witness = BASE_WORDS == 1 ? words.w[0] : (u64)words.w[BASE_WORDS > 1] << 32 | words.w[0];
    u32 length = job.length + (job.is_challenge ? BASE_WORDS : 2);
    NO_UNROLL for (u32 at = 0; at < padded(length); at += BLOCK) {
        unit block[BLOCK];
        UNROLL for (u32 i = 0; i < BLOCK; i++) {
            u32 beyond = at + i - job.length;
            block[i] = at + i < job.length ? given[at + i] : beyond < 2 ? (u32)(witness >> 32 * beyond) : 0;
        }
        absorb(&state, block, span_of(at, 0, length, true));
    }
    Digest digest = digest_of(&state);
    u64 sample = job.is_challenge ? (u64)digest.w[7] << 32 | digest.w[6] : (u64)digest.w[1] << 32 | digest.w[0];
#else
    UNROLL for (u32 i = 0; i < CELLS; i++) state.v[i] = item_of(i == job.witness ? value : TO_HASH(given[i]));
    permute(&state);
    item decisive = state.v[0];
    UNROLL for (u32 i = 1; i < CELLS; i++) if (i == job.output) decisive = state.v[i];
    words = base_split(BASE_IS_MONTGOMERY ? base_from_mont(base_of(decisive)) : base_of(decisive));
    u64 sample = 0;
    UNROLL for (u32 i = 0; i < BASE_WORDS && i < 2; i++) sample |= (u64)words.w[i] << 32 * i;
#endif
    if ((sample & job.mask) == 0) papilio_atomic_min(lowest, thread);
}
