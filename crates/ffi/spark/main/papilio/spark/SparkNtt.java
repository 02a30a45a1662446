package papilio.spark;

import java.io.Serializable;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.util.Objects;
import org.apache.spark.api.java.JavaPairRDD;
import papilio.Batch;
import papilio.Device;
import papilio.DeviceBuffer;
import papilio.DeviceStream;
import papilio.Field;
import papilio.Layout;
import papilio.Plan;
import papilio.Pool;
import papilio.Scalar;
import papilio.Transform;
import papilio.Vec;
import scala.Tuple2;

/**
 * One transform over an RDD of blocks, in natural order. A block is its number and its packed
 * elements. This object is immutable: each option returns a changed copy, or throws {@link
 * IllegalArgumentException}.
 *
 * <p>With B cyclic blocks of L elements, a root w and a shift c, the four steps are
 *
 * <pre>
 * Y[b][i]    = w^(b i) * sum over j of x[b + B j] * (c^B * w^(B i))^j    within block b
 * X[i + L k] = sum over b of Y[b][i] * (c * w^(L k))^b                   across the blocks
 * </pre>
 *
 * Between them one shuffle gives block t every {@code Y[b][i]} with i = t modulo B. That is a
 * row-major batch, and its transform is cyclic block t of X. The inverse runs the steps backwards.
 * No task changes its input, so Spark may run any of them again.
 */
public final class SparkNtt implements Serializable {
    private static final long serialVersionUID = 1;
    private static final int MAX_BLOCK_BYTES = 1 << 30;

    private final Field field;
    private final int logLength;
    private final int logBlockCount;
    private final BigInteger shift;
    private final String device;
    private final Distribution input;
    private final Distribution output;

    /**
     * A transform of 2^{@code logLength} elements in 2^{@code logBlockCount} contiguous blocks, with
     * the field's own root. There are at most as many blocks as a block has elements, and a block
     * has at most 1 GiB.
     */
    public SparkNtt(Field field, int logLength, int logBlockCount) {
        this(field, logLength, logBlockCount, BigInteger.ONE, "auto", Distribution.CONTIGUOUS, Distribution.CONTIGUOUS);
        if (logLength < 0 || logLength > field.twoAdicity()) {
            throw new IllegalArgumentException(field + " has no transform of 2^" + logLength + " elements");
        }
        if (logBlockCount < 0 || logBlockCount > logLength / 2) {
            throw new IllegalArgumentException("2^" + logLength + " elements take 2^0 to 2^" + logLength / 2
                    + " blocks, not 2^" + logBlockCount);
        }
        if (Math.scalb((double) field.elementBytes(), logBlockLength()) > MAX_BLOCK_BYTES) {
            throw new IllegalArgumentException(
                    "a block of 2^" + logBlockLength() + " elements of " + field + " is over 1 GiB: use more blocks");
        }
    }

    private SparkNtt(
            Field field, int logLength, int logBlockCount,
            BigInteger shift, String device, Distribution input, Distribution output) {
        this.field = Objects.requireNonNull(field, "the field is null");
        this.logLength = logLength;
        this.logBlockCount = logBlockCount;
        this.shift = shift;
        this.device = Objects.requireNonNull(device, "the device's name is null");
        this.input = Objects.requireNonNull(input, "the input's distribution is null");
        this.output = Objects.requireNonNull(output, "the output's distribution is null");
    }

    /** The evaluations are on {@code shift * w^k}. */
    public SparkNtt shift(BigInteger shift) {
        if (Objects.requireNonNull(shift, "the shift is null").signum() <= 0 || shift.compareTo(field.modulus()) >= 0) {
            throw new IllegalArgumentException("the shift " + shift + " is no non-zero element of " + field);
        }
        return new SparkNtt(field, logLength, logBlockCount, shift, device, input, output);
    }

    /**
     * The device of each task, as {@link Device#open} names it. Where Spark assigns a task GPU N,
     * {@code auto} (the default) and {@code cuda} mean {@code cuda:N}, and {@code opencl} means
     * {@code opencl:N}.
     */
    public SparkNtt device(String name) {
        return new SparkNtt(field, logLength, logBlockCount, shift, name, input, output);
    }

    /** Which elements the blocks of the input and of the output hold. */
    public SparkNtt distribution(Distribution input, Distribution output) {
        return new SparkNtt(field, logLength, logBlockCount, shift, device, input, output);
    }

    /** From coefficients to evaluations. A block that is missing, repeated or of the wrong size fails the job. */
    public JavaPairRDD<Integer, byte[]> forward(JavaPairRDD<Integer, byte[]> blocks) {
        JavaPairRDD<Integer, byte[]> within = enter(blocks).mapToPair(block -> withinBlock(block, false));
        return leave(exchange().deal(within).mapValues(block -> acrossBlocks(block, false)));
    }

    /** Undoes {@link #forward}, the factor 1/n included. */
    public JavaPairRDD<Integer, byte[]> inverse(JavaPairRDD<Integer, byte[]> blocks) {
        JavaPairRDD<Integer, byte[]> across = enter(blocks).mapValues(block -> acrossBlocks(block, true));
        return leave(exchange().collect(across).mapToPair(block -> withinBlock(block, true)));
    }

    private JavaPairRDD<Integer, byte[]> enter(JavaPairRDD<Integer, byte[]> blocks) {
        JavaPairRDD<Integer, byte[]> checked = exchange().checked(Objects.requireNonNull(blocks, "the RDD is null"));
        return input == Distribution.CYCLIC ? checked : exchange().deal(checked);
    }

    private JavaPairRDD<Integer, byte[]> leave(JavaPairRDD<Integer, byte[]> blocks) {
        return output == Distribution.CYCLIC ? blocks : exchange().collect(blocks);
    }

    private Tuple2<Integer, byte[]> withinBlock(Tuple2<Integer, byte[]> block, boolean inverse) {
        BigInteger p = field.modulus();
        BigInteger twiddle = field.root(logLength).modPow(BigInteger.valueOf(inverse ? -block._1() : block._1()), p);
        Transform transform =
                transform(logBlockLength(), inverse).shift(shift.modPow(BigInteger.ONE.shiftLeft(logBlockCount), p));
        byte[] result = new byte[block._2().length];
        Device device = TaskDevices.get(this.device);
        try (Plan plan = transform.build(device);
                DeviceStream stream = device.stream();
                DeviceBuffer buffer = stream.allocate(field, 1L << logBlockLength())) {
            Batch data = buffer.all();
            stream.write(ByteBuffer.wrap(block._2()), data);
            if (inverse) {
                Vec.DISTRIBUTE_POWERS.run(stream, data, Scalar.of(twiddle), data);
            }
            plan.run(stream, data, data);
            if (!inverse) {
                Vec.DISTRIBUTE_POWERS.run(stream, data, Scalar.of(twiddle), data);
            }
            stream.read(data, ByteBuffer.wrap(result));
        }
        return new Tuple2<>(block._1(), result);
    }

    private byte[] acrossBlocks(byte[] block, boolean inverse) {
        Transform transform = transform(logBlockCount, inverse).shift(shift).layout(Layout.ROW_MAJOR);
        try (Pool pool = Pool.of(TaskDevices.get(device))) {
            return pool.run(transform, block);
        }
    }

    private Transform transform(int logColumnLength, boolean inverse) {
        return inverse ? Transform.inverse(field, logColumnLength) : Transform.forward(field, logColumnLength);
    }

    private Exchange exchange() {
        return new Exchange(1 << logBlockCount, field.elementBytes() << logBlockLength(), field.elementBytes());
    }

    private int logBlockLength() {
        return logLength - logBlockCount;
    }
}
