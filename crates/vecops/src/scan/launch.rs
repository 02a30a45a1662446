//! Checks a scan, and queues its levels.

use bytemuck::{Pod, Zeroable};
use papilio_codegen::expect_same_or_apart;
use papilio_field::Scalar;
use papilio_hal::{Arg, Kernel, RawBatch, RawView, Result, Stream, bail};

use super::{Scan, native};
use crate::Operation;
use crate::engine::{Engine, expect_shape};
use crate::fold::Fold;
use crate::placement::{Grid, Placement};

pub const TOTALS: u64 = 0;
pub const INCLUSIVE: u64 = 1;
pub const EXCLUSIVE: u64 = 2;

/// Odd, so that the runs of a native group fall into different cache sets.
const NATIVE_RUN: usize = 63;
/// With shorter runs the totals of all levels could outgrow the input.
const MIN_RUN: usize = 4;
/// Fewer short columns are not worth a kernel of their own, and larger elements fill memory transactions alone.
const MANY_COLUMNS: usize = 256;
const MOST_SMALL_ELEMENT_BYTES: usize = 24;

/// `ScanJob` in `kernels/scan.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Job {
    pub input: Placement,
    pub output: Placement,
    pub carries: Placement,
    pub totals: Placement,
    pub grid: Grid,
    pub length: u64,
    pub fold: u64,
    pub mode: u64,
    pub cooperative: u64,
    pub run: u64,
}

type Placed<'a> = (RawView<'a>, Placement);

/// A scan of `length` positions in each column.
#[derive(Clone, Copy)]
struct Level<'a> {
    length: usize,
    mode: u64,
    input: Placed<'a>,
    output: Placed<'a>,
    totals: Option<RawView<'a>>,
    /// A position stands for this many of the caller's.
    span: usize,
}

/// What the levels of a scan share.
struct Task<'a> {
    fold: Fold,
    point: &'a Scalar,
    carry: Option<RawView<'a>>,
    columns: usize,
    across: bool,
}

impl Engine {
    pub fn scan(
        &self,
        stream: &Stream,
        scan: &Scan,
        input: RawBatch<'_>,
        carry: Option<RawView<'_>>,
        output: RawBatch<'_>,
        totals: RawView<'_>,
    ) -> Result<()> {
        let (length, columns, unused) = (input.length(), input.count(), Scalar::zero());
        let (fold, mode, point) = match scan {
            Scan::PrefixSum => (Fold::Sum, INCLUSIVE, &unused),
            Scan::PrefixProduct => (Fold::Product, INCLUSIVE, &unused),
            Scan::GrandProduct => (Fold::Product, EXCLUSIVE, &unused),
            Scan::DivideLinear(point) => (Fold::Horner, EXCLUSIVE, point),
        };
        self.field.check(point)?;
        let drops_last = fold == Fold::Horner && output.length() < length;
        self.expect_scan(stream, input, output, length - usize::from(drops_last))?;
        if let Some(carry) = carry {
            self.expect(stream, &[carry])?;
            expect_shape("the carry", carry.into(), columns, 1)?;
            if output.overlaps(&carry.into()) {
                bail!(Overlap, "the output overlaps the carry");
            }
        }
        if length == 0 || columns == 0 {
            let identity = u64::from(fold == Fold::Product);
            return self.assign(stream, &carry.map_or(identity.into(), |carry| crate::column(carry).into()), totals);
        }

        let across = Placement::of(input).is_across(columns);
        let [input, output] = [input, output].map(|batch| match fold {
            Fold::Horner => (batch.view(), Placement::of(batch).reversed(length as u64)),
            _ => (batch.view(), Placement::of(batch)),
        });
        let level = Level { length, mode, input, output, totals: Some(totals), span: 1 };
        self.run_scan(stream, &Task { fold, point, carry, columns, across }, level)
    }

    /// An exclusive scan of the input padded with zeros is just this sequence.
    pub fn shifted_grand_product(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>) -> Result<()> {
        let (length, columns) = (Operation::ShiftedGrandProduct.output_length(input.length()), input.count());
        self.expect_scan(stream, input, output, length)?;
        if columns == 0 {
            return Ok(());
        }
        let [input, output] = [input, output].map(|batch| (batch.view(), Placement::of(batch)));
        let (point, across) = (&Scalar::zero(), output.1.is_across(columns));
        let task = Task { fold: Fold::Product, point, carry: None, columns, across };
        self.run_scan(stream, &task, Level { length, mode: EXCLUSIVE, input, output, totals: None, span: 1 })
    }

    fn expect_scan(&self, stream: &Stream, input: RawBatch<'_>, output: RawBatch<'_>, length: usize) -> Result<()> {
        self.expect(stream, &[input.view(), output.view()])?;
        expect_shape("the output", output, length, input.count())?;
        expect_same_or_apart(input, output)
    }

    fn run_scan(&self, stream: &Stream, task: &Task<'_>, level: Level<'_>) -> Result<()> {
        let (run, threads) = self.scan_sizes();
        let is_small = !self.is_native() && self.field.element_bytes() <= MOST_SMALL_ELEMENT_BYTES;
        let is_short = is_small && !task.across && task.columns >= MANY_COLUMNS && level.length < 2 * threads * run;
        let kernel = self.scan_kernel(task.fold, is_short)?;
        let mut lengths = vec![level.length];
        while let Some(&length) = lengths.last().filter(|&&length| length > run) {
            lengths.push(length.div_ceil(run));
        }
        let scratch = self.scratch(stream, lengths[1..].iter().sum::<usize>() * task.columns)?;
        let launcher = Launcher { engine: self, stream, task, kernel, run, is_short, spare: scratch.raw().slice(..0)? };
        launcher.scan(level, scratch.raw())
    }

    /// The bytes of a thread's run in local memory. The padding puts the runs of adjacent threads into different banks.
    fn run_pitch(&self, run: usize) -> usize {
        let bytes = self.field.element_bytes();
        run * bytes + (1 << bytes.trailing_zeros().min(4))
    }

    /// The positions that each thread takes, and the threads of a group.
    fn scan_sizes(&self) -> (usize, usize) {
        let (mut run, mut threads) = (self.items_in(128).max(8), self.group_size());
        if self.is_native() {
            run = NATIVE_RUN;
        } else {
            let room = self.device.capabilities().local_bytes.min(36 << 10);
            while threads * self.run_pitch(run) > room && threads > 1 {
                if threads <= 32 && run > MIN_RUN { run = MIN_RUN.max(run / 2) } else { threads /= 2 }
            }
        }
        (run, threads)
    }

    fn scan_kernel(&self, fold: Fold, is_short: bool) -> Result<Kernel> {
        let (fold, (run, threads)) = (fold.compiled_in(&self.device), self.scan_sizes());
        self.kernel(("vec_scan", fold, is_short), || {
            let (fold, pitch, is_short) = (Fold::definition(fold), self.run_pitch(run), u8::from(is_short));
            let definitions =
                format!("{fold}#define RUN {run}u\n#define RUN_PITCH {pitch}u\n#define HAS_SHORT_COLUMNS {is_short}\n");
            let source =
                self.source("vec_scan", &definitions, include_str!("../../kernels/scan.h"), |rows, group, size| {
                    // SAFETY: it is launched by `Launcher::launch`, and nowhere else.
                    unsafe { native::scan(rows, group, size, NATIVE_RUN as u64) }
                });
            Ok(source.group_size(threads).local_bytes(threads * pitch))
        })
    }
}

struct Launcher<'a> {
    engine: &'a Engine,
    stream: &'a Stream,
    task: &'a Task<'a>,
    kernel: Kernel,
    run: usize,
    is_short: bool,
    /// An empty view, for a parameter that a launch does not use.
    spare: RawView<'a>,
}

impl Launcher<'_> {
    fn scan(&self, level: Level<'_>, scratch: RawView<'_>) -> Result<()> {
        let (task, runs) = (self.task, level.length.div_ceil(self.run));
        let point = self.engine.power_factor(task.point, if task.fold == Fold::Horner { level.span } else { 0 });
        let carries = Placement::dense(0, runs, Grid::new(runs, task.columns, task.across));
        if runs == 1 {
            let carry = task.carry.map_or((self.spare, Placement::default()), |carry| (carry, carries));
            return self.launch(level, carry, &point);
        }
        let carries = (scratch.slice(..runs * task.columns)?, carries);
        let nowhere = (self.spare, Placement::default());
        self.launch(Level { mode: TOTALS, output: nowhere, totals: None, ..level }, carries, &point)?;
        let span = level.span * self.run;
        let above = Level { length: runs, mode: EXCLUSIVE, input: carries, output: carries, totals: None, span };
        self.scan(above, scratch.slice(runs * task.columns..)?)?;
        self.launch(level, carries, &point)
    }

    fn launch(&self, level: Level<'_>, carries: Placed<'_>, point: &[u8]) -> Result<()> {
        let (task, threads, length) = (self.task, self.kernel.group_size(), level.length as u64);
        let runs = level.length.div_ceil(self.run);
        let run = self.run.min(level.length);
        let cooperative = !task.across && !self.is_short && !self.engine.is_native() && runs >= threads / 2;
        let lanes = if cooperative { runs.next_multiple_of(threads) } else { runs };
        let last = Placement { origin: 0, step: 0, column_step: 1, begin: length - 1, end: length };
        let job = Job {
            input: level.input.1,
            output: level.output.1,
            carries: carries.1,
            totals: level.totals.map_or(Placement::default(), |_| last),
            grid: Grid::new(lanes, task.columns, task.across),
            length,
            fold: task.fold as u64,
            mode: level.mode,
            cooperative: cooperative.into(),
            run: run as u64,
        };
        let args = [
            Arg::read(level.input.0),
            Arg::write(level.output.0),
            if level.mode == TOTALS { Arg::write(carries.0) } else { Arg::read(carries.0) },
            Arg::write(level.totals.unwrap_or(self.spare)),
            Arg::value(&job),
            Arg::bytes(point),
        ];
        let groups = job.grid.groups(&self.kernel).div_ceil(if self.is_short { self.run / run } else { 1 } as u64);
        // SAFETY: each placement lies in its view. A position is read, and then written, by one thread.
        unsafe { self.stream.launch(&self.kernel, groups, &args) }
    }
}
