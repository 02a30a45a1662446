package papilio;

/** How columns lie in memory. */
public enum Layout {
    /** Element i of column c is at {@code c * stride + i}. */
    COLUMN_MAJOR,
    /** Element i of column c is at {@code i * stride + c}. */
    ROW_MAJOR
}
