//! Bit slicing.

use papilio::bitslice::{BitLayout, BitSlicer};
use papilio::{Format, Result};

use crate::arguments::{array, required};
use crate::buffer::papilio_batch;
use crate::device::papilio_device;
use crate::growing::Growing;
use crate::status::{create, free, guard, papilio_status};
use crate::stream::papilio_stream;

/// Packs elements into bit planes and unpacks them, on one device. A batch stands for its bytes,
/// whatever its field, and must have no gaps.
pub struct papilio_slicer {
    slicer: BitSlicer,
    words: Format<u32>,
}

/// Describes bit planes: bit map[b] of element i is bit i % 32 of the uint32_t at
/// (i / word_bits * planes + b) * (word_bits / 32) + i % word_bits / 32.
#[repr(C)]
pub struct papilio_bit_layout {
    pub struct_size: usize,
    /// A multiple of 32.
    pub element_bits: usize,
    /// A multiple of 32.
    pub word_bits: usize,
    /// The planes of a group, or 0 for as many as the map has. Those beyond the map are zero.
    pub planes: usize,
    /// The bit that each plane holds, or NULL if plane b holds bit b.
    pub map: *const u32,
    pub map_length: usize,
}

// SAFETY: it is words alone, of which the first is the size.
unsafe impl Growing for papilio_bit_layout {
    const NAME: &str = "papilio_bit_layout";
    const FIRST_SIZE: usize = 48;
}

impl papilio_slicer {
    pub fn new(
        element_bits: usize,
        word_bits: usize,
        map: Option<&[u32]>,
        planes: usize,
        device: &papilio_device,
    ) -> Result<Self> {
        let layout = match map {
            Some(map) => BitLayout::mapped(element_bits, word_bits, map)?,
            None => BitLayout::new(element_bits, word_bits)?,
        };
        let layout = if planes == 0 { layout } else { layout.with_planes(planes)? };
        Ok(Self { slicer: BitSlicer::new(&layout, &device.device)?, words: Format::plain() })
    }

    pub fn packed_length(&self, count: usize) -> Result<usize> {
        self.slicer.layout().packed_len(count)
    }

    pub fn run(
        &self,
        packs: bool,
        stream: &papilio_stream,
        input: &papilio_batch<'_>,
        output: &papilio_batch<'_>,
    ) -> Result<()> {
        let input = input.view("input")?.reinterpret(&self.words)?;
        let output = output.view("output")?.reinterpret(&self.words)?;
        match packs {
            true => self.slicer.pack_into(&stream.stream, input, output),
            false => self.slicer.unpack_into(&stream.stream, input, output),
        }
    }
}

fn run(
    packs: bool,
    slicer: Option<&papilio_slicer>,
    stream: Option<&papilio_stream>,
    input: Option<&papilio_batch<'_>>,
    output: Option<&papilio_batch<'_>>,
) -> papilio_status {
    guard(|| {
        let (slicer, stream) = (required(slicer, "slicer")?, required(stream, "stream")?);
        slicer.run(packs, stream, required(input, "input")?, required(output, "output")?)
    })
}

/// Makes a slicer. It keeps no pointer to the layout or its map.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn papilio_slicer_new(
    layout: *const papilio_bit_layout,
    device: Option<&papilio_device>,
    slicer: Option<&mut *mut papilio_slicer>,
) -> papilio_status {
    create(slicer, || {
        // SAFETY: the header's contract.
        let papilio_bit_layout { element_bits, word_bits, planes, map, map_length, .. } =
            unsafe { Growing::read(layout)? };
        // SAFETY: likewise.
        let entries = unsafe { array(map, map_length, "map")? };
        let map = (!map.is_null()).then_some(entries);
        papilio_slicer::new(element_bits, word_bits, map, planes, required(device, "device")?)
    })
}

/// Gives the number of uint32_t that `count` elements take once packed.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_slicer_packed_length(
    slicer: Option<&papilio_slicer>,
    count: usize,
    length: Option<&mut usize>,
) -> papilio_status {
    guard(|| {
        *required(length, "pointer to the result")? = required(slicer, "slicer")?.packed_length(count)?;
        Ok(())
    })
}

/// Queues the packing of whole elements into exactly as many words as they take.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_slicer_pack(
    slicer: Option<&papilio_slicer>,
    stream: Option<&papilio_stream>,
    input: Option<&papilio_batch<'_>>,
    output: Option<&papilio_batch<'_>>,
) -> papilio_status {
    run(true, slicer, stream, input, output)
}

/// Queues the unpacking of as many elements as `output` holds. Unmapped bits become zero. Nothing
/// checks that the elements are reduced.
#[unsafe(no_mangle)]
pub extern "C" fn papilio_slicer_unpack(
    slicer: Option<&papilio_slicer>,
    stream: Option<&papilio_stream>,
    input: Option<&papilio_batch<'_>>,
    output: Option<&papilio_batch<'_>>,
) -> papilio_status {
    run(false, slicer, stream, input, output)
}

#[unsafe(no_mangle)]
pub extern "C" fn papilio_slicer_free(slicer: Option<Box<papilio_slicer>>) {
    free(slicer);
}
