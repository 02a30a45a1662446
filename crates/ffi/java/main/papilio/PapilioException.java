package papilio;

/** A failure, with a message that names its cause. */
public final class PapilioException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** What went wrong. Later versions may add kinds at the end. */
    public enum Kind {
        // In the order of papilio_status.

        /** A fault in Papilio itself. */
        INTERNAL,
        /** A length that the operation cannot take, or two that must agree and do not. */
        INVALID_LENGTH,
        /** A root of unity of the wrong order. */
        INVALID_ROOT,
        /** A coset shift that cannot be used, such as zero. */
        INVALID_SHIFT,
        /** An unknown field, or a modulus that is no odd prime of up to 768 bits. */
        INVALID_MODULUS,
        /** A value that is not a reduced element of its field. */
        INVALID_VALUE,
        /** Any other argument that makes no sense. */
        INVALID_ARGUMENT,
        /** A batch or an index that does not lie inside its buffer. */
        OUT_OF_RANGE,
        /** An output that overlaps an input without being the same. */
        OVERLAP,
        /** A buffer, stream or plan of another device. */
        WRONG_DEVICE,
        /** A buffer of another field. */
        WRONG_FIELD,
        /** Too little device or native memory, or the memory limit was reached. */
        OUT_OF_MEMORY,
        /** A driver or device that is not present. */
        UNAVAILABLE,
        /** Something that this device or version cannot do. */
        UNSUPPORTED,
        /** A kernel that did not compile. */
        COMPILE,
        /** The device or its driver failed. */
        DEVICE_FAILURE,
        /** The caller cancelled the work. */
        CANCELLED
    }

    private final Kind kind;

    PapilioException(Kind kind, String message) {
        super(message);
        this.kind = kind;
    }

    /** Native code calls this with a papilio_status. */
    PapilioException(int status, String message) {
        this(Kind.values()[status - 1], message);
    }

    /** What went wrong. */
    public Kind kind() {
        return kind;
    }
}
