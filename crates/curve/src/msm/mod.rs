//! Multi-scalar multiplication by Pippenger's buckets, with signed digits.
//!
//! | Step | On a device that compiles source | On the CPU |
//! |---|---|---|
//! | Cut the scalars into digits | `kernels/digits.h` | `digits.rs` |
//! | Bring each bucket's points together | `kernels/sort.h` | `host/buckets.rs` |
//! | Sum them | `kernels/segments.h`, then `add.h` | The same |
//! | Halve each row down to a sum for each bit, and weigh those | `kernels/add.h` | The same |
//! | Weigh the rows | `pending.rs` | The same |

mod buckets;
mod pending;
mod plan;
mod run;
mod sort;
pub mod tuning;

use std::ops::Range;

use papilio_field::Field;
use papilio_hal::{AsFormat, Batch, ElementType, ErrorKind, RawBatch, RawView, Result, Stream, View, bail};
use rayon::prelude::*;

pub use self::pending::PendingMsm;
use self::plan::Problem;
pub use self::plan::Shape;
use self::run::Scalars;
use crate::source::KernelName;
use crate::{Bases, CurveSpec, Point};

/// The slowest to compile come first.
pub const KERNELS: [KernelName; 6] = [
    KernelName::Add,
    KernelName::Segments,
    KernelName::Digits,
    KernelName::Scatter,
    KernelName::Count,
    KernelName::Scan,
];
/// A batch has a point on the host for each column, even if the columns are empty.
const MAX_COLUMNS: usize = 1 << 24;

impl Bases {
    /// The sum of `scalars[i] * points[i]`. The scalars may be in either form. It waits for the device.
    ///
    /// Its time and its memory accesses depend on the scalars.
    pub fn msm<'a, T: 'a>(&self, stream: &Stream, scalars: impl Into<View<'a, T>>) -> Result<Point> {
        Ok(self.msm_batch(stream, scalars.into())?.swap_remove(0))
    }

    /// [`msm`](Self::msm) for each column of `scalars`.
    pub fn msm_batch<'a, T: 'a>(&self, stream: &Stream, scalars: impl Into<Batch<'a, T>>) -> Result<Vec<Point>> {
        Ok(queue_batch(stream, &[self], scalars.into().raw(), true)?.wait()?.swap_remove(0))
    }

    /// [`msm_batch`](Self::msm_batch) for this many columns that lie one after the other in host memory. They travel
    /// in pieces, while the device works on earlier ones.
    pub fn msm_host<T>(&self, stream: &Stream, field: &Field<T>, scalars: &[T], columns: usize) -> Result<Vec<Point>> {
        self.msm_host_rows(stream, field, scalars, columns, [0, self.len()])
    }

    /// The same for the rows from `first` on, of columns that are `height` long.
    #[doc(hidden)]
    pub fn msm_host_rows<T>(
        &self,
        stream: &Stream,
        field: &Field<T>,
        scalars: &[T],
        columns: usize,
        [first, height]: [usize; 2],
    ) -> Result<Vec<Point>> {
        self.curve().expect_scalars(field, scalars, columns, height)?;
        let each = field.format().values_per_element();
        let upload = |stream: &Stream, [rows, columns]: [Range<usize>; 2], to: RawView<'_>| {
            let (runs, run) = if rows.len() == height { (1, to.len()) } else { (columns.len(), rows.len()) };
            (0..runs).try_for_each(|index| {
                let values = &scalars[((columns.start + index) * height + first + rows.start) * each..][..run * each];
                stream.write(values, to.slice(index * run..(index + 1) * run)?.typed(field)?)
            })
        };
        let element_type = field.element_type();
        match queue(
            stream,
            &[self],
            Scalars::OnHost { element_type, upload: &upload },
            element_type,
            [self.len(), columns],
            false,
        ) {
            // This names the scalar by its place in the caller's slice, not in a piece.
            Err(error) if error.kind() == ErrorKind::InvalidValue => field.format().check(scalars).and(Err(error)),
            pending => Ok(pending?.wait()?.swap_remove(0)),
        }
    }

    /// Queues the MSM of each set of bases with each column of `scalars`, which are sorted once for all.
    ///
    /// The sets have one length, and may be of several curves with the same scalars, such as G1 and G2. It waits for
    /// the device only where the scratch memory has to be used twice.
    pub fn queue_msm(stream: &Stream, sets: &[&Bases], scalars: RawBatch<'_>) -> Result<PendingMsm> {
        queue_batch(stream, sets, scalars, false)
    }

    /// The scratch memory that [`queue_msm`](Self::queue_msm) takes for these sets and this many columns, where it has
    /// enough. With less it makes more passes.
    pub fn msm_scratch_bytes(sets: &[&Bases], columns: usize) -> usize {
        let bytes = |(_, sets): (Vec<usize>, Vec<&Bases>)| {
            let problem = Problem { sets: &sets, columns, is_staged: false, density: 1.0 };
            if columns == 0 || sets[0].is_empty() { 0 } else { problem.sizes(&problem.plan(usize::MAX)).total() }
        };
        by_tables(sets).into_iter().map(bytes).sum()
    }
}

impl CurveSpec {
    /// Checks the field and the number of the host scalars for a batch of MSMs.
    #[doc(hidden)]
    pub fn expect_scalars<T>(&self, field: &Field<T>, scalars: &[T], columns: usize, points: usize) -> Result<()> {
        self.scalar_form(field.element_type())?;
        match field.format().count(scalars)? {
            count if Some(count) == points.checked_mul(columns) => Ok(()),
            count if columns == 1 => bail!(InvalidLength, "there are {points} points, but {count} scalars"),
            count => bail!(InvalidLength, "there are {points} points, but {count} scalars for {columns} columns"),
        }
    }
}

fn queue_batch(stream: &Stream, sets: &[&Bases], scalars: RawBatch<'_>, may_wait: bool) -> Result<PendingMsm> {
    stream.device().expect_owns("buffer", scalars.view().device())?;
    let (held, counts) = (scalars.view().element_type(), [scalars.length(), scalars.count()]);
    queue(stream, sets, Scalars::OnDevice(scalars), held, counts, may_wait)
}

fn queue(
    stream: &Stream,
    sets: &[&Bases],
    scalars: Scalars<'_>,
    held: &ElementType,
    [length, columns]: [usize; 2],
    may_wait: bool,
) -> Result<PendingMsm> {
    for set in sets {
        stream.device().expect_owns("set of bases", set.device())?;
        set.curve().scalar_form(held)?;
        if set.len() != length && columns > 0 {
            bail!(InvalidLength, "there are {} points of {}, but {length} scalars", set.len(), set.curve());
        }
    }
    if columns > MAX_COLUMNS {
        bail!(InvalidLength, "a batch has at most 2^24 MSMs, not {columns}");
    }
    let mut pending = PendingMsm::new(stream, sets.len(), columns);
    if length == 0 || columns == 0 {
        return Ok(pending);
    }
    if !sets.iter().all(|set| set.engine().is_prepared(&KERNELS)) {
        sets.par_iter().try_for_each(|set| set.engine().prepare(&KERNELS))?;
    }
    stream.phase(tracing::info_span!("msm", points = length, columns, sets = sets.len()), || {
        let density = match scalars {
            Scalars::OnDevice(batch) if may_wait => sets[0].engine().density(stream, batch)?,
            _ => 1.0,
        };
        by_tables(sets).into_iter().try_for_each(|(numbers, sets)| {
            let is_staged = matches!(scalars, Scalars::OnHost { .. });
            Problem { sets: &sets, columns, is_staged, density }.queue(stream, scalars, &numbers, &mut pending)
        })
    })?;
    Ok(pending)
}

/// The sets that can share a sort, with their places among all.
fn by_tables<'a>(sets: &[&'a Bases]) -> Vec<(Vec<usize>, Vec<&'a Bases>)> {
    let mut groups: Vec<(Vec<usize>, Vec<&Bases>)> = Vec::new();
    for (number, &set) in sets.iter().enumerate() {
        match groups.iter_mut().find(|(_, sets)| sets[0].tables == set.tables) {
            Some(group) => group.extend([(number, set)]),
            None => groups.push((vec![number], vec![set])),
        }
    }
    groups
}
