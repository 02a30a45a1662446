//! Layouts, their lengths, and packing on the host, on a device and in a pool.

use papilio::ErrorKind::{InvalidArgument, InvalidLength, OutOfMemory};
use papilio::bitslice::{self, BitLayout, BitSlicer};
use papilio::{Device, Format, Job, Pool, Result};
use papilio_conformance::data::Rng;

use super::{accepted, size};

const LIMIT: usize = 1 << 24;

fn width(rng: &mut Rng) -> usize {
    match rng.below(10) {
        0 => size(rng),
        1 => rng.choose(&[LIMIT - 32, LIMIT, LIMIT + 32]),
        _ => 32 * (1 + rng.below(4)),
    }
}

pub fn layouts(rng: &mut Rng, device: &Device) -> bool {
    let (element_bits, word_bits) = (width(rng), width(rng));
    let map: Vec<_> = (0..rng.below(4)).map(|_| size(rng) as u32).collect();
    let planes = if rng.below(2) == 0 { width(rng) } else { map.len() };
    let is_valid = [element_bits, word_bits].iter().all(|bits| (32..=LIMIT).contains(bits) && bits % 32 == 0)
        && map.iter().max().is_some_and(|&bit| (bit as usize) < element_bits)
        && (map.len()..=LIMIT).contains(&planes);
    let layout = BitLayout::mapped(element_bits, word_bits, &map).and_then(|layout| layout.with_planes(planes));
    assert_eq!(layout.is_ok(), is_valid);
    let Some(layout) = accepted(layout, &[InvalidArgument]) else { return false };

    let lengths = |count: usize| {
        let packed = count.div_ceil(word_bits) as u128 * planes as u128 * (word_bits / 32) as u128;
        [packed, count as u128 * (element_bits / 32) as u128].map(|words| usize::try_from(words).ok())
    };
    let count = size(rng);
    let stated = [layout.packed_len(count), layout.unpacked_len(count)];
    assert_eq!(stated.map(|len| accepted(len, &[InvalidLength])), lengths(count));
    for counted in [layout.count_packed(count), layout.count_unpacked(count)] {
        accepted(counted, &[InvalidLength]);
    }
    // What is merely large would be done, and take its time.
    let few = count % 70;
    let [packed, unpacked] = lengths(few).map(Option::unwrap);
    if element_bits < LIMIT / 2 && !(1 << 16..1 << 40).contains(&packed) {
        everywhere(&layout, &rng.words(unpacked), rng.choose(&[few, few, count]), device);
    }
    true
}

/// Packs `elements` and unpacks `count` of them in each of the three ways, which must agree.
fn everywhere(layout: &BitLayout, elements: &[u32], count: usize, device: &Device) {
    let (slicer, stream) = (BitSlicer::new(layout, device).unwrap(), device.stream().unwrap());
    let (pool, upload) = (Pool::new([device.clone()]).unwrap(), |words| stream.upload(&Format::plain(), words));
    let in_pool = |input: &[u32], count: Option<usize>| -> Result<Vec<u32>> {
        let (mut output, mut job) = (Vec::new(), Job::new());
        match count {
            None => job.pack_into(layout, input, &mut output)?,
            Some(count) => job.unpack_into(layout, input, count, &mut output)?,
        };
        pool.run(job).result().map(|()| output)
    };
    let agreed = |results: [Result<Vec<u32>>; 3], kinds| {
        let [host, device, pool] = results.map(|result| accepted(result, kinds));
        assert!(host == device && host == pool, "{layout}");
        host
    };
    let on_device = upload(elements).and_then(|elements| stream.download(&slicer.pack(&stream, &elements)?));
    let packed = agreed([bitslice::pack(layout, elements), on_device, in_pool(elements, None)], &[OutOfMemory][..]);
    let packed = packed.unwrap_or_default();
    let on_device = upload(&packed).and_then(|packed| stream.download(&slicer.unpack(&stream, &packed, count)?));
    let results = [bitslice::unpack(layout, &packed, count), on_device, in_pool(&packed, Some(count))];
    agreed(results, &[InvalidArgument, InvalidLength]);
}
