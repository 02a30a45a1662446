// A prime below 2^31. Needs BASE_MODULUS, BASE_INVERSE (1 / p modulo 2^32), BASE_R_SQUARED and
// BASE_IS_MONTGOMERY.

typedef u32 base;

INLINE base base_canonical(base a) { return a; }
INLINE base base_load(GLOBAL const base *from) { return *from; }
INLINE void base_store(GLOBAL base *to, base a) { *to = a; }
INLINE base base_zero(void) { return 0; }
INLINE bool base_is_zero(base a) { return a == 0; }

// Of the two candidates, the wrong one is p or more, or has wrapped around to above 2^31.
INLINE base base_add(base a, base b) { return min(a + b, a + b - BASE_MODULUS); }
INLINE base base_sub(base a, base b) { return min(a - b, a - b + BASE_MODULUS); }

// t / R, for t below p * R.
INLINE base base_mont_reduce(u64 t) {
    return base_sub((u32)(t >> 32), mul_hi32((u32)t * BASE_INVERSE, BASE_MODULUS));
}

INLINE base base_mont_mul(base a, base b) { return base_mont_reduce((u64)a * b); }

INLINE base base_mont_dot(base a, base b, base c, base d) {
    return base_mont_reduce((u64)a * b + (u64)c * d);
}

INLINE base base_to_mont(base a) { return base_mont_mul(a, BASE_R_SQUARED); }
INLINE base base_from_mont(base a) { return base_mont_reduce(a); }

INLINE base base_mul(base a, base b) {
    return base_mont_mul(a, BASE_IS_MONTGOMERY ? b : base_to_mont(b));
}

typedef base base_factor;
INLINE base base_mul_factor(base a, base_factor b) { return base_mont_mul(a, b); }
