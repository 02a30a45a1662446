package papilio;

import java.math.BigInteger;
import java.util.Objects;
import java.util.StringJoiner;

/**
 * The single value that a {@link Vec} operation takes. It is plain, whatever the form in memory, and
 * belongs to no field until it is used. A negative value is counted back from the modulus.
 */
public final class Scalar {
    private final String text;

    private Scalar(String text) {
        this.text = text;
    }

    /** A small value, with its sign. For a word of a {@code long[]}, use {@link #ofUnsigned}. */
    public static Scalar of(long value) {
        return new Scalar(Long.toString(value));
    }

    /** A value of up to 64 bits, such as a plain Goldilocks element in a {@code long[]}. */
    public static Scalar ofUnsigned(long value) {
        return new Scalar(Long.toUnsignedString(value));
    }

    /** One value, or the coefficients of an element of an extension field, lowest first. */
    public static Scalar of(BigInteger first, BigInteger... higher) {
        StringJoiner text = new StringJoiner(",").add(textOf(first));
        for (BigInteger coefficient : Objects.requireNonNull(higher, "the coefficients are null")) {
            text.add(textOf(coefficient));
        }
        return new Scalar(text.toString());
    }

    /** Its coefficients in decimal, separated by commas. */
    @Override
    public String toString() {
        return text;
    }

    private static String textOf(BigInteger coefficient) {
        return Objects.requireNonNull(coefficient, "a coefficient is null").toString();
    }
}
