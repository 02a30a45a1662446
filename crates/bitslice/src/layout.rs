//! The description of a bit-sliced layout, and its lengths.

use std::fmt;
use std::sync::Arc;

use papilio_hal::{Result, bail};

/// The kernels' 32-bit offsets within a tile rely on this.
const MAX_BITS: usize = 1 << 24;

/// How elements are cut into bit planes. It belongs to no device, and is cheap to clone.
///
/// An element is `element_bits / 32` little-endian `u32` words. `word_bits` elements form a group,
/// which is stored as `planes` words of `word_bits` each. Plane `b` holds bit `map[b]` of each
/// element, so that bit of element `i` is bit `i % 32` of the `u32` at
///
/// ```text
/// (i / word_bits * planes + b) * (word_bits / 32) + i % word_bits / 32
/// ```
///
/// The two widths and the number of planes are each at most 2^24. Every length is in `u32` words.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct BitLayout {
    element_bits: usize,
    word_bits: usize,
    planes: usize,
    map: Arc<[u32]>,
    /// The first two planes that hold the same bit.
    repeat: Option<[usize; 2]>,
}

impl BitLayout {
    /// The layout in which plane `b` holds bit `b`. Both widths must be multiples of 32.
    pub fn new(element_bits: usize, word_bits: usize) -> Result<Self> {
        check_widths(element_bits, word_bits)?;
        let identity: Vec<u32> = (0..element_bits as u32).collect();
        Self::mapped(element_bits, word_bits, &identity)
    }

    /// The layout in which plane `b` holds bit `map[b]`.
    ///
    /// A map may leave bits out. It may also name a bit twice, and then can only pack.
    pub fn mapped(element_bits: usize, word_bits: usize, map: &[u32]) -> Result<Self> {
        check_widths(element_bits, word_bits)?;
        if map.is_empty() || map.len() > MAX_BITS {
            bail!(InvalidArgument, "a map takes 1 to {MAX_BITS} entries, not {}", map.len());
        }
        if let Some(plane) = map.iter().position(|&bit| bit as usize >= element_bits) {
            bail!(
                InvalidArgument,
                "map entry {plane} is {}, out of range for elements of {element_bits} bits",
                map[plane]
            );
        }
        Ok(Self {
            element_bits,
            word_bits,
            planes: map.len(),
            map: map.into(),
            repeat: first_repeat(map, element_bits),
        })
    }

    /// The same layout with `planes` planes a group. Packing zeroes those beyond the map.
    pub fn with_planes(self, planes: usize) -> Result<Self> {
        let mapped = self.map.len();
        if planes < mapped {
            bail!(InvalidArgument, "{planes} planes are too few for a map of {mapped} entries");
        }
        if planes > MAX_BITS {
            bail!(InvalidArgument, "{planes} planes are more than the limit of {MAX_BITS}");
        }
        Ok(Self { planes, ..self })
    }

    /// The width of an element.
    pub fn element_bits(&self) -> usize {
        self.element_bits
    }

    /// The width of a plane's word, which is also the number of elements in a group.
    pub fn word_bits(&self) -> usize {
        self.word_bits
    }

    /// The number of planes in a group, spare ones included.
    pub fn planes(&self) -> usize {
        self.planes
    }

    /// The bit of an element that each plane holds.
    pub fn map(&self) -> &[u32] {
        &self.map
    }

    /// The length of `count` elements once packed, a last partial group included.
    pub fn packed_len(&self, count: usize) -> Result<usize> {
        let groups = count.div_ceil(self.word_bits);
        fitting(groups as u128 * u128::from(self.group_words()))
    }

    /// The length of `count` elements before packing.
    pub fn unpacked_len(&self, count: usize) -> Result<usize> {
        fitting(count as u128 * (self.element_bits / 32) as u128)
    }

    /// The number of elements in `len` words of unpacked data, which must be whole elements.
    pub fn count_unpacked(&self, len: usize) -> Result<usize> {
        let bits = self.element_bits;
        if !len.is_multiple_of(bits / 32) {
            bail!(InvalidLength, "{len} 32-bit words are no whole number of {bits}-bit elements");
        }
        Ok(len / (bits / 32))
    }

    /// The most elements that `len` words of packed data hold. They must be whole groups.
    pub fn count_packed(&self, len: usize) -> Result<usize> {
        let each = self.group_words();
        if !(len as u64).is_multiple_of(each) {
            bail!(InvalidLength, "{len} 32-bit words are no whole number of groups, which take {each} each");
        }
        fitting(u128::from(len as u64 / each) * self.word_bits as u128)
    }

    /// Fails if the map names a bit twice, so that two planes would be unpacked into it.
    pub fn check_unpack(&self) -> Result<()> {
        let Some([first, second]) = self.repeat else {
            return Ok(());
        };
        let bit = self.map[first];
        bail!(InvalidArgument, "planes {first} and {second} would both be unpacked into bit {bit}")
    }

    /// Fails unless `len` words are exactly `count` elements once packed.
    #[doc(hidden)]
    pub fn check_packed_len(&self, count: usize, len: usize) -> Result<()> {
        let expected = self.packed_len(count)?;
        if len != expected {
            bail!(InvalidLength, "{count} elements take {expected} packed 32-bit words, not {len}");
        }
        Ok(())
    }

    fn group_words(&self) -> u64 {
        self.planes as u64 * (self.word_bits / 32) as u64
    }
}

impl fmt::Display for BitLayout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { element_bits, word_bits, planes, .. } = self;
        write!(f, "{element_bits}-bit elements as {planes} planes of {word_bits}-bit words")
    }
}

fn check_widths(element_bits: usize, word_bits: usize) -> Result<()> {
    for (what, bits) in [("element", element_bits), ("word", word_bits)] {
        if bits == 0 || !bits.is_multiple_of(32) {
            bail!(InvalidArgument, "the {what} width must be a positive multiple of 32 bits, not {bits}");
        }
        if bits > MAX_BITS {
            bail!(InvalidArgument, "the {what} width of {bits} bits is more than the limit of {MAX_BITS}");
        }
    }
    Ok(())
}

fn first_repeat(map: &[u32], element_bits: usize) -> Option<[usize; 2]> {
    let mut seen = vec![false; element_bits];
    let second = map.iter().position(|&bit| std::mem::replace(&mut seen[bit as usize], true))?;
    let first = map.iter().position(|&bit| bit == map[second])?;
    Some([first, second])
}

fn fitting(len: u128) -> Result<usize> {
    let Ok(len) = len.try_into() else {
        bail!(InvalidLength, "a length of {len} is more than this machine can address");
    };
    Ok(len)
}
