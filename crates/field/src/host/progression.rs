//! Geometric progressions, from which tables of twiddles are made.

use papilio_hal::{Result, bail};
use rayon::prelude::*;

use super::Slices;
use crate::{FieldSpec, Scalar};

/// The elements that one thread fills at a time: a power of two.
const BLOCK: usize = 1 << 13;

/// The bytes of `first * ratio^i` for each `i` below `count`, in the form of `spec`.
pub fn progression(spec: &FieldSpec, first: &Scalar, ratio: &Scalar, count: usize) -> Result<Vec<u8>> {
    let (each, mut bytes) = (spec.element_bytes(), Vec::new());
    if bytes.try_reserve_exact(count.saturating_mul(each)).is_err() {
        bail!(OutOfMemory, "out of host memory for a table of {count} elements of {spec}");
    }
    bytes.extend(spec.encode(first));
    bytes.resize(count * each, 0);
    let slices = Slices::new(spec);

    // Double the filled part up to one block, of which every later block is a multiple.
    let (head, tail) = bytes.split_at_mut(count.min(BLOCK) * each);
    let (mut filled, mut step) = (each, ratio.clone());
    while filled < head.len() {
        let (done, rest) = head.split_at_mut(filled);
        let len = filled.min(rest.len());
        slices.mul_scalar(&done[..len], &spec.encode(&step), &mut rest[..len]);
        (filled, step) = (2 * filled, spec.mul(&step, &step));
    }
    if !tail.is_empty() {
        let factors = progression(spec, &step, &step, tail.len().div_ceil(head.len()))?;
        tail.par_chunks_mut(head.len())
            .zip(factors.par_chunks(each))
            .for_each(|(block, factor)| slices.mul_scalar(&head[..block.len()], factor, block));
    }
    Ok(bytes)
}
