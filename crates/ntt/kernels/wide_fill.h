// Computes one table of src/tiled/table.rs, a row a thread. The field is in Montgomery form.

typedef struct {
    // The first part of the factor `scale`, and what takes a part to the next.
    base scale, part_ratio;
    base digit_factor, window_factor, early_root, digit_root;
} Formula;

// start * ratio^exponent.
FUNCTION base times_power(base start, base ratio, u32 exponent) {
    NO_UNROLL while (exponent != 0) {
        bool odd = exponent & 1;
        base product = base_mul(odd ? start : ratio, ratio);
        if (odd) start = product;
        else ratio = product;
        exponent = odd ? exponent - 1 : exponent >> 1;
    }
    return start;
}

KERNEL void ntt_wide_fill(VIEW(base_chunk, table), VIEW(const Formula, formula), u32 radix_bits, u32 window_bits, u32 early_bits,
                          u32 first_digit) {
    OPEN(table);
    OPEN(formula);
    u32 row = (u32)GROUP_ID * GROUP_SIZE + THREAD_ID;
    if (row >> (window_bits + early_bits) != 0) return;
    u32 early = row & ((1u << early_bits) - 1);
    u32 window = reverse32(row >> early_bits) >> 1 >> (31 - window_bits);

    base window_ratio = times_power(formula->window_factor, formula->early_root, early);
    base entry = times_power(formula->scale, window_ratio, window);
    base digit_ratio = times_power(formula->digit_factor, formula->digit_root, window);

    GLOBAL base_chunk *to = table + row_start(row, (1u << radix_bits) - first_digit);
    NO_UNROLL for (u32 digit = 0; digit < 1u << radix_bits; digit++) {
        if (digit > 0) entry = base_mul(entry, digit_ratio);
        if (digit < first_digit) continue;
        base part = entry;
        NO_UNROLL for (u32 j = 0; j < FACTOR_PARTS; j++) {
            if (j > 0) part = base_mul(part, formula->part_ratio);
            UNROLL for (int i = 0; i < BASE_CHUNKS; i++) to[chunk_in_row(digit - first_digit, j * BASE_CHUNKS + i)] = BASE_GET_CHUNK(part, i);
        }
    }
}
