// output[i] = an expression of the columns at i. The expression supplies:
//
//   COLUMNS, OPEN_COLUMNS   its columns, as parameters
//   CONSTANTS               the parameter with its scalars and rotations
//   START_POWERS(index)     declares its geometric sequences at a thread's first index
//   COMPUTE(index, result)  computes one value, and moves the sequences on by GRID_THREADS
//   ITEMS                   how many values a thread loads before it stores one

INLINE elem times_power(elem value, elem ratio, u64 exponent) {
    NO_UNROLL for (; exponent != 0; exponent >>= 1) {
        if (exponent & 1) value = elem_mul(value, ratio);
        ratio = elem_mul(ratio, ratio);
    }
    return value;
}

INLINE u64 rotate_index(u64 index, u64 rotation, u64 length) {
    return index + rotation < length ? index + rotation : index + rotation - length;
}

KERNEL void vec_map(VIEW(elem, output), u64 length, CONSTANTS COLUMNS) {
    OPEN(output);
    OPEN_COLUMNS;
    START_POWERS(GRID_THREAD);
    NO_UNROLL for (u64 first = GRID_THREAD; first < length; first += ITEMS * GRID_THREADS) {
        elem results[ITEMS];
        UNROLL for (u32 item = 0; item < ITEMS; item++) {
            // Past the end a thread repeats its first index, which no other thread writes.
            u64 index = first + item * GRID_THREADS;
            index = index < length ? index : first;
            COMPUTE(index, results[item]);
        }
        UNROLL for (u32 item = 0; item < ITEMS; item++) {
            u64 index = first + item * GRID_THREADS;
            if (index < length) elem_store(output + index, results[item]);
        }
    }
}
