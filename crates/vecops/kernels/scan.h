// One level of a scan. A thread folds a run of RUN adjacent positions, which takes RUN_PITCH bytes
// of local memory. FOLD is a constant or `job.fold`.

#define SCAN_TOTALS 0     // writes each run's total to its carry
#define SCAN_INCLUSIVE 1  // starts from each run's carry, and writes the output and the column's total
#define SCAN_EXCLUSIVE 2

typedef struct {
    Placement input, output, carries, totals;
    Grid grid;
    u64 length, fold, mode;
    // A group lies within one column, and its threads move each other's runs to use whole lines.
    u64 cooperative;
} ScanJob;

INLINE LOCAL elem *slot_of(LOCAL u32x4 *tile, u32 index) {
    return (LOCAL elem *)((LOCAL u8 *)tile + index / RUN * RUN_PITCH) + index % RUN;
}

KERNEL void vec_scan(VIEW(const elem, input), VIEW(elem, output), VIEW(elem, carries), VIEW(elem, totals),
                     ScanJob job, elem_factor point) {
    OPEN(input);
    OPEN(output);
    OPEN(carries);
    OPEN(totals);
    LOCAL_MEMORY(u32x4, tile);
    Seat seat = seat_in(job.grid, GRID_THREAD);
    u64 start = seat.lane * RUN;

    // This thread moves the positions `first + item * distance`.
    u32 first_slot = job.cooperative ? THREAD_ID : THREAD_ID * RUN;
    u32 distance = job.cooperative ? GROUP_SIZE : 1;
    u64 first = start - THREAD_ID * RUN + first_slot;

    elem items[RUN];
    u64 from = locate(job.input, seat.column, first);
    UNROLL for (u32 item = 0; item < RUN; item++, from += distance * job.input.step) {
        items[item] = elem_zero();
        if (seat.active && holds(job.input, first + item * distance)) items[item] = input[from];
    }
    bool has_carry = seat.active && holds(job.carries, seat.lane);
    GLOBAL elem *carry = carries + (has_carry ? locate(job.carries, seat.column, seat.lane) : 0);
    elem total = identity_of(FOLD);
    if (has_carry && job.mode != SCAN_TOTALS) total = elem_load(carry);
    UNROLL for (u32 item = 0; item < RUN; item++) *slot_of(tile, first_slot + item * distance) = items[item];
    BARRIER();

    // A run beyond the input belongs to a shifted grand product, and is rightly all zeros.
    bool has_work = seat.active && start < job.length && start <= job.input.end;
    u32 steps = has_work ? (u32)min((u64)RUN, job.length - start) : 0, step = 0;
    LOCAL elem *run = slot_of(tile, THREAD_ID * RUN);
    if (job.mode == SCAN_TOTALS) total = run[step++];
    for (; step < steps; step++) {
        elem value = run[step];
        if (job.mode == SCAN_EXCLUSIVE) run[step] = total;
        total = fold_in(FOLD, total, value, point);
        if (job.mode == SCAN_INCLUSIVE) run[step] = total;
    }
    if (has_carry && job.mode == SCAN_TOTALS) elem_store(carry, total);
    if (has_work && holds(job.totals, start + steps - 1)) elem_store(totals + seat.column, total);
    BARRIER();

    if (!seat.active || job.mode == SCAN_TOTALS) return;
    u64 to = locate(job.output, seat.column, first);
    UNROLL for (u32 item = 0; item < RUN; item++, to += distance * job.output.step) {
        elem value = *slot_of(tile, first_slot + item * distance);
        if (holds(job.output, first + item * distance)) elem_store(output + to, value);
    }
}
