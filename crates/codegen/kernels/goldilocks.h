// The prime 2^64 - 2^32 + 1. Every function takes any u64 and returns a value below p.
// Needs BASE_MODULUS and BASE_IS_MONTGOMERY.

typedef u64 base;

// 2^64 modulo p.
#define BASE_EPSILON ((u64)0xffffffffu)

INLINE base base_canonical(u64 a) { return a >= BASE_MODULUS ? a + BASE_EPSILON : a; }

INLINE base base_load(GLOBAL const base *from) { return base_canonical(*from); }
INLINE void base_store(GLOBAL base *to, base a) { *to = a; }
INLINE base base_zero(void) { return 0; }
INLINE bool base_is_zero(base a) { return base_canonical(a) == 0; }

// a - b for b up to p. It is below p if a is.
INLINE u64 base_difference(u64 a, u64 b) { return a - b - (a < b ? BASE_EPSILON : 0); }

INLINE base base_sub(base a, base b) { return base_canonical(base_difference(a, base_canonical(b))); }

INLINE base base_add(base a, base b) {
    return base_canonical(base_difference(a, BASE_MODULUS - base_canonical(b)));
}

// low + 2^64 * high, by 2^64 = 2^32 - 1 and 2^96 = -1.
INLINE base base_reduce(u64 low, u64 high) {
    u64 rest = base_difference(low, high >> 32);
    u64 sum = rest + (u32)high * BASE_EPSILON;
    return sum < rest || sum >= BASE_MODULUS ? sum + BASE_EPSILON : sum;
}

// (low + 2^64 * high) / 2^64. Since 1 / p = 2^32 + 1 modulo 2^64, the quotient needs no product.
INLINE base base_mont_reduce(u64 low, u64 high) {
    u64 quotient = low + (low << 32);
    u64 multiple_high = quotient - (quotient >> 32) - (quotient < low ? 1 : 0);
    return base_canonical(base_difference(high, multiple_high));
}

INLINE base base_mont_mul(base a, base b) { return base_mont_reduce(a * b, mul_hi64(a, b)); }

INLINE base base_mont_dot(base a, base b, base c, base d) {
    return base_difference(base_mont_mul(a, b), BASE_MODULUS - base_mont_mul(c, d));
}

INLINE base base_to_mont(base a) { return base_reduce(0, a); }
INLINE base base_from_mont(base a) { return base_mont_reduce(a, 0); }

INLINE base base_mul(base a, base b) {
    return BASE_IS_MONTGOMERY ? base_mont_mul(a, b) : base_reduce(a * b, mul_hi64(a, b));
}

typedef base base_factor;
INLINE base base_mul_factor(base a, base_factor b) { return base_mont_mul(a, b); }
