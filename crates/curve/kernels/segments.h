// Each thread sums an equal segment of the sorted entries, so that a crowded bucket costs no more than any other.
//
// A bucket's first thread writes its part to the bucket. Each later one leaves a piece, which add.h joins.

typedef struct {
    // `starts` has a word for each bucket, and then the number of entries.
    u32 buckets, threads, wave, adds_on;
} Segments;

// Zero digits leave fewer entries than the threads were counted for, and those take fewer waves.
INLINE u32 segment_length(Segments segments, u32 entries) {
    u32 threads = min(segments.threads, max(entries / WAVE_SEGMENT / segments.wave, 1u) * segments.wave);
    return max((entries + threads - 1) / threads, LEAST_SEGMENT);
}

#if ADDS_POINTS
KERNEL void msm_segments(VIEW(const u32x2, entries), VIEW(const u32, starts), VIEW(Sum, buckets), VIEW(Sum, pieces),
                         VIEW(const Affine, points), Segments segments) {
    OPEN(entries);
    OPEN(starts);
    OPEN(buckets);
    OPEN(pieces);
    OPEN(points);
    u32 thread = (u32)GROUP_ID * GROUP_SIZE + THREAD_ID, total = starts[segments.buckets];
    u32 length = segment_length(segments, total);
    if ((u64)thread * length >= total) return;
    u32 at = thread * length, last = min(at + length, total) - 1;

    u32x2 entry = entries[at], next = entries[min(at + 1, last)];
    bool is_piece = starts[entry.x] < at;
    Sum sum = segments.adds_on && !is_piece ? read_sum(buckets + entry.x) : infinity();
#if READS_AHEAD
    Affine ahead = read_point(points + (entry.y & ~NEGATIVE));
#endif
    NO_UNROLL for (; at <= last; at++) {
#if READS_AHEAD
        Affine point = ahead;
        ahead = read_point(points + (next.y & ~NEGATIVE));
#else
        Affine point = read_point(points + (entry.y & ~NEGATIVE));
#endif
        u32x2 after_next = entries[min(at + 2, last)];
        apply_sign(point.c, entry.y);
        sum = plus_point(sum, point);
        if (next.x != entry.x || at == last) {
            store_sum(is_piece ? pieces + thread : buckets + entry.x, sum);
            is_piece = false;
            sum = segments.adds_on && at < last ? read_sum(buckets + next.x) : infinity();
        }
        entry = next;
        next = after_next;
    }
}
#endif
