KERNEL void bitslice_pack(VIEW(const u32, elements), VIEW(u32, packed), VIEW(const u32, table), Job job) {
    OPEN(elements);
    OPEN(packed);
    OPEN(table);
    LOCAL_MEMORY(u32, blocks);
    Tile tile = find_tile(job, table, GROUP_ID);
    if (tile.links == 0) tile.rows = 0;  // No plane needs this window.

    load_elements(job, tile, elements + tile.elements_at, blocks);
    BARRIER();
    transpose_blocks(job, blocks);
    BARRIER();
    store_planes(job, tile, table, blocks, packed + tile.packed_at);
}
