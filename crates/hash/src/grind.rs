//! Proof of work: the smallest witness whose hash ends in enough zero bits.

use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering};

use bytemuck::{Pod, Zeroable};
use papilio_field::Scalar;
use papilio_hal::{Arg, Format, NativeGroup, Result, Stream, bail};

use crate::function::Algorithm;
use crate::hasher::MAX_UNITS;
use crate::host::{Part, Rows};
use crate::launch::{KernelKey, share_of};
use crate::{HashFunction, Hasher};

/// A GPU would take minutes over more.
const MAX_BITS: u32 = 40;
/// The witnesses of one launch, as a power of two: enough to fill a GPU, and few enough to stop soon.
const BATCH_BITS: [u32; 2] = [8, 22];

/// `GrindJob` in `kernels/grind.h`.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
struct Job {
    first: u64,
    count: u64,
    mask: u64,
    length: u32,
    witness: u32,
    output: u32,
    is_challenge: u32,
}

impl Hasher {
    /// For Poseidon2: the smallest `w` for which the permutation of `state`, with `w` in place of element `witness`,
    /// has a multiple of `2^bits` as its element `output`. It waits for the device.
    pub fn grind_state(
        &self,
        stream: &Stream,
        state: &[Scalar],
        [witness, output]: [usize; 2],
        bits: u32,
    ) -> Result<u64> {
        let (field, Some(permutation)) = (self.function.field(), self.function.permutation()) else {
            bail!(Unsupported, "{} hashes bytes, so use grind_message", self.function);
        };
        if state.len() != permutation.width() {
            bail!(InvalidLength, "a state has {} elements, not {}", permutation.width(), state.len());
        }
        if witness.max(output) >= state.len() {
            bail!(OutOfRange, "a state of {} elements has no element {}", state.len(), witness.max(output));
        }
        if bits >= field.bits() {
            bail!(
                InvalidArgument,
                "an element of {} has only {} bits, so it cannot end in {bits} zeros",
                field.name(),
                field.bits()
            );
        }
        let given =
            state.iter().map(|value| field.check(value).map(|()| field.encode(value))).collect::<Result<Vec<_>>>()?;
        let job = Job { length: state.len() as u32, witness: witness as u32, output: output as u32, ..Job::default() };
        self.grind(stream, &given.concat(), job, bits, field.modulus().to_u64().unwrap_or(u64::MAX))
    }

    /// For a hash of bytes: the smallest `w` for which the hash of `prefix` and then the eight little-endian bytes
    /// of `w` begins with a little-endian multiple of `2^bits`. The prefix is whole words. It waits for the device.
    pub fn grind_message(&self, stream: &Stream, prefix: &[u8], bits: u32) -> Result<u64> {
        self.grind(stream, prefix, self.message_job(prefix)?, bits, u64::MAX)
    }

    /// The same as Plonky3's serializing challengers check it: `w` is an element of at most eight bytes, written as
    /// in a row, and the hash ends with a big-endian multiple of `2^bits`.
    pub fn grind_challenge(&self, stream: &Stream, prefix: &[u8], bits: u32) -> Result<u64> {
        let (job, field) = (self.message_job(prefix)?, self.function.field());
        let Some(modulus) = field.modulus().to_u64() else {
            bail!(Unsupported, "an element of {} is too long for a witness, so use grind_message", field.name());
        };
        self.grind(stream, prefix, Job { is_challenge: 1, ..job }, bits, modulus)
    }

    fn message_job(&self, prefix: &[u8]) -> Result<Job> {
        if self.function.permutation().is_some() {
            bail!(Unsupported, "{} hashes elements, so use grind_state", self.function);
        }
        if !prefix.len().is_multiple_of(4) || prefix.len() / 4 + 2 > MAX_UNITS {
            bail!(
                InvalidLength,
                "the prefix has {} bytes, which is no multiple of 4 below {}",
                prefix.len(),
                4 * MAX_UNITS - 4
            );
        }
        Ok(Job { length: (prefix.len() / 4) as u32, ..Job::default() })
    }

    fn grind(&self, stream: &Stream, given: &[u8], job: Job, bits: u32, witnesses: u64) -> Result<u64> {
        self.device.expect_owns("stream", stream.device())?;
        if bits > MAX_BITS {
            bail!(InvalidArgument, "proof of work takes at most {MAX_BITS} bits, not {bits}");
        }
        stream.phase(tracing::info_span!("grind", bits), || {
            let (kernel, given) = (self.kernel(KernelKey::Grind)?, stream.upload(&Format::<u8>::plain(), given)?);
            let lowest = stream.upload(&Format::<u32>::plain(), &[u32::MAX])?;
            let batch = 1 << (bits + 1).clamp(BATCH_BITS[0], BATCH_BITS[1]);
            let mask: u64 = (1 << bits) - 1;
            let mask = if job.is_challenge == 0 { mask } else { mask.swap_bytes() };
            for first in (0..witnesses).step_by(batch) {
                let job = Job { first, count: (witnesses - first).min(batch as u64), mask, ..job };
                let args = [Arg::read(&given), Arg::write(&lowest), Arg::value(&job)];
                // SAFETY: `given` has the job's length, and `lowest` changes only by atomics.
                unsafe { stream.launch(&kernel, job.count.div_ceil(kernel.group_size() as u64), &args)? };
                if let Some(&found) = stream.download(&lowest)?.first().filter(|&&found| found != u32::MAX) {
                    return Ok(first + u64::from(found));
                }
            }
            bail!(InvalidArgument, "no element of {} is a witness for {bits} bits", self.function.field().name())
        })
    }
}

impl HashFunction {
    /// The digests that [`Hasher::grind_challenge`] looks at. Poseidon2 has none.
    #[doc(hidden)]
    pub fn challenge_digests(&self, prefix: &[u8], witnesses: Range<u64>) -> Vec<u8> {
        let Algorithm::Bytes(_, form) = *self.algorithm() else { return Vec::new() };
        let field = self.field().with_form(form);
        self.message_digests(prefix, witnesses, |witness| field.encode(&witness.into()))
    }

    fn message_digests<B: AsRef<[u8]>>(
        &self,
        prefix: &[u8],
        witnesses: Range<u64>,
        bytes: impl Fn(u64) -> B,
    ) -> Vec<u8> {
        let (mut digests, mut messages) = (vec![0; 32 * witnesses.clone().count()], Vec::new());
        for witness in witnesses {
            messages.extend_from_slice(prefix);
            messages.extend_from_slice(bytes(witness).as_ref());
        }
        self.host().compress(&messages, &mut digests);
        digests
    }
}

/// # Safety
/// The arguments are those of `hash_grind`.
pub(crate) unsafe fn run_native(function: &HashFunction, group: &NativeGroup<'_>) {
    // SAFETY: nothing writes what is given, and the one word of the result is aligned and only used as an atomic.
    let (given, lowest) = unsafe { (group.slice::<u8>(0), AtomicU32::from_ptr(group.view(1).0)) };
    let (job, field) = (group.value::<Job>(2), function.field());
    let threads = share_of(group, job.count);
    if (lowest.load(Ordering::Relaxed) as usize) < threads.start {
        return;
    }
    let witnesses = job.first + threads.start as u64..job.first + threads.end as u64;
    let samples: Vec<u64> = if function.permutation().is_some() {
        let (width, mut states) = (field.width(), given.repeat(threads.len()));
        for (state, witness) in states.chunks_mut(given.len()).zip(witnesses) {
            state[job.witness as usize * width..][..width].copy_from_slice(&field.encode(&witness.into()));
        }
        let parts = [(states.as_mut_ptr(), Part::dense(job.length as usize))];
        // SAFETY: `states` has these rows, and is this group's own.
        unsafe { function.host().permute(&Rows { parts: &parts, width, range: 0..threads.len() }) };
        let sample =
            |state: &[u8]| field.decode(&state[job.output as usize * width..]).biguint().iter_u64_digits().next();
        states.chunks(given.len()).map(|state| sample(state).unwrap_or(0)).collect()
    } else {
        let (digests, at) = match job.is_challenge {
            0 => (function.message_digests(given, witnesses, u64::to_le_bytes), 0),
            _ => (function.challenge_digests(given, witnesses), 24),
        };
        digests.chunks(32).map(|digest| bytemuck::pod_read_unaligned(&digest[at..at + 8])).collect()
    };
    if let Some(found) = samples.iter().position(|sample| sample & job.mask == 0) {
        lowest.fetch_min((threads.start + found) as u32, Ordering::Relaxed);
    }
}
