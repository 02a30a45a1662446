//! Bit reversal, transposition and gathering.

mod native;

use bytemuck::{Pod, Zeroable};
use papilio_codegen::expect_same_or_apart;
use papilio_hal::{Arg, Batch, Format, Kernel, NativeGroup, RawBatch, RawView, Result, Stream, View, bail};

use crate::VecOps;
use crate::engine::{Engine, expect_shape};
use crate::native::Rows;
use crate::placement::{Grid, Placement};

impl<T> VecOps<T> {
    /// Moves element `i` of each column to the index with the bits of `i` in reverse order.
    ///
    /// The length is a power of two, or zero.
    pub fn bit_reverse<'a>(
        &self,
        stream: &Stream,
        input: impl Into<Batch<'a, T>>,
        output: impl Into<Batch<'a, T>>,
    ) -> Result<()>
    where
        T: 'a,
    {
        self.engine.bit_reverse(stream, input.into().raw(), output.into().raw(), false)
    }

    /// Goes between the natural order of Plonky3's circle and that of its transforms, in either direction.
    #[doc(hidden)]
    pub fn reverse_circle(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>) -> Result<()> {
        self.engine.bit_reverse(stream, input, output, true)
    }

    /// Compiles the kernel of [`reverse_circle`](Self::reverse_circle).
    #[doc(hidden)]
    pub fn prepare_circle(&self) -> Result<()> {
        self.engine.pairs_kernel().map(drop)
    }

    /// Copies each column of `input` to the same column of `output`, which may have another layout
    /// and stride: from `x.rows_of(n)?` to `y.columns(n)?` transposes a matrix.
    ///
    /// Where both are the same view, it takes a copy of the input.
    pub fn transpose<'a>(
        &self,
        stream: &Stream,
        input: impl Into<Batch<'a, T>>,
        output: impl Into<Batch<'a, T>>,
    ) -> Result<()>
    where
        T: 'a,
    {
        self.engine.transpose(stream, input.into().raw(), output.into().raw())
    }

    /// `input[indices[i]]`, for indices in a buffer of `Format::<u32>::plain()`.
    ///
    /// It waits for the stream, in order to refuse an index out of range before anything is
    /// written. In place it takes a copy of the input.
    pub fn gather<'a>(
        &self,
        stream: &Stream,
        input: impl Into<View<'a, T>>,
        indices: impl Into<View<'a, u32>>,
        output: impl Into<View<'a, T>>,
    ) -> Result<()>
    where
        T: 'a,
    {
        self.engine.gather(stream, input.into().raw(), indices.into().raw(), output.into().raw())
    }
}

/// `MoveJob` in `kernels/moves.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    input: Placement,
    output: Placement,
    grid: Grid,
    bits: u64,
    is_circle: u64,
}

impl Job {
    fn new(input: RawBatch<'_>, output: RawBatch<'_>, grid: Grid, bits: u32) -> Self {
        Self { input: Placement::of(input), output: Placement::of(output), grid, bits: bits.into(), is_circle: 0 }
    }
}

/// A native body, given the group size and the logarithm of a tile's side.
type Body = unsafe fn(&Rows, &NativeGroup<'_>, usize, u32);

impl Engine {
    /// Calls `work` with the input, or with a copy of it if the output is the same view.
    pub fn apart_from(
        &self,
        stream: &Stream,
        input: RawView<'_>,
        output: RawView<'_>,
        work: &dyn Fn(RawView<'_>) -> Result<()>,
    ) -> Result<()> {
        self.expect(stream, &[input, output])?;
        if !input.same_as(&output) {
            return work(input);
        }
        let copy = self.scratch(stream, input.len())?;
        stream.copy_raw(input, copy.raw())?;
        work(copy.raw())
    }

    fn pairs_kernel(&self) -> Result<Kernel> {
        self.move_kernel("vec_reverse_pairs", 0, native::reverse_pairs)
    }

    fn bit_reverse(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>, is_circle: bool) -> Result<()> {
        self.expect_pair(stream, input, output)?;
        let (length, columns) = (input.length(), input.count());
        if length == 0 || columns == 0 {
            return Ok(());
        }
        if !length.is_power_of_two() {
            bail!(InvalidLength, "cannot bit-reverse length {length}, which is not a power of two");
        }
        let (across, tiles) = (Placement::of(input).is_across(columns), length >> (2 * self.side_bits()));
        let tiled = !across && tiles > 0 && !is_circle;
        let kernel = match tiled {
            true => self.move_kernel("vec_reverse_tiles", 2, native::reverse_tiles)?,
            false => self.pairs_kernel()?,
        };
        let grid = Grid::new(if tiled { tiles } else { length }, columns, across);
        let job = Job { is_circle: is_circle.into(), ..Job::new(input, output, grid, length.ilog2()) };
        let groups = if tiled { grid.threads() } else { grid.groups(&kernel) };
        let args = [Arg::read(input.view()), Arg::write(output.view()), Arg::value(&job)];
        // SAFETY: both placements lie in their views. One group reads a position and its reversal,
        // and only then writes them.
        unsafe { stream.launch(&kernel, groups, &args) }
    }

    fn transpose(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>) -> Result<()> {
        let (length, columns) = (input.length(), input.count());
        expect_shape("the output", output, length, columns)?;
        self.apart_from(stream, input.view(), output.view(), &|view| {
            let input = RawBatch::new(view, input.layout(), length, columns, input.stride())?;
            expect_same_or_apart(input, output)?;
            if view.is_empty() {
                return Ok(());
            }
            // A tile is square, unless the matrix is narrower than that in one direction.
            let (side, bits_of) = (self.side_bits(), |n: usize| n.next_power_of_two().ilog2());
            let bits = bits_of(columns).min(2 * side - bits_of(length).min(side));
            let grid = Grid::new(length.div_ceil(1 << (2 * side - bits)), columns.div_ceil(1 << bits), true);
            let job = Job::new(input, output, grid, bits);
            let (kernel, columns) = (self.move_kernel("vec_transpose", 1, native::transpose)?, columns as u64);
            let args = [Arg::read(view), Arg::write(output.view()), Arg::value(&job), Arg::value(&columns)];
            // SAFETY: both placements lie in their views, which share no element.
            unsafe { stream.launch(&kernel, grid.threads(), &args) }
        })
    }

    fn gather(&self, stream: &Stream, input: RawView<'_>, indices: RawView<'_>, output: RawView<'_>) -> Result<()> {
        self.expect(stream, &[input, output])?;
        indices.expect(&self.device, Format::<u32>::plain().element_type())?;
        expect_shape("the output", output.into(), indices.len(), 1)?;
        if indices.overlaps(&output) || (input.overlaps(&output) && !input.same_as(&output)) {
            bail!(Overlap, "the output overlaps the indices, or the input without being the same view");
        }
        if indices.is_empty() {
            return Ok(());
        }
        let (count, length) = (indices.len() as u64, input.len() as u64);
        let largest = self.largest_index(stream, indices)?;
        if u64::from(largest) >= length {
            bail!(OutOfRange, "the index {largest} is not below the input's length of {length}");
        }
        let kernel = self.move_kernel("vec_gather", 0, native::gather)?;
        self.apart_from(stream, input, output, &|input| {
            let args =
                [Arg::read(input), Arg::read(indices), Arg::write(output), Arg::value(&count), Arg::value(&length)];
            // SAFETY: there is an output for each index, and the kernel keeps indices inside the input.
            unsafe { stream.launch(&kernel, count.div_ceil(kernel.group_size() as u64), &args) }
        })
    }

    fn largest_index(&self, stream: &Stream, indices: RawView<'_>) -> Result<u32> {
        let kernel = self.move_kernel("vec_largest_index", 0, native::largest_index)?;
        let threads = indices.len().min(self.threads_of(4));
        // SAFETY: each thread writes one element before they are read.
        let largest = unsafe { stream.uninit(&Format::<u32>::plain(), threads)? };
        let (count, threads) = (indices.len() as u64, threads as u64);
        let args = [Arg::read(indices), Arg::write(&largest), Arg::value(&count), Arg::value(&threads)];
        // SAFETY: `count` and `threads` are the lengths of the two views.
        unsafe { stream.launch(&kernel, threads.div_ceil(kernel.group_size() as u64), &args)? };
        Ok(stream.download(&largest)?.into_iter().max().unwrap_or(0))
    }

    /// The logarithm of a tile's side: a row is about a cache line, and two tiles fit local memory.
    fn side_bits(&self) -> u32 {
        let wanted = self.items_in(256).clamp(4, 32).ilog2();
        let fits = |&bits: &u32| 2 * self.tile_bytes(bits) <= self.device.capabilities().local_bytes;
        (0..=wanted).rev().find(fits).unwrap_or(0)
    }

    fn tile_bytes(&self, side_bits: u32) -> usize {
        ((1 << side_bits) + 1) * (self.field.element_bytes() << side_bits)
    }

    fn move_kernel(&self, name: &'static str, tiles: usize, body: Body) -> Result<Kernel> {
        self.kernel((name, None, false), || {
            let side_bits = self.side_bits();
            // Unrolling keeps a GPU's loads in flight, and elsewhere only slows the compiler.
            let unroll = if self.device.capabilities().is_gpu { "UNROLL" } else { "NO_UNROLL" };
            let definitions = format!("#define SIDE_BITS {side_bits}u\n#define TILE_LOOP {unroll}\n");
            let source =
                self.source(name, &definitions, include_str!("../../kernels/moves.h"), move |rows, group, size| {
                    // SAFETY: each body is launched with the arguments of the kernel of its name.
                    unsafe { body(rows, group, size, side_bits) }
                });
            Ok(source.local_bytes(tiles * self.tile_bytes(side_bits)))
        })
    }
}
