// The two tables that ec-gpu-gen's transform reads, in its own dialect. Launch 128 threads.
KERNEL void fill_tables(GLOBAL Fr* inner, GLOBAL Fr* squares, Fr root, uint log_length) {
    uint i = GET_GLOBAL_ID();
    inner[i] = Fr_pow(root, i << (log_length - 8));
    if (i < 32) squares[i] = Fr_pow(root, 1u << i);
}
