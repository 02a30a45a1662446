package papilio;

import java.util.Objects;

/**
 * Describes bit planes. It is immutable: each option returns a changed copy. Options are checked when
 * it is built.
 *
 * <p>{@code wordBits} elements form a group, which is stored as {@code planes} words of {@code
 * wordBits} each. Plane b holds bit {@code map[b]} of each element.
 */
public final class BitLayout {
    private final int elementBits;
    private final int wordBits;
    private final int[] map;
    private final int planes;

    private BitLayout(int elementBits, int wordBits, int[] map, int planes) {
        this.elementBits = elementBits;
        this.wordBits = wordBits;
        this.map = map;
        this.planes = planes;
    }

    /** The layout in which plane b holds bit b. Both widths are multiples of 32. */
    public static BitLayout of(int elementBits, int wordBits) {
        return new BitLayout(elementBits, wordBits, null, 0);
    }

    /** The bit that each plane holds. A map may leave bits out. One that names a bit twice can only pack. */
    public BitLayout map(int... map) {
        return new BitLayout(elementBits, wordBits, Objects.requireNonNull(map, "the map is null").clone(), planes);
    }

    /** The planes of a group, of which those beyond the map are zero. The default, 0, means none beyond. */
    public BitLayout planes(int planes) {
        return new BitLayout(elementBits, wordBits, map, planes);
    }

    /** Makes it ready for data on a device. */
    public BitSlicer build(Device device) {
        return new BitSlicer(Native.slicerNew(elementBits, wordBits, map, planes, Device.handleOf(device)));
    }
}
