//! Calls of a pool, whose device may have next to no memory.

use papilio::ErrorKind::{self, InvalidArgument, InvalidLength, InvalidRoot, InvalidShift, InvalidValue, OutOfMemory};
use papilio::vec::Operation;
use papilio::{Basis, Device, Direction, Field, Job, Layout, Lde, Ntt, Order, Pool, Result, devices};
use papilio_conformance::data::Rng;

use super::{accepted, field, scalar, size};

const KINDS: &[ErrorKind] = &[InvalidArgument, InvalidLength, InvalidRoot, InvalidShift, InvalidValue, OutOfMemory];

/// About `count` elements: at times with a stray byte, or with a last one that is not reduced.
fn values(rng: &mut Rng, field: &Field<u8>, count: usize) -> Vec<u8> {
    let mut values = rng.elements(field, count);
    match rng.below(16) {
        0 => values.push(0),
        1 => values.iter_mut().rev().take(field.width()).for_each(|byte| *byte = 0xff),
        _ => {}
    }
    values
}

/// Runs `call` under some memory limit, where it may run out but must else do as it does on `roomy`.
fn under_a_limit(rng: &mut Rng, roomy: &Device, call: &dyn Fn(&Pool) -> Result<Vec<u8>>) -> bool {
    let device = devices::cpu();
    device.set_memory_limit(rng.choose(&[0, 1, 1000, 10_000, 30_000, 100_000, usize::MAX]));
    let [limited, expected] = [&device, roomy].map(|device| call(&Pool::new([device.clone()]).unwrap()));
    assert!(limited == expected || limited.as_ref().is_err_and(|error| error.kind() == OutOfMemory), "{limited:?}");
    accepted(limited, KINDS).is_some()
}

pub fn transforms(rng: &mut Rng, roomy: &Device) -> bool {
    const ORDERS: [Order; 2] = [Order::Natural, Order::BitReversed];
    let (field, orders) = (field(rng), [rng.choose(&ORDERS), rng.choose(&ORDERS)]);
    let log_length = if rng.below(8) == 0 { rng.choose(&[27, 32, 47, 63, 64, u32::MAX]) } else { rng.below(9) as u32 };
    let count = if log_length < 9 { rng.below(4) << log_length } else { rng.below(2) };
    let (input, shift) = (values(rng, &field, count), scalar(rng, &field));
    let layout = rng.choose(&[Layout::ColumnMajor, Layout::RowMajor]);
    if rng.below(2) == 0 {
        // A blowup whose result might fit in memory would be done, and take its time.
        let blowup = Some(size(rng)).filter(|blowup| count == 0 || !(1 << 20..1 << 40).contains(blowup));
        let lde = Lde::builder(&field, log_length).blowup(blowup.unwrap_or(1 << 38)).shift(shift).layout(layout);
        let lde = lde.input_basis(rng.choose(&[Basis::Coefficients, Basis::Evaluations]));
        let lde = lde.input_order(orders[0]).output_order(orders[1]);
        return under_a_limit(rng, roomy, &|pool| pool.lde(&lde, &input));
    }
    let ntt = Ntt::builder(&field, log_length).input_order(orders[0]).output_order(orders[1]).layout(layout);
    let ntt = match (ntt.direction(rng.choose(&[Direction::Forward, Direction::Inverse])), rng.below(6)) {
        (ntt, 0) => ntt.root(shift),
        (ntt, 1) => ntt.coset(size(rng) as u64, size(rng) as u32),
        (ntt, _) => ntt.shift(shift),
    };
    under_a_limit(rng, roomy, &|pool| {
        let mut values = input.clone();
        let result = pool.ntt(&ntt, &mut values);
        assert!(result.is_ok() || values == input, "{result:?} changed the values");
        result.map(|()| values)
    })
}

pub fn vectors(rng: &mut Rng, roomy: &Device) -> bool {
    let (field, operation, length) = (field(rng), rng.choose(Operation::ALL), rng.choose(&[0, 1, 2, 7, 900]));
    let count = if rng.below(10) == 0 { rng.below(4) } else { operation.input_count() };
    let lengths: Vec<_> = (0..count).map(|_| length + usize::from(rng.below(10) == 0)).collect();
    let inputs: Vec<_> = lengths.into_iter().map(|length| values(rng, &field, length)).collect();
    let inputs: Vec<_> = inputs.iter().map(Vec::as_slice).collect();
    let scalar = (operation.takes_scalar() != (rng.below(10) == 0)).then(|| scalar(rng, &field));
    let room = operation.output_length(length) * field.element_bytes() + usize::from(rng.below(10) == 0);
    under_a_limit(rng, roomy, &|pool| {
        let (mut output, mut job) = (vec![0; room], Job::new());
        job.vec_into(&field, operation, &inputs, scalar.as_ref(), &mut output[..])?;
        pool.run(job).result().map(|()| output)
    })
}
