package papilio;

import java.lang.ref.PhantomReference;
import java.lang.ref.ReferenceQueue;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The number of a native object. Numbers are never reused, and a running call holds its own share
 * of each object, so closing is safe at any time.
 *
 * <p>Native methods take the handle and not the number, which keeps it reachable during the call.
 */
final class Handle {
    private static final ReferenceQueue<Object> UNREACHABLE = new ReferenceQueue<>();
    private static final Set<Watch> WATCHES = ConcurrentHashMap.newKeySet();

    /** Native code reads this. */
    final long id;

    private final Watch watch;

    Handle(long id) {
        this.id = id;
        this.watch = closeAfter(this, id);
    }

    void close() {
        watch.close();
    }

    /** Closes a native object once its owner has been collected, and another object is made. */
    static Watch closeAfter(Object owner, long id) {
        for (Object found; (found = UNREACHABLE.poll()) != null; ) {
            ((Watch) found).close();
        }
        Watch watch = new Watch(owner, id);
        WATCHES.add(watch);
        return watch;
    }

    static final class Watch extends PhantomReference<Object> {
        private final long id;

        private Watch(Object owner, long id) {
            super(owner, UNREACHABLE);
            this.id = id;
        }

        private void close() {
            Native.close(id);
            WATCHES.remove(this);
        }
    }
}
