package checks;

import papilio.*;

/** Prints what was loaded and which device it chose, or why it was not loaded. */
public final class Loading {
    public static void main(String[] arguments) {
        try (Device device = Device.open("Auto")) {
            System.out.println(Papilio.version() + " on " + device + ": " + device.reason());
        } catch (UnsatisfiedLinkError error) {
            System.out.println(error.getMessage());
        }
    }
}
