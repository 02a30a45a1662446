package papilio;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;

/**
 * A GPU, an OpenCL device or the host's cores. Each opening is a device of its own, with its own
 * buffers, plans and memory limit, so open one and share it.
 */
public final class Device extends Resource {
    private final String name;
    private final String reason;

    private Device(long id) {
        super(id);
        name = Native.deviceName(handle);
        reason = Native.deviceReason(handle);
    }

    /**
     * Opens the device that {@code PAPILIO_DEVICE} names, or else the first CUDA GPU, the first
     * OpenCL GPU or the CPU.
     */
    public static Device auto() {
        return open("auto");
    }

    /** Opens {@code auto}, {@code cpu}, {@code cuda[:N]} or {@code opencl[:N]}. Only the first falls back. */
    public static Device open(String name) {
        return new Device(Native.deviceOpen(Objects.requireNonNull(name, "the name is null")));
    }

    /** The names of the devices that work, which {@link #open} takes: CUDA's, OpenCL's, then the CPU. */
    public static List<String> list() {
        return Arrays.asList(Native.deviceList().split(" "));
    }

    /** Its name and model, such as {@code cuda:0 NVIDIA H100 80GB HBM3}. */
    public String name() {
        return name;
    }

    /** One line for people on why it was chosen, with each GPU that {@link #auto} passed over. */
    public String reason() {
        return reason;
    }

    /** Makes a stream, which is cheap. */
    public DeviceStream stream() {
        return new DeviceStream(Native.streamNew(handle));
    }

    /** Caps the device memory that buffers and plans may hold. {@link Long#MAX_VALUE} lifts the cap. */
    public void setMemoryLimit(long bytes) {
        Native.deviceSetMemoryLimit(handle, bytes);
    }

    /** The bytes of device memory in live buffers and plans. */
    public long memoryInUse() {
        return Native.deviceMemoryInUse(handle);
    }

    /** Gives the memory that is kept for reuse back to the driver. */
    public void trim() {
        Native.deviceTrim(handle);
    }

    /**
     * Allocates a zeroed, little-endian direct buffer that this device copies at the full speed of
     * the bus. Like any direct buffer it cannot be closed, and is freed after it is collected. The
     * collector cannot see its size, so allocate it once and reuse it.
     */
    public ByteBuffer allocatePinned(int bytes) {
        long id = Native.pinnedNew(handle, bytes);
        ByteBuffer buffer = Native.pinnedBytes(id);
        // Slices and duplicates keep this buffer reachable.
        Handle.closeAfter(buffer, id);
        return buffer.order(ByteOrder.LITTLE_ENDIAN);
    }

    @Override
    public String toString() {
        return name;
    }

    static Handle handleOf(Device device) {
        return Objects.requireNonNull(device, "the device is null").handle;
    }
}
