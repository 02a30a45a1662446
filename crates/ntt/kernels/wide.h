// One pass of a transform over a prime of several words. Every parameter of the pass is read at run
// time, so a field needs only this one kernel.
//
// A group holds a tile of 2^lane_bits instances, its *lanes*. An element's *place* in the tile is
// its slot, counted as a position even in a mirrored pass, followed by its lane. A thread stays in
// one lane. The first round reads global memory and the last one writes it.
//
// src/wide/butterfly.rs generates the arithmetic, and says how far values may exceed the modulus.

// What a thread needs to know in every round.
typedef struct {
    GLOBAL const base *input;
    GLOBAL base *output;
    GLOBAL const base_chunk *tables;
    LOCAL base_chunk *tile;
    u64 address;
} Lane;

// Eight threads that access local memory together differ in three of a place's lowest five bits.
// This sends them to eight different banks. It is linear: cell(a ^ b) = cell(a) ^ cell(b).
INLINE u32 cell(u32 place) { return place ^ (place >> 3 & 3) ^ (place >> 2 & 6); }

INLINE base tile_load(LOCAL const base_chunk *from) {
    base x;
    UNROLL for (int i = 0; i < BASE_CHUNKS; i++) {
        base_chunk chunk = from[i * TILE_LENGTH];
        BASE_SET_CHUNK(x, i, chunk);
    }
    return x;
}

INLINE void tile_store(LOCAL base_chunk *to, base x) {
    UNROLL for (int i = 0; i < BASE_CHUNKS; i++) to[i * TILE_LENGTH] = BASE_GET_CHUNK(x, i);
}

// `x` times entry `digit` of a row.
FUNCTION base twiddled(base x, GLOBAL const base_chunk *row, u32 digit) {
    base factor[FACTOR_PARTS];
    UNROLL for (int i = 0; i < FACTOR_CHUNKS; i++) {
        base_chunk chunk = LOAD_CONSTANT(row + chunk_in_row(digit, i));
        BASE_SET_CHUNK(factor[i / BASE_CHUNKS], i % BASE_CHUNKS, chunk);
    }
    return times_factor(x, factor);
}

// Rows are stored in the order of positions, so that neighbouring threads read neighbouring rows.
INLINE GLOBAL const base_chunk *twiddle_row(const Pass *pass, Round round, Lane lane, u32 slot) {
    u64 address = lane.address | (u64)slot_distance(pass->mirrored, pass->stages, slot) << pass->low_bits;
    u32 row = table_row(round, address);
    if (pass->mirrored) row = mul_hi32(reverse32(row), (round.low_mask | round.high_mask) + 1);
    return lane.tables + round.table + row_start(row, round.radix_bits);
}

INLINE u64 slot_offset(const Pass *pass, Side side, u32 slot) {
    return slot_distance(side.reversed ^ pass->mirrored, pass->stages, slot) * side.slot_stride;
}

// Butterfly `number` of a round that leaves `stages_left` stages. `is_radix_4` is a constant,
// which gives the usual case straight-line code.
FUNCTION void butterfly(const Pass *pass, Round round, Lane lane, u32 number, u32 stages_left, bool is_radix_4) {
    u32 radix_bits = is_radix_4 ? 2 : min(round.radix_bits, 1u);
    u32 radix = 1u << radix_bits;
    u32 digit_shift = pass->lane_bits + stages_left;
    u32 place = (number >> digit_shift << (digit_shift + radix_bits)) | (number & ((1u << digit_shift) - 1));
    u32 slot = place >> pass->lane_bits;
#define EACH_DIGIT(d) UNROLL for (u32 d = 0; d < (HAS_RADIX_4 ? 4 : 2); d++) if (d < radix && (d < 2 || is_radix_4))

    base x[4];
    x[1] = base_zero();
    if (stages_left + radix_bits == pass->stages) {
        EACH_DIGIT(d) x[d] = base_load(lane.input + slot_offset(pass, pass->input, slot | d << stages_left));
    } else {
        EACH_DIGIT(d) x[d] = tile_load(lane.tile + (cell(place) ^ cell(d << digit_shift)));
    }

    // Only a transform's first round has no twiddles, and its inputs are reduced.
    if (round.twiddles != TWIDDLE_NONE) {
        GLOBAL const base_chunk *row = twiddle_row(pass, round, lane, slot);
        x[0] = round.twiddles == TWIDDLE_ALL ? twiddled(x[0], row, 0) : settle(x[0]);
        EACH_DIGIT(d) if (d > 0) x[d] = twiddled(x[d], row, d);
    }

    if (radix == 2) dft2(x);
#if HAS_RADIX_4
    if (is_radix_4) {
        dft4_first_stage(x);
        x[3] = times_fourth_root(x[3]);
        dft4_last_stage(x);
    }
#endif
    // The kernel is compiled for one fourth root of unity. With the other, two outputs change places.
#define OUTPUT_DIGIT(d) (d < 2 ? d : d ^ pass->larger_fourth_root)

    if (stages_left > 0) {
        EACH_DIGIT(d) tile_store(lane.tile + (cell(place) ^ cell(OUTPUT_DIGIT(d) << digit_shift)), x[d]);
        return;
    }
    if (pass->has_output_factors) {
        GLOBAL const base_chunk *row = lane.tables + pass->output_factors;
        EACH_DIGIT(d) if (d > 0) x[d] = twiddled(x[d], row, slot_distance(1, radix_bits, OUTPUT_DIGIT(d)));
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
    LOCAL_MEMORY(base_chunk, tile);

    // Contiguous instances gain nothing from being neighbours, but distant ones share their twiddles.
    bool spread = pass.low_bits == 0 && !pass.mirrored && !pass.row_major && pass.log_length > pass.stages;
    u32 lane_number = THREAD_ID & ((1u << pass.lane_bits) - 1);
    u64 number = spread ? lane_number * GROUP_COUNT + GROUP_ID : (GROUP_ID << pass.lane_bits) + lane_number;
    Instance instance = instance_of(pass, number, pass.row_major, 0);

    Lane lane;
    lane.input = input + instance_offset(pass.input, pass.input.reversed, pass.log_length, instance);
    lane.output = output + instance_offset(pass.output, pass.output.reversed, pass.log_length, instance);
    lane.tables = tables;
    lane.tile = tile;
    lane.address = instance.address;
    u32 places = number < pass.instances ? 1u << (pass.stages + pass.lane_bits) : 0;

    u32 stages_left = pass.stages;
    NO_UNROLL for (u32 r = 0; r < pass.round_count; r++) {
        Round round = pass.rounds[r];
        stages_left -= round.radix_bits;
        if (r > 0) BARRIER();
        NO_UNROLL for (u32 b = THREAD_ID; b < places >> round.radix_bits; b += GROUP_SIZE) {
            if (HAS_RADIX_4 && round.radix_bits == 2) butterfly(&pass, round, lane, b, stages_left, true);
            else butterfly(&pass, round, lane, b, stages_left, false);
        }
    }
}
