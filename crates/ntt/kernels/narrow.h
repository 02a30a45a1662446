// One pass over a field whose values fit a machine word, or two in one launch.
//
// A group holds a tile of 2^lane_bits instances (its *lanes*) of 2^stages slots, and each thread
// ELEMENTS of those values. The pass goes in *steps*. In each, a thread holds other values: those of
// whole butterflies if the step does a round, or those that make a load or a store contiguous.
// Between steps they move through local memory, where each value has one *cell* throughout.
// The steps of a second pass are numbered on from the first's.
//
// src/narrow/tile.rs decides who holds what, and src/narrow/source.rs prints it: a value's lane is
// thread_lane(step, thread) + register_lane(step, i), and likewise its slot, its cell, and its
// *distance* in slot strides from slot 0 of the input or the output.
// The field's own file gives `word`, an unreduced `lazy`, and the arithmetic on them.

// What one group does. WORK_n makes constants of all that is known of pass n.
typedef struct {
    Pass pass;
    u64 group;
    u32 number, first_step, last_step;
    // The lane bits that are address bits below the slot's.
    u32 low_lane_bits;
    u32 last_group_is_partial, lanes_are_columns, has_padding_columns;
    // Hints to the cache: that the rest of each input line will be wanted, and what will not be used again.
    u32 prefetches_lines, streams_input, streams_output;
} Work;

#define FOR_REGISTERS(i) UNROLL for (u32 i = 0; i < ELEMENTS; i++)
// Over all registers, with a `continue`, the loop is too long for sm_100's compiler to unroll, and its arrays spill.
#define FOR_BUTTERFLIES(first, radix_bits) UNROLL for (u32 first = 0; first < ELEMENTS; first += 1u << (radix_bits))

INLINE void read_row(word* entries, GLOBAL const u32x4* row, u32 radix_bits) {
    UNROLL for (u32 chunk = 0; chunk < (ELEMENTS + CHUNK_WORDS - 1) / CHUNK_WORDS; chunk++) {
        if (chunk * CHUNK_WORDS < 1u << radix_bits) {
            unpack_chunk(entries + chunk * CHUNK_WORDS, LOAD_CONSTANT(row + chunk * INTERLEAVED_ROWS));
        }
    }
}

INLINE u64 first_instance(Work work) { return work.group << work.pass.lane_bits; }

INLINE u32 lane_at(u32 step, u32 i) { return thread_lane(step, THREAD_ID) + register_lane(step, i); }

INLINE Instance instance_at(Work work, u32 step, u32 i) {
    u32 lane = lane_at(step, i);
    if (ROW_MAJOR | work.last_group_is_partial) {
        return instance_of(work.pass, first_instance(work) + lane, ROW_MAJOR);
    }
    // The group is within one column. What all its threads share takes none of their registers.
    Instance instance = instance_of(work.pass, first_instance(work), 0);
    u32 rest = lane >> LOG_DEGREE, low = rest % (1u << work.low_lane_bits);
    instance.coefficient += lane % (1u << LOG_DEGREE);
    instance.address |= (rest - low) << work.pass.stages | low;
    return instance;
}

INLINE u32 prime_number(Work work, u32 step, u32 i) {
    return SEVERAL_PRIMES ? (u32)((instance_at(work, step, i).column + work.pass.first_prime) % work.pass.primes) : 0;
}

INLINE GLOBAL const u32x4* tables_at(GLOBAL const u32x4* tables, Work work, u32 step, u32 i) {
    return tables + prime_number(work, step, i) * work.pass.prime_stride;
}

#ifdef CONSTANT_CHUNKS
#define FIND_PRIME(step, i) \
    GLOBAL const u32x4* constants = tables + CONSTANT_CHUNKS * prime_number(work, step, i); \
    Prime prime = read_prime(constants)
#else
#define FIND_PRIME(step, i)
#endif

INLINE bool is_present(Work work, u32 step, u32 i) {
    u32 lanes = (u32)min(work.pass.instances - first_instance(work), (u64)1 << work.pass.lane_bits);
    bool is_past_the_end = work.last_group_is_partial ? lane_at(step, i) >= lanes : false;
    bool is_padding = work.has_padding_columns ? instance_at(work, step, i).column >= work.pass.columns : false;
    return !is_past_the_end && !is_padding && !lacks_coefficient(instance_at(work, step, i));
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
INLINE void locate(GLOBAL word** places, GLOBAL word* data, Work work, bool is_output) {
    Side side = is_output ? work.pass.output : work.pass.input;
    u32 step = is_output ? work.last_step : work.first_step, end = 2 * work.number + is_output;
    FOR_REGISTERS(i) {
        u32 earlier = i & (i - 1), lanes = register_lane(step, i - earlier);
        if (i != 0 && lanes == 0) {
            places[i] = advanced(places[earlier], register_distance(end, i - earlier) * side.slot_stride);
        } else if (work.lanes_are_columns != 0 && i != 0 && lanes >> LOG_DEGREE != 0) {
            places[i] = advanced(places[earlier], (lanes >> LOG_DEGREE) * side.column_stride);
        } else {
            u32 distance = thread_distance(end, THREAD_ID) + register_distance(end, i);
            u64 first = instance_offset(side, side.reversed, work.pass.log_length, instance_at(work, step, i));
            places[i] = data + (first + distance * side.slot_stride);
        }
    }
}

#define LOAD_PTX(options) \
    asm volatile("ld.global" options "." WORD_PTX_TYPE " %0, [%1];" : "=" WORD_PTX_CONSTRAINT(x) : "l"(place))
#define STORE_PTX(options) \
    asm volatile("st.global" options "." WORD_PTX_TYPE " [%0], %1;" : : "l"(place), WORD_PTX_CONSTRAINT(x))

INLINE word load_word(GLOBAL const word* place, Work work) {
#if HAS_PTX
    word x;
    if (work.streams_input && work.prefetches_lines) LOAD_PTX(".cs.L2::128B");
    else if (work.streams_input) LOAD_PTX(".cs");
    else if (work.prefetches_lines) LOAD_PTX(".L2::128B");
    else LOAD_PTX("");
    return x;
#else
    return *place;
#endif
}

INLINE void store_word(GLOBAL word* place, word x, Work work) {
#if HAS_PTX
    if (work.streams_output) STORE_PTX(".cs");
    else STORE_PTX("");
#else
    *place = x;
#endif
}

INLINE void load(word* x, GLOBAL const word* input, Work work) {
    GLOBAL word* places[ELEMENTS];
    locate(places, (GLOBAL word*)input, work, false);
    FOR_REGISTERS(i) x[i] = is_present(work, work.first_step, i) ? load_word(places[i], work) : 0;
}

INLINE void store(const word* x, GLOBAL word* output, GLOBAL const u32x4* tables, Work work) {
    GLOBAL word* places[ELEMENTS];
    locate(places, output, work, true);
    FOR_REGISTERS(i) {
        FIND_PRIME(work.last_step, i);
        if (is_present(work, work.last_step, i)) store_word(places[i], work.pass.is_last ? reduced(x[i]) : x[i], work);
    }
}

INLINE LOCAL word* first_cell(LOCAL word* tile, u32 step) {
    u32 cell = thread_cell(step, THREAD_ID);
#if HAS_PTX
    // Seen as a sum, it would be merged with each register's constant and recomputed for every access.
    asm("" : "+r"(cell));
#endif
    return tile + cell;
}

// A thread overwrites only the cells that it read itself, so an exchange needs just one barrier.
INLINE void put(const word* x, LOCAL word* tile, u32 step) {
    LOCAL word* held = first_cell(tile, step);
    FOR_REGISTERS(i) held[register_cell(step, i)] = x[i];
}

INLINE void take(word* x, LOCAL word* tile, u32 step, bool within_warp) {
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
INLINE void fetch_factors(
    word* factors, GLOBAL const u32x4* tables, Work work, Round round, u32 step, u32 radix_bits, u32 row_slots) {
    FOR_BUTTERFLIES(first, radix_bits) {
        u32 slot = thread_slot(step, THREAD_ID) + (register_slot(step, first) & row_slots);
        u32 address = (u32)instance_at(work, step, first).address | (u32)((u64)slot << work.pass.low_bits);
        GLOBAL const u32x4* table = tables_at(tables, work, step, first) + round.table;
        read_row(factors + first, table + row_start(1u << radix_bits, table_row(round, address)), radix_bits);
    }
}

INLINE void do_round(
    word* x, const word* factors, GLOBAL const u32x4* tables, Work work, u32 step, u32 radix_bits, u32 twiddles) {
    u32 radix = 1u << radix_bits;
    FOR_BUTTERFLIES(first, radix_bits) {
#ifdef IS_INVERSE
        circle_round(x + first, factors + first, radix_bits, twiddles == TWIDDLE_ALL);
#else
        FIND_PRIME(step, first);
        lazy values[ELEMENTS];
        FOR_REGISTERS(digit) {
            if (digit >= radix) continue;
            // Only the very first round has no twiddles, and it alone reads the caller's values.
            if (twiddles == TWIDDLE_NONE) values[digit] = lazy_input(x[first + digit]);
            else if (twiddles == TWIDDLE_ALL_BUT_FIRST && digit == 0) values[digit] = lazy_word(x[first]);
            else values[digit] = lazy_product(x[first + digit], factors[first + digit]);
        }
        dft(values, radix_bits);
        FOR_REGISTERS(digit) if (digit < radix) x[first + digit] = folded(values[digit], work.pass.all_ones);
#endif
    }
}

INLINE void shift_output(word* x, GLOBAL const u32x4* tables, Work work, u32 step, u32 radix_bits) {
    word factors[ELEMENTS + CHUNK_WORDS];
    FOR_REGISTERS(i) {
        FIND_PRIME(step, i);
        if (SEVERAL_PRIMES ? i % (1u << radix_bits) == 0 : i == 0) {
            read_row(factors, tables_at(tables, work, step, i) + work.pass.output_factors, radix_bits);
        }
        u32 output = 0;
        UNROLL for (u32 bit = 0; bit < radix_bits; bit++) output = 2 * output + (i >> bit & 1);
        if (output != 0) x[i] = word_product(x[i], factors[output]);
    }
}

// What STEPS_n is made of.
#define PUT(step) put(x, tile, step);
#define TAKE(step, within_warp) take(x, tile, step, within_warp);
#define FETCH(step, number, radix_bits, row_slots) \
    fetch_factors(factors, tables, work, work.pass.rounds[number], step, radix_bits, row_slots);
#define ROUND(step, radix_bits, twiddles) do_round(x, factors, tables, work, step, radix_bits, twiddles);
#define SHIFT_OUTPUT(step, radix_bits) shift_output(x, tables, work, step, radix_bits);

#define DO_PASS(number, arguments, group_number, source, is_kept) \
    Work work; \
    work.pass = arguments; \
    work.group = group_number; \
    WORK_##number \
    word x[ELEMENTS], factors[ELEMENTS + CHUNK_WORDS]; \
    load(x, source, work); \
    STEPS_##number \
    if (is_kept) store(x, output, tables, work)

#if PASSES == 1

KERNEL void narrow_pass(VIEW(const word, input), VIEW(word, output), VIEW(const u32x4, tables), Pass pass) {
    OPEN(input);
    OPEN(output);
    OPEN(tables);
    LOCAL_MEMORY(word, tile);
    DO_PASS(0, pass, GROUP_ID, input, true);
}

#else

KERNEL void narrow_passes(
    VIEW(const word, input), VIEW(word, output), VIEW(const u32x4, tables), Pass first, Pass second,
    VIEW(u32, counters), Joint joint) {
    OPEN(input);
    OPEN(output);
    OPEN(tables);
    OPEN(counters);
    LOCAL_MEMORY(word, tile);
    LOCAL u32* was_left = (LOCAL u32*)(tile + CELLS);
#if IS_FOR_LEFT_TILES
#ifdef PAPILIO_STARTS_EARLY
    asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
    // A group looks at as many marks as it has threads, and nearly always finds none.
    GLOBAL u32* marks = counters + joint.tiles;
    u32 start = (u32)GROUP_ID * GROUP_SIZE, end = min(start + GROUP_SIZE, joint.tiles);
    if (THREAD_ID == 0) *was_left = 0;
    BARRIER();
    if (start + THREAD_ID < end && marks[start + THREAD_ID] != 0) *was_left = 1;
    BARRIER();
    if (*was_left == 0) return;
    NO_UNROLL for (u32 left = start; left < end; left++) {
        if (marks[left] == 0) continue;
        DO_PASS(1, second, group_of(joint.second, left), output, true);
        BARRIER();
        if (THREAD_ID == 0) marks[left] = 0, count_second(counters, joint, left);
    }
#else
    Turn turn = turn_of(joint, turn_number(counters, joint, was_left));
    if (turn.is_second) {
        await_chunk(counters, joint, turn.tile, was_left);
        // A left tile may be skipped, or computed from unfinished input and dropped. Each is 3% quicker for one size of word.
        bool skips = !TAKES_TICKETS && sizeof(word) == 4, drops = !TAKES_TICKETS && !skips;
        if (skips && *was_left) return;
        DO_PASS(1, second, group_of(joint.second, turn.tile), output, !drops || *was_left == 0);
    } else {
        DO_PASS(0, first, group_of(joint.first, turn.tile), input, true);
        announce(counters, joint, turn.tile);
    }
#endif
}

#endif
