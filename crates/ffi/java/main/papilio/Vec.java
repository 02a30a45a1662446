package papilio;

import java.math.BigInteger;
import java.util.Objects;
import java.util.StringJoiner;

/**
 * The vector operations. Each says what element i of the output is, from the inputs a and b and the
 * scalar s. Later versions may add operations at the end.
 *
 * <p>They are queued on a stream and work in the field of the output. To work in place, pass the
 * same batch twice. Inversion, scans, reductions, copying and bit reversal take any number of
 * columns; the others take one, with no gaps. A scalar is one value, or the coefficients of an
 * element of an extension field, and is left out where the operation takes none.
 */
public enum Vec {
    // In the order of papilio_vec_operation.

    /** a[i] + b[i]. */
    ADD,
    /** a[i] - b[i]. */
    SUB,
    /** a[i] * b[i]. */
    MUL,
    /** a[i] + s. */
    ADD_SCALAR,
    /** a[i] - s. */
    SUB_SCALAR,
    /** a[i] * s. */
    MUL_SCALAR,
    /** a[i] + s * b[i]. */
    ADD_SCALED,
    /** a[i] - s * b[i]. */
    SUB_SCALED,
    /** a[i] * s^i. */
    DISTRIBUTE_POWERS,
    /** 1 / a[i], where a zero stays zero. */
    INVERSE,
    /** a0, a0 a1, and so on. */
    PREFIX_PRODUCT,
    /** a0, a0 + a1, and so on. */
    PREFIX_SUM,
    /** 1, a0, a0 a1, and so on, as long as a. */
    GRAND_PRODUCT,
    /** The same, then the total, then zeros up to the next power of two above the length. */
    SHIFTED_GRAND_PRODUCT,
    /** The sum of a[i] * s^i, one element for each column. */
    EVALUATE,
    /** The coefficients of (a(x) - a(s)) / (x - s), one fewer than a has. */
    DIVIDE_LINEAR,
    /** The sum of a[i], one element for each column. */
    SUM,
    /** The product of a[i], one element for each column. */
    PRODUCT,
    /** The sum of a[i] * b[i], one element for each column. */
    DOT,
    /** s. */
    FILL,
    /** a[i]. Between a row-major and a column-major batch, this transposes. */
    COPY,
    /** a[i with its bits reversed]. */
    BIT_REVERSE,
    /** a[(i + s) mod n], where s is a signed 64-bit integer. */
    ROTATE,
    /** a[b[i]], where b holds words. It waits for the stream, to refuse an index out of range. */
    GATHER,
    /** a[i] in the form of the output's field, plain or Montgomery. */
    CONVERT;

    /** Queues an operation that has no input. */
    public void run(DeviceStream stream, Batch output, BigInteger... scalar) {
        queue(stream, NO_INPUT, NO_INPUT, output, scalar);
    }

    /** Queues an operation that has one input. */
    public void run(DeviceStream stream, Batch a, Batch output, BigInteger... scalar) {
        queue(stream, a, NO_INPUT, output, scalar);
    }

    /** Queues an operation that has two inputs. */
    public void run(DeviceStream stream, Batch a, Batch b, Batch output, BigInteger... scalar) {
        queue(stream, a, b, output, scalar);
    }

    private static final Batch NO_INPUT = new Batch(null, null);

    private void queue(DeviceStream stream, Batch a, Batch b, Batch output, BigInteger[] scalar) {
        Objects.requireNonNull(a, "the input a is null");
        Objects.requireNonNull(b, "the input b is null");
        Objects.requireNonNull(output, "the output is null");
        StringJoiner coefficients = new StringJoiner(",");
        for (BigInteger coefficient : Objects.requireNonNull(scalar, "the scalar is null")) {
            coefficients.add(Field.text(Objects.requireNonNull(coefficient, "the scalar is null")));
        }
        String text = scalar.length == 0 ? null : coefficients.toString();
        Handle queue = DeviceStream.handleOf(stream);
        Native.vec(queue, ordinal(), a.buffer, a.shape, b.buffer, b.shape, text, output.buffer, output.shape);
    }
}
