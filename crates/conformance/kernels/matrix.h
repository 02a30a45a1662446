// One warp multiplies a 16 x 32 matrix whose bytes are all equal by such a 32 x 8 one.
KERNEL void matrix(u32 a, u32 b, VIEW(u32x4, output)) {
    OPEN(output);
    u32 c0 = 0, c1 = 0, c2 = 0, c3 = 0;
    asm volatile("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%5,%5}, {%0,%1,%2,%3};"
                 : "+r"(c0), "+r"(c1), "+r"(c2), "+r"(c3)
                 : "r"(a), "r"(b));
    output[THREAD_ID] = make_u32x4(c0, c1, c2, c3);
}
