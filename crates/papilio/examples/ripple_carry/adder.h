// Adds bit-sliced integers. A thread ripples the carry through one u32 of each plane, which adds
// 32 pairs at once. Neighbouring threads take neighbouring words, so their loads coalesce.
KERNEL void ripple_carry(VIEW(const u32, a), VIEW(const u32, b), VIEW(u32, sum), u32 planes) {
    OPEN(a);
    OPEN(b);
    OPEN(sum);
    u64 at = (u64)GROUP_ID * planes * GROUP_SIZE + THREAD_ID;
    u32 carry = 0;
    for (u32 plane = 0; plane < planes; plane++, at += GROUP_SIZE) {
        u32 x = a[at], y = b[at];
        sum[at] = x ^ y ^ carry;
        carry = (x & y) | (carry & (x ^ y));
    }
}
