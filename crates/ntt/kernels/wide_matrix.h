// The first six stages of a transform over a prime of eight words, on matrix units.
//
// A product by a constant is linear in the other operand's bytes, and in these stages every twiddle
// serves at least 16 elements of a tile. One `mma` takes those as its rows. It spreads each row over
// a *quad* of threads, so each thread keeps 64 bits of an element, a *limb*, and a third word for what
// overflows. The matrices take that word too, so no carry passes between threads and nothing is
// reduced until the next round. src/wide/matrix has the table and the bounds.

#define QUAD (THREAD_ID % 32 / 4)
#define LIMB (THREAD_ID % 4)
#define ROWS 16
#define WARP (THREAD_ID / 32)
#define PLANE(tile, number) ((tile) + (number) * PLANE_LENGTH * 16)
#define EACH_OF_FOUR(d) UNROLL for (u32 d = 0; d < 4; d++)
#define EACH_ROW(row) UNROLL for (u32 row = 0; row < 2; row++)

// One limb each of the elements in rows QUAD and QUAD + 8.
typedef struct {
    u32 low[2], high[2], overflow[2];
} Limbs;

// A thread's share of a twiddle's matrix. Each quarter gives two bytes of every limb of the product.
typedef struct {
    u32x4 first_half, second_half, overflow;
} Matrix;

// Two bytes of the limbs of both rows, before any carry.
INLINE void quarter_product(u32 *sums, Limbs x, u32 low, u32 high, u32 overflow, bool overflows) {
    u32 c[4];
    asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {0,0,0,0};"
        : "=r"(c[0]), "=r"(c[1]), "=r"(c[2]), "=r"(c[3])
        : "r"(x.low[0]), "r"(x.low[1]), "r"(x.high[0]), "r"(x.high[1]), "r"(low), "r"(high));
    if (overflows) {
        asm("mma.sync.aligned.m16n8k16.row.col.s32.u8.u8.s32 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
            : "+r"(c[0]), "+r"(c[1]), "+r"(c[2]), "+r"(c[3])
            : "r"(x.overflow[0]), "r"(x.overflow[1]), "r"(overflow));
    }
    EACH_ROW(row) sums[row] = c[2 * row] + (c[2 * row + 1] << 8);
}

INLINE u32 low_halves(u32 low, u32 high) {
    asm("prmt.b32 %0, %0, %1, 0x5410;" : "+r"(low) : "r"(high));
    return low;
}

// to = from + (w0, w1, w2) in one row, or the difference, as `op` is "add" or "sub".
#define LIMB_OPERATION(op, to, from, row, w0, w1, w2)                                \
    asm(op ".cc.u32 %0, %3, %6; " op "c.cc.u32 %1, %4, %7; " op "c.u32 %2, %5, %8;"  \
        : "=r"((to).low[row]), "=r"((to).high[row]), "=r"((to).overflow[row])        \
        : "r"((from).low[row]), "r"((from).high[row]), "r"((from).overflow[row]), "r"(w0), "r"(w1), "r"(w2))

// (a, b) becomes (a + term, a - term).
INLINE void add_and_subtract(Limbs *a, Limbs *b, Limbs term) {
    EACH_ROW(row) {
        LIMB_OPERATION("sub", *b, *a, row, term.low[row], term.high[row], term.overflow[row]);
        LIMB_OPERATION("add", *a, *a, row, term.low[row], term.high[row], term.overflow[row]);
    }
}

// `overflows` is a constant: whether `x` may have any.
INLINE Limbs times_matrix(Limbs x, Matrix matrix, bool overflows) {
    u32 sums[4][2];
    quarter_product(sums[0], x, matrix.first_half.x, matrix.first_half.y, matrix.overflow.x, overflows);
    quarter_product(sums[1], x, matrix.first_half.z, matrix.first_half.w, matrix.overflow.y, overflows);
    quarter_product(sums[2], x, matrix.second_half.x, matrix.second_half.y, matrix.overflow.z, overflows);
    quarter_product(sums[3], x, matrix.second_half.z, matrix.second_half.w, matrix.overflow.w, overflows);
    EACH_ROW(row) {
        // As 64-bit sums, these carries would occupy the multiplier, which the other rounds need.
        UNROLL for (int quarter = 1; quarter < 4; quarter++) sums[quarter][row] += sums[quarter - 1][row] >> 16;
        x.low[row] = low_halves(sums[0][row], sums[1][row]);
        x.high[row] = low_halves(sums[2][row], sums[3][row]);
        x.overflow[row] = sums[3][row] >> 16;
    }
    return x;
}

// The twiddle of one block of a stage.
INLINE Matrix matrix_of(const Pass *pass, Lane lane, u32 stage, u32 block) {
    u32 number = (pass->rounds[0].twiddles == TWIDDLE_NONE ? 0 : (1u << stage) - 1) + block;
    GLOBAL const u32x4 *from = lane.tables + pass->rounds[0].table + ((1 + 3 * number) * 32 + THREAD_ID % 32);
    Matrix matrix = {LOAD_CONSTANT(from), LOAD_CONSTANT(from + 32), LOAD_CONSTANT(from + 64)};
    return matrix;
}

// Two stages on four digits, after `done` stages that left them in block `block`.
INLINE void two_stages(Limbs *x, const Pass *pass, Lane lane, u32 done, u32 block) {
    if (done == 0 && pass->rounds[0].twiddles == TWIDDLE_NONE) {
        UNROLL for (u32 d = 0; d < 2; d++) add_and_subtract(&x[d], &x[d + 2], x[d + 2]);
    } else {
        Matrix twiddle = matrix_of(pass, lane, done, block);
        UNROLL for (u32 d = 0; d < 2; d++) add_and_subtract(&x[d], &x[d + 2], times_matrix(x[d + 2], twiddle, done > 0));
    }
    UNROLL for (u32 d = 0; d < 4; d += 2) {
        add_and_subtract(&x[d], &x[d + 1], times_matrix(x[d + 1], matrix_of(pass, lane, done + 1, 2 * block + d / 2), true));
    }
}

// The digits whose lowest four bits are `low_digit`.
INLINE void load_limbs(Limbs *x, const Pass *pass, Lane lane, u32 low_digit) {
#define DISTANCE(places) slot_offset(pass, pass->input, (places) >> pass->lane_bits)
    GLOBAL const base *from[4];
    from[0] = lane.input + DISTANCE(low_digit * ROWS + QUAD);
    EACH_OF_FOUR(d) {
        if (d > 0) from[d] = from[d & (d - 1)] + DISTANCE((d & -d) * 16 * ROWS);
        EACH_ROW(row) {
            u32x2 limb = ((GLOBAL const u32x2 *)(from[d] + (row ? DISTANCE(8) : 0)))[LIMB];
            x[d].low[row] = limb.x, x[d].high[row] = limb.y, x[d].overflow[row] = 0;
        }
    }
}

// Within the round, a digit's cells hold each thread's `Limbs` in the order that `mma` wants them in registers.
#define LIMBS_OF(tile, digit) ((LOCAL u32x4 *)PLANE(tile, THREAD_ID % 32 / ROWS) + THREAD_ID % ROWS + (digit) * ROWS)
#define OVERFLOWS_OF(tile, digit) ((LOCAL u32x2 *)PLANE(tile, 2) + THREAD_ID % 32 + (digit) * 32)

INLINE void put_limbs(const Limbs *x, LOCAL u8 *tile, u32 first_digit, u32 step) {
    EACH_OF_FOUR(d) {
        LIMBS_OF(tile, first_digit)[d * step * ROWS] = make_u32x4(x[d].low[0], x[d].low[1], x[d].high[0], x[d].high[1]);
        OVERFLOWS_OF(tile, first_digit)[d * step * 32] = make_u32x2(x[d].overflow[0], x[d].overflow[1]);
    }
}

INLINE void take_limbs(Limbs *x, LOCAL u8 *tile, u32 first_digit, u32 step) {
    EACH_OF_FOUR(d) {
        u32x4 words = LIMBS_OF(tile, first_digit)[d * step * ROWS];
        u32x2 overflows = OVERFLOWS_OF(tile, first_digit)[d * step * 32];
        Limbs limbs = {{words.x, words.y}, {words.z, words.w}, {overflows.x, overflows.y}};
        x[d] = limbs;
    }
}

// Puts limbs where the words of an element would be, and overflows in the third plane.
INLINE void put_elements(const Limbs *x, LOCAL u8 *tile, u32 first_digit) {
    EACH_OF_FOUR(d) EACH_ROW(row) {
        // Only the lowest five bits of a place move its cell.
        LOCAL u8 *to = tile + first_digit * ROWS * 16 + cell(d % 2 * ROWS + 8 * row + QUAD) + d / 2 * 2 * ROWS * 16;
        ((LOCAL u32x2 *)PLANE(to, LIMB / 2))[LIMB % 2] = make_u32x2(x[d].low[row], x[d].high[row]);
        ((LOCAL u32 *)PLANE(to, 2))[LIMB] = x[d].overflow[row];
    }
}

// `lane` is that of the thread's rows, since a tile has at most eight. It must have an input.
// After two stages, each of the four warps has a block to itself.
INLINE void matrix_round(const Pass *pass, Lane lane) {
    Limbs x[4], next[4];
    load_limbs(next, pass, lane, WARP);
    NO_UNROLL for (u32 turn = 0; turn < 4; turn++) {
        EACH_OF_FOUR(d) x[d] = next[d];
        if (turn < 3) load_limbs(next, pass, lane, 4 * turn + 4 + WARP);
        // Every value descends from these two by sums and differences, so this keeps all limbs positive.
        u32x4 cushion = LOAD_CONSTANT(lane.tables + pass->rounds[0].table + LIMB);
        UNROLL for (u32 d = 0; d < 2; d++) EACH_ROW(row) LIMB_OPERATION("add", x[d], x[d], row, cushion.x, cushion.y, cushion.z);
        two_stages(x, pass, lane, 0, 0);
        put_limbs(x, lane.tile, 4 * turn + WARP, 16);
    }
    BARRIER();
    NO_UNROLL for (u32 turn = 0; turn < 4; turn++) {
        take_limbs(x, lane.tile, 16 * WARP + turn, 4);
        two_stages(x, pass, lane, 2, WARP);
        put_limbs(x, lane.tile, 16 * WARP + turn, 4);
    }
    NO_UNROLL for (u32 turn = 0; turn < 4; turn++) {
        u32 block = 4 * WARP + turn;
        take_limbs(x, lane.tile, 4 * block, 1);
        two_stages(x, pass, lane, 4, block);
        WARP_BARRIER();
        put_elements(x, lane.tile, 4 * block);
    }
}

// The element, below 2p, whose limbs are `x` and whose cell is `from`.
INLINE base with_overflows(base x, LOCAL const u8 *from) {
    u32x4 overflow = *(LOCAL const u32x4 *)PLANE(from, 2);
    return join_limbs(x, overflow, mul_hi32(funnel_left(x.w[7], overflow.w, QUOTIENT_SHIFT), RECIPROCAL));
}
