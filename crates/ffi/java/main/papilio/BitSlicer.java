package papilio;

import java.util.Objects;

/**
 * A {@link BitLayout} made ready for the buffers of one device. It packs elements into bit planes and
 * unpacks them. A batch stands for its bytes, whatever its field, and must have no gaps.
 */
public final class BitSlicer extends Resource {
    BitSlicer(long id) {
        super(id);
    }

    /** The 32-bit words that {@code count} elements take once packed. */
    public long packedLength(long count) {
        return Native.slicerPackedLength(handle, count);
    }

    /** Queues the packing of whole elements into exactly {@link #packedLength} words. */
    public void pack(DeviceStream stream, Batch elements, Batch packed) {
        run(stream, true, elements, packed);
    }

    /**
     * Queues the unpacking of as many elements as {@code elements} holds. Unmapped bits become zero.
     * Nothing checks that the elements are reduced.
     */
    public void unpack(DeviceStream stream, Batch packed, Batch elements) {
        run(stream, false, packed, elements);
    }

    private void run(DeviceStream stream, boolean packs, Batch input, Batch output) {
        Objects.requireNonNull(input, "the input is null");
        Objects.requireNonNull(output, "the output is null");
        Native.slicerRun(
                handle, DeviceStream.handleOf(stream), packs, input.buffer, input.shape, output.buffer, output.shape);
    }
}
