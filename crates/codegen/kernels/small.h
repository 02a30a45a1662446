// Lazy arithmetic modulo a BASE_MODULUS below 2^31, for kernels that keep their values below 2p by hand.
// BASE_MINUS_INVERSE is -1 / p modulo 2^32.

// From below 2p to below p. Below p the subtraction wraps around, and loses.
INLINE u32 base_reduce_once(u32 x) { return min(x, x - BASE_MODULUS); }

// a * b / 2^32, below 2p, for a * b below p * 2^32.
INLINE u32 base_lazy_mont_mul(u32 a, u32 b) {
    u64 product = (u64)a * b;
    u32 quotient = (u32)product * BASE_MINUS_INVERSE;
#if HAS_PTX && BASE_HIDES_QUOTIENT
    // Where NVIDIA's compiler sees how it arose, a product takes an instruction more.
    asm("" : "+r"(quotient));
#endif
    return (u32)((product + (u64)quotient * BASE_MODULUS) >> 32);
}

// Shoup's product: a * factor, below 2p, for any a. `quotient` is factor * 2^32 / p rounded down.
// As a function it leads NVRTC to rearrange the sums, and a transform takes 7% more instructions.
#define base_lazy_scale(a, factor, quotient) ((a) * (factor) - mul_hi32(a, quotient) * BASE_MODULUS)
