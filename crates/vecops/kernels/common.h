// What the vector kernels share. placement.rs and fold.rs hold the same definitions for the host.

// Where the positions from `begin` to `end` of each column lie. The arithmetic wraps, so a step
// may lead backwards.
typedef struct {
    u64 origin, step, column_step, begin, end;
} Placement;

INLINE bool holds(Placement place, u64 position) { return position >= place.begin && position < place.end; }

INLINE u64 locate(Placement place, u64 column, u64 position) {
    return place.origin + column * place.column_step + position * place.step;
}

// `lanes` threads work on each column. Adjacent threads share a column, or with `across` a lane.
typedef struct {
    u64 lanes, columns, across;
} Grid;

typedef struct {
    u64 column, lane;
    bool active;
} Seat;

INLINE Seat seat_in(Grid grid, u64 thread) {
    u64 width = grid.across ? grid.columns : grid.lanes;
    u64 outer = thread < width ? 0 : thread / width, inner = thread - outer * width;
    Seat seat;
    seat.column = grid.across ? inner : outer;
    seat.lane = grid.across ? outer : inner;
    seat.active = thread < grid.lanes * grid.columns;
    return seat;
}

#define GRID_THREAD (GROUP_ID * GROUP_SIZE + THREAD_ID)
#define GRID_THREADS (GROUP_COUNT * GROUP_SIZE)

#define FOLD_SUM 0
#define FOLD_PRODUCT 1
#define FOLD_HORNER 2
#define FOLD_DOT 3

INLINE elem identity_of(u32 fold) { return fold == FOLD_PRODUCT ? elem_one() : elem_zero(); }

INLINE elem fold_in(u32 fold, elem total, elem value, elem_factor point) {
    if (fold == FOLD_PRODUCT) return elem_mul(total, value);
    if (fold == FOLD_HORNER) total = elem_mul_factor(total, point);
    return elem_add(total, value);
}
