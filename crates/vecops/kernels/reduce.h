// One level of a reduction. A thread folds the positions `lane + step * lanes`, the last one first,
// and loads ITEMS of them at a time. FOLD is a constant or `job.fold`.

#if INPUT_IS_BASE
typedef base term;
#define TERM_PADDING base_zero()
#define TERM_ALONE(value) elem_from_base(value)
#define TERM_TIMES(weight, value) elem_mul_base(weight, value)
#else
typedef elem term;
#define TERM_PADDING identity_of(FOLD)
#define TERM_ALONE(value) (value)
#define TERM_TIMES(weight, value) elem_mul(weight, value)
#endif

typedef struct {
    Placement input, weights, output;
    Grid grid;
    u64 steps, fold;
} ReduceJob;

KERNEL void vec_reduce(VIEW(const term, input), VIEW(const elem, weights), VIEW(elem, output), ReduceJob job,
                       elem_factor point) {
    OPEN(input);
    OPEN(weights);
    OPEN(output);
    Seat seat = seat_in(job.grid, GRID_THREAD);
    if (!seat.active) return;

    u32 rounds = (u32)((job.steps + ITEMS - 1) / ITEMS);
    u64 position = seat.lane + (u64)rounds * ITEMS * job.grid.lanes;
    u64 from = locate(job.input, seat.column, position), weight = locate(job.weights, seat.column, position);
    elem total = identity_of(FOLD);
    NO_UNROLL for (; rounds != 0; rounds--) {
        term values[ITEMS];
        elem factors[ITEMS];
        UNROLL for (u32 item = 0; item < ITEMS; item++) {
            position -= job.grid.lanes;
            from -= job.grid.lanes * job.input.step;
            weight -= job.grid.lanes * job.weights.step;
            values[item] = TERM_PADDING;
            factors[item] = elem_zero();
            if (position < job.input.end) {
                values[item] = input[from];
                if (FOLD == FOLD_DOT) factors[item] = weights[weight];
            }
        }
        UNROLL for (u32 item = 0; item < ITEMS; item++) {
            elem value = FOLD == FOLD_DOT ? TERM_TIMES(factors[item], values[item]) : TERM_ALONE(values[item]);
            total = fold_in(FOLD, total, value, point);
        }
    }
    elem_store(output + locate(job.output, seat.column, seat.lane), total);
}
