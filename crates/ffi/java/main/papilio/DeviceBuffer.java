package papilio;

import java.util.Objects;
import papilio.PapilioException.Kind;

/** Elements in device memory. Operations take a {@link Batch} of it, and check that it fits. */
public final class DeviceBuffer extends Resource {
    private final long length;

    DeviceBuffer(long id, long length) {
        super(id);
        this.length = length;
    }

    /** The number of elements. */
    public long length() {
        return length;
    }

    /** All of it, as one column. */
    public Batch all() {
        return slice(0, length);
    }

    /** A range of it, as one column. */
    public Batch slice(long offset, long length) {
        return batch(offset, length, 1, 0, Layout.COLUMN_MAJOR);
    }

    /** All of it, as {@code count} columns that lie one after another. */
    public Batch columns(long count) {
        return batch(0, columnLength(count), count, 0, Layout.COLUMN_MAJOR);
    }

    /** All of it, as rows of {@code count} elements, which makes {@code count} interleaved columns. */
    public Batch rowsOf(long count) {
        return batch(0, columnLength(count), count, 0, Layout.ROW_MAJOR);
    }

    /**
     * {@code count} columns of {@code length} elements, from element {@code offset} on. The stride is
     * the elements from one column (or row) to the next, and 0 means no gaps.
     */
    public Batch batch(long offset, long length, long count, long stride, Layout layout) {
        Objects.requireNonNull(layout, "the layout is null");
        return new Batch(handle, new long[] {offset, length, count, stride, layout.ordinal()});
    }

    private long columnLength(long count) {
        if (count <= 0 || length % count != 0) {
            throw new PapilioException(
                    Kind.INVALID_LENGTH, length + " elements do not divide into " + count + " columns");
        }
        return length / count;
    }
}
