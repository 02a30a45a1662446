package papilio;

import java.util.Objects;

/**
 * The vector operations. Each says what element i of the output is, from the inputs a and b and the
 * scalar s. Later versions may add operations at the end.
 *
 * <p>They are queued on a stream and work in the field of the output. To work in place, pass the
 * same batch twice. Inversion, scans, reductions, copying and bit reversal take any number of
 * columns; the others take one, with no gaps.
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

    private static final Batch NO_INPUT = new Batch(null, null);

    /** Queues an operation that takes only a scalar. */
    public void run(DeviceStream stream, Scalar s, Batch output) {
        run(stream, NO_INPUT, NO_INPUT, s, output);
    }

    /** Queues an operation that takes one input. */
    public void run(DeviceStream stream, Batch a, Batch output) {
        run(stream, a, NO_INPUT, output);
    }

    /** Queues an operation that takes one input and a scalar. */
    public void run(DeviceStream stream, Batch a, Scalar s, Batch output) {
        run(stream, a, NO_INPUT, s, output);
    }

    /** Queues an operation that takes two inputs. */
    public void run(DeviceStream stream, Batch a, Batch b, Batch output) {
        queue(stream, a, b, null, output);
    }

    /** Queues an operation that takes two inputs and a scalar. */
    public void run(DeviceStream stream, Batch a, Batch b, Scalar s, Batch output) {
        queue(stream, a, b, Objects.requireNonNull(s, "the scalar is null").toString(), output);
    }

    private void queue(DeviceStream stream, Batch a, Batch b, String scalar, Batch output) {
        Objects.requireNonNull(a, "the input a is null");
        Objects.requireNonNull(b, "the input b is null");
        Objects.requireNonNull(output, "the output is null");
        Handle queue = DeviceStream.handleOf(stream);
        Native.vecRun(queue, ordinal(), a.buffer, a.shape, b.buffer, b.shape, scalar, output.buffer, output.shape);
    }
}
