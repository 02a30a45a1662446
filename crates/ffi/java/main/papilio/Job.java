package papilio;

import java.nio.ByteBuffer;
import java.util.Objects;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import papilio.PapilioException.Kind;

/** A list of transforms, each with its own field, length and options, which a {@link Pool} runs once. */
public final class Job extends Resource {
    /** Keeps the memory of the tasks alive. */
    final Queue<Object> buffers = new ConcurrentLinkedQueue<>();

    /** A job with no tasks. */
    public Job() {
        super(Native.jobNew());
    }

    /**
     * Adds a task on direct buffers, whose positions and limits are read now. Tasks run in any order,
     * so none may touch the output of another.
     */
    public Job add(Transform transform, ByteBuffer input, ByteBuffer output) {
        Objects.requireNonNull(input, "the input is null");
        if (!input.isDirect() || !Objects.requireNonNull(output, "the output is null").isDirect()) {
            throw new PapilioException(Kind.INVALID_ARGUMENT, "a job takes only direct buffers");
        }
        ByteBuffer source = (ByteBuffer) HostMemory.source(input);
        ByteBuffer target = (ByteBuffer) HostMemory.target(output);
        buffers.add(source);
        buffers.add(target);
        Native.jobAdd(handle, Transform.required(transform), source, target);
        return this;
    }

    /** Makes the tasks that are not yet done fail as cancelled, before or while the job runs. */
    public void cancel() {
        Native.jobCancel(handle);
    }

    /** The share of the job that is done, from 0 to 1. */
    public double progress() {
        return Native.jobProgress(handle);
    }

    /**
     * After the run, why the task that was added as number {@code index}, from 0, is not done. Its
     * input is then as it was. If there is no failure, its whole result is in place.
     */
    public Optional<PapilioException> failure(int index) {
        return Optional.ofNullable(Native.jobFailure(handle, index));
    }
}
