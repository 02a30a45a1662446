//! Ethereum's KZG vectors.

use std::fs;

use papilio::{Direction, Ntt, Result, VecOps, fields};
use papilio_conformance::support::{backends, public_vectors};

#[test]
fn the_blob_opens_to_every_published_value() -> Result<()> {
    let field = fields::bls12_381();
    let read = |name| {
        let text = fs::read_to_string(public_vectors(name)?).unwrap();
        Some(text.split_whitespace().map(|value| field.parse(value).unwrap()).collect::<Vec<_>>())
    };
    let (Some(blob), Some(openings)) = (read("ethereum-kzg/blob.txt"), read("ethereum-kzg/blob-openings.txt")) else {
        return Ok(());
    };
    assert!(blob.len() == 4096 && openings.len() >= 12);

    let cpu = papilio::devices::cpu();
    let (stream, inverse) = (cpu.stream()?, Ntt::builder(&field, 12).direction(Direction::Inverse).build(&cpu)?);
    let values = stream.upload(&field, &field.elements(&blob)?)?;
    VecOps::new(&field, &cpu).bit_reverse(&stream, &values, &values)?;
    let coefficients = stream.download(&inverse.run(&stream, &values)?)?;

    for device in backends() {
        let (stream, ops) = (device.stream()?, VecOps::new(&field, &device));
        let polynomial = stream.upload(&field, &coefficients)?;
        for [z, y] in openings.as_chunks().0 {
            let value = stream.download(&ops.evaluate(&stream, &polynomial, z)?)?;
            assert_eq!(value, [field.element(y)?], "at {z} on {device}");
        }
    }
    Ok(())
}
