//! MSMs against the definition, on the inputs that random ones never reach.

use num_bigint::BigUint;
use papilio::curve::{Bases, Point};
use papilio::{Batch, Layout};

use super::{Setting, encoded};
use crate::{Context, Depth, Explain, Outcome, expect_equal};

impl Setting<'_> {
    /// Compares the MSM of `bases`, which have these logarithms, with scalars in a random form and place.
    pub fn expect_msm(&mut self, bases: &Bases, logarithms: &[i64], scalars: &[BigUint]) -> Outcome {
        let Context { stream, rng, .. } = self.context;
        let field = rng.choose(&[self.field.clone(), self.field.montgomery()]);
        let sums = match rng.below(3) {
            0 => bases.msm_host(stream, &field, &encoded(&field, scalars), 1)?,
            _ => vec![bases.msm(stream, &stream.upload(&field, &encoded(&field, scalars))?)?],
        };
        expect_equal(&sums, &[self.naive.msm(logarithms, scalars)])
    }
}

/// The curves' rows of the table of faults in docs/development.md.
pub fn special_cases(setting: &mut Setting<'_>) -> Outcome {
    let count = setting.context.depth.pick(40, 200, 3000);
    let (logarithms, scalars) = (setting.random_logarithms(count), setting.random_scalars(count));
    let modulus = setting.field.big_modulus().clone();
    let each = |log: &dyn Fn(usize) -> i64| (0..count).map(log).collect::<Vec<_>>();
    let all = |scalar: BigUint| vec![scalar; count];
    let small = |bound: u32| scalars.iter().map(|scalar| scalar % bound).collect::<Vec<_>>();
    let equal = all(scalars[0].clone());
    let cases = [
        ("random", logarithms.clone(), scalars.clone()),
        ("infinite ends", each(&|i| if i % (count - 1) == 0 { 0 } else { logarithms[i] }), scalars.clone()),
        ("all infinite", vec![0; count], scalars.clone()),
        ("zero scalars", logarithms.clone(), all(0u32.into())),
        ("one point, equal scalars", vec![3; count], equal.clone()),
        ("one point", vec![3; count], scalars.clone()),
        ("opposite neighbours", each(&|i| [5, -5][i % 2]), equal.clone()),
        ("opposite halves", each(&|i| [7, -7][2 * i / count]), equal.clone()),
        (
            "sums that cancel, in each order",
            each(&|i| [1, 2, -3, 1, -3, 2, 2, 1, -3, 2, -3, 1, -3, 1, 2, -3, 2, 1][i % 18]),
            equal.clone(),
        ),
        ("equal scalars", logarithms.clone(), equal),
        ("bits", logarithms.clone(), small(2)),
        ("bytes", logarithms.clone(), small(256)),
        ("minus one", logarithms.clone(), all(modulus - 1u32)),
    ];
    cases.into_iter().try_for_each(|(name, logarithms, scalars)| {
        setting.expect_msm(&setting.load(&logarithms)?, &logarithms, &scalars).explain(|| name.into())
    })
}

/// Odd counts, each as a range of one set of bases.
pub fn counts(setting: &mut Setting<'_>) -> Outcome {
    let is_cheap = setting.naive.curve.point_bytes() <= 16 || setting.context.device.capabilities().native;
    let longest = setting.context.depth.pick(530, if is_cheap { (1 << 16) + 1 } else { 530 }, (1 << 16) + 1);
    let logarithms = setting.random_logarithms(longest + 5);
    let bases = setting.load(&logarithms)?;
    let mut counts = setting.context.depth.pick(
        vec![0, 1, 33],
        vec![0, 1, 2, 31, 33, 513, 530],
        vec![0, 1, 2, 31, 33, 513, 530, 4097],
    );
    counts.extend((counts.last() != Some(&longest)).then_some(longest));
    for count in counts {
        let (first, scalars) = (setting.context.rng.below(6), setting.random_scalars(count));
        let range = bases.slice(first..)?.slice(..count)?;
        setting
            .expect_msm(&range, &logarithms[first..], &scalars)
            .explain(|| format!("{count} points from {first}"))?;
    }
    Ok(())
}

/// Each width of a window, with scalars whose digits are all the largest, or carry all the way to the top.
pub fn windows(setting: &mut Setting<'_>) -> Outcome {
    let (modulus, is_gpu) = (setting.field.big_modulus().clone(), setting.context.device.capabilities().is_gpu);
    let most = if modulus.bits() < 32 { 13 } else { 10 };
    let widths = 2..=setting.context.depth.pick(8, most, if is_gpu { 22 } else { 15 });
    for bits in widths.step_by(if setting.context.depth == Depth::Tiny { 6 } else { 1 }) {
        let (top, one) = (modulus.bits() - 1, BigUint::from(1u32));
        let halves: BigUint =
            (0..top / u64::from(bits)).map(|window| &one << ((window + 1) * u64::from(bits) - 1)).sum();
        let edges = [&modulus - 1u32, &modulus - 2u32, (&one << top) - 1u32, &one << top, &halves + 1u32, halves];
        let scalars = [edges.to_vec(), setting.random_scalars(20)].concat();
        let logarithms = setting.random_logarithms(scalars.len());
        let bases = setting.load(&logarithms)?.with_window_bits(bits)?;
        setting.expect_msm(&bases, &logarithms, &scalars).explain(|| format!("windows of {bits} bits"))?;
    }
    Ok(())
}

/// Batches in both layouts at an odd offset and stride, and from the host, whole and in the passes of small buffers.
pub fn batches(setting: &mut Setting<'_>) -> Outcome {
    let (length, columns) = (setting.context.depth.pick(20, 70, 700), 3);
    let (logarithms, scalars) =
        (setting.random_logarithms(length), setting.random_scalars((length + 1) * (columns + 1) + 1));
    let (field, whole) = (setting.field.montgomery(), setting.context.device.clone());
    let points = setting.naive.stored(&logarithms)?;
    // That is less than the digits of one column take.
    let cramped = whole.with_max_buffer_bytes(field.bits() as usize * length / 4);
    let (stream, buffer) =
        (&setting.context.stream, setting.context.stream.upload(&field, &encoded(&field, &scalars))?);
    for device in [whole, cramped] {
        let bases = papilio::curve::CurveOps::new(&setting.naive.curve, &device).load(stream, &points)?;
        let expected = |(row_step, column_step): (usize, usize)| -> Vec<_> {
            let column = |column: usize| {
                (0..length).map(|row| scalars[1 + row * row_step + column * column_step].clone()).collect::<Vec<_>>()
            };
            (0..columns).map(|index| setting.naive.msm(&logarithms, &column(index))).collect()
        };
        for (layout, stride) in [(Layout::ColumnMajor, length + 1), (Layout::RowMajor, columns + 1)] {
            let batch = Batch::new(buffer.slice(1..)?, layout, length, columns, stride)?;
            expect_equal(&bases.msm_batch(stream, batch)?, &expected(batch.raw().steps()))
                .explain(|| format!("{layout:?}"))?;
        }
        let on_host = encoded(&field, &scalars[1..][..length * columns]);
        expect_equal(&bases.msm_host(stream, &field, &on_host, columns)?, &expected((1, length)))
            .explain(|| "host".into())?;
        // Columns share an inversion, in which infinity must take no part.
        let (mut gapped, mut sums) = (scalars[1..][..length * columns].to_vec(), expected((1, length)));
        gapped[length..2 * length].fill(BigUint::ZERO);
        sums[1] = Point::Infinity;
        expect_equal(&bases.msm_host(stream, &field, &encoded(&field, &gapped), columns)?, &sums)
            .explain(|| "a column of zeros".into())?;
    }
    Ok(())
}

/// A column that is long enough to be sampled, within a matrix: mostly zeros, and full only where no sample falls.
pub fn sampled(context: &mut Context) -> Outcome {
    let (mut setting, length) = (Setting::new(context, "order-257")?, (1 << 18) + 3);
    let (logarithms, full) = (setting.random_logarithms(length), setting.random_scalars(length));
    let (bases, field, stream) = (setting.load(&logarithms)?, &setting.field, &setting.context.stream);
    for is_kept in [|row: usize| row % 40 == 1, |row: usize| !row.is_multiple_of(1023)] {
        let column: Vec<_> = (0..length).map(|row| &full[row] * u32::from(is_kept(row))).collect();
        let rows: Vec<_> = column.iter().zip(&full).flat_map(|(own, other)| [own.clone(), other.clone()]).collect();
        let matrix = stream.upload(field, &encoded(field, &rows))?;
        let sums = bases.msm_batch(stream, Batch::new(&matrix, Layout::RowMajor, length, 1, 2)?)?;
        expect_equal(&sums, &[setting.naive.msm(&logarithms, &column)])?;
    }
    Ok(())
}

/// Sets of two curves with one batch of scalars. One set has tables, and so a sort of its own.
pub fn shared_scalars(context: &mut Context) -> Outcome {
    let names = context.depth.pick([""; 2], ["order-257", "own-quadratic"], ["bn254", "bn254-g2"]);
    let (mut sets, mut expected, mut scalars) = (Vec::new(), Vec::new(), None);
    for (number, name) in [names[0], names[1], names[0], names[0]].into_iter().enumerate() {
        let mut setting = Setting::new(context, name)?;
        let logarithms = setting.random_logarithms(300);
        let (scalars, _) = scalars.get_or_insert((setting.random_scalars(600), setting.field.clone()));
        let bases = setting.load(&logarithms)?;
        sets.push(if number == 2 { bases.with_tables(&setting.context.stream)? } else { bases });
        expected.push(scalars.chunks(300).map(|column| setting.naive.msm(&logarithms, column)).collect::<Vec<_>>());
    }
    let (stream, Some((scalars, field))) = (&context.stream, scalars) else { unreachable!("the loop has run") };
    let scalars = stream.upload(&field, &encoded(&field, &scalars))?;
    let pending = Bases::queue_msm(stream, &sets.iter().collect::<Vec<_>>(), scalars.columns(2)?.raw())?;
    expect_equal(&pending.wait()?, &expected)
}
