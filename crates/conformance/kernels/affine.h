// Applies x -> MULTIPLIER * x + 1 to each element, `rounds` times. Many rounds keep a stream busy.
KERNEL void affine(VIEW(const u64, input), VIEW(u64, output), u64 len, u32 rounds) {
    OPEN(input);
    OPEN(output);
    u64 index = GROUP_ID * GROUP_SIZE + THREAD_ID;
    if (index >= len) return;
    u64 x = input[index];
    NO_UNROLL for (u32 round = 0; round < rounds; round++) x = x * MULTIPLIER + 1;
    output[index] = x;
}
