//! Opening many rows of a tree with one download.

use bytemuck::{Pod, Zeroable};
use papilio_hal::{Arg, Format, NativeGroup, RawBatch, RawView, Result, Stream, bail};

use super::{MerkleTree, TreeShape};
use crate::launch::{KernelKey, share_of};

/// One row of a tree's matrices, and the proof of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Opening {
    /// The bytes of each matrix's row, as the device holds them. A shorter matrix gives the row that lies as far
    /// along it: for half the height, row `i / 2`.
    pub rows: Vec<Vec<u8>>,
    /// The digests beside the path, from the leaf up to the cap, and in each layer from left to right.
    pub siblings: Vec<u8>,
}

/// Several rows of a tree's matrices, and one proof of them all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Openings {
    /// For each row asked for, what [`Opening::rows`] would be.
    pub rows: Vec<Vec<Vec<u8>>>,
    /// The digests beside the paths that lie on none, layer by layer from the leaves up, and in each from left to right.
    pub digests: Vec<u8>,
}

/// `GatherJob` in `kernels/gather.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    row_step: u64,
    column_step: u64,
    words: u64,
    run: u64,
    count: u64,
    shift: u64,
}

/// A tree, the matrices that it was made from, and the rows to open.
type Queries<'a> = (&'a MerkleTree, &'a [RawBatch<'a>], &'a [usize]);

impl MerkleTree {
    /// Opens these rows of the matrices that it was made from. It waits for the device once.
    pub fn open(&self, stream: &Stream, matrices: &[RawBatch<'_>], rows: &[usize]) -> Result<Vec<Opening>> {
        let siblings = |shape: &TreeShape, rows: &[usize]| rows.iter().flat_map(|&row| shape.siblings(row)).collect();
        let Openings { rows, digests } = gather(stream, &[(self, matrices, rows)], siblings)?.remove(0);
        let each = digests.len() / rows.len().max(1);
        Ok((0..)
            .zip(rows)
            .map(|(at, rows)| Opening { rows, siblings: digests[at * each..][..each].to_vec() })
            .collect())
    }

    /// The same with one proof for all rows, which leaves out each digest that follows from them.
    pub fn open_together(&self, stream: &Stream, matrices: &[RawBatch<'_>], rows: &[usize]) -> Result<Openings> {
        Ok(Self::open_all(stream, &[(self, matrices, rows)])?.remove(0))
    }

    /// [`open_together`](Self::open_together) for each of several trees, with one wait for them all.
    pub fn open_all(stream: &Stream, trees: &[Queries<'_>]) -> Result<Vec<Openings>> {
        gather(stream, trees, TreeShape::frontier)
    }
}

/// One launch, which copies rows of a matrix or digests of a tree.
struct Gather<'a> {
    view: RawView<'a>,
    first_place: usize,
    job: Job,
}

impl Gather<'_> {
    fn bytes(&self) -> usize {
        (4 * self.job.words as usize).saturating_mul(self.job.count as usize)
    }
}

/// `nodes_of` gives the digests of a tree that prove some of its rows.
fn gather(
    stream: &Stream,
    trees: &[Queries<'_>],
    nodes_of: fn(&TreeShape, &[usize]) -> Vec<usize>,
) -> Result<Vec<Openings>> {
    for &(MerkleTree { hasher, shape, .. }, matrices, rows) in trees {
        rows.iter().try_for_each(|&row| shape.expect_row(row))?;
        hasher.device.expect_owns("stream", stream.device())?;
        if hasher.dimensions(matrices)? != shape.matrices {
            bail!(InvalidLength, "the tree is of matrices with {:?}, not of these", shape.matrices);
        }
    }
    let Some((MerkleTree { hasher, .. }, ..)) = trees.first() else { return Ok(Vec::new()) };
    let (mut places, mut gathers) = (Vec::<u64>::new(), Vec::new());
    for &(MerkleTree { hasher, shape, digests }, matrices, rows) in trees {
        let mut push = |view, first_place, job: [usize; 6]| {
            gathers.push(Gather { view, first_place, job: bytemuck::cast(job.map(|number| number as u64)) })
        };
        for matrix in matrices {
            let (run, (row_step, column_step)) = (matrix.view().element_type().bytes() / 4, matrix.steps());
            let shift = (shape.height() / matrix.length()).ilog2() as usize;
            let job = [row_step * run, column_step * run, matrix.count() * run, run, rows.len(), shift];
            push(matrix.view(), places.len(), job);
        }
        let (nodes, words) = (nodes_of(shape, rows), hasher.function.digest_bytes() / 4);
        push(digests.raw(), places.len() + rows.len(), [words, 0, words, words, nodes.len(), 0]);
        places.extend(rows.iter().chain(&nodes).map(|&place| place as u64));
    }

    let (kernel, places) = (hasher.kernel(KernelKey::Gather)?, stream.upload(&Format::<u64>::plain(), &places)?);
    let total = gathers.iter().map(Gather::bytes).fold(0, usize::saturating_add);
    // SAFETY: the gathers below write all of it.
    let (gathered, mut start) = (unsafe { stream.uninit(&Format::<u8>::plain(), total)? }, 0);
    for gather @ Gather { view, first_place, job } in &gathers {
        let output = gathered.slice(start..start + gather.bytes())?;
        let args = [Arg::read(*view), Arg::read(places.slice(first_place..)?), Arg::write(output), Arg::value(job)];
        // SAFETY: the rows were checked against the heights, and each thread writes one word of its own.
        unsafe { stream.launch(&kernel, (job.count * job.words).div_ceil(kernel.group_size() as u64), &args)? };
        start += gather.bytes();
    }

    let bytes = stream.download(&gathered)?;
    let (mut rest, mut gathers) = (&bytes[..], gathers.iter());
    let mut take = |count: usize| rest.split_off(..count).unwrap_or_default().to_vec();
    let opened = |(_, matrices, rows): &Queries<'_>| {
        let mut rows = vec![Vec::new(); rows.len()];
        for Gather { job, .. } in gathers.by_ref().take(matrices.len()) {
            rows.iter_mut().for_each(|row| row.push(take(4 * job.words as usize)));
        }
        Openings { rows, digests: take(gathers.next().map_or(0, Gather::bytes)) }
    };
    Ok(trees.iter().map(opened).collect())
}

/// # Safety
/// The arguments are those of `gather_rows`.
pub(crate) unsafe fn gather_native(group: &NativeGroup<'_>) {
    let job: Job = group.value(3);
    let threads = share_of(group, job.count * job.words);
    // SAFETY: the rows are only read, and these words of the output are this group's.
    let (matrix, rows, output) =
        unsafe { (group.view::<u32>(0).0, group.slice::<u64>(1), group.slice_mut::<u32>(2, threads.clone())) };
    for (thread, to) in (threads.start as u64..).zip(output) {
        let (row, word) = (rows[(thread / job.words) as usize] >> job.shift, thread % job.words);
        // SAFETY: the row is one of the matrix's.
        *to = unsafe { *matrix.add((row * job.row_step + word / job.run * job.column_step + word % job.run) as usize) };
    }
}
