//! Host values that are not the device's bytes go through the pool like any others.

use ff::{Field as _, PrimeField};
use papilio::vec::Operation;
use papilio::{Basis, Field, Lde, Ntt, Pool, Result};
use papilio_conformance::support;

/// Takes 16 bytes on the host, and 8 on a device.
#[derive(PrimeField)]
#[PrimeFieldModulus = "18446744069414584321"]
#[PrimeFieldGenerator = "7"]
#[PrimeFieldReprEndianness = "little"]
struct Wide([u64; 2]);

#[test]
fn converted_values_run_in_pieces() -> Result<()> {
    const LOG_LENGTH: u32 = 11;
    let field = Field::<Wide>::from_ff()?;
    let coefficients: Vec<_> = (0..1 << LOG_LENGTH).map(|index| Wide::from(index + 2).pow([77])).collect();
    let evaluations = |log_points: u32| -> Vec<_> {
        let root = Wide::ROOT_OF_UNITY.pow([1 << (Wide::S - log_points)]);
        let evaluate = |point: Wide| coefficients.iter().rfold(Wide::ZERO, |sum, &next| sum * point + next);
        (0..1 << log_points).map(|index| evaluate(root.pow([index]))).collect()
    };
    let expected = evaluations(LOG_LENGTH);
    for device in support::backends() {
        let (pool, mut values) = (Pool::new([device.with_max_buffer_bytes(12 << 10)])?, coefficients.clone());
        pool.ntt(&Ntt::builder(&field, LOG_LENGTH), &mut values)?;
        assert_eq!(values, expected, "on {device}");
        if device.capabilities().native {
            let extension = Lde::builder(&field, LOG_LENGTH).input_basis(Basis::Evaluations);
            assert_eq!(pool.lde(&extension, &values)?, evaluations(LOG_LENGTH + 1));
            assert_eq!(pool.vec(&field, Operation::Sum, &[&coefficients], None)?, values[..1]);
        }
    }
    Ok(())
}
