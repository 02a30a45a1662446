//! Sparse matrices that stay on a device, and their products with vectors.

mod levels;
mod native;

use std::fmt;
use std::sync::Arc;

use papilio_hal::{Arg, AsFormat, Buffer, Format, Kernel, RawView, Result, Stream, View, bail};

use crate::VecOps;
use crate::engine::Engine;

/// A segment's target has 31 bits.
const LIMIT: usize = 1 << 31;

/// A matrix on a device that stores only some of its entries. Cheap to clone, and `Send + Sync`.
///
/// [`VecOps::sparse_matrix`] makes one. Long rows are shared among threads, so a product's time follows the number
/// of entries, however they are spread.
pub struct SparseMatrix<T> {
    ops: VecOps<T>,
    stored: Arc<Stored>,
}

struct Stored {
    height: usize,
    width: usize,
    columns: Buffer<u32>,
    values: Buffer<u8>,
    levels: Vec<Level>,
    kernel: Kernel,
}

/// A [`levels::Level`] on the device.
struct Level {
    starts: Buffer<u32>,
    targets: Buffer<u32>,
    partials: usize,
}

impl<T> VecOps<T> {
    /// Uploads a matrix of `width` columns in compressed rows: row `i` has the entries from `row_starts[i]` to
    /// `row_starts[i + 1]`, and entry `k` is `values[k]` in column `columns[k]`.
    ///
    /// A row's entries may come in any order, and those of one column add up. There are fewer than 2^31 rows and
    /// entries.
    pub fn sparse_matrix(
        &self,
        stream: &Stream,
        width: usize,
        row_starts: &[usize],
        columns: &[u32],
        values: &[T],
    ) -> Result<SparseMatrix<T>> {
        self.engine.expect(stream, &[])?;
        check_shape(width, row_starts, columns, self.field().format().count(values)?)?;
        let values = stream.upload(self.field(), values)?.reinterpret(&self.engine.field)?;
        let stored = Arc::new(Stored::new(&self.engine, stream, width, row_starts, columns, values)?);
        Ok(SparseMatrix { ops: self.clone(), stored })
    }
}

fn check_shape(width: usize, row_starts: &[usize], columns: &[u32], entries: usize) -> Result<()> {
    if columns.len() != entries {
        bail!(InvalidLength, "there are {} column indices, but {entries} values", columns.len());
    }
    if row_starts.len() > LIMIT || entries >= LIMIT {
        bail!(InvalidLength, "a sparse matrix has fewer than 2^31 rows and entries: use several");
    }
    if row_starts.first() != Some(&0) || row_starts.last() != Some(&entries) {
        bail!(InvalidLength, "the starts of the rows must begin with 0 and end with {entries}, the number of entries");
    }
    if let Some(row) = row_starts.windows(2).position(|pair| pair[0] > pair[1]) {
        bail!(InvalidArgument, "row {row} ends before it starts");
    }
    if let Some(entry) = columns.iter().position(|&column| column as usize >= width) {
        bail!(OutOfRange, "entry {entry} is in column {}, but the matrix has {width} columns", columns[entry]);
    }
    Ok(())
}

impl<T> SparseMatrix<T> {
    /// The number of rows, and so the length of a product.
    pub fn height(&self) -> usize {
        self.stored.height
    }

    /// The number of columns, and so the length of a vector.
    pub fn width(&self) -> usize {
        self.stored.width
    }

    /// Queues the product with a vector, into a new buffer.
    pub fn multiply<'a>(&self, stream: &Stream, vector: impl Into<View<'a, T>>) -> Result<Buffer<T>>
    where
        T: 'a,
    {
        let (engine, vector) = (&self.ops.engine, vector.into().raw());
        self.ops.produce(stream, self.height(), |output| self.stored.multiply(engine, stream, vector, output))
    }

    /// Queues the product with a vector, into an output that does not overlap it.
    pub fn multiply_into<'a, 'b>(
        &self,
        stream: &Stream,
        vector: impl Into<View<'a, T>>,
        output: impl Into<View<'b, T>>,
    ) -> Result<()>
    where
        T: 'a + 'b,
    {
        self.stored.multiply(&self.ops.engine, stream, vector.into().raw(), output.into().raw())
    }
}

impl Stored {
    fn new(
        engine: &Engine,
        stream: &Stream,
        width: usize,
        row_starts: &[usize],
        columns: &[u32],
        values: Buffer<u8>,
    ) -> Result<Self> {
        let upload = |words: &[u32]| stream.upload(&Format::plain(), words);
        let levels = levels::cut(row_starts)?.into_iter().map(|levels::Level { starts, targets, partials }| {
            Ok(Level { starts: upload(&starts)?, targets: upload(&targets)?, partials })
        });
        let kernel = engine.kernel(("vec_sparse", None, false), || {
            // SAFETY: it is launched by `multiply`, and nowhere else.
            Ok(engine.source("vec_sparse", "", include_str!("../../kernels/sparse.h"), |rows, group, size| unsafe {
                native::sum_segments(rows, group, size)
            }))
        })?;
        let (height, levels) = (row_starts.len() - 1, levels.collect::<Result<_>>()?);
        Ok(Self { height, width, columns: upload(columns)?, values, levels, kernel })
    }

    fn multiply(&self, engine: &Engine, stream: &Stream, vector: RawView<'_>, output: RawView<'_>) -> Result<()> {
        engine.expect(stream, &[vector, output])?;
        if (vector.len(), output.len()) != (self.width, self.height) {
            let (given, needed) = ([vector.len(), output.len()], [self.width, self.height]);
            bail!(
                InvalidLength,
                "the vector and the output have the lengths {given:?}, but the matrix needs {needed:?}"
            );
        }
        if vector.overlaps(&output) {
            bail!(Overlap, "the output of a sparse product overlaps its vector");
        }
        let scratch = engine.scratch(stream, self.levels.iter().map(|level| level.partials).sum())?;
        let (mut input, mut free) = (vector, scratch.raw());
        for (depth, level) in self.levels.iter().enumerate() {
            let (partials, segments) = (free.slice(..level.partials)?, level.targets.len());
            let numbers = [segments as u32, u32::from(depth == 0)];
            let matrix = [level.starts.raw(), level.targets.raw(), self.columns.raw(), self.values.raw()];
            let reads = matrix.into_iter().chain([input]).map(Arg::read);
            let args: Vec<_> =
                reads.chain([partials, output].map(Arg::write)).chain(numbers.iter().map(Arg::value)).collect();
            // SAFETY: the columns are below the vector's length. A later level's terms are the partial sums of the one
            // before it, and each segment has its own target, inside the partial sums or the output.
            unsafe { stream.launch(&self.kernel, segments.div_ceil(self.kernel.group_size()) as u64, &args)? };
            (input, free) = (partials, free.slice(level.partials..)?);
        }
        Ok(())
    }
}

impl<T> Clone for SparseMatrix<T> {
    fn clone(&self) -> Self {
        Self { ops: self.ops.clone(), stored: self.stored.clone() }
    }
}

impl<T> fmt::Debug for SparseMatrix<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "SparseMatrix({} by {} on {})", self.height(), self.width(), self.ops.device())
    }
}
