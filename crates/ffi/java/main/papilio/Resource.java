package papilio;

/**
 * Something that holds native memory. Close it when done: the garbage collector frees a forgotten
 * one too, but cannot see how large it is.
 */
public abstract class Resource implements AutoCloseable {
    final Handle handle;

    Resource(long id) {
        handle = new Handle(id);
    }

    /**
     * Lets go of it. Calls under way on other threads finish, queued work runs, and objects made
     * from it stay usable. Closing again does nothing.
     */
    @Override
    public final void close() {
        handle.close();
    }
}
