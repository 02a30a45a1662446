KERNEL void bitslice_unpack(VIEW(const u32, packed), VIEW(u32, elements), VIEW(const u32, table), Job job) {
    OPEN(packed);
    OPEN(elements);
    OPEN(table);
    LOCAL_MEMORY(u32, blocks);
    Tile tile = find_tile(job, table, GROUP_ID);

    if (job.mapped < 32 * job.element_words) clear_blocks(job, blocks);
    BARRIER();
    load_planes(job, tile, table, packed + tile.packed_at, blocks);
    BARRIER();
    transpose_blocks(job, blocks);
    BARRIER();
    store_elements(job, tile, blocks, elements + tile.elements_at);
}
