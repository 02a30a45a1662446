//! One try at a task: its passes, and what it takes to undo them.

use std::sync::atomic::{AtomicBool, Ordering};

use papilio_hal::{Error, ErrorKind, Result};
use parking_lot::Mutex;

use super::array::{Array, Run, Section};
use super::lane::{Inspector, Lane};
use super::member::{Lease, Member};
use super::room::Space;
use super::scratch::{Scratch, TakeScratch};
use super::task::{Destination, Pass, Task};
use super::watch::Watch;
use super::workers;

pub struct Attempt<'a> {
    task: &'a Task,
    pub passes: Vec<Box<dyn Pass>>,
    undo: Option<Undo>,
    /// Values are checked on their way up wherever a late refusal leaves nothing changed.
    checks_late: bool,
    has_written: AtomicBool,
}

/// The old values of an array that is worked on in place, at the same offsets.
struct Undo {
    copy: Scratch,
    /// The pieces of the first pass that are in it.
    saved: Mutex<Vec<usize>>,
}

impl Undo {
    fn new(array: &Array, scratch: TakeScratch<'_>) -> Result<Self> {
        let copy = scratch(array.host_bytes()).map_err(|error| match error.kind() {
            ErrorKind::OutOfMemory => Error::new(error.kind(), format!("{error}: run the job without undo")),
            _ => error,
        })?;
        Ok(Self { copy, saved: Mutex::default() })
    }

    fn at(&self, array: &Array, run: Run) -> (*mut u8, usize) {
        let each = array.format.host_bytes();
        (self.copy.as_ptr().wrapping_add(run.index * each), run.len * each)
    }
}

/// Why a piece is not done.
pub struct Setback {
    pub error: Error,
    /// Whether it overwrote none of its own input, so that it can run again.
    pub is_repeatable: bool,
}

impl<'a> Attempt<'a> {
    pub fn plan(task: &'a Task, rooms: &[Space], scratch: TakeScratch<'_>, keeps_undo: bool) -> Result<Self> {
        let passes = task.work.passes(task, rooms, scratch)?;
        let needs_undo = keeps_undo && task.destination == Destination::InPlace;
        let undo = needs_undo.then(|| Undo::new(&task.output, scratch)).transpose()?;
        let checks_late = undo.is_some() || matches!(task.destination, Destination::Vector { .. });
        if !checks_late {
            check_inputs(task)?;
        }
        let checks_late = checks_late && task.inputs[0].format.has_check();
        Ok(Self { task, passes, undo, checks_late, has_written: AtomicBool::new(false) })
    }

    /// Runs a piece on a device. `computed` is called once later pieces may have become ready.
    pub fn run(
        &self,
        (pass, piece): (usize, usize),
        member: &Member,
        watch: &Watch<'_>,
        computed: &dyn Fn(),
    ) -> Result<(), Setback> {
        let is_repeatable = AtomicBool::new(true);
        let run_with = |bytes: Option<usize>| {
            let outcome = watch.guard(|| {
                watch.check()?;
                let lease = member.lease(bytes, watch)?;
                if bytes.is_none() {
                    member.trim();
                }
                self.stream((pass, piece), lease, watch, computed, &is_repeatable)
            });
            outcome.map_err(|error| Setback { error, is_repeatable: is_repeatable.load(Ordering::Relaxed) })
        };
        match run_with(Some(self.passes[pass].need().bytes)) {
            // Other pieces and cached plans may have taken more than was reckoned.
            Err(Setback { error, is_repeatable: true }) if error.kind() == ErrorKind::OutOfMemory => run_with(None),
            outcome => outcome,
        }
    }

    fn stream(
        &self,
        (pass, piece): (usize, usize),
        lease: Lease<'_>,
        watch: &Watch<'_>,
        computed: &dyn Fn(),
        is_repeatable: &AtomicBool,
    ) -> Result<()> {
        let sections = self.passes[pass].sections(piece);
        let mut lane = Lane::new(lease, watch, &mut sections.inputs.iter().copied().chain([sections.output]))?;
        let inspect: Inspector<'_> = &|section, run| self.inspect(section, run);
        let inspect = (pass == 0 && (self.checks_late || self.undo.is_some())).then_some(inspect);
        let inputs = sections.inputs.iter().map(|section| lane.upload(section, inspect)).collect::<Result<_>>()?;
        if let (0, Some(undo)) = (pass, &self.undo) {
            undo.saved.lock().push(piece);
        }
        let output = self.passes[pass].compute(&lane, piece, inputs)?;
        computed();
        let overwrites = sections.output.array.is(sections.inputs[0].array);
        // Stopping halfway through a piece that cannot be undone would spoil it for nothing.
        let can_stop = !overwrites || self.undo.is_some();
        watch.check()?;
        lane.download(&output, &sections.output, &|| {
            if can_stop {
                watch.check()?;
            }
            is_repeatable.store(!overwrites, Ordering::Relaxed);
            self.has_written.store(true, Ordering::Relaxed);
            Ok(())
        })
    }

    fn inspect(&self, section: &Section<'_>, run: Run) -> Result<()> {
        let array = section.array;
        if let Some(undo) = &self.undo {
            let (copy, bytes) = undo.at(array, run);
            // SAFETY: the copy is as long as the array, and the run is this thread's alone in both.
            unsafe {
                match array.format.is_same_bytes() {
                    true => super::copy::stream(array.at(run.index), copy, bytes),
                    false => copy.copy_from_nonoverlapping(array.at(run.index), bytes),
                }
            }
        }
        if self.checks_late { array.check(run.index..run.index + run.len) } else { Ok(()) }
    }

    /// Puts the input back as it was, once no piece is running. Returns whether that could be done.
    pub fn roll_back(&self) -> bool {
        if self.task.destination != Destination::InPlace || !self.has_written.load(Ordering::Relaxed) {
            return true;
        }
        let Some(undo) = &self.undo else { return false };
        let restore = |&piece: &usize| {
            let section = self.passes[0].sections(piece).output;
            section.visit(&|run| {
                let (copy, bytes) = undo.at(section.array, run);
                // SAFETY: as in `inspect`, which saved this run.
                unsafe { section.array.at(run.index).copy_from_nonoverlapping(copy, bytes) };
                Ok(())
            })
        };
        undo.saved.lock().iter().try_for_each(restore).is_ok()
    }

    pub fn describe(&self) -> String {
        let describe = |pass: &dyn Pass| match pass.pieces() {
            ..=1 => pass.describe(),
            pieces => format!("{pieces} pieces of {}", pass.describe()),
        };
        self.passes.iter().map(|pass| describe(&**pass)).collect::<Vec<_>>().join("; then ")
    }
}

/// Names the first value that is not reduced.
pub fn check_inputs(task: &Task) -> Result<()> {
    let checked = task.inputs.iter().enumerate().filter(|(_, input)| input.format.has_check());
    checked.into_iter().try_for_each(|(number, input)| {
        workers::run(|| input.check(0..input.len)).map_err(|error| match task.inputs.len() {
            1 => error,
            _ => error.context(format_args!("input {}", number + 1)),
        })
    })
}
