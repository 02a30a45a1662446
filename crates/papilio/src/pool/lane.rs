//! The way of one piece to a device and back.
//!
//! Ordinary memory goes in chunks through pinned slots. Each of several threads, the *stripes*, fills
//! or drains one slot of its own while the bus moves the other. No thread waits for another, and a
//! slot has a chance to stay in the cache, which matters as main memory is hardly faster than the bus.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use papilio_hal::backend::Region;
use papilio_hal::{Buffer, Device, Event, Format, RawView, Result, Stage, Stream};
use rayon::prelude::*;

use super::array::{Run, Section};
use super::member::Lease;
use super::plans::{Cached, Key};
use super::watch::Watch;
use super::workers;

const LEAST_SLOT_BYTES: usize = 32 << 10;
/// Each transfer has a fixed cost, in which the bus could move about this much.
const FAIR_SLOT_BYTES: usize = 512 << 10;
const MOST_SLOT_BYTES: usize = 2 << 20;
const MOST_STRIPES: usize = 16;

/// Sees each run of an input once, at best while it is in the cache for staging.
pub type Inspector<'a> = &'a (dyn Fn(&Section<'_>, Run) -> Result<()> + Sync);

pub struct Lane<'a> {
    pub stream: Stream,
    stripes: Vec<[Slot; 2]>,
    slot_bytes: usize,
    _stage: Option<Stage>,
    watch: &'a Watch<'a>,
    /// Last, as it covers all that the lane holds.
    lease: Lease<'a>,
}

/// A part of the lane's stage, and its last transfer.
struct Slot {
    start: *mut u8,
    transfer: Option<Event>,
}

// SAFETY: it is the only way to its part of the stage.
unsafe impl Send for Slot {}

impl Slot {
    fn wait(&mut self) -> Result<()> {
        self.transfer.take().map_or(Ok(()), |transfer| transfer.synchronize())
    }

    fn part(&self, run: Run, element_bytes: usize) -> *mut [u8] {
        let start = self.start.wrapping_add(run.position * element_bytes);
        std::ptr::slice_from_raw_parts_mut(start, run.len * element_bytes)
    }
}

/// The chunks of a section, which the stripes take in turn.
struct Chunks {
    next: AtomicUsize,
    each: usize,
    len: usize,
}

impl Chunks {
    fn new(section: &Section<'_>, slot_bytes: usize) -> Self {
        Self { next: AtomicUsize::new(0), each: slot_bytes / section.array.element_bytes(), len: section.len() }
    }

    fn take(&self) -> Option<Range<usize>> {
        let start = self.next.fetch_add(self.each, Ordering::Relaxed);
        (start < self.len).then(|| start..self.len.min(start + self.each))
    }
}

fn each_stripe(stripes: &mut [[Slot; 2]], work: impl Fn(&mut [Slot; 2]) -> Result<()> + Send + Sync) -> Result<()> {
    match stripes {
        [only] => work(only),
        _ => workers::run(|| stripes.par_iter_mut().with_max_len(1).try_for_each(work)),
    }
}

impl<'a> Lane<'a> {
    /// A lane that can move any of `sections`.
    pub fn new(
        lease: Lease<'a>,
        watch: &'a Watch<'a>,
        sections: &mut dyn Iterator<Item = Section<'_>>,
    ) -> Result<Self> {
        let device = &lease.member.device;
        let staged = sections.filter(|section| section.len() > 0 && section.direct_region(device).is_none());
        let longest = staged.map(|section| section.len() * section.array.element_bytes()).max();
        // Few distinct sizes, so that the device can reuse them.
        let bytes = longest.unwrap_or(0).next_power_of_two();
        let slot_bytes = (bytes / 8).max(FAIR_SLOT_BYTES).min(bytes / 2).clamp(LEAST_SLOT_BYTES, MOST_SLOT_BYTES);
        let count = (bytes / slot_bytes / 2).clamp(1, MOST_STRIPES.min(workers::count()));
        let stage = longest.map(|_| device.stage(2 * count * slot_bytes)).transpose()?;
        let stripes = stage.as_ref().map_or_else(Vec::new, |stage| {
            let slot = |number: usize| Slot { start: stage.as_ptr().wrapping_add(number * slot_bytes), transfer: None };
            (0..count).map(|stripe| [slot(2 * stripe), slot(2 * stripe + 1)]).collect()
        });
        Ok(Self { stream: device.stream()?, stripes, slot_bytes, _stage: stage, watch, lease })
    }

    pub fn device(&self) -> &Device {
        self.stream.device()
    }

    /// Runs a cached plan of this device.
    pub fn with_plan<P: Cached, R: Send>(
        &self,
        key: &Key,
        build: impl FnOnce(&Device) -> Result<P> + Send,
        run: impl FnOnce(&P, &Stream) -> Result<R> + Send,
    ) -> Result<R> {
        let (stream, lease) = (&self.stream, &self.lease);
        lease.member.plans.with(key, lease.plan_bytes, || build(stream.device()), |plan| run(plan, stream))
    }

    /// # Safety
    /// Each element is written before it is read.
    pub unsafe fn allocate(&self, format: &Format<u8>, len: usize) -> Result<Buffer<u8>> {
        // SAFETY: the caller's promise.
        unsafe { self.stream.uninit(format, len) }
    }

    /// Queues the upload of a section of a [`Pass`](super::task::Pass).
    pub fn upload(&mut self, section: &Section<'_>, inspect: Option<Inspector<'_>>) -> Result<Buffer<u8>> {
        let (array, each) = (section.array, section.array.element_bytes());
        // SAFETY: it is returned only once all of it is written.
        let buffer = unsafe { self.allocate(&array.device_format, section.len())? };
        if let Some(region) = section.direct_region(self.device()) {
            // SAFETY: only this lane's download changes the section, and dropping the lane waits.
            unsafe { self.stream.write_async(array.at(0), region, buffer.raw())? };
            inspect.map_or(Ok(()), |inspect| section.visit(&|run| inspect(section, run)))?;
            return Ok(buffer);
        }
        let (stream, watch, chunks) = (&self.stream, self.watch, Chunks::new(section, self.slot_bytes));
        each_stripe(&mut self.stripes, |[slot, other]| {
            while let Some(chunk) = chunks.take() {
                watch.check()?;
                slot.wait()?;
                section.for_each_run(chunk.clone(), &|run| {
                    // SAFETY: the run lies inside the array, and the slot is idle.
                    unsafe { array.format.encode(array.at(run.index), &mut *slot.part(run, each)) };
                    inspect.map_or(Ok(()), |inspect| inspect(section, run))
                })?;
                let view = buffer.raw().slice(chunk)?;
                // SAFETY: the host leaves the slot alone until this event.
                slot.transfer = Some(unsafe { stream.write_async(slot.start, whole(view), view)? });
                std::mem::swap(slot, other);
            }
            Ok(())
        })?;
        Ok(buffer)
    }

    /// Writes the start of `buffer` to a section of a [`Pass`](super::task::Pass), and waits for that.
    /// `before_write` comes before each change to host memory, and may call the download off.
    pub fn download(
        &mut self,
        buffer: &Buffer<u8>,
        section: &Section<'_>,
        before_write: &(dyn Fn() -> Result<()> + Sync),
    ) -> Result<()> {
        let (array, each) = (section.array, section.array.element_bytes());
        if section.len() == 0 {
            return self.stream.synchronize();
        }
        if let Some(region) = section.direct_region(self.device()) {
            before_write()?;
            // SAFETY: the section is this piece's alone, and the transfer is waited for.
            return unsafe { self.stream.read_async(buffer.raw().slice(..section.len())?, array.at(0), region)? }
                .synchronize();
        }
        if self.stripes.len() > 1 {
            // The workers have other lanes' copies to do while the kernels run.
            self.stream.synchronize()?;
        }
        let (stream, chunks) = (&self.stream, Chunks::new(section, self.slot_bytes));
        let fetch = |slot: &mut Slot| -> Result<Option<Range<usize>>> {
            let Some(chunk) = chunks.take() else { return Ok(None) };
            let view = buffer.raw().slice(chunk.clone())?;
            // SAFETY: the slot has been drained, and any upload from it is earlier on this stream.
            slot.transfer = Some(unsafe { stream.read_async(view, slot.start, whole(view))? });
            Ok(Some(chunk))
        };
        each_stripe(&mut self.stripes, |[slot, other]| {
            let mut fetched = fetch(slot)?;
            while let Some(chunk) = fetched {
                fetched = fetch(other)?;
                slot.wait()?;
                before_write()?;
                // SAFETY: the transfer has filled the slot, and the run is this thread's alone.
                section.for_each_run(chunk, &|run| unsafe {
                    array.format.decode(&*slot.part(run, each), array.at(run.index), run.index)
                })?;
                std::mem::swap(slot, other);
            }
            Ok(())
        })
    }
}

fn whole(view: RawView<'_>) -> Region {
    Region::dense(0, view.bytes())
}

impl Drop for Lane<'_> {
    /// After a failure, transfers may still be using the stage or the caller's memory.
    fn drop(&mut self) {
        // A device that cannot be waited for has stopped running its work.
        if let Err(error) = self.stream.synchronize() {
            tracing::debug!("leaving the stream of a failed device: {error}");
        }
    }
}
