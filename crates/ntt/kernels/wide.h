// One pass of a transform over a prime of several words. Every parameter of the pass is read at run
// time, so a field needs only this one kernel.
//
// A group holds a tile of 2^lane_bits instances, its *lanes*, and a thread stays in one lane. Slots
// are counted as positions, even in a mirrored pass. An element's *place* in the tile is its slot
// followed by its lane. The first round reads global memory and the last one writes it.
//
// src/wide/butterfly.rs generates the arithmetic, and says how far values may exceed the modulus.

// What a thread needs in every round. The first three are those of slot 0.
typedef struct {
    GLOBAL const base *input;
    GLOBAL base *output;
    u64 position;
    // The position bits below the slot.
    u32 low_bits;
    GLOBAL const base_chunk *tables;
    LOCAL u8 *tile;
} Lane;

// The byte at which a place's first chunk is. Eight threads that access local memory together differ
// in three of a place's lowest five bits, and this sends them to eight different banks.
// It is linear: cell(a ^ b) = cell(a) ^ cell(b).
INLINE u32 cell(u32 place) { return (place * BASE_ALIGNMENT) ^ (place * (BASE_ALIGNMENT / 4) & 7 * BASE_ALIGNMENT); }

INLINE base tile_load(LOCAL const u8 *from) {
    base x;
    UNROLL for (int i = 0; i < BASE_CHUNKS; i++) {
        base_chunk chunk = ((LOCAL const base_chunk *)from)[i * TILE_LENGTH];
        BASE_SET_CHUNK(x, i, chunk);
    }
    return x;
}

INLINE void tile_store(LOCAL u8 *to, base x) {
    UNROLL for (int i = 0; i < BASE_CHUNKS; i++) ((LOCAL base_chunk *)to)[i * TILE_LENGTH] = BASE_GET_CHUNK(x, i);
}

FUNCTION base_factor twiddle(GLOBAL const base_chunk *row, u32 digit) {
    GLOBAL const base_chunk *entry = row + chunk_in_row(digit, 0);
    base_factor factor;
    UNROLL for (int i = 0; i < FACTOR_CHUNKS; i++) {
        base_chunk chunk = LOAD_CONSTANT(entry + chunk_in_row(0, i));
        BASE_SET_CHUNK(factor.part[i / BASE_CHUNKS], i % BASE_CHUNKS, chunk);
    }
    return factor;
}

INLINE u64 slot_offset(const Pass *pass, Side side, u32 slot) {
    return slot_distance(side.reversed ^ pass->mirrored, pass->stages, slot) * side.slot_stride;
}

// Butterfly `number` of a round that leaves `stages_left` stages. `is_radix_4` is a constant, which
// gives the usual case straight-line code.
FUNCTION void butterfly(const Pass *pass, Round round, Lane lane, u32 number, u32 stages_left, bool is_radix_4) {
    u32 radix_bits = is_radix_4 ? 2 : min(round.radix_bits, 1u);
    u32 radix = 1u << radix_bits;
#define EACH_DIGIT(d) UNROLL for (u32 d = 0; d < (HAS_RADIX_4 ? 4 : 2); d++) if (d < radix && (d < 2 || is_radix_4))

    u32 digit_step = 1u << (pass->lane_bits + stages_left);
    u32 place = (number & -digit_step) << radix_bits | (number & (digit_step - 1));
    u32 slot = place >> pass->lane_bits;
    u32 low_cell = cell(digit_step), high_cell = cell(2 * digit_step);
#define CELL(first, d) (lane.tile + ((first) ^ (d & 1 ? low_cell : 0) ^ (d & 2 ? high_cell : 0)))
#define INPUT(d) base_load(lane.input + slot_offset(pass, pass->input, slot | d << stages_left))

    // An element that is only sometimes set would hold its registers for the whole kernel.
    base x[4];
    x[1] = base_zero();
    if (round.twiddles == TWIDDLE_NONE) {
        // Only a transform's first round has no twiddles, and its inputs are reduced.
        EACH_DIGIT(d) x[d] = INPUT(d);
    } else {
        GLOBAL const base_chunk *row = lane.tables + round.table;
        row += row_start(table_row(round, lane.position | (u64)slot << lane.low_bits), radix - (round.twiddles != TWIDDLE_ALL));
        // One twiddle is asked for first, so that it arrives while the values do.
        base_factor early_twiddle = twiddle(row, radix - 1);
        if (stages_left + radix_bits == pass->stages) {
            EACH_DIGIT(d) x[d] = INPUT(d);
        } else {
            EACH_DIGIT(d) x[d] = tile_load(CELL(cell(place), d));
        }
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

KERNEL void ntt_wide(VIEW(const base, input), VIEW(base, output), VIEW(const base_chunk, tables), Pass pass) {
    OPEN(input);
    OPEN(output);
    OPEN(tables);
    LOCAL_MEMORY(u8, tile);

    // Contiguous instances gain nothing from being neighbours, but distant ones share their twiddles.
    bool spread = pass.low_bits == 0 && !pass.mirrored && !pass.row_major && pass.log_length > pass.stages;
    u32 lane_number = THREAD_ID & ((1u << pass.lane_bits) - 1);
    u64 number = spread ? lane_number * GROUP_COUNT + GROUP_ID : (GROUP_ID << pass.lane_bits) + lane_number;
    Instance instance = instance_of(pass, number, pass.row_major, 0);

    Lane lane;
    lane.input = input + instance_offset(pass.input, pass.input.reversed, pass.log_length, instance);
    lane.output = output + instance_offset(pass.output, pass.output.reversed, pass.log_length, instance);
    lane.position = pass.mirrored ? reverse64(instance.address) >> 1 >> (63 - pass.log_length) : instance.address;
    lane.low_bits = pass.mirrored ? pass.log_length - pass.stages - pass.low_bits : pass.low_bits;
    lane.tables = tables;
    lane.tile = tile;
    // A thread beyond the last instance has no butterflies, but still comes to the barriers.
    bool is_idle = number >= pass.instances;

    u32 stages_left = pass.stages;
    NO_UNROLL for (u32 r = 0; r < pass.round_count; r++) {
        Round round = pass.rounds[r];
        stages_left -= round.radix_bits;
        if (r > 0) BARRIER();
        u32 butterflies = (is_idle ? 0u : 1u) << (pass.stages + pass.lane_bits - round.radix_bits);
        if (HAS_RADIX_4 && round.radix_bits == 2) {
            NO_UNROLL for (u32 b = THREAD_ID; b < butterflies; b += GROUP_SIZE) {
                butterfly(&pass, round, lane, b, stages_left, true);
            }
        } else {
            NO_UNROLL for (u32 b = THREAD_ID; b < butterflies; b += GROUP_SIZE) {
                butterfly(&pass, round, lane, b, stages_left, false);
            }
        }
    }
}
