package checks;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Paths;
import papilio.*;

/**
 * {@code Timing FIELD LOG_LENGTH FOLDER}: for each line of input, transforms a direct buffer and
 * prints the nanoseconds. tests/bindings/overhead.rs takes turns with it.
 */
public final class Timing {
    public static void main(String[] arguments) throws Exception {
        Transform transform = Transform.forward(Field.of(arguments[0]), Integer.parseInt(arguments[1]));
        byte[] input = Files.readAllBytes(Paths.get(arguments[2], "timing.in"));
        ByteBuffer expected = ByteBuffer.wrap(Files.readAllBytes(Paths.get(arguments[2], "timing.out")));
        ByteBuffer data = ByteBuffer.allocateDirect(input.length);
        BufferedReader turns = new BufferedReader(new InputStreamReader(System.in, "UTF-8"));
        try (Pool pool = Pool.auto()) {
            while (turns.readLine() != null) {
                data.duplicate().put(input);
                long start = System.nanoTime();
                pool.run(transform, data, data);
                long time = System.nanoTime() - start;
                Check.same(expected, data, "the result");
                System.out.println(time);
            }
        }
    }
}
