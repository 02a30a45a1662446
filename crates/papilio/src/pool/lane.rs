//! The way of one piece to a device and back.
//!
//! Ordinary memory goes in chunks through the slots of a pinned stage: the cores fill or drain one
//! slot while the bus moves another.

use std::ops::Range;

use papilio_hal::backend::Region;
use papilio_hal::{Buffer, Device, Event, Format, RawView, Result, Stage, Stream};

use super::array::{Run, Section};
use super::member::Lease;
use super::plans::{Cached, Key};
use super::watch::Watch;

const SLOTS: usize = 4;
const LEAST_STAGE_BYTES: usize = 64 << 10;
const MOST_STAGE_BYTES: usize = 64 << 20;
/// A stage of up to this size is one slot.
const LEAST_SLOT_BYTES: usize = 1 << 20;

/// Sees each run of an input once, at best while it is in the cache for staging.
pub type Inspector<'a> = &'a (dyn Fn(&Section<'_>, Run) -> Result<()> + Sync);

pub struct Lane<'a> {
    pub stream: Stream,
    stage: Option<Stage>,
    slot_bytes: usize,
    /// The last transfer of each slot. They are used in turn.
    transfers: Vec<Option<Event>>,
    next_slot: usize,
    watch: &'a Watch<'a>,
    /// Last, as it covers all that the lane holds.
    lease: Lease<'a>,
}

/// A slot's address, which the threads of one copy share.
#[derive(Clone, Copy)]
struct Slot(*mut u8);

// SAFETY: each thread touches only the part for its own run.
unsafe impl Sync for Slot {}

impl Slot {
    fn part(self, run: Run, element_bytes: usize) -> *mut [u8] {
        std::ptr::slice_from_raw_parts_mut(self.0.wrapping_add(run.position * element_bytes), run.len * element_bytes)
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
        let bytes = longest.unwrap_or(0).clamp(LEAST_STAGE_BYTES, MOST_STAGE_BYTES).next_power_of_two();
        let slots = (bytes / LEAST_SLOT_BYTES).clamp(1, SLOTS);
        Ok(Self {
            stream: device.stream()?,
            stage: longest.map(|_| device.stage(bytes)).transpose()?,
            slot_bytes: bytes / slots,
            transfers: vec![None; slots],
            next_slot: 0,
            watch,
            lease,
        })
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
            if let Some(inspect) = inspect {
                section.visit(0..section.len(), &|run| inspect(section, run))?;
            }
            return Ok(buffer);
        }
        for chunk in self.chunks(section) {
            self.watch.check()?;
            let number = self.next_slot;
            self.next_slot = (number + 1) % self.transfers.len();
            let slot = self.idle_slot(number)?;
            section.visit(chunk.clone(), &|run| {
                // SAFETY: the run lies inside the array, and its part of the idle slot is its own.
                unsafe { array.format.encode(array.at(run.index), &mut *slot.part(run, each)) };
                inspect.map_or(Ok(()), |inspect| inspect(section, run))
            })?;
            let view = buffer.raw().slice(chunk)?;
            // SAFETY: the slot is left alone until this event.
            self.transfers[number] = Some(unsafe { self.stream.write_async(slot.0, whole(view), view)? });
        }
        Ok(buffer)
    }

    /// Writes the start of `buffer` to a section of a [`Pass`](super::task::Pass), and waits for that.
    /// `before_write` comes before each change to host memory, and may call the download off.
    pub fn download(
        &mut self,
        buffer: &Buffer<u8>,
        section: &Section<'_>,
        before_write: &mut dyn FnMut() -> Result<()>,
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
        let (chunks, slots) = (self.chunks(section), self.transfers.len());
        let mut fetched = 0;
        for (number, chunk) in chunks.iter().enumerate() {
            while fetched < chunks.len().min(number + slots) {
                let view = buffer.raw().slice(chunks[fetched].clone())?;
                // SAFETY: the slot has been drained, and any upload from it is earlier on this stream.
                let event = unsafe { self.stream.read_async(view, self.slot(fetched % slots).0, whole(view))? };
                self.transfers[fetched % slots] = Some(event);
                fetched += 1;
            }
            let slot = self.idle_slot(number % slots)?;
            before_write()?;
            section.visit(chunk.clone(), &|run| {
                // SAFETY: the transfer has filled the slot, and the run is this thread's alone.
                unsafe { array.format.decode(&*slot.part(run, each), array.at(run.index), run.index) }
            })?;
        }
        Ok(())
    }

    fn chunks(&self, section: &Section<'_>) -> Vec<Range<usize>> {
        let (len, chunk) = (section.len(), self.slot_bytes / section.array.element_bytes());
        (0..len).step_by(chunk).map(|start| start..len.min(start + chunk)).collect()
    }

    fn slot(&self, number: usize) -> Slot {
        let stage = self.stage.as_ref().expect("the lane was made for this section");
        Slot(stage.as_ptr().wrapping_add(number * self.slot_bytes))
    }

    fn idle_slot(&mut self, number: usize) -> Result<Slot> {
        self.transfers[number].take().map_or(Ok(()), |transfer| transfer.synchronize())?;
        Ok(self.slot(number))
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
