package papilio;

import java.math.BigInteger;
import java.util.Objects;

/**
 * Describes a transform or a low-degree extension. It is immutable: each option returns a changed
 * copy. The defaults are natural order, column-major data, the field's own root and no shift.
 * Options are checked when it is built, or run by a {@link Pool}.
 */
public final class Transform {
    // The values of papilio_transform_kind.
    private static final int FORWARD = 0;
    private static final int INVERSE = 1;
    private static final int EXTEND_COEFFICIENTS = 2;
    private static final int EXTEND_EVALUATIONS = 3;

    final Field field;

    // Native code reads these.
    private final Handle fieldHandle;
    private final int kind;
    private final int logLength;
    final int blowup;
    private int inputOrder;
    private int outputOrder;
    private int layout;
    private int logCosetCount;
    private long cosetIndex;
    private String shift;
    private String root;

    private Transform(int kind, Field field, int logLength, int blowup) {
        this.fieldHandle = Field.handleOf(field);
        this.field = field;
        this.kind = kind;
        this.logLength = logLength;
        this.blowup = blowup;
    }

    /** {@code X[k] = sum over j of x[j] * (shift * root^k)^j}, in columns of 2^{@code logLength}. */
    public static Transform forward(Field field, int logLength) {
        return new Transform(FORWARD, field, logLength, 1);
    }

    /** Undoes {@link #forward} with the same root and shift, the factor 1/n included. */
    public static Transform inverse(Field field, int logLength) {
        return new Transform(INVERSE, field, logLength, 1);
    }

    /** Evaluates 2^{@code logLength} coefficients on {@code blowup} times as many points {@code shift * root^k}. */
    public static Transform extendCoefficients(Field field, int logLength, int blowup) {
        return new Transform(EXTEND_COEFFICIENTS, field, logLength, blowup);
    }

    /** Like {@link #extendCoefficients}, from the evaluations on the unshifted roots of unity. */
    public static Transform extendEvaluations(Field field, int logLength, int blowup) {
        return new Transform(EXTEND_EVALUATIONS, field, logLength, blowup);
    }

    /** The order that the input is in. */
    public Transform inputOrder(Order order) {
        Transform copy = copy();
        copy.inputOrder = Objects.requireNonNull(order, "the order is null").ordinal();
        return copy;
    }

    /** The order to leave the output in. */
    public Transform outputOrder(Order order) {
        Transform copy = copy();
        copy.outputOrder = Objects.requireNonNull(order, "the order is null").ordinal();
        return copy;
    }

    /** How the columns of host data lie. A {@link Batch} has its own layout. */
    public Transform layout(Layout layout) {
        Transform copy = copy();
        copy.layout = Objects.requireNonNull(layout, "the layout is null").ordinal();
        return copy;
    }

    /** The coset shift. */
    public Transform shift(BigInteger shift) {
        Transform copy = copy();
        copy.shift = Field.text(Objects.requireNonNull(shift, "the shift is null"));
        return copy;
    }

    /**
     * In place of a shift, coset {@code index} of 2^{@code logCount}: the shift is the generator times
     * the power {@code index} of the root of order n * 2^{@code logCount}, or none if there is one coset.
     */
    public Transform coset(long index, int logCount) {
        Transform copy = copy();
        copy.cosetIndex = index;
        copy.logCosetCount = logCount;
        return copy;
    }

    /** The root, whose order is the output's length. It is the forward root in either direction. */
    public Transform root(BigInteger root) {
        Transform copy = copy();
        copy.root = Field.text(Objects.requireNonNull(root, "the root is null"));
        return copy;
    }

    /** Makes it ready for data on a device: builds the tables and compiles the kernels. */
    public Plan build(Device device) {
        return new Plan(Native.planNew(Objects.requireNonNull(device, "the device is null").handle, this));
    }

    static Transform required(Transform transform) {
        return Objects.requireNonNull(transform, "the transform is null");
    }

    private Transform copy() {
        Transform copy = new Transform(kind, field, logLength, blowup);
        copy.inputOrder = inputOrder;
        copy.outputOrder = outputOrder;
        copy.layout = layout;
        copy.logCosetCount = logCosetCount;
        copy.cosetIndex = cosetIndex;
        copy.shift = shift;
        copy.root = root;
        return copy;
    }
}
