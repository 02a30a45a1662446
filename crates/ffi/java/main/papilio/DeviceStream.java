package papilio;

import java.nio.ByteBuffer;
import java.util.Objects;

/**
 * A queue of device work that runs in order. Work that touches the same elements as earlier work on
 * another stream waits for it by itself.
 */
public final class DeviceStream extends Resource {
    DeviceStream(long id) {
        super(id);
    }

    static Handle handleOf(DeviceStream stream) {
        return Objects.requireNonNull(stream, "the stream is null").handle;
    }

    /** Allocates {@code length} elements, all zero. */
    public DeviceBuffer allocate(Field field, long length) {
        return new DeviceBuffer(Native.bufferNew(handle, Field.handleOf(field), length), length);
    }

    /** Allocates {@code length} 32-bit words of no field, all zero: indices, or bits to slice. */
    public DeviceBuffer allocateWords(long length) {
        return new DeviceBuffer(Native.bufferNew(handle, null, length), length);
    }

    /** Copies as many elements as a batch with no gaps holds into it. They must be reduced. */
    public void write(ByteBuffer input, Batch output) {
        Objects.requireNonNull(output, "the output is null");
        Native.streamWrite(handle, HostMemory.source(input), output.buffer, output.shape);
    }

    /** Copies a batch with no gaps into exactly as many bytes, and waits for that. */
    public void read(Batch input, ByteBuffer output) {
        Objects.requireNonNull(input, "the input is null");
        Object target = HostMemory.target(output);
        Native.streamRead(handle, input.buffer, input.shape, target);
        HostMemory.deliver(target, output);
    }

    /** Blocks until the work queued so far has run. */
    public void synchronize() {
        Native.streamSynchronize(handle);
    }
}
