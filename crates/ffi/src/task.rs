//! One transform of a caller's memory.

use std::ffi::c_void;

use papilio::{Job, Pool, Result};
use papilio_hal::bail;

use crate::arguments::HostBytes;
use crate::transform::{Builder, papilio_transform};

pub struct Task {
    pub builder: Builder,
    pub input: HostBytes,
    pub output: HostBytes,
}

impl Task {
    /// # Safety
    /// The arguments keep the header's contract.
    pub unsafe fn from_c(
        transform: *const papilio_transform<'_>,
        (input, input_size): (*const c_void, usize),
        (output, output_size): (*mut c_void, usize),
    ) -> Result<Self> {
        // SAFETY: the caller's promise.
        let builder = unsafe { Builder::from_c(transform)? };
        let input = HostBytes::new(input, input_size, "input")?;
        Ok(Self { builder, input, output: HostBytes::new(output, output_size, "output")? })
    }

    /// # Safety
    /// The memory is valid, and nothing but this task changes the input or uses the output meanwhile.
    pub unsafe fn run(&self, pool: &Pool) -> Result<()> {
        let mut job = Job::new();
        // SAFETY: the caller's promise.
        unsafe { self.add_to(&mut job)? };
        pool.run(job).result()
    }

    /// # Safety
    /// As for [`Task::run`], while the job lives.
    pub unsafe fn add_to(&self, job: &mut Job<'_>) -> Result<()> {
        let Self { builder, input, output } = self;
        if let Builder::Ntt(ntt) = builder
            && input == output
        {
            // SAFETY: the caller's promise.
            return job.ntt(ntt, unsafe { output.as_mut_slice() }).map(drop);
        }
        expect_apart([(*input, false), (*output, true)], "the output overlaps the input")?;
        // SAFETY: the caller's promise, and the two are apart.
        let (input, output) = unsafe { (input.as_slice(), output.as_mut_slice()) };
        match builder {
            Builder::Ntt(ntt) => job.ntt_into(ntt, input, output).map(drop),
            Builder::Lde(lde) => job.lde_into(lde, input, output).map(drop),
        }
    }

    /// Each range that it uses, and whether it writes that.
    pub fn uses(&self) -> impl Iterator<Item = (HostBytes, bool)> {
        [(self.output, true), (self.input, false)].into_iter().take(if self.input == self.output { 1 } else { 2 })
    }
}

/// Fails if a range that is written shares a byte with any other.
pub fn expect_apart(uses: impl IntoIterator<Item = (HostBytes, bool)>, message: &str) -> Result<()> {
    let ranges = uses.into_iter().map(|(bytes, writes)| (bytes.addresses(), writes));
    let mut ranges: Vec<_> = ranges.filter(|(range, _)| !range.is_empty()).collect();
    ranges.sort_unstable_by_key(|(range, _)| range.start);
    let (mut used_end, mut written_end) = (0, 0);
    for (range, writes) in ranges {
        if range.start < if writes { used_end } else { written_end } {
            bail!(Overlap, "{message}");
        }
        used_end = used_end.max(range.end);
        if writes {
            written_end = range.end;
        }
    }
    Ok(())
}
