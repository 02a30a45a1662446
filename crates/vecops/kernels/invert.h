// One level of a batch inversion. A thread owns the positions `lane + step * lanes`.
//
// Every product is Montgomery's, the cheapest there is, whatever the field's form. On plain values
// the factors of R that this brings cancel between the two phases. Needs real_inverse().

#define INVERT_FORWARD 1   // multiplies the thread's values, keeping the products on the way
#define INVERT_BACKWARD 2  // turns the inverse of their product into their inverses
#define INVERT_BOTH 3      // with a real inversion in between, and no totals in memory

typedef struct {
    Placement input, output, prefixes, totals;
    Grid grid;
    u64 steps, phases;
} InvertJob;

INLINE elem nonzero(elem value) { return elem_is_zero(value) ? elem_one() : value; }

KERNEL void vec_invert(VIEW(const elem, input), VIEW(elem, output), VIEW(elem, prefixes), VIEW(elem, totals),
                       InvertJob job) {
    OPEN(input);
    OPEN(output);
    OPEN(prefixes);
    OPEN(totals);
    Seat seat = seat_in(job.grid, GRID_THREAD);
    if (!seat.active) return;

    u32 last = (u32)job.steps - 1;
    if (seat.lane + last * job.grid.lanes >= job.input.end) last--;
#define AT(place, step) (place + locate(job.place, seat.column, seat.lane + (step) * job.grid.lanes))

    // Each loop loads its next values before it multiplies. The products before steps 0 and 1
    // are one and the first value, and are not stored.
    elem total;
    if (job.phases & INVERT_FORWARD) {
        total = nonzero(elem_load(AT(input, 0)));
        elem next = elem_load(AT(input, min(1u, last)));
        NO_UNROLL for (u32 step = 1; step <= last; step++) {
            elem value = nonzero(next);
            if (step < last) next = *AT(input, step + 1);
            if (step > 1) elem_store(AT(prefixes, step), total);
            total = elem_mont_mul(total, value);
        }
    }
    if (job.phases == INVERT_FORWARD) {
        elem_store(AT(totals, 0), total);
        return;
    }
    total = job.phases == INVERT_BOTH ? real_inverse(total) : elem_load(AT(totals, 0));

    elem value = *AT(input, last);
    elem prefix = last > 1 ? *AT(prefixes, last) : *AT(input, 0);
    NO_UNROLL for (u32 step = last; step > 0; step--) {
        elem next = *AT(input, step - 1);
        if (step == 1) prefix = nonzero(prefix);
        elem inverse = elem_mont_mul(total, prefix);
        prefix = step > 2 ? *AT(prefixes, step - 1) : *AT(input, 0);
        elem_store(AT(output, step), elem_is_zero(value) ? elem_zero() : inverse);
        total = elem_mont_mul(total, nonzero(value));
        value = next;
    }
    elem_store(AT(output, 0), elem_is_zero(value) ? elem_zero() : total);
}
