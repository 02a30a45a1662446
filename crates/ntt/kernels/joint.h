// Two passes in one launch. src/tiled/joint.rs has the terms, and the same structs.
//
// A group of the second pass waits only for groups with lower numbers. NVIDIA's GPUs start groups
// in order, so those are running or done.

// A tile's number has the group number's bits, with two adjacent runs of them exchanged.
typedef struct {
    u32 start, lower_bits, upper_bits;
} Numbering;

typedef struct {
    u32 tiles, lead, chunk_bits;
    Numbering first, second;
} Joint;

typedef struct {
    bool is_second;
    u32 tile;
} Turn;

// The first pass gets its lead, then the two take turns, then the second catches up.
INLINE Turn turn_of(Joint joint) {
    u32 number = (u32)GROUP_ID, since_lead = number - joint.lead;
    Turn turn = {false, number};
    if (number >= 2 * joint.tiles - joint.lead) {
        turn.is_second = true;
        turn.tile = number - joint.tiles;
    } else if (number >= joint.lead) {
        turn.is_second = since_lead % 2 == 0;
        turn.tile = since_lead / 2 + (turn.is_second ? 0 : joint.lead);
    }
    return turn;
}

INLINE u32 group_of(Numbering numbering, u32 tile) {
    u32 both = tile >> numbering.start & ((1u << (numbering.lower_bits + numbering.upper_bits)) - 1);
    u32 exchanged = (both & ((1u << numbering.lower_bits) - 1)) << numbering.upper_bits | both >> numbering.lower_bits;
    return tile ^ (both ^ exchanged) << numbering.start;
}

// A chunk's counter counts its first tiles as they end, then its second tiles as they begin. The
// last of those wraps it round to 0, ready for the next launch.
INLINE u32 last_count(Joint joint) { return (2u << joint.chunk_bits) - 1; }

INLINE void announce(GLOBAL u32* counters, Joint joint, u32 tile) {
    BARRIER();
    if (THREAD_ID != 0) return;
    GLOBAL u32* counter = counters + (tile >> joint.chunk_bits);
    asm volatile("red.release.gpu.global.inc.u32 [%0], %1;" : : "l"(counter), "r"(last_count(joint)) : "memory");
}

INLINE void await_chunk(GLOBAL u32* counters, Joint joint, u32 tile) {
    if (THREAD_ID == 0) {
        GLOBAL u32* counter = counters + (tile >> joint.chunk_bits);
        u32 count;
        do {
            asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
        } while (count >> joint.chunk_bits == 0);
        asm volatile("red.relaxed.gpu.global.inc.u32 [%0], %1;" : : "l"(counter), "r"(last_count(joint)) : "memory");
    }
    BARRIER();
}
