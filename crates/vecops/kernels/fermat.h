// Inversion by Fermat's little theorem, for small fields and their extensions.
//
// Needs EXPONENT_BITS, EXPONENT_LOW and EXPONENT_HIGH, which give the size of the field less two.

INLINE elem real_inverse(elem value) {
    elem power = value;
    NO_UNROLL for (i32 bit = EXPONENT_BITS - 2; bit >= 0; bit--) {
        power = elem_mont_mul(power, power);
        if ((bit < 64 ? EXPONENT_LOW : EXPONENT_HIGH) >> (bit % 64) & 1) power = elem_mont_mul(power, value);
    }
    return BASE_IS_MONTGOMERY ? power : elem_from_mont(elem_from_mont(power));
}
