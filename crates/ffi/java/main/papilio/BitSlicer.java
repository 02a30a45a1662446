package papilio;

import java.util.Objects;

/**
 * Packs elements into bit planes and unpacks them, on one device.
 *
 * <p>{@code wordBits} elements form a group, which is stored as {@code planes} words of {@code
 * wordBits} each. Plane b holds bit {@code map[b]} of each element. Both widths are multiples of 32.
 * A batch stands for its bytes, whatever its field, and must have no gaps.
 */
public final class BitSlicer extends Resource {
    /** A slicer in which plane b holds bit b. */
    public BitSlicer(Device device, int elementBits, int wordBits) {
        super(open(device, elementBits, wordBits, null, 0));
    }

    /** A slicer with a map. Planes beyond the map are zero, and 0 planes means as many as it has entries. */
    public BitSlicer(Device device, int elementBits, int wordBits, int[] map, int planes) {
        super(open(device, elementBits, wordBits, Objects.requireNonNull(map, "the map is null"), planes));
    }

    private static long open(Device device, int elementBits, int wordBits, int[] map, int planes) {
        Objects.requireNonNull(device, "the device is null");
        return Native.slicerNew(device.handle, elementBits, wordBits, map, planes);
    }

    /** The 32-bit words that {@code count} elements take once packed. */
    public long packedWords(long count) {
        return Native.slicerPackedWords(handle, count);
    }

    /** Queues the packing of whole elements into exactly {@link #packedWords} words. */
    public void pack(DeviceStream stream, Batch elements, Batch packed) {
        run(stream, true, elements, packed);
    }

    /** Queues the unpacking of as many elements as {@code elements} holds. Unmapped bits become zero. */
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
