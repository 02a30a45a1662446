//! Vector operations on batches of any shape, which may share a buffer.

use papilio::ErrorKind::{InvalidArgument, InvalidLength, InvalidValue, OutOfMemory, OutOfRange, Overlap};
use papilio::vec::{Expr, Operation, Scan, column};
use papilio::{Batch, Buffer, Device, Format, Layout, VecOps};
use papilio_conformance::data::Rng;

use super::{accepted, field, scalar, size};

const ELEMENTS: usize = 200;

/// A batch that the HAL takes, and often of the shape that is wanted. Empty ones may be of any extent.
fn batch<'a>(rng: &mut Rng, buffers: &'a [Buffer<u8>], wanted: (usize, usize)) -> Batch<'a, u8> {
    loop {
        let (length, count) = if rng.below(5) == 0 { (size(rng), size(rng)) } else { wanted };
        let (layout, run) = rng.choose(&[(Layout::ColumnMajor, length), (Layout::RowMajor, count)]);
        let stride = if rng.below(4) == 0 { size(rng) } else { run };
        let view = buffers[rng.below(buffers.len())].slice(rng.choose(&[0, 0, 1, ELEMENTS / 2, ELEMENTS])..).unwrap();
        if let Some(batch) = accepted(Batch::new(view, layout, length, count, stride), &[OutOfRange, Overlap]) {
            return batch;
        }
    }
}

pub fn operations(rng: &mut Rng, device: &Device) -> bool {
    let (field, stream, operation) = (field(rng), &device.stream().unwrap(), rng.choose(Operation::ALL));
    let (ops, s, data) = (VecOps::new(&field, device), scalar(rng, &field), rng.elements(&field, ELEMENTS));
    let buffers = [(); 2].map(|()| stream.upload(&field, &data).unwrap());
    let shape = (size(rng), if rng.below(2) == 0 { 1 } else { size(rng) });
    let a = batch(rng, &buffers, shape);
    let (length, count, call) = (a.length(), a.count(), rng.below(12));
    let [b, c] = [(); 2].map(|()| batch(rng, &buffers, (length, count)));
    let inputs = &[a, b, c][..if rng.below(10) == 0 { rng.below(4) } else { operation.input_count() }];
    let given = (operation.takes_scalar() != (rng.below(10) == 0)).then_some(&s);
    let result = match call {
        0 => ops.bit_reverse(stream, a, c),
        1 => ops.transpose(stream, a, c),
        2 => ops.rotate(stream, a.view(), size(rng) as i64, c.view()),
        3 => {
            let indices: Vec<_> = (0..c.view().len()).map(|_| size(rng) as u32).collect();
            ops.gather(stream, a.view(), &stream.upload(&Format::plain(), &indices).unwrap(), c.view())
        }
        4 => {
            let scan = rng.choose(&[Scan::PrefixSum, Scan::GrandProduct, Scan::DivideLinear(s.clone())]);
            ops.scan(stream, &scan, a, Some(batch(rng, &buffers, (count, 1)).view()), c).map(drop)
        }
        5 => {
            let x = column(a.view()).rotated(size(rng) as i64).rotated(i64::MIN);
            let long: Expr = std::iter::repeat_n(column(b.view()), rng.choose(&[0, 2, 400, 5000])).sum();
            ops.compute_into(stream, x.pow(size(rng) as u64) * Expr::powers(&s, &s) - long, c.view())
        }
        6 | 7 => ops.run(stream, operation, inputs, given).map(drop),
        _ => {
            let shape = if operation.is_reduction() { (count, 1) } else { (operation.output_length(length), count) };
            ops.run_into(stream, operation, inputs, given, batch(rng, &buffers, shape))
        }
    };
    let is_done = accepted(result, &[InvalidArgument, InvalidLength, InvalidValue, OutOfMemory, OutOfRange, Overlap]);
    for buffer in &buffers {
        let now = stream.download(buffer).unwrap();
        assert!(is_done.is_some() || now == data, "call {call} ({operation}) failed, but changed its data");
        assert!(stream.upload(&field, &now).is_ok(), "call {call} ({operation}) left an unreduced value");
    }
    is_done.is_some()
}
