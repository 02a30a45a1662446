//! Scalars as signed digits, one for each window of their bits.
//!
//! The digits add up to the integer below the modulus, never to another of its class. So every product is right
//! outside the prime-order subgroup too.

use bytemuck::{Pod, Zeroable};
use papilio_field::Form;
use papilio_hal::{Arg, Layout, RawBatch, RawView, Result, Stream};

use crate::CurveSpec;
use crate::engine::{Engine, scratch};
use crate::msm::tuning;
use crate::source::KernelName;

pub const NEGATIVE: u32 = 1 << 31;
pub const MAGNITUDE: u32 = NEGATIVE - 1;

/// The scalars that a native group converts at once.
const NATIVE_SHARE: usize = 2048;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Windows {
    pub bits: u32,
    pub count: usize,
}

impl Windows {
    /// The top window has a bit to spare, and so takes the last carry.
    pub fn new(curve: &CurveSpec, bits: u32) -> Self {
        Self { bits, count: (curve.scalars().bits() / bits) as usize + 1 }
    }

    /// The largest magnitude of a digit.
    pub fn buckets(&self) -> usize {
        1 << (self.bits - 1)
    }
}

/// `DigitsJob` in `kernels/digits.h`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Job {
    row_step: u64,
    column_step: u64,
    length: u32,
    columns: u32,
    bits: u32,
    windows: u32,
    is_montgomery: u32,
    unused: u32,
}

impl Engine {
    /// About what share of a long column's digits are not zero, or else 1. A witness is mostly zeros and ones, and
    /// wide windows would leave it more buckets to sum than points. It waits for the device.
    pub fn density(&self, stream: &Stream, scalars: RawBatch<'_>) -> Result<f64> {
        if self.host.is_some() || scalars.count() != 1 || scalars.length() < tuning::LEAST_SAMPLED {
            return Ok(1.0);
        }
        // An odd step does not fall in with a circuit's powers of two.
        let step = ((scalars.length() / tuning::SAMPLES - 1) | 1) * scalars.steps().0;
        let sample = RawBatch::new(scalars.view(), Layout::RowMajor, tuning::SAMPLES, 1, step)?;
        let windows = Windows::new(&self.curve, tuning::SAMPLE_BITS);
        // SAFETY: every digit is written.
        let room = unsafe { scratch(stream, 4 * tuning::SAMPLES * windows.count)? };
        self.digits(stream, sample, windows, room.raw())?;
        let bytes = stream.download(&room)?;
        let nonzero = bytes.as_chunks().0.iter().filter(|&&digit| u32::from_le_bytes(digit) & MAGNITUDE != 0).count();
        Ok((nonzero as f64 / (bytes.len() / 4) as f64).max(tuning::LEAST_DENSITY))
    }

    /// Writes a row of digits for each window of each column. There are 1 to 2^31 scalars.
    pub fn digits(&self, stream: &Stream, scalars: RawBatch<'_>, windows: Windows, digits: RawView<'_>) -> Result<()> {
        let (length, columns, (row_step, column_step)) = (scalars.length(), scalars.count(), scalars.steps());
        let is_montgomery = self.curve.scalar_form(scalars.view().element_type())? == Form::Montgomery;
        assert!(digits.bytes() >= 4 * length * columns * windows.count);
        let views = [Arg::read(scalars.view()), Arg::write(digits)];
        if self.host.is_none() {
            let [row_step, column_step] = [row_step as u64, column_step as u64];
            let (bits, windows, is_montgomery) = (windows.bits, windows.count as u32, is_montgomery.into());
            let job = Job {
                row_step,
                column_step,
                length: length as u32,
                columns: columns as u32,
                bits,
                windows,
                is_montgomery,
                unused: 0,
            };
            // SAFETY: the batch lies in its view, and each scalar has its own digits.
            return unsafe {
                self.launch(stream, KernelName::Digits, length * columns, &[views[0], views[1], Arg::value(&job)])
            };
        }

        let width = self.curve.scalars().width();
        // SAFETY: as above.
        unsafe {
            self.run_native(stream, [length * columns, NATIVE_SHARE], &views, move |host, group, mut range| {
                while !range.is_empty() {
                    let (column, first) = (range.start / length, range.start % length);
                    let count = range.len().min(length - first);
                    // Spare bytes let a window at the very end be read as one word.
                    let mut plain = Vec::with_capacity(count * width + 4);
                    for index in first..first + count {
                        plain.extend_from_slice(
                            &group.slice(0)[(index * row_step + column * column_step) * width..][..width],
                        );
                    }
                    if is_montgomery {
                        let one = [&[1], &vec![0; width - 1][..]].concat();
                        host.scalars.update(papilio_field::host::Op::MulScalar, &mut plain, &one);
                    }
                    host.scalars.reduce(&mut plain);
                    plain.extend([0; 4]);
                    let mut carries = vec![0; count];
                    for window in 0..windows.count {
                        let start = (column * windows.count + window) * length + first;
                        cut_window(
                            &plain,
                            width,
                            [window as u32 * windows.bits, windows.bits],
                            &mut carries,
                            group.slice_mut(1, start..start + count),
                        );
                    }
                    range.start += count;
                }
            })
        }
    }
}

fn cut_window(plain: &[u8], width: usize, [first, bits]: [u32; 2], carries: &mut [u32], digits: &mut [u32]) {
    let (radix, mask) = (1 << bits, (1 << bits.min(8 * width as u32 - first)) - 1);
    for (index, (digit, carry)) in digits.iter_mut().zip(carries).enumerate() {
        let word: u32 = bytemuck::pod_read_unaligned(&plain[index * width + first as usize / 8..][..4]);
        let value = (word >> (first % 8) & mask) + *carry;
        *carry = (value > radix / 2).into();
        *digit = std::hint::select_unpredictable(value > radix / 2, (radix - value) | NEGATIVE, value);
    }
}
