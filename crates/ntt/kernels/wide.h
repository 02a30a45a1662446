// One pass of a transform over a prime of several words, for batches that fill the device: rounds of
// radix 4, several butterflies a thread. With HAS_MATRIX_ROUND, the first round is wide_matrix.h's.

// Butterfly `number` of a round that leaves `stages_left` stages. `is_radix_4` is a constant, which
// gives the usual case straight-line code.
FUNCTION void butterfly(const Pass *pass, Round round, Lane lane, u32 number, u32 stages_left, bool is_radix_4) {
    u32 radix_bits = is_radix_4 ? 2 : min(round.radix_bits, 1u);
    u32 radix = 1u << radix_bits;
#define EACH_DIGIT(d) UNROLL for (u32 d = 0; d < (HAS_RADIX_4 ? 4 : 2); d++) if (d < radix && (d < 2 || is_radix_4))

    u32 digit_step = 1u << (pass->lane_bits + stages_left);
    u32 place = first_place(number, digit_step, radix_bits);
    u32 slot = place >> pass->lane_bits;
    u32 low_cell = cell(digit_step), high_cell = cell(2 * digit_step);
#define CELL(first, d) (lane.tile + ((first) ^ (d & 1 ? low_cell : 0) ^ (d & 2 ? high_cell : 0)))
#define INPUT(d) base_load(lane.input + slot_offset(pass, pass->input, slot | d << stages_left))

    // An element that is only sometimes set would hold its registers for the whole kernel.
    base x[4];
    x[1] = base_zero();
    if (!HAS_MATRIX_ROUND && round.twiddles == TWIDDLE_NONE) {
        // Only a transform's first round has no twiddles, and its inputs are reduced.
        EACH_DIGIT(d) x[d] = INPUT(d);
    } else {
        GLOBAL const base_chunk *row = twiddle_row(round, lane, slot, radix);
        // One twiddle is asked for first, so that it arrives while the values do.
        base_factor early_twiddle = twiddle(row, radix - 1);
        u32 stages_done = pass->stages - stages_left - radix_bits;
        if (!HAS_MATRIX_ROUND && stages_done == 0) {
            EACH_DIGIT(d) x[d] = INPUT(d);
        } else {
            EACH_DIGIT(d) x[d] = tile_load(CELL(cell(place), d));
        }
#if HAS_MATRIX_ROUND
        if (stages_done == MATRIX_STAGES) {
            EACH_DIGIT(d) x[d] = with_overflows(x[d], CELL(cell(place), d));
        }
#endif
        // Not x[radix - 1]: one index that is not a constant moves all of x from registers to memory.
        if (is_radix_4) {
            x[3] = times_factor(x[3], early_twiddle);
            x[1] = times_factor(x[1], twiddle(row, 1));
        } else if (radix == 2) {
            x[1] = times_factor(x[1], early_twiddle);
        }
        // Between the products, this branch keeps the compiler from starting more than fit in registers.
        x[0] = round.twiddles == TWIDDLE_ALL ? times_factor(x[0], twiddle(row, 0)) : tighten(x[0]);
        if (is_radix_4) x[2] = times_factor(x[2], twiddle(row, 2));
    }

    if (radix == 2) dft2(x);
#if HAS_RADIX_4
    if (is_radix_4) {
        dft4_first_stage(x);
        x[3] = times_fourth_root(x[3]);
        dft4_last_stage(x);
    }
#endif
    // The kernel is compiled for the smaller fourth root of unity. With the other, two outputs change places.
    u32 swap = pass->larger_fourth_root;
#define OUTPUT_DIGIT(d) (d < 2 ? d : d ^ swap)

    if (stages_left > 0) {
        if (swap) high_cell ^= low_cell;
        EACH_DIGIT(d) tile_store(CELL(cell(place), d), x[d]);
        return;
    }
    if (pass->has_output_factors) {
        // The values take turns in x[1], which keeps this rare path short.
        NO_UNROLL for (u32 d = 1; d < radix; d++) {
            u32 natural_digit = slot_distance(1, radix_bits, OUTPUT_DIGIT(d));
            x[1] = times_factor(x[1], twiddle(lane.tables + pass->output_factors, natural_digit));
            if (is_radix_4) {
                base done = x[1];
                x[1] = x[2], x[2] = x[3], x[3] = done;
            }
        }
    }
    if (pass->is_last) {
        EACH_DIGIT(d) x[d] = settle(x[d]);
    }
    EACH_DIGIT(d) base_store(lane.output + slot_offset(pass, pass->output, slot | OUTPUT_DIGIT(d)), x[d]);
}

// Contiguous instances gain nothing from being neighbours, but distant ones share their twiddles.
// So lanes are columns while there are enough, and spread evenly over the rest.
INLINE u64 instance_number(const Pass *pass, u32 place) {
    u32 column_bits = pass->log_length - pass->stages, lane_bits = pass->lane_bits;
    u32 lane_number = place & ((1u << lane_bits) - 1);
    bool is_spread = pass->low_bits == 0 && !pass->mirrored && !pass->row_major && column_bits > 0;
    if (!is_spread) return (GROUP_ID << lane_bits) + lane_number;
    u64 first_group = GROUP_ID >> column_bits << column_bits;
    u64 distance = min(GROUP_COUNT - first_group, (u64)1 << column_bits);
    return (first_group << lane_bits) + lane_number * distance + (GROUP_ID - first_group);
}

// A warp's load takes as long as it has cache lines, and after the first mirrored pass each lane has its
// own line of twiddles. So where all four warps have work, they share out the lanes beyond four.
INLINE u32 first_butterfly(const Pass *pass) {
    if (GROUP_SIZE != 4 * 32) return THREAD_ID;
    bool shares_lanes = pass->mirrored && pass->low_bits > 0 && pass->lane_bits > 2 && pass->stages + pass->lane_bits > 8;
    u32 turn = shares_lanes ? min(pass->lane_bits - 2, 2u) : 0, quad = THREAD_ID / 4;
    return (quad << turn | quad >> (5 - turn)) % 32 * 4 + THREAD_ID % 4;
}

KERNEL void ntt_wide(VIEW(const base, input), VIEW(base, output), VIEW(const base_chunk, tables), Pass pass) {
    OPEN(input);
    OPEN(output);
    OPEN(tables);
    LOCAL_MEMORY(u8, tile);

    u32 stages_left = pass.stages;
#if HAS_MATRIX_ROUND
    Lane rows = lane_of(&pass, instance_number(&pass, QUAD), input, output, tables, tile);
    // Whole warps multiply, so an idle lane reads the first instance. Its results are never used.
    if (rows.is_idle) rows.input = input;
    matrix_round(&pass, rows);
    stages_left -= MATRIX_STAGES;
#endif
    u32 first = first_butterfly(&pass);
    Lane lane = lane_of(&pass, instance_number(&pass, first), input, output, tables, tile);
    NO_UNROLL for (u32 r = HAS_MATRIX_ROUND; r < pass.round_count; r++) {
        Round round = pass.rounds[r];
        stages_left -= round.radix_bits;
        if (r > 0) BARRIER();
        u32 butterflies = (lane.is_idle ? 0u : 1u) << (pass.stages + pass.lane_bits - round.radix_bits);
        if (HAS_RADIX_4 && round.radix_bits == 2) {
            NO_UNROLL for (u32 b = first; b < butterflies; b += GROUP_SIZE) {
                butterfly(&pass, round, lane, b, stages_left, true);
            }
        } else {
            NO_UNROLL for (u32 b = first; b < butterflies; b += GROUP_SIZE) {
                butterfly(&pass, round, lane, b, stages_left, false);
            }
        }
    }
}
