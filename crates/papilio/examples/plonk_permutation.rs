//! PLONK's permutation product over three wires, with nothing copied to the host but its last value:
//!
//! `z[i + 1] = z[i] * product over wires of (w[i] + beta id[i] + gamma) / (w[i] + beta sigma[i] + gamma)`
//!
//! It closes at 1 if the cells that `sigma` connects hold equal values.

use papilio::vec::{Expr, VecOps, column};
use papilio::{Buffer, Format, Result, Scalar, Stream, devices, fields};

type Element = [u64; 4];

const LOG_ROWS: u32 = 12;
const ROWS: usize = 1 << LOG_ROWS;
const WIRES: usize = 3;

/// The label of each cell of a wire: a coset of the roots of unity.
fn labels(ops: &VecOps<Element>, wire: usize) -> Result<Expr<'static>> {
    let field = ops.field();
    Ok(Expr::powers(field.pow(field.generator(), wire as u64), field.root(LOG_ROWS)?))
}

/// The product `z`, and the value that it closes at.
fn permutation_product(
    ops: &VecOps<Element>,
    stream: &Stream,
    witness: &Buffer<Element>,
    sigma: &Buffer<Element>,
    [beta, gamma]: [&Scalar; 2],
) -> Result<(Buffer<Element>, Scalar)> {
    let (mut numerators, mut denominators) = (Vec::new(), Vec::new());
    for wire in 0..WIRES {
        let cells = wire * ROWS..(wire + 1) * ROWS;
        let (values, sigma) = (column(witness.slice(cells.clone())?), column(sigma.slice(cells)?));
        numerators.push(values + beta * labels(ops, wire)? + gamma);
        denominators.push(values + beta * sigma + gamma);
    }
    let z = ops.compute(stream, denominators.iter().product::<Expr>())?;
    ops.inverse(stream, &z, &z)?;
    ops.compute_into(stream, numerators.iter().product::<Expr>() * &z, &z)?;
    let total = ops.grand_product(stream, &z, &z)?;
    Ok((z, ops.field().scalar(&stream.download(&total)?[0])?))
}

fn main() -> Result<()> {
    let (device, field) = (devices::auto()?, fields::bn254().montgomery());
    let (stream, ops) = (device.stream()?, VecOps::new(&field, &device));

    // Cells that lie 96 apart are copies of each other, and each points to the next one.
    let cells = 0..WIRES * ROWS;
    let values: Vec<_> = cells.clone().map(|cell| Scalar::from((cell as u64 % 96).pow(3))).collect();
    let next: Vec<_> = cells.map(|cell| ((cell + 96) % (WIRES * ROWS)) as u32).collect();
    let witness = stream.upload(&field, &field.elements(&values)?)?;
    let sigma = stream.zeroed(&field, WIRES * ROWS)?;
    for wire in 0..WIRES {
        ops.compute_into(&stream, labels(&ops, wire)?, sigma.slice(wire * ROWS..(wire + 1) * ROWS)?)?;
    }
    ops.gather(&stream, &sigma, &stream.upload(&Format::plain(), &next)?, &sigma)?;

    // A prover draws these from its transcript.
    let challenges = [&field.parse("0x1f3d5b79a8c6e402")?, &field.parse("0x2468ace013579bdf")?];
    let (z, total) = permutation_product(&ops, &stream, &witness, &sigma, challenges)?;
    assert!(total.is_one());
    println!("the product over {} rows closes at {total} on {device}", z.len());

    ops.fill(&stream, 12345, witness.slice(7..8)?)?;
    let (_, total) = permutation_product(&ops, &stream, &witness, &sigma, challenges)?;
    assert!(!total.is_one());
    println!("with one cell changed it closes at {total}");
    Ok(())
}

#[test]
fn closes_at_one() -> Result<()> {
    main()
}
