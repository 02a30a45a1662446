// The field's elements: the base field itself, or its polynomials modulo x^ELEM_DEGREE - W.
// An extension needs base_scaled_non_residue(), which is W * R, and
// base_mont_dot(a, b, c, d), which is (a * b + c * d) / R.

INLINE base base_neg(base a) { return base_sub(base_zero(), a); }

#if ELEM_DEGREE == 1

typedef base elem;
typedef base_factor elem_factor;

INLINE elem elem_load(GLOBAL const elem *from) { return base_load(from); }
INLINE void elem_store(GLOBAL elem *to, elem a) { base_store(to, a); }
INLINE elem elem_from_base(base a) { return base_canonical(a); }
INLINE bool elem_is_zero(elem a) { return base_is_zero(a); }
INLINE elem elem_add(elem a, elem b) { return base_add(a, b); }
INLINE elem elem_sub(elem a, elem b) { return base_sub(a, b); }
INLINE elem elem_mul(elem a, elem b) { return base_mul(a, b); }
INLINE elem elem_mul_base(elem a, base b) { return base_mul(a, b); }
INLINE elem elem_mul_factor(elem a, elem_factor b) { return base_mul_factor(a, b); }
INLINE elem elem_mont_mul(elem a, elem b) { return base_mont_mul(a, b); }
INLINE elem elem_mont_mul_base(elem a, base b) { return base_mont_mul(a, b); }
INLINE elem elem_to_mont(elem a) { return base_to_mont(a); }
INLINE elem elem_from_mont(elem a) { return base_from_mont(a); }

#else

typedef struct __attribute__((aligned(ELEM_ALIGNMENT))) {
    base c[ELEM_DEGREE];
} elem;
typedef elem elem_factor;

#define RETURN_COEFFICIENTS(value)                                    \
    elem result;                                                      \
    UNROLL for (int i = 0; i < ELEM_DEGREE; i++) result.c[i] = value; \
    return result

INLINE elem elem_load(GLOBAL const elem *from) {
    elem stored = *from;
    RETURN_COEFFICIENTS(base_canonical(stored.c[i]));
}

INLINE void elem_store(GLOBAL elem *to, elem a) { *to = a; }
INLINE elem elem_from_base(base a) { RETURN_COEFFICIENTS(i == 0 ? base_canonical(a) : base_zero()); }
INLINE elem elem_add(elem a, elem b) { RETURN_COEFFICIENTS(base_add(a.c[i], b.c[i])); }
INLINE elem elem_sub(elem a, elem b) { RETURN_COEFFICIENTS(base_sub(a.c[i], b.c[i])); }
INLINE elem elem_mul_base(elem a, base b) { RETURN_COEFFICIENTS(base_mul(a.c[i], b)); }
INLINE elem elem_mont_mul_base(elem a, base b) { RETURN_COEFFICIENTS(base_mont_mul(a.c[i], b)); }
INLINE elem elem_to_mont(elem a) { RETURN_COEFFICIENTS(base_to_mont(a.c[i])); }
INLINE elem elem_from_mont(elem a) { RETURN_COEFFICIENTS(base_from_mont(a.c[i])); }

INLINE bool elem_is_zero(elem a) {
    bool zero = true;
    UNROLL for (int i = 0; i < ELEM_DEGREE; i++) zero = zero && base_is_zero(a.c[i]);
    return zero;
}

FUNCTION elem elem_mont_mul(elem a, elem b) {
    // The coefficient of x^k in x^i * b is shifted[ELEM_DEGREE + k - i].
    base shifted[2 * ELEM_DEGREE];
    UNROLL for (int i = 0; i < ELEM_DEGREE; i++) {
        shifted[i] = base_mont_mul(b.c[i], base_scaled_non_residue());
        shifted[ELEM_DEGREE + i] = b.c[i];
    }
#define TWO_TERMS(k, i) \
    base_mont_dot(a.c[i], shifted[ELEM_DEGREE + (k) - (i)], a.c[(i) + 1], shifted[ELEM_DEGREE + (k) - (i) - 1])
#if ELEM_DEGREE == 2
    RETURN_COEFFICIENTS(TWO_TERMS(i, 0));
#else
    RETURN_COEFFICIENTS(base_add(TWO_TERMS(i, 0), TWO_TERMS(i, 2)));
#endif
}

INLINE elem elem_mul(elem a, elem b) { return elem_mont_mul(a, BASE_IS_MONTGOMERY ? b : elem_to_mont(b)); }
INLINE elem elem_mul_factor(elem a, elem_factor b) { return elem_mont_mul(a, b); }

#undef TWO_TERMS
#undef RETURN_COEFFICIENTS

#endif

INLINE elem elem_zero(void) { return elem_from_base(base_zero()); }
INLINE elem elem_one(void) { return elem_from_base(base_one()); }
INLINE elem elem_neg(elem a) { return elem_sub(elem_zero(), a); }
