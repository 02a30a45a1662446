package checks;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;

/** What the Java tests share. It needs no class of papilio.jar. */
public final class Check {
    private Check() {}

    public static void that(boolean holds, String what) {
        if (!holds) {
            throw new AssertionError(what);
        }
    }

    public static void same(Object expected, Object got, String what) {
        that(Objects.deepEquals(expected, got), what + " differs");
    }

    public static <T extends Throwable> T throwing(Class<T> type, String words, Runnable call) {
        try {
            call.run();
        } catch (Throwable thrown) {
            if (!type.isInstance(thrown) || !String.valueOf(thrown.getMessage()).contains(words)) {
                throw new AssertionError("expected " + type.getSimpleName() + " with \"" + words + "\"", thrown);
            }
            return type.cast(thrown);
        }
        throw new AssertionError("nothing was thrown in place of \"" + words + "\"");
    }

    /** On x86 the virtual machine learns of a division by zero from a signal, which PoCL would take. */
    public static void stillHasItsSignalHandlers() {
        int[] zero = {0};
        throwing(ArithmeticException.class, "zero", () -> zero[0] = 1 / zero[0]);
    }

    /** Runs {@code body} on several threads at once, and passes on a failure. */
    public static void inParallel(int threads, IntConsumer body) throws Exception {
        ExecutorService executor = Executors.newFixedThreadPool(threads);
        List<Future<?>> running = new ArrayList<>();
        for (int thread = 0; thread < threads; thread++) {
            int number = thread;
            running.add(executor.submit(() -> body.accept(number)));
        }
        executor.shutdown();
        for (Future<?> future : running) {
            future.get();
        }
    }
}
