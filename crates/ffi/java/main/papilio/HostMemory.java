package papilio;

import java.nio.ByteBuffer;
import java.util.Objects;
import papilio.PapilioException.Kind;

/**
 * Turns buffers into what native code takes: all of a direct buffer, or all of an array. It can see
 * neither a position, a limit nor a read-only flag.
 */
final class HostMemory {
    /** Some virtual machines keep a few words of the longest array for themselves. */
    private static final int MAX_ARRAY_LENGTH = Integer.MAX_VALUE - 8;

    private HostMemory() {}

    static Object source(ByteBuffer input) {
        ByteBuffer bytes = Objects.requireNonNull(input, "the input is null").slice();
        Object shared = share(bytes);
        if (shared != null) {
            return shared;
        }
        byte[] copy = new byte[bytes.remaining()];
        bytes.get(copy);
        return copy;
    }

    /** After the native call, pass the result to {@link #deliver}. */
    static Object target(ByteBuffer output) {
        if (Objects.requireNonNull(output, "the output is null").isReadOnly()) {
            throw new PapilioException(Kind.INVALID_ARGUMENT, "the output buffer is read-only");
        }
        Object shared = share(output.slice());
        return shared != null ? shared : new byte[output.remaining()];
    }

    static void deliver(Object target, ByteBuffer output) {
        if (!output.isDirect() && target != output.array()) {
            output.slice().put((byte[]) target);
        }
    }

    private static Object share(ByteBuffer slice) {
        if (slice.isDirect()) {
            return slice;
        }
        return slice.hasArray() && slice.array().length == slice.capacity() ? slice.array() : null;
    }

    static int arrayLength(int count, long each) {
        if (count > 0 && each > MAX_ARRAY_LENGTH / count) {
            throw new PapilioException(
                    Kind.INVALID_LENGTH, "a result of " + count + " x " + each + " is too large for a Java array");
        }
        return (int) (count * each);
    }
}
