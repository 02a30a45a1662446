//! Copies and launches, each of which has run when it returns.

use std::sync::Arc;
use std::time::{Duration, Instant};

use papilio_hal::backend::{self, Arg, Region, Span, downcast};
use papilio_hal::{NativeGroup, Result};

use crate::claims::{Claim, Claims};
use crate::{CpuKernel, parallel};

/// Bytes that a thread copies or clears in one step.
const STEP_BYTES: usize = 512 << 10;

pub(crate) struct CpuStream {
    pub claims: Arc<Claims>,
}

/// Pointers that the threads of one operation share.
struct Shared<P>(P);

// SAFETY: the operation has claimed the memory, and its steps divide it among them.
unsafe impl<P> Sync for Shared<P> {}

impl<P: Copy> Shared<P> {
    fn get(&self) -> P {
        self.0
    }
}

fn bytes_of(span: Span<'_>) -> *mut [u8] {
    std::ptr::slice_from_raw_parts_mut(span.buffer.host_address().wrapping_add(span.offset), span.bytes)
}

/// Calls `run(offset in the region's memory, offset among its bytes, length)` over all of a region.
fn for_each_run(region: Region, run: &(impl Fn(usize, usize, usize) + Sync)) -> Result<()> {
    parallel::for_each(region.bytes().div_ceil(STEP_BYTES) as u64, &|step| {
        let mut at = step as usize * STEP_BYTES;
        let end = region.bytes().min(at + STEP_BYTES);
        while at < end {
            let (row, column) = (at / region.width, at % region.width);
            let bytes = (region.width - column).min(end - at);
            run(region.offset + row * region.pitch + column, at, bytes);
            at += bytes;
        }
    })
}

/// # Safety
/// The region of `from` may be read, as many bytes at `to` may be written, and the two are apart.
unsafe fn gather(from: *const u8, region: Region, to: *mut u8) -> Result<()> {
    let pointers = Shared((from, to));
    for_each_run(region, &|spread, packed, bytes| {
        let (from, to) = pointers.get();
        // SAFETY: the caller's promise.
        unsafe { to.add(packed).copy_from_nonoverlapping(from.add(spread), bytes) }
    })
}

impl backend::Stream for CpuStream {
    unsafe fn write(&self, host: *const u8, region: Region, to: &dyn backend::Buffer, offset: usize) -> Result<()> {
        let to = bytes_of(Span { buffer: to, offset, bytes: region.bytes() });
        let _claim = self.claims.acquire(&[Claim::new(to, true)]);
        // SAFETY: the trait's contract and the claim.
        unsafe { gather(host, region, to.cast()) }
    }

    unsafe fn read(&self, from: &dyn backend::Buffer, offset: usize, host: *mut u8, region: Region) -> Result<()> {
        let from = bytes_of(Span { buffer: from, offset, bytes: region.bytes() });
        let _claim = self.claims.acquire(&[Claim::new(from, false)]);
        let pointers = Shared((from.cast::<u8>(), host));
        for_each_run(region, &|spread, packed, bytes| {
            let (from, to) = pointers.get();
            // SAFETY: the trait's contract and the claim.
            unsafe { to.add(spread).copy_from_nonoverlapping(from.add(packed), bytes) }
        })
    }

    unsafe fn copy(&self, from: Span<'_>, to: Span<'_>) -> Result<()> {
        let (from, to) = (bytes_of(from), bytes_of(to));
        let _claim = self.claims.acquire(&[Claim::new(from, false), Claim::new(to, true)]);
        // SAFETY: the trait's contract and the claims.
        unsafe { gather(from.cast(), Region::dense(0, from.len()), to.cast()) }
    }

    unsafe fn zero(&self, span: Span<'_>) -> Result<()> {
        let memory = Shared(bytes_of(span));
        let _claim = self.claims.acquire(&[Claim::new(memory.get(), true)]);
        // SAFETY: the trait's contract and the claim.
        for_each_run(Region::dense(0, span.bytes), &|at, _, bytes| unsafe {
            memory.get().cast::<u8>().add(at).write_bytes(0, bytes)
        })
    }

    unsafe fn launch(&self, kernel: &dyn backend::Kernel, groups: u64, args: &[Arg<'_>]) -> Result<()> {
        let CpuKernel(body) = downcast(kernel)?;
        let mut claims = Vec::with_capacity(args.len());
        let lower = |arg: &Arg<'_>| match *arg {
            Arg::Value(bytes) => std::ptr::from_ref(bytes).cast_mut(),
            Arg::Read(span) | Arg::Write(span) => {
                claims.push(Claim::new(bytes_of(span), matches!(arg, Arg::Write(_))));
                bytes_of(span)
            }
        };
        let pointers: Vec<_> = args.iter().map(lower).collect();
        let pointers = Shared(&pointers[..]);
        let _claim = self.claims.acquire(&claims);
        // SAFETY: the arguments outlive this call, which outlasts every group.
        parallel::for_each(groups, &|index| body(&unsafe { NativeGroup::new(index, groups, pointers.get()) }))
    }

    fn record(&self, _timed: bool) -> Result<Box<dyn backend::Event>> {
        Ok(Box::new(CpuEvent(Instant::now())))
    }

    fn wait(&self, _event: &dyn backend::Event) -> Result<()> {
        Ok(())
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }
}

struct CpuEvent(Instant);

impl backend::Event for CpuEvent {
    fn is_done(&self) -> Result<bool> {
        Ok(true)
    }

    fn synchronize(&self) -> Result<()> {
        Ok(())
    }

    fn elapsed_since(&self, earlier: &dyn backend::Event) -> Result<Duration> {
        Ok(self.0.saturating_duration_since(downcast::<Self>(earlier)?.0))
    }
}
