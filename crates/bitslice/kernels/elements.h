// Moves a tile's elements between global and local memory.
//
// There are as many workers as blocks, and each moves four words in each of eight steps: one
// vector where the alignment allows, and otherwise four words that are each coalesced with the
// neighbouring workers'. A step covers whole slabs, so all eight follow the same pattern.

// One word of a worker's first step.
typedef struct {
    u32 row;
    u32 column;
    u32 slot;  // in local memory
} Place;

INLINE bool has_vector_rows(Job job, Tile tile, GLOBAL const u32* elements) {
    // With one window the rows are adjacent, and a vector may span several.
    u32 run = job.windows == 1 ? tile.rows * job.columns : job.element_words | job.columns;
    return run % 4 == 0 && is_vector_aligned(elements);
}

INLINE void find_places(Job job, u32 worker, bool vectors, Place* places) {
    UNROLL for (u32 k = 0; k < 4; k++) {
        u32 word = vectors ? 4 * worker + k : worker + k * job.slabs * job.columns;
        u32 row = word / job.columns, column = word % job.columns;
        places[k].row = row;
        places[k].column = column;
        places[k].slot = (row / 32 * job.columns + column) * BLOCK_PITCH + row % 32;
    }
}

INLINE u32 row_in_step(Job job, Place place, u32 step) {
    return place.row + step * 4 * job.slabs;
}

INLINE bool is_inside(Job job, Tile tile, Place place, u32 step) {
    return row_in_step(job, place, step) < tile.rows && place.column < tile.columns;
}

// A tile has at most 2^13 rows of at most 2^19 words.
INLINE u32 element_offset(Job job, Place place, u32 step) {
    return row_in_step(job, place, step) * job.element_words + place.column;
}

INLINE u32 element_slot(Job job, Place place, u32 step) {
    return place.slot + step * (job.slabs / 8 * job.columns * BLOCK_PITCH);
}

// Rows past the last element become zeros.
INLINE void load_elements(Job job, Tile tile, GLOBAL const u32* elements, LOCAL u32* blocks) {
    bool vectors = has_vector_rows(job, tile, elements);
    NO_UNROLL for (u32 worker = THREAD_ID; worker < job.slabs * job.columns; worker += GROUP_SIZE) {
        Place places[4];
        find_places(job, worker, vectors, places);
        // Every load is on its way before the first is needed.
        u32 words[32];
        UNROLL for (u32 i = 0; i < 32; i++) words[i] = 0;
        if (vectors) {
            UNROLL for (u32 step = 0; step < 8; step++) {
                if (is_inside(job, tile, places[0], step)) {
                    load_vector(elements + element_offset(job, places[0], step), words + 4 * step);
                }
            }
        } else {
            UNROLL for (u32 i = 0; i < 32; i++) {
                if (is_inside(job, tile, places[i % 4], i / 4)) {
                    words[i] = elements[element_offset(job, places[i % 4], i / 4)];
                }
            }
        }
        UNROLL for (u32 i = 0; i < 32; i++) blocks[element_slot(job, places[i % 4], i / 4)] = words[i];
    }
}

INLINE void store_elements(Job job, Tile tile, LOCAL const u32* blocks, GLOBAL u32* elements) {
    bool vectors = has_vector_rows(job, tile, elements);
    NO_UNROLL for (u32 worker = THREAD_ID; worker < job.slabs * job.columns; worker += GROUP_SIZE) {
        Place places[4];
        find_places(job, worker, vectors, places);
        u32 words[32];
        UNROLL for (u32 i = 0; i < 32; i++) words[i] = blocks[element_slot(job, places[i % 4], i / 4)];
        if (vectors) {
            UNROLL for (u32 step = 0; step < 8; step++) {
                if (is_inside(job, tile, places[0], step)) {
                    store_vector(words + 4 * step, elements + element_offset(job, places[0], step));
                }
            }
        } else {
            UNROLL for (u32 i = 0; i < 32; i++) {
                if (is_inside(job, tile, places[i % 4], i / 4)) {
                    elements[element_offset(job, places[i % 4], i / 4)] = words[i];
                }
            }
        }
    }
}
