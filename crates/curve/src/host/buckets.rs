//! One thread's share of an MSM: some rows of buckets, for a range of the points.
//!
//! At most one point rests in a bucket. A second one takes it out, and their sum comes back once its batch has run.
//! So no two additions of a batch ever meet, and a bucket that gets every point is as fast as any other.

use std::mem::{MaybeUninit, replace, take};
use std::ops::Range;

use super::{Adder, BATCH, Host};
use crate::CurveSpec;
use crate::digits::{MAGNITUDE, NEGATIVE};
use crate::msm::Shape;

/// A point is the index of a base, or with this bit of a slot, and may have the bit `NEGATIVE`.
const IN_SLOT: u32 = 1 << 30;
const INDEX: u32 = IN_SLOT - 1;
const EMPTY: u32 = u32::MAX;

#[repr(align(64))]
struct CacheLine(#[expect(dead_code)] [u8; 64]);

struct Buckets<'a> {
    adder: Adder<'a>,
    point_bytes: usize,
    /// The bases and the slots.
    origins: [*mut u8; 2],
    resting: Vec<u32>,
    /// The sums of this batch, each with its bucket.
    coming: Vec<(u32, u32)>,
    free_slots: Vec<u32>,
    /// Free once this batch has run.
    spent_slots: Vec<u32>,
}

impl Buckets<'_> {
    #[inline(always)]
    fn place(&self, point: u32) -> *mut u8 {
        self.origins[usize::from(point & IN_SLOT != 0)].wrapping_add((point & INDEX) as usize * self.point_bytes)
    }

    #[inline(always)]
    fn offer(&mut self, bucket: u32, point: u32) {
        let rested = replace(&mut self.resting[bucket as usize], EMPTY);
        if rested == EMPTY {
            self.resting[bucket as usize] = point;
            return;
        }
        let slot = if rested & IN_SLOT != 0 { rested & INDEX } else { self.free_slots.pop().expect("slots suffice") };
        if point & IN_SLOT != 0 {
            self.spent_slots.push(point & INDEX);
        }
        // The sum keeps the sign of the first.
        let sum = slot | IN_SLOT | (rested & NEGATIVE);
        let (a, b, subtracts) = (self.place(rested), self.place(point), (rested ^ point) & NEGATIVE != 0);
        // SAFETY: bases are only read. A slot is in one place at a time: at rest, in one addition, or free.
        unsafe { self.adder.push(a, b, subtracts, self.place(sum)) };
        self.coming.push((bucket, sum));
    }

    #[inline(never)]
    fn run_batch(&mut self) {
        self.adder.run();
        self.free_slots.append(&mut self.spent_slots);
        for (bucket, sum) in take(&mut self.coming) {
            self.offer(bucket, sum);
        }
    }
}

/// Writes the sum of each row.
pub fn sum_rows(
    host: &Host,
    curve: &CurveSpec,
    shape: &Shape,
    bases: &[u8],
    digits: &[u32],
    [rows, range]: [Range<usize>; 2],
    sums: &mut [u8],
) {
    let (each, width, folded) = (host.point_bytes, shape.windows.buckets(), shape.row_length() / shape.length);
    assert!(bases.len() >= shape.length * shape.stride * each && bases.len() / each <= INDEX as usize);
    // Each addition holds up to three slots, and each entry makes at most one addition.
    let slot_count = (rows.len() * width + 3 * BATCH).min(rows.len() * folded * range.len());
    let mut slots: Box<[MaybeUninit<CacheLine>]> = Box::new_uninit_slice((slot_count * each).div_ceil(64));
    let mut buckets = Buckets {
        adder: Adder::new(host),
        point_bytes: each,
        origins: [bases.as_ptr().cast_mut(), slots.as_mut_ptr().cast()],
        resting: vec![EMPTY; rows.len() * width],
        coming: Vec::new(),
        free_slots: (0..slot_count as u32).rev().collect(),
        spent_slots: Vec::new(),
    };
    for (number, row) in rows.clone().enumerate() {
        for window in 0..folded {
            let digits = &digits[(row * folded + window) * shape.length..][range.clone()];
            for (index, &digit) in range.clone().zip(digits).filter(|(_, digit)| *digit & MAGNITUDE != 0) {
                let bucket = (number * width) as u32 + (digit & MAGNITUDE) - 1;
                buckets.offer(bucket, (index * shape.stride + window) as u32 | (digit & NEGATIVE));
                while buckets.coming.len() >= BATCH {
                    buckets.run_batch();
                }
            }
        }
    }
    while !buckets.coming.is_empty() {
        buckets.run_batch();
    }

    let mut totals = host.infinities(rows.len() * width);
    let start = totals.as_mut_ptr();
    let at = |bucket: usize| start.wrapping_add(bucket * each);
    for (bucket, &point) in buckets.resting.iter().enumerate().filter(|(_, point)| **point != EMPTY) {
        // SAFETY: each bucket has its own total, and its point has been written.
        unsafe { buckets.adder.push(at(bucket), buckets.place(point), point & NEGATIVE != 0, at(bucket)) };
    }
    // The halving of `kernels/add.h`.
    let bits = shape.windows.bits as usize;
    for (blocks, span) in (1..bits).map(|blocks| (blocks, width >> blocks)) {
        buckets.adder.run();
        for (row, block) in (0..rows.len()).flat_map(|row| (0..blocks).map(move |block| (row, block))) {
            let first = row * width + if block == 0 { 0 } else { span << block };
            for bucket in first..first + span {
                // SAFETY: blocks lie apart inside their row, and each adds its upper half to its lower.
                unsafe { buckets.adder.push(at(bucket), at(bucket + span), false, at(bucket)) };
            }
        }
    }
    buckets.adder.run();
    let mut terms = vec![0; bits * 2 * each];
    for (row, sum) in sums.chunks_mut(2 * each).enumerate() {
        for (index, term) in terms.chunks_mut(2 * each).enumerate() {
            host.write_sum(&totals[(row * width + (1 << index >> 1)) * each..][..each], term);
        }
        // Bucket i counts i + 1 times: once in the row's total, and 2^b times for each of its bits.
        sum.copy_from_slice(&curve.total([0].into_iter().chain(0..).zip(terms.chunks(2 * each)).collect()));
    }
}
