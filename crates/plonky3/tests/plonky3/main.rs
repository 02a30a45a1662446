//! The adapter against Plonky3's own DFT and provers.

#[macro_use]
mod configs;
mod failures;
mod fields;
mod forms;
mod grinding;
mod proofs;
#[path = "../../examples/stark/random_air.rs"]
mod random_air;
mod refusals;
mod resources;
mod transforms;

use p3_field::PrimeField64;
use p3_matrix::dense::RowMajorMatrix;
use papilio::{Device, Pool};
use papilio_conformance::data::Rng;
use papilio_plonky3::{PapilioDft, PapilioField};

fn dft_on<F: PapilioField>(device: &Device) -> PapilioDft<F> {
    PapilioDft::new(Pool::new([device.clone()]).unwrap())
}

/// Goldilocks keeps the first value, 2^64 - 1, unreduced.
fn random<F: PrimeField64>(height: usize, width: usize) -> RowMajorMatrix<F> {
    let mut rng = Rng::new((height * width) as u64);
    let words = [u64::MAX].into_iter().chain(std::iter::repeat_with(|| rng.next_u64()));
    RowMajorMatrix::new(words.take(height * width).map(F::from_u64).collect(), width)
}
