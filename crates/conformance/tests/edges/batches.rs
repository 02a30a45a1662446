//! Pairs of batches with extreme shapes in one buffer, against lists of their elements' places.

use papilio::ErrorKind::{InvalidLength, OutOfRange, Overlap};
use papilio::{Batch, Buffer, Device, Layout, Lde, Ntt, fields};
use papilio_conformance::data::Rng;

const P: u32 = 17;
/// Of order 8 modulo 17.
const ROOT: u32 = 9;
const LEN: usize = 64;
const INPUT_LENGTH: usize = 4;

#[derive(Clone, Copy, Debug)]
struct Shape {
    offset: usize,
    layout: Layout,
    length: usize,
    count: usize,
    stride: usize,
}

pub fn fuzz(device: &Device, seed: u64, rounds: usize) {
    let (mut rng, stream) = (Rng::new(seed), device.stream().unwrap());
    let field = fields::prime(u64::from(P)).unwrap().cast::<u32>().unwrap();
    let ntt = Ntt::builder(&field, INPUT_LENGTH.ilog2()).build(device).unwrap();
    let lde = Lde::builder(&field, INPUT_LENGTH.ilog2()).blowup(2).build(device).unwrap();
    let mut transformed = 0;
    for _ in 0..rounds {
        let (blowup, count) = (1 + rng.below(2), rng.below(4));
        let from = Shape::random(&mut rng, INPUT_LENGTH, count);
        let to = if rng.below(8) == 0 { from } else { Shape::random(&mut rng, INPUT_LENGTH * blowup, count) };
        let before: Vec<u32> = (0..LEN).map(|_| rng.below(P as usize) as u32).collect();
        let buffer = stream.upload(&field, &before).unwrap();
        let (Some(input), Some(output)) = (from.batch(&buffer), to.batch(&buffer)) else { continue };
        let result = match blowup {
            1 => ntt.run_into(&stream, input, output),
            _ => lde.run_into(&stream, input, output),
        };

        let case = format!("{from:?} to {to:?}, blowup {blowup}: {result:?}");
        let has_lengths = from.length == INPUT_LENGTH && to.length == INPUT_LENGTH * blowup;
        let mut expected = before.clone();
        if from.count != to.count || from.count > 0 && !has_lengths {
            assert!(result.is_err_and(|error| error.kind() == InvalidLength), "{case}");
        } else if let Err(error) = result {
            // Batches that interleave may be refused, but not those that lie apart or are the same.
            let (read, written) = (from.places(), to.places());
            let are_apart = read.iter().max() < written.iter().min() || written.iter().max() < read.iter().min();
            assert!(error.kind() == Overlap && !are_apart && read != written, "{case}");
        } else {
            let (read, written) = (from.places(), to.places());
            assert!(read == written || read.iter().all(|place| !written.contains(place)), "{case}");
            for (read, written) in read.chunks(INPUT_LENGTH).zip(written.chunks(INPUT_LENGTH * blowup)) {
                for (k, &place) in written.iter().enumerate() {
                    let point = ROOT.pow((k * 2 / blowup) as u32) % P;
                    expected[place] = read.iter().rev().fold(0, |sum, &place| (sum * point + before[place]) % P);
                }
            }
            transformed += usize::from(from.count > 0);
        }
        if device.capabilities().native {
            assert_eq!(stream.download(&buffer).unwrap(), expected, "{case}");
        }
    }
    assert!(transformed > rounds / 50, "only {transformed} of {rounds} pairs were transformed");
}

impl Shape {
    fn random(rng: &mut Rng, length: usize, count: usize) -> Self {
        const TOP: usize = 1 << (usize::BITS - 1);
        const EXTREMES: [usize; 10] = [0, 1, LEN, LEN + 1, 1 << 31, TOP / 2, TOP / 3 * 2 + 1, TOP - 1, TOP, usize::MAX];
        let (layout, gap) = (rng.choose(&[Layout::ColumnMajor, Layout::RowMajor]), rng.below(6));
        let stride = (if layout == Layout::ColumnMajor { length } else { count } + gap).saturating_sub(1);
        let usual = [rng.below(LEN * 3 / 4), length, count, stride];
        let [offset, length, count, stride] =
            usual.map(|usual| if rng.below(8) == 0 { rng.choose(&EXTREMES) } else { usual });
        Self { offset, layout, length, count, stride }
    }

    /// The batch, after a check that it is refused just where it must be.
    fn batch<'a>(&self, buffer: &'a Buffer<u32>) -> Option<Batch<'a, u32>> {
        let Self { offset, layout, length, count, stride } = *self;
        let batch = buffer.slice(offset..).and_then(|view| Batch::new(view, layout, length, count, stride));
        let (run, runs) = if layout == Layout::ColumnMajor { (length, count) } else { (count, length) };
        let extent = if run == 0 || runs == 0 { 0 } else { (runs as u128 - 1) * stride as u128 + run as u128 };
        let (overlaps, sticks_out) = (runs > 1 && stride < run, offset as u128 + extent > LEN as u128);
        let is_right = match &batch {
            Ok(_) => !overlaps && !sticks_out,
            Err(error) => error.kind() == Overlap && overlaps || error.kind() == OutOfRange && sticks_out,
        };
        assert!(is_right, "{self:?}: {batch:?}");
        batch.ok()
    }

    /// Where its elements are, column after column.
    fn places(&self) -> Vec<usize> {
        let place = |column, row| match self.layout {
            Layout::ColumnMajor => self.offset + column * self.stride + row,
            Layout::RowMajor => self.offset + row * self.stride + column,
        };
        (0..self.count).flat_map(|column| (0..self.length).map(move |row| place(column, row))).collect()
    }
}
