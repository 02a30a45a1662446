// Two passes in one launch. src/tiled/joint.rs has the terms, and the same structs.
//
// A turn of the second pass waits for earlier turns. NVIDIA's GPUs start groups in order, but do not
// promise it, so a launch has one of two ways to finish in any order:
//
// - With TAKES_TICKETS, groups get their turns as they start. That holds each up for a trip to the cache.
// - Otherwise a group's number is its turn. One that has waited too long *leaves* its tile as it is,
//   and the next launch does the tiles that were left. That costs the same at any size.
//
// There is a counter for each chunk and, from `joint.tiles` on, the next ticket or a mark for each
// tile that was left. All are 0 before and after.

// A tile's number has the group number's bits, with two adjacent runs of them exchanged.
typedef struct {
    u32 start, lower_bits, upper_bits;
} Numbering;

typedef struct {
    u32 tiles, lead, is_backwards, chunk_bits;
    Numbering first, second;
} Joint;

typedef struct {
    bool is_second;
    u32 tile;
} Turn;

INLINE u32 turn_number(GLOBAL u32* counters, Joint joint, LOCAL u32* word) {
    u32 last = 2 * joint.tiles - 1;
    if (!TAKES_TICKETS) return joint.is_backwards ? last - (u32)GROUP_ID : (u32)GROUP_ID;
    u32 ticket;
    if (THREAD_ID == 0) {
        asm volatile("atom.relaxed.gpu.global.inc.u32 %0, [%1], %2;" : "=r"(ticket) : "l"(counters + joint.tiles), "r"(last));
        *word = ticket;
    }
    BARRIER();
    ticket = *word;
    BARRIER();
    return ticket;
}

// The first pass gets its lead, then the two take turns, then the second catches up.
INLINE Turn turn_of(Joint joint, u32 number) {
    u32 since_lead = number - joint.lead;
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

INLINE void count_second(GLOBAL u32* counters, Joint joint, u32 tile) {
    GLOBAL u32* counter = counters + (tile >> joint.chunk_bits);
    asm volatile("red.relaxed.gpu.global.inc.u32 [%0], %1;" : : "l"(counter), "r"(last_count(joint)) : "memory");
}

// A millisecond or two, which is hundreds of times what a tile takes.
#define PATIENT_POLLS 4096

// Waits for the first pass to finish the chunk. Without tickets, `was_left` then says whether it gave up.
INLINE void await_chunk(GLOBAL u32* counters, Joint joint, u32 tile, LOCAL u32* was_left) {
    if (THREAD_ID == 0) {
        GLOBAL u32* counter = counters + (tile >> joint.chunk_bits);
        u32 count, polls = 0;
        NO_UNROLL do {
            asm volatile("ld.acquire.gpu.global.u32 %0, [%1];" : "=r"(count) : "l"(counter) : "memory");
        } while (count >> joint.chunk_bits == 0 && (TAKES_TICKETS || ++polls < PATIENT_POLLS));
        bool is_late = count >> joint.chunk_bits == 0;
        if (is_late) counters[joint.tiles + tile] = 1;
        else count_second(counters, joint, tile);
        if (!TAKES_TICKETS) *was_left = is_late;
    }
    BARRIER();
}
