package algebra.fft;

import static checks.Check.same;
import static checks.Check.throwing;

import checks.Check;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.AbstractList;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedList;
import java.util.List;
import java.util.Random;

/**
 * {@code FFTAuxiliary [--memory]}: stands in for DIZK's class, and loads the library as DIZK does.
 * It runs without papilio.jar, in a heap of 64 MiB.
 */
public final class FFTAuxiliary {
    private static final BigInteger P =
            new BigInteger("21888242871839275222246405745257275088548364400416034343698204186575808495617");
    private static final int SLOT_BYTES = 64;
    private static final int THREADS = 8;
    private static final int CALLS = 100_000;
    /** Under 32 bytes a call, which is the least that malloc hands out. */
    private static final long MOST_GROWTH_KIB = 3 << 10;

    static native byte[] serialRadix2FFTNativeHelper(List<byte[]> input, byte[] omega, int taskID);

    public static void main(String[] arguments) throws Exception {
        System.loadLibrary("AlgebraFFTAuxiliary");
        // The two generators give different roots from length 64 on.
        Check.inParallel(4, thread -> {
            int task = new int[] {0, 3, -1, Integer.MIN_VALUE}[thread];
            for (int length : new int[] {1, 2, 64}) {
                Case sample = new Case(length, thread % 2 == 0 ? 5 : 7);
                byte[] result = serialRadix2FFTNativeHelper(sample.input, sample.omega, task);
                same(sample.expected, result, "length " + length);
            }
        });
        Check.stillHasItsSignalHandlers();
        refusals();
        if (arguments.length > 0) {
            longResult();
            flatMemory();
        }
    }

    /** Elements of every byte length, and their transform by its definition. */
    private static final class Case {
        final List<byte[]> input = new LinkedList<>();
        final byte[] omega;
        final byte[] expected;

        Case(int length, int generator) {
            Random random = new Random(length);
            BigInteger root = root(length, generator);
            BigInteger[] values = new BigInteger[length];
            for (int index = 0; index < length; index++) {
                int size = (SLOT_BYTES + index * 7) % (SLOT_BYTES + 1);
                values[index] = index == 0 ? P.subtract(BigInteger.ONE) : new BigInteger(8 * size, random).mod(P);
                input.add(littleEndian(values[index], size));
            }
            omega = littleEndian(root, length == 1 ? 4 : 32);
            expected = new byte[length * SLOT_BYTES];
            for (int k = 0; k < length; k++) {
                BigInteger point = root.modPow(BigInteger.valueOf(k), P);
                BigInteger sum = BigInteger.ZERO;
                for (int j = length - 1; j >= 0; j--) {
                    sum = sum.multiply(point).add(values[j]).mod(P);
                }
                System.arraycopy(littleEndian(sum, SLOT_BYTES), 0, expected, k * SLOT_BYTES, SLOT_BYTES);
            }
        }
    }

    private static void refusals() {
        byte[] one = {1};
        byte[] minusOne = littleEndian(root(2, 5), 32);
        Class<IllegalArgumentException> invalid = IllegalArgumentException.class;
        refused(NullPointerException.class, "input is null", null, one);
        refused(NullPointerException.class, "omega is null", Arrays.asList(one, one), null);
        refused(NullPointerException.class, "element 1 is null", Arrays.asList(one, null), minusOne);
        refused(invalid, "length 0", new ArrayList<>(), one);
        refused(invalid, "length 3", Arrays.asList(one, one, one), one);
        refused(invalid, "element 1 has 65 bytes", Arrays.asList(one, new byte[65]), minusOne);
        refused(invalid, "omega has 65 bytes", Arrays.asList(one, one), new byte[65]);
        refused(invalid, "element 1", Arrays.asList(one, littleEndian(P, 32)), minusOne);
        refused(invalid, "element 1", Arrays.asList(one, littleEndian(BigInteger.ONE.shiftLeft(256), 36)), minusOne);
        refused(invalid, "element 1 is no byte[]", Arrays.asList(one, "1"), minusOne);
        refused(invalid, "order 2^1", Arrays.asList(one, one), one);
        refused(invalid, "too large for a Java array", Collections.nCopies(1 << 25, one), one);
        refused(OutOfMemoryError.class, "heap", Collections.nCopies(1 << 20, one), littleEndian(root(1 << 20, 5), 32));
        List<Object> broken = new AbstractList<Object>() {
            @Override
            public int size() {
                return 2;
            }

            @Override
            public Object get(int index) {
                throw new ArithmeticException("the list's own");
            }
        };
        refused(ArithmeticException.class, "the list's own", broken, minusOne);
    }

    @SuppressWarnings("unchecked")
    private static void refused(Class<? extends Throwable> type, String words, List<?> input, byte[] omega) {
        throwing(type, words, () -> serialRadix2FFTNativeHelper((List<byte[]>) input, omega, 0));
    }

    /** The transform of x is the powers of omega. */
    private static void longResult() {
        int length = 1 << 12;
        List<byte[]> input = new ArrayList<>(Collections.nCopies(length, new byte[0]));
        input.set(1, new byte[] {1});
        BigInteger root = root(length, 5);
        byte[] result = serialRadix2FFTNativeHelper(input, littleEndian(root, 32), 0);
        BigInteger power = BigInteger.ONE;
        for (int at = 0; at < length * SLOT_BYTES; at += SLOT_BYTES, power = power.multiply(root).mod(P)) {
            same(littleEndian(power, SLOT_BYTES), Arrays.copyOfRange(result, at, at + SLOT_BYTES), "byte " + at);
        }
    }

    private static void flatMemory() throws Exception {
        callMany(CALLS / 10);
        long before = residentKib();
        callMany(CALLS);
        long growth = residentKib() - before;
        System.out.println(CALLS + " calls from " + THREADS + " threads added " + growth + " KiB to " + before);
        Check.that(growth < MOST_GROWTH_KIB, "native memory grew");
    }

    private static void callMany(int calls) throws Exception {
        Check.inParallel(THREADS, thread -> {
            Case sample = new Case(2 << thread % 2, 5);
            for (int call = 0; call < calls / THREADS; call++) {
                same(sample.expected, serialRadix2FFTNativeHelper(sample.input, sample.omega, call), "call " + call);
                if (call % 16 == 0) {
                    refused(IllegalArgumentException.class, "order", sample.input, new byte[] {1});
                }
            }
        });
    }

    private static long residentKib() throws IOException {
        for (String line : Files.readAllLines(Paths.get("/proc/self/status"))) {
            if (line.startsWith("RssAnon:")) {
                return Long.parseLong(line.replaceAll("\\D", ""));
            }
        }
        throw new IOException("the system does not tell the resident memory");
    }

    private static BigInteger root(int length, int generator) {
        return BigInteger.valueOf(generator).modPow(P.subtract(BigInteger.ONE).divide(BigInteger.valueOf(length)), P);
    }

    private static byte[] littleEndian(BigInteger value, int size) {
        byte[] bytes = new byte[size];
        for (int at = 0; at < size; at++) {
            bytes[at] = value.shiftRight(8 * at).byteValue();
        }
        return bytes;
    }
}
