package papilio.spark;

/** How n elements are shared among B blocks of L = n / B. */
public enum Distribution {
    /** Block b holds elements {@code b * L + i}. It costs one more shuffle. */
    CONTIGUOUS,
    /** Block b holds elements {@code b + B * i}. The transform works in this one. */
    CYCLIC
}
