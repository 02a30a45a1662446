package papilio;

/** The order of the elements in a column. */
public enum Order {
    /** Element i is at index i. */
    NATURAL,
    /** Element i is at the index whose bits are those of i, backwards. */
    BIT_REVERSED
}
