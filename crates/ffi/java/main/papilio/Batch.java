package papilio;

/** Columns of equal length inside a {@link DeviceBuffer}, which makes it. It needs no closing. */
public final class Batch {
    final Handle buffer;

    /** The offset, length, count, stride and layout. */
    final long[] shape;

    Batch(Handle buffer, long[] shape) {
        this.buffer = buffer;
        this.shape = shape;
    }
}
