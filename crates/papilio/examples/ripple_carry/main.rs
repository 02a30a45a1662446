//! Adds two arrays of integers with a kernel of our own, a bit-sliced ripple-carry adder, on every
//! device of this machine: `cargo run -p papilio --example ripple_carry`.

use papilio::bitslice::{BitLayout, BitSlicer};
use papilio::kernel::{Arg, KernelSource, NativeGroup};
use papilio::{Device, Format, Result, devices};

const PLANES: usize = u64::BITS as usize;
/// A work group adds one group of elements, with a thread for each `u32` of a plane.
const THREADS: usize = 64;

/// What adder.h does, for the CPU backend.
fn add_natively(group: &NativeGroup) {
    let start = group.index() as usize * PLANES * THREADS;
    let ours = start..start + PLANES * THREADS;
    // SAFETY: no group writes the inputs, and each has its own range of the output.
    let (a, b, sum) = unsafe { (group.slice::<u32>(0), group.slice::<u32>(1), group.slice_mut::<u32>(2, ours)) };
    let mut carries = [0; THREADS];
    for (at, sum) in sum.iter_mut().enumerate() {
        let (x, y, carry) = (a[start + at], b[start + at], &mut carries[at % THREADS]);
        *sum = x ^ y ^ *carry;
        *carry = (x & y) | (*carry & (x ^ y));
    }
}

fn add(device: &Device, a: &[u64], b: &[u64]) -> Result<Vec<u64>> {
    assert_eq!(a.len(), b.len());
    let source = KernelSource::new("ripple_carry", include_str!("adder.h"));
    let adder = device.compile(&source.group_size(THREADS).native(add_natively))?;
    let plan = BitSlicer::new(&BitLayout::new(PLANES, 32 * THREADS)?, device)?;

    let stream = device.stream()?;
    let (integers, words) = (Format::<u64>::plain(), Format::<u32>::plain());
    let pack = |values| plan.pack(&stream, &stream.upload(&integers, values)?.reinterpret(&words)?);
    let (count, a, b) = (a.len(), pack(a)?, pack(b)?);
    let sum = stream.zeroed(&words, a.len())?;

    let planes = PLANES as u32;
    let args = [Arg::read(&a), Arg::read(&b), Arg::write(&sum), Arg::value(&planes)];
    // SAFETY: the arguments are those of adder.h, and packing padded them to whole groups.
    unsafe { stream.launch(&adder, (sum.len() / (PLANES * THREADS)) as u64, &args)? };

    stream.download(&plan.unpack(&stream, &sum, count)?.reinterpret(&integers)?)
}

fn main() -> Result<()> {
    let a: Vec<u64> = (0..100_003).map(|i| 0x9e37_79b9_7f4a_7c15_u64.wrapping_mul(i)).collect();
    let b: Vec<u64> = a.iter().map(|x| x.rotate_left(17).wrapping_mul(*x)).collect();
    let expected: Vec<u64> = a.iter().zip(&b).map(|(x, y)| x.wrapping_add(*y)).collect();
    for device in devices::list() {
        assert!(add(&device, &a, &b)? == expected, "wrong sums on {device}");
        println!("{device}: {} sums are right", expected.len());
    }
    Ok(())
}

#[test]
fn adds_on_every_device() -> Result<()> {
    main()
}
