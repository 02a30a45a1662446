//! The transforms in host code, with SIMD chosen at run time.

mod lanes;
mod tile;
mod words;

pub(crate) use words::Words;

use crate::Direction;
use crate::tiling::Job;
use lanes::Portable;
use tile::Task;

/// Blocks in a host task's tile: 256 KiB of elements, against which a task's set-up is small.
pub(crate) const TILE_BLOCKS: usize = 2048;

/// Transforms one tile of a job.
///
/// # Safety
/// `input` is initialised, `output` may be written, and only the job's other tiles use them meanwhile.
pub(crate) unsafe fn run_tile(
    direction: Direction,
    job: Job,
    table: &[u32],
    index: usize,
    input: Words,
    output: Words,
) {
    let task = Task::new(direction, job, table, index, input, output);
    #[cfg(target_arch = "x86_64")]
    if is_x86_feature_detected!("avx2") {
        // SAFETY: the caller's promise, and the check above.
        return unsafe { run_avx2(&task) };
    }
    // SAFETY: the caller's promise; portable lanes need no special instructions.
    unsafe { task.run::<Portable>() }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
unsafe fn run_avx2(task: &Task) {
    // SAFETY: as for `run_tile`, and AVX2 is enabled here.
    unsafe { task.run::<lanes::Avx2>() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::BitLayout;

    fn portable(direction: Direction, layout: &BitLayout, count: usize, input: &[u32], len: usize) -> Vec<u32> {
        let (job, table) = Job::new(layout, TILE_BLOCKS);
        let job = job.with_count(count);
        let mut output = vec![u32::MAX; len];
        for index in 0..job.tiles() as usize {
            // SAFETY: both slices outlive the task, which only reads the first.
            unsafe {
                let from = Words::new(input.as_ptr().cast_mut(), input.len());
                let to = Words::new(output.as_mut_ptr(), len);
                Task::new(direction, job, &table, index, from, to).run::<Portable>();
            }
        }
        output
    }

    /// The conformance suite holds this processor's lanes against the definition.
    #[test]
    fn portable_lanes_agree_with_this_processors() {
        for (element_bits, word_bits) in [(32, 32), (96, 64), (128, 256), (1376, 32)] {
            let map: Vec<u32> = (0..element_bits - 3).map(|plane| plane * 7 % element_bits).collect();
            let layout = BitLayout::mapped(element_bits as usize, word_bits, &map).unwrap();
            let count = 2081;
            let len = layout.unpacked_len(count).unwrap() as u32;
            let elements: Vec<u32> = (0..len).map(|i| i.wrapping_mul(0x9e37_79b9).rotate_left(i)).collect();

            let packed = crate::pack(&layout, &elements).unwrap();
            assert_eq!(portable(Direction::Pack, &layout, count, &elements, packed.len()), packed);
            let unpacked = crate::unpack::<u32>(&layout, &packed, count).unwrap();
            assert_eq!(portable(Direction::Unpack, &layout, count, &packed, unpacked.len()), unpacked);
        }
    }
}
