//! Bad input gets a typed error before any data changes.

use papilio::ErrorKind::{
    InvalidArgument, InvalidLength, InvalidModulus, InvalidRoot, InvalidShift, InvalidValue, OutOfRange, Overlap,
    WrongDevice, WrongField,
};
use papilio::{Batch, Layout, Lde, Ntt, Scalar, devices, fields};

use crate::{Context, Explain, Outcome, Suite, expect_equal, expect_error};

const LOG_N: u32 = 6;
const N: usize = 1 << LOG_N;

/// Like `expect_error`, but a failure quotes the call.
macro_rules! refused {
    ($call:expr, $kind:expr) => {
        expect_error($call, $kind).explain(|| stringify!($call).into())?
    };
}

pub(super) fn add_checks(suite: &mut Suite) {
    suite.add("ntt/errors/plans", plans);
    suite.add("ntt/errors/values", values);
    suite.add("ntt/errors/batches", batches);
}

fn plans(context: &mut Context) -> Outcome {
    let (device, field) = (&context.device, fields::babybear());
    let ntt = |log_n| Ntt::builder(&field, log_n);
    let lde = |log_n| Lde::builder(&field, log_n);
    let modulus = Scalar::from_biguint(field.big_modulus().clone());

    refused!(ntt(28).build(device), InvalidLength);
    refused!(ntt(u32::MAX).build(device), InvalidLength);
    refused!(ntt(26).coset(1, 2).build(device), InvalidLength);
    refused!(ntt(LOG_N).coset(1, u32::MAX).build(device), InvalidLength);
    refused!(lde(26).blowup(4).build(device), InvalidLength);
    refused!(lde(u32::MAX).blowup(2).build(device), InvalidLength);
    refused!(lde(LOG_N).blowup(3).build(device), InvalidLength);
    refused!(lde(LOG_N).blowup(0).build(device), InvalidLength);

    refused!(ntt(LOG_N).root(field.root(LOG_N - 1)?).build(device), InvalidRoot);
    refused!(ntt(LOG_N).root(field.root(LOG_N + 1)?).build(device), InvalidRoot);
    refused!(ntt(LOG_N).root(0).build(device), InvalidRoot);
    refused!(ntt(1).root(1).build(device), InvalidRoot);
    refused!(ntt(0).root(field.root(1)?).build(device), InvalidRoot);

    refused!(ntt(LOG_N).shift(0).build(device), InvalidShift);
    refused!(ntt(LOG_N).shift(&modulus).build(device), InvalidShift);
    refused!(ntt(LOG_N).coset(4, 2).build(device), InvalidArgument);
    refused!(lde(LOG_N).blowup(2).shift(0).build(device), InvalidShift);

    // The last two pass Fermat's test to every base, and the strong test to the first nine.
    for composite in [0, 1, 2, 1 << 32, (1 << 32) + 1, 561, 3_825_123_056_546_413_051] {
        expect_error(fields::prime(composite), InvalidModulus).explain(|| composite.to_string())?;
    }
    Ok(())
}

fn values(context: &mut Context) -> Outcome {
    let (stream, field) = (&context.stream, fields::babybear());
    let buffer = stream.upload(&field, &[1, 2, 3])?;
    refused!(stream.write(&[4, 5, 0x7800_0001], &buffer), InvalidValue);
    refused!(stream.upload(&fields::bn254(), &[[u64::MAX; 4]]), InvalidValue);
    expect_equal(&stream.download(&buffer)?, &[1, 2, 3])
}

fn batches(context: &mut Context) -> Outcome {
    let Context { device, stream, .. } = context;
    let field = fields::goldilocks();
    let ntt = Ntt::builder(&field, LOG_N).build(device)?;
    let lde = Lde::builder(&field, LOG_N).blowup(2).build(device)?;
    let values: Vec<u64> = (0..8 * N as u64).collect();
    let (a, b) = (stream.upload(&field, &values)?, stream.upload(&field, &values)?);
    let column = a.slice(..N)?;

    refused!(ntt.run_in_place(stream, a.slice(..N - 1)?), InvalidLength);
    refused!(ntt.run_in_place(stream, a.slice(..2 * N)?), InvalidLength);
    refused!(ntt.run_into(stream, column, b.slice(..N + 1)?), InvalidLength);
    refused!(ntt.run_into(stream, column, b.columns(8)?), InvalidLength);
    refused!(lde.run_into(stream, column, b.slice(..N)?), InvalidLength);
    refused!(a.columns(3), InvalidLength);

    refused!(ntt.run_into(stream, column, a.slice(1..N + 1)?), Overlap);
    refused!(ntt.run_into(stream, a.columns(8)?, a.rows_of(8)?), Overlap);
    refused!(lde.run_into(stream, a.slice(N / 2..3 * N / 2)?, a.slice(..2 * N)?), Overlap);
    refused!(Batch::new(&a, Layout::ColumnMajor, N, 2, N - 1), Overlap);

    refused!(a.slice(N..8 * N + 1), OutOfRange);
    refused!(Batch::new(&a, Layout::ColumnMajor, N, 8, N + 1), OutOfRange);
    refused!(Batch::new(&a, Layout::RowMajor, N, 8, 9), OutOfRange);
    // Two of these strides wrap around to nothing.
    refused!(Batch::new(&a, Layout::ColumnMajor, N, 3, 1 << (usize::BITS - 1)), OutOfRange);

    let other_form = stream.upload(&field.montgomery(), &values[..N])?;
    let other_prime = stream.upload(&fields::prime(0xffff_ffff_ff00_0001)?.cast()?, &values[..N])?;
    refused!(ntt.run_in_place(stream, &other_form), WrongField);
    refused!(ntt.run_into(stream, &other_prime, column), WrongField);

    let other_stream = devices::cpu().stream()?;
    let elsewhere = other_stream.upload(&field, &values[..N])?;
    refused!(ntt.run_into(stream, &elsewhere, column), WrongDevice);
    refused!(ntt.run_into(stream, column, &elsewhere), WrongDevice);
    refused!(ntt.run_in_place(&other_stream, column), WrongDevice);

    for buffer in [&a, &b, &other_form] {
        expect_equal(&stream.download(buffer)?, &values[..buffer.len()])?;
    }
    expect_equal(&other_stream.download(&elsewhere)?, &values[..N])
}
