//! Bit slicing a bit at a time, straight from its definition.

use papilio::bitslice::BitLayout;

use crate::data::Rng;
use crate::{Outcome, ensure, expect_equal};

/// Calls `visit` with the position of each mapped bit in the elements and in the packed data.
fn for_each_bit(layout: &BitLayout, count: usize, mut visit: impl FnMut(usize, usize)) {
    let word_bits = layout.word_bits();
    for i in 0..count {
        let (group, lane) = (i / word_bits, i % word_bits);
        for (plane, &bit) in layout.map().iter().enumerate() {
            let packed = (group * layout.planes() + plane) * word_bits + lane;
            visit(i * layout.element_bits() + bit as usize, packed);
        }
    }
}

fn copy_bit(from: &[u32], source: usize, to: &mut [u32], target: usize) {
    to[target / 32] |= (from[source / 32] >> (source % 32) & 1) << (target % 32);
}

pub(super) fn pack(layout: &BitLayout, elements: &[u32]) -> Vec<u32> {
    let count = elements.len() * 32 / layout.element_bits();
    let bits = count.next_multiple_of(layout.word_bits()) * layout.planes();
    let mut packed = vec![0; bits / 32];
    for_each_bit(layout, count, |source, target| copy_bit(elements, source, &mut packed, target));
    packed
}

pub(super) fn unpack(layout: &BitLayout, packed: &[u32], count: usize) -> Vec<u32> {
    let mut elements = vec![0; count * layout.element_bits() / 32];
    for_each_bit(layout, count, |target, source| copy_bit(packed, source, &mut elements, target));
    elements
}

/// Checks in one pass over the words that `packed` is `elements`, which are whole groups, packed.
///
/// Packing is the same linear map over GF(2) in every group. So both sides' groups are added into
/// the same random buckets, and only the buckets go through the definition. Under a permutation
/// this checks unpacking too.
pub fn expect_packed(layout: &BitLayout, elements: &[u32], packed: &[u32]) -> Outcome {
    const BUCKETS: usize = 256;
    let plane_words = layout.word_bits() / 32;
    let (before, after) = (layout.element_bits() * plane_words, layout.planes() * plane_words);
    let groups = elements.len() / before;
    ensure!(
        elements.len() == groups * before && packed.len() == groups * after,
        "{} and {} words are not the same whole groups",
        elements.len(),
        packed.len()
    );
    let buckets = |words: &[u32], group_words: usize| {
        let (mut sums, mut rng) = (vec![0; BUCKETS * group_words], Rng::new(1));
        for group in words.chunks_exact(group_words) {
            let bucket = &mut sums[rng.below(BUCKETS) * group_words..];
            bucket.iter_mut().zip(group).for_each(|(sum, word)| *sum ^= word);
        }
        sums
    };
    let (elements, packed) = rayon::join(|| buckets(elements, before), || buckets(packed, after));
    expect_equal(&packed, &pack(layout, &elements))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn planes_lie_where_the_formula_says() {
        let layout = BitLayout::mapped(64, 64, &[33, 0]).and_then(|l| l.with_planes(3)).unwrap();
        let mut elements = [0; 2 * 65];
        elements[2 * 34 + 1] = 0b10;
        elements[2 * 64] = 1;
        let packed = [0, 0b100, 0, 0, 0, 0, 0, 0, 1, 0, 0, 0];
        assert_eq!(pack(&layout, &elements), packed);
        assert_eq!(unpack(&layout, &packed, 65), elements);
    }

    #[test]
    fn buckets_notice_a_flipped_bit_and_swapped_groups() {
        let layout = BitLayout::new(32, 32).unwrap();
        let elements = Rng::new(2).words(32 * 1000);
        let packed = pack(&layout, &elements);
        assert!(expect_packed(&layout, &elements, &packed).is_ok());

        let mut flipped = packed.clone();
        flipped[12_345] ^= 1 << 20;
        assert!(expect_packed(&layout, &elements, &flipped).is_err());
        let mut swapped = packed;
        swapped[..64].rotate_left(32);
        assert!(expect_packed(&layout, &elements, &swapped).is_err());
    }
}
