// Moves a tile's planes between global and local memory, through the map.
//
// The threads walk the packed words in memory order, an item each. An item is `links` planes by
// `words` words of each: one vector, or a single word. Both numbers are constants once inlined.

#define ITEMS_IN_FLIGHT 4
#define WORDS_IN_FLIGHT 16

// A three-digit number, so that moving to the next item takes no division.
typedef struct {
    u32 group;
    u32 link;
    u32 word;
} Item;

INLINE Item nth_item(Tile tile, u32 n, u32 links, u32 words) {
    u32 per_link = links > 1 ? 1 : tile.span / words, per_group = tile.links / links;
    Item item;
    item.word = n % per_link * words;
    item.link = n / per_link % per_group * links;
    item.group = n / per_link / per_group;
    return item;
}

INLINE Item add_items(Tile tile, Item item, Item step, u32 links) {
    item.word += step.word;
    item.link += step.link;
    item.group += step.group;
    if (links == 1 && item.word >= tile.span) {
        item.word -= tile.span;
        item.link++;
    }
    if (item.link >= tile.links) {
        item.link -= tile.links;
        item.group++;
    }
    return item;
}

INLINE void load_words(GLOBAL const u32* from, u32 count, u32* words) {
    if (count == 4) load_vector(from, words);
    else words[0] = *from;
}

// With one window, which vectors need, the links are in the order of their planes.
INLINE u32 mapped_plane(Job job, Tile tile, GLOBAL const u32* table, Item item, u32 size) {
    if (size == 4 || job.windows == 1) return item.link;
    return LOAD_CONSTANT(table + (job.planes_at + tile.first_link + item.link));
}

// A tile has at most 2^8 groups of at most 2^24 planes.
INLINE u64 item_offset(Job job, Item item, u32 plane) {
    return (u64)(item.group * job.planes + plane) * job.plane_words + item.word;
}

// Where the words of a mapped item lie in local memory.
INLINE void find_slots(Job job, Tile tile, GLOBAL const u32* table, Item item, u32 links, u32 words, u32* slots) {
    u32 slab_pitch = job.columns * BLOCK_PITCH;
    u32 first_slab = (item.group * tile.span + item.word) * slab_pitch;
    u32 in_slab[4];
    load_words(table + (tile.first_link + item.link), links, in_slab);
    UNROLL for (u32 k = 0; k < links * words; k++) slots[k] = first_slab + in_slab[k / words] + k % words * slab_pitch;
}

INLINE void store_items(Job job, Tile tile, GLOBAL const u32* table, LOCAL const u32* blocks,
                        GLOBAL u32* packed, u32 links, u32 words) {
    u32 size = links * words;
    Item item = nth_item(tile, THREAD_ID, links, words);
    Item step = nth_item(tile, GROUP_SIZE, links, words);
    for (; item.group < tile.groups; item = add_items(tile, item, step, links)) {
        u32 slots[4], values[4] = {0, 0, 0, 0};
        u32 plane = tile.first_link + item.link;
        if (plane < job.mapped) {
            plane = mapped_plane(job, tile, table, item, size);
            find_slots(job, tile, table, item, links, words, slots);
            UNROLL for (u32 k = 0; k < size; k++) values[k] = blocks[slots[k]];
        }
        GLOBAL u32* to = packed + item_offset(job, item, plane);
        if (size == 4) store_vector(values, to);
        else *to = values[0];
    }
}

INLINE void load_items(Job job, Tile tile, GLOBAL const u32* table, GLOBAL const u32* packed,
                       LOCAL u32* blocks, u32 links, u32 words) {
    u32 size = links * words;
    Item next = nth_item(tile, THREAD_ID, links, words);
    Item step = nth_item(tile, GROUP_SIZE, links, words);
    NO_UNROLL while (next.group < tile.groups) {
        Item items[ITEMS_IN_FLIGHT];
        u32 planes[ITEMS_IN_FLIGHT], values[ITEMS_IN_FLIGHT][4];
        // A look-up between two loads would wait for the first of them, so all come before.
        UNROLL for (u32 i = 0; i < ITEMS_IN_FLIGHT; i++) {
            items[i] = next;
            planes[i] = mapped_plane(job, tile, table, next, size);
            next = add_items(tile, next, step, links);
        }
        UNROLL for (u32 i = 0; i < ITEMS_IN_FLIGHT; i++) {
            if (items[i].group < tile.groups) load_words(packed + item_offset(job, items[i], planes[i]), size, values[i]);
        }
        UNROLL for (u32 i = 0; i < ITEMS_IN_FLIGHT; i++) {
            u32 slots[4];
            find_slots(job, tile, table, items[i], links, words, slots);
            if (items[i].group < tile.groups) {
                UNROLL for (u32 k = 0; k < size; k++) blocks[slots[k]] = values[i][k];
            }
        }
    }
}

// Single words of a tile that has no gaps in memory, so that no load waits for its address.
INLINE void load_run(Job job, Tile tile, GLOBAL const u32* table, GLOBAL const u32* packed, LOCAL u32* blocks) {
    u32 len = tile.groups * tile.links * tile.span;
    Item item = nth_item(tile, THREAD_ID, 1, 1);
    Item step = nth_item(tile, GROUP_SIZE, 1, 1);
    NO_UNROLL for (u32 first = THREAD_ID; first < len; first += WORDS_IN_FLIGHT * GROUP_SIZE) {
        GLOBAL const u32* from = packed + first;
        u32 values[WORDS_IN_FLIGHT];
        UNROLL for (u32 i = 0; i < WORDS_IN_FLIGHT; i++) values[i] = i * GROUP_SIZE < len - first ? from[i * GROUP_SIZE] : 0;
        UNROLL for (u32 i = 0; i < WORDS_IN_FLIGHT; i++) {
            u32 slots[4];
            find_slots(job, tile, table, item, 1, 1, slots);
            if (item.group < tile.groups) blocks[slots[0]] = values[i];
            item = add_items(tile, item, step, 1);
        }
    }
}

INLINE bool has_vectors_along_planes(Job job, GLOBAL const u32* packed) {
    return job.windows == 1 && job.plane_words % 4 == 0 && is_vector_aligned(packed);
}

INLINE bool has_vectors_across_planes(Job job, GLOBAL const u32* packed) {
    return job.windows == 1 && job.plane_words == 1 && (job.planes | job.mapped) % 4 == 0 && is_vector_aligned(packed);
}

// Spare planes become zeros.
INLINE void store_planes(Job job, Tile tile, GLOBAL const u32* table, LOCAL const u32* blocks, GLOBAL u32* packed) {
    if (tile.links == 0) return;
    if (has_vectors_along_planes(job, packed)) store_items(job, tile, table, blocks, packed, 1, 4);
    else if (has_vectors_across_planes(job, packed)) store_items(job, tile, table, blocks, packed, 4, 1);
    else store_items(job, tile, table, blocks, packed, 1, 1);
}

// Spare planes are not read.
INLINE void load_planes(Job job, Tile tile, GLOBAL const u32* table, GLOBAL const u32* packed, LOCAL u32* blocks) {
    tile.links = min(tile.links, job.mapped - tile.first_link);
    if (tile.links == 0) return;
    if (has_vectors_along_planes(job, packed)) load_items(job, tile, table, packed, blocks, 1, 4);
    else if (has_vectors_across_planes(job, packed)) load_items(job, tile, table, packed, blocks, 4, 1);
    else if (job.windows == 1 && job.spans == 1 && job.mapped == job.planes) load_run(job, tile, table, packed, blocks);
    else load_items(job, tile, table, packed, blocks, 1, 1);
}
