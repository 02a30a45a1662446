/**
 * Finite-field kernels on CUDA, OpenCL and the CPU.
 *
 * <p>Describe a {@link papilio.Transform} over a {@link papilio.Field}. A {@link papilio.Pool} runs
 * it on host data, and a {@link papilio.Plan} on data that stays on a device.
 *
 * <p>Every object may be used from many threads at once. A null argument throws {@link
 * NullPointerException}, a closed object {@link IllegalStateException}, and any other failure
 * {@link papilio.PapilioException}.
 *
 * <p>A {@link java.nio.ByteBuffer} stands for the bytes from its position to its limit, neither of
 * which is moved. Elements are little-endian whatever its order. A direct buffer is not copied.
 */
package papilio;
