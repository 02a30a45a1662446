package papilio;

import java.util.Objects;

/** A {@link Transform} made ready for the buffers of one device. Build it once and run it often. */
public final class Plan extends Resource {
    Plan(long id) {
        super(id);
    }

    /** Queues the transform of every column. The batches are the same, or share no element. */
    public void run(DeviceStream stream, Batch input, Batch output) {
        Objects.requireNonNull(input, "the input is null");
        Objects.requireNonNull(output, "the output is null");
        Native.planRun(handle, DeviceStream.handleOf(stream), input.buffer, input.shape, output.buffer, output.shape);
    }
}
