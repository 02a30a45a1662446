// One pass over a field whose values fit a machine word.
//
// A group holds a tile of 2^LANE_BITS instances (its *lanes*) of 2^STAGES slots, and each thread
// ELEMENTS of those values. The pass goes in *steps*. In each, a thread holds other values: those of
// whole butterflies if the step does a round, or those that make a load or a store contiguous.
// Between steps they move through local memory, where each value has one *cell* throughout.
//
// src/narrow/tile.rs decides who holds what, and src/narrow/source.rs prints it: a value's lane is
// thread_lane(step, thread) + register_lane(step, i), and likewise its slot, its cell, and its
// *distance* in slot strides from slot 0 of the input or the output.
// The field's own file gives `word`, an unreduced `lazy`, and the arithmetic on them.

#define FOR_REGISTERS(i) UNROLL for (u32 i = 0; i < ELEMENTS; i++)

// Table rows are cut into chunks of 16 bytes, and 32 rows are interleaved chunk by chunk. So threads
// with adjacent rows read adjacent chunks, and the chunks of one row are at constant distances.
#define CHUNK_WORDS (16 / (u32)sizeof(word))
#define INTERLEAVED_ROWS 32

INLINE GLOBAL const u32x4* row_start(GLOBAL const u32x4* table, u32 radix_bits, u32 row) {
    u32 chunks = ((1u << radix_bits) + CHUNK_WORDS - 1) / CHUNK_WORDS;
    u32 within = row % INTERLEAVED_ROWS;
    return table + ((row - within) * chunks + within);
}

INLINE void read_row(word* entries, GLOBAL const u32x4* row, u32 radix_bits) {
    UNROLL for (u32 chunk = 0; chunk < (ELEMENTS + CHUNK_WORDS - 1) / CHUNK_WORDS; chunk++) {
        if (chunk * CHUNK_WORDS < 1u << radix_bits) {
            unpack_chunk(entries + chunk * CHUNK_WORDS, LOAD_CONSTANT(row + chunk * INTERLEAVED_ROWS));
        }
    }
}

INLINE u64 first_instance(void) { return (u64)GROUP_ID << LANE_BITS; }

INLINE u32 lane_at(u32 step, u32 i) { return thread_lane(step, THREAD_ID) + register_lane(step, i); }

INLINE Instance instance_at(Pass pass, u32 step, u32 i) {
    u32 lane = lane_at(step, i);
    if (ROW_MAJOR | LAST_GROUP_IS_PARTIAL) return instance_of(pass, first_instance() + lane, ROW_MAJOR, LOG_DEGREE);
    // The group is within one column. What all its threads share takes none of their registers.
    Instance instance = instance_of(pass, first_instance(), 0, LOG_DEGREE);
    u32 rest = lane >> LOG_DEGREE, low = rest % (1u << LOW_LANE_BITS);
    instance.coefficient += lane % (1u << LOG_DEGREE);
    instance.address |= (rest - low) << STAGES | low;
    return instance;
}

INLINE bool is_present(Pass pass, u32 step, u32 i) {
    u32 lanes = (u32)min(pass.instances - first_instance(), (u64)1 << LANE_BITS);
    bool is_past_the_end = LAST_GROUP_IS_PARTIAL ? lane_at(step, i) >= lanes : false;
    bool is_padding = HAS_PADDING_COLUMNS ? instance_at(pass, step, i).column >= pass.columns : false;
    return !is_past_the_end && !is_padding;
}

// Left to itself, NVIDIA's compiler would rather work every address out afresh.
INLINE GLOBAL word* advanced(GLOBAL word* place, u64 words) {
#if HAS_PTX
    asm("add.u64 %0, %0, %1;" : "+l"(place) : "l"(words * sizeof(word)));
    return place;
#else
    return place + words;
#endif
}

// Where a thread's values are. Most are one addition from an earlier one.
INLINE void locate(GLOBAL word** places, GLOBAL word* data, Pass pass, bool is_output) {
    Side side = is_output ? pass.output : pass.input;
    u32 step = is_output ? LAST_STEP : 0;
    FOR_REGISTERS(i) {
        u32 earlier = i & (i - 1), lanes = register_lane(step, i - earlier);
        if (i != 0 && lanes == 0) {
            places[i] = advanced(places[earlier], register_distance(is_output, i - earlier) * side.slot_stride);
        } else if (LANES_ARE_COLUMNS != 0 && i != 0 && lanes >> LOG_DEGREE != 0) {
            places[i] = advanced(places[earlier], (lanes >> LOG_DEGREE) * side.column_stride);
        } else {
            u32 distance = thread_distance(is_output, THREAD_ID) + register_distance(is_output, i);
            u64 first = instance_offset(side, side.reversed, pass.log_length, instance_at(pass, step, i));
            places[i] = data + (first + distance * side.slot_stride);
        }
    }
}

// Where a group's runs are shorter than a cache line, its neighbour is about to want the rest.
#if PREFETCHES_LINES
#define PREFETCH ".L2::128B"
#else
#define PREFETCH ""
#endif

INLINE word load_word(GLOBAL const word* place) {
#if HAS_PTX
    word x;
    asm volatile("ld.global" PREFETCH "." WORD_PTX_TYPE " %0, [%1];" : "=" WORD_PTX_CONSTRAINT(x) : "l"(place));
    return x;
#else
    return *place;
#endif
}

INLINE void store_word(GLOBAL word* place, word x) {
#if HAS_PTX
    asm volatile("st.global." WORD_PTX_TYPE " [%0], %1;" : : "l"(place), WORD_PTX_CONSTRAINT(x));
#else
    *place = x;
#endif
}

INLINE void load(word* x, GLOBAL const word* input, Pass pass) {
    GLOBAL word* places[ELEMENTS];
    locate(places, (GLOBAL word*)input, pass, false);
    FOR_REGISTERS(i) x[i] = is_present(pass, 0, i) ? load_word(places[i]) : 0;
}

INLINE void store(const word* x, GLOBAL word* output, Pass pass) {
    GLOBAL word* places[ELEMENTS];
    locate(places, output, pass, true);
    FOR_REGISTERS(i) if (is_present(pass, LAST_STEP, i)) store_word(places[i], IS_LAST ? reduced(x[i]) : x[i]);
}

INLINE LOCAL word* first_cell(LOCAL word* tile, u32 step) {
    u32 cell = thread_cell(step, THREAD_ID);
#if HAS_PTX
    // Seen as a sum, it would be merged with each register's constant and recomputed for every access.
    asm("" : "+r"(cell));
#endif
    return tile + cell;
}

// A thread overwrites only the cells that it read itself, so one barrier is enough.
INLINE void exchange(word* x, LOCAL word* tile, u32 step, bool within_warp) {
    LOCAL word* held = first_cell(tile, step - 1);
    FOR_REGISTERS(i) held[register_cell(step - 1, i)] = x[i];
    if (within_warp) {
        WARP_BARRIER();
    } else {
        BARRIER();
    }
    LOCAL word* wanted = first_cell(tile, step);
    FOR_REGISTERS(i) x[i] = wanted[register_cell(step, i)];
}

// The registers of a butterfly are adjacent. A round of less than full radix has several butterflies,
// which share a row if they differ in none of the `row_slots`.
INLINE void do_round(
    word* x, GLOBAL const u32x4* tables, Pass pass, Round round, u32 step, u32 radix_bits, u32 twiddles, u32 row_slots) {
    u32 radix = 1u << radix_bits;
    FOR_REGISTERS(first) {
        if (first % radix != 0) continue;
        word factors[ELEMENTS + CHUNK_WORDS];
        if (twiddles != TWIDDLE_NONE) {
            u32 slot = thread_slot(step, THREAD_ID) + (register_slot(step, first) & row_slots);
            u32 address = (u32)instance_at(pass, step, first).address | (u32)((u64)slot << pass.low_bits);
            read_row(factors, row_start(tables + round.table, radix_bits, table_row(round, address)), radix_bits);
        }
        lazy values[ELEMENTS];
        FOR_REGISTERS(digit) {
            if (digit >= radix) continue;
            // Only the very first round has no twiddles, and it alone reads the caller's values.
            if (twiddles == TWIDDLE_NONE) values[digit] = lazy_input(x[first + digit]);
            else if (twiddles == TWIDDLE_ALL_BUT_FIRST && digit == 0) values[digit] = lazy_word(x[first]);
            else values[digit] = lazy_product(x[first + digit], factors[digit]);
        }
        dft(values, radix_bits);
        FOR_REGISTERS(digit) if (digit < radix) x[first + digit] = folded(values[digit], pass.all_ones);
    }
}

INLINE void shift_output(word* x, GLOBAL const u32x4* row, u32 radix_bits) {
    word factors[ELEMENTS + CHUNK_WORDS];
    read_row(factors, row, radix_bits);
    FOR_REGISTERS(i) {
        u32 output = 0;
        UNROLL for (u32 bit = 0; bit < radix_bits; bit++) output = 2 * output + (i >> bit & 1);
        if (output != 0) x[i] = word_product(x[i], factors[output]);
    }
}

#define EXCHANGE(step, within_warp) exchange(x, tile, step, within_warp);
#define ROUND(step, number, radix_bits, twiddles, row_slots) \
    do_round(x, tables, pass, pass.rounds[number], step, radix_bits, twiddles, row_slots);
#define SHIFT_OUTPUT(radix_bits) shift_output(x, tables + pass.output_factors, radix_bits);

KERNEL void narrow_pass(VIEW(const word, input), VIEW(word, output), VIEW(const u32x4, tables), Pass arguments) {
    OPEN(input);
    OPEN(output);
    OPEN(tables);
    LOCAL_MEMORY(word, tile);
    Pass pass = with_constants(arguments);
    word x[ELEMENTS];
    load(x, input, pass);
    STEPS
    store(x, output, pass);
}
