// Each thread adds two sums, in each of the steps that follow the segments. Needs segments.h.

// Joins a bucket's pieces in a tree. The level adds those that are `span` threads apart.
#define ADD_JOIN 0
// Adds the upper half of each block of 2 `span` buckets to its lower half. The first block of a row is at its
// start, and its upper half stays as a new block. In the end bucket 0 has the row's total, and bucket 2^b the total
// of those whose number has bit b.
#define ADD_HALVE 1
// Bucket i counts i + 1 times, so bucket 2^b now counts 2^b times. For each b below `blocks`, this doubles bucket
// 2^(b + span) `span` times, and adds it to bucket 2^b.
#define ADD_WEIGH 2
// Writes the sum of the first two buckets of each row to `others`.
#define ADD_GATHER 3

typedef struct {
    Segments segments;
    u32 step, count, span, blocks, row_buckets, unused;
} AddJob;

KERNEL void msm_add(VIEW(const u32x2, entries), VIEW(const u32, starts), VIEW(Sum, buckets), VIEW(Sum, others),
                    AddJob job) {
    OPEN(entries);
    OPEN(starts);
    OPEN(buckets);
    OPEN(others);
    u32 thread = (u32)GROUP_ID * GROUP_SIZE + THREAD_ID;
    if (thread >= job.count) return;
    GLOBAL Sum *to, *from;
    u32 doublings = 0;
    if (job.step == ADD_JOIN) {
        // A bucket's threads are taken in runs of `span`. Each whole run has one multiple of `span`, whose segment
        // ends in that bucket if another run follows.
        u32 total = starts[job.segments.buckets], length = segment_length(job.segments, total);
        u32 sample = thread * job.span;
        if (((u64)sample + 1) * length >= total) return;
        u32 bucket = entries[(sample + 1) * length - 1].x, first = starts[bucket] / length;
        u32 run = (sample - first) / job.span, head = first + run * job.span;
        if (run % 2 || head + job.span > (starts[bucket + 1] - 1) / length) return;
        to = run ? others + head : buckets + bucket;
        from = others + head + job.span;
    } else {
        u32 number = job.step == ADD_WEIGH ? thread : thread / job.span, block = number % job.blocks;
        to = buckets + (u64)(number / job.blocks) * job.row_buckets;
        if (job.step == ADD_WEIGH) {
            doublings = job.span;
            from = to + (1u << (block + job.span));
            to += 1u << block;
        } else {
            to += (block ? job.span << block : 0) + thread % job.span;
            from = to + job.span;
        }
    }
    Sum sum = read_sum(from);
    // The doublings and the addition share their code.
    NO_UNROLL for (u32 left = doublings + 1; left > 0; left--) {
        base line[2 * DEGREE];
        EACH(i, 2 * DEGREE) line[i] = base_zero();
        if (left == 1 && !has_chord(&sum, read_sum(to), line)) break;
        sum = along(sum, line);
    }
    store_sum(job.step == ADD_GATHER ? others + thread : to, sum);
}
