package papilio;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Locale;
import java.util.Scanner;

/** The native library. */
public final class Papilio {
    private static final String LIBRARY_PROPERTY = "papilio.library";

    private static boolean loaded;

    private Papilio() {}

    /** The version of the native library, such as {@code 0.1.0}. */
    public static String version() {
        load();
        return libraryVersion();
    }

    /**
     * Loads the native library, once. The other classes do this by themselves.
     *
     * <p>It is the file that the system property {@code papilio.library} names, or else the one in
     * this jar, which passes through {@code java.io.tmpdir}. The former must have this jar's version.
     *
     * @throws UnsatisfiedLinkError if it cannot be loaded
     */
    public static synchronized void load() {
        if (loaded) {
            return;
        }
        String chosen = System.getProperty(LIBRARY_PROPERTY);
        if (chosen != null) {
            System.load(Paths.get(chosen).toAbsolutePath().toString());
            expectOwnVersion(chosen);
        } else {
            loadFromJar();
        }
        loaded = true;
    }

    /** It is not in {@link Native}, whose initialisation waits for {@link #load}. */
    private static native String libraryVersion();

    /** Native methods change between versions, and calling one with other arguments would crash. */
    private static void expectOwnVersion(String file) {
        InputStream resource = Papilio.class.getResourceAsStream("version.txt");
        if (resource == null) {
            throw failure("this jar has lost papilio/version.txt", null);
        }
        try (Scanner text = new Scanner(resource, "UTF-8")) {
            String own = text.next();
            if (!own.equals(libraryVersion())) {
                throw failure(file + " has version " + libraryVersion() + ", and this jar has " + own, null);
            }
        }
    }

    private static void loadFromJar() {
        String name = System.mapLibraryName("papilio");
        try (InputStream library = Papilio.class.getResourceAsStream("native/" + platform() + "/" + name)) {
            if (library == null) {
                throw failure("this jar holds no library for " + platform(), null);
            }
            // Only its owner can enter the folder, so nobody can swap the file before it is loaded.
            Path folder = Files.createTempDirectory("papilio");
            Path file = folder.resolve(name);
            try {
                Files.copy(library, file);
                System.load(file.toAbsolutePath().toString());
            } catch (UnsatisfiedLinkError error) {
                throw failure(error.getMessage(), error);
            } finally {
                file.toFile().delete();
                folder.toFile().delete();
            }
        } catch (IOException error) {
            throw failure("cannot unpack it into java.io.tmpdir: " + error, error);
        }
    }

    /** The system and the processor, as Rust names them. */
    private static String platform() {
        String system = System.getProperty("os.name").toLowerCase(Locale.ROOT);
        return system + "-" + System.getProperty("os.arch").replace("amd64", "x86_64");
    }

    private static UnsatisfiedLinkError failure(String why, Throwable cause) {
        UnsatisfiedLinkError error = new UnsatisfiedLinkError(
                "cannot load Papilio's native library: " + why + "; -D" + LIBRARY_PROPERTY + "=FILE names another");
        error.initCause(cause);
        return error;
    }
}
