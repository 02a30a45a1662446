//! Diagonals that no prover uses, made of all the entries that get special treatment.

use papilio_field::{FieldSpec, Scalar, fields};
use papilio_hal::Capabilities;

use super::formula::Layers;
use super::{ExternalMatrix, Padding, Poseidon2, Poseidon2Hash};

fn entry(field: &FieldSpec, random: &mut fastrand::Rng) -> Scalar {
    let power = field.pow(&2.into(), random.u64(..20));
    let size = match random.u8(..5) {
        0 => random.u64(..1 << 24).into(),
        1 => random.u64(..3).into(),
        2 => power,
        _ => field.inverse(&power),
    };
    if random.bool() { field.neg(&size) } else { size }
}

#[test]
fn a_long_run_equals_its_rounds_and_keeps_doubles_within_their_bounds() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut capabilities = Capabilities::default();
    capabilities.fast_doubles = true;
    for prime in [16_777_259, 998_244_353, 2_013_265_921, 2_147_483_647].repeat(15) {
        let (field, rounds) = (fields::prime(prime).unwrap(), random.usize(8..24));
        let (field, width) = (field.spec(), [2, 3, 4, 16, 24, 32][random.usize(..6)]);
        let mut diagonal: Vec<_> = (0..width).map(|_| entry(field, &mut random)).collect();
        (0..width / 2).for_each(|_| diagonal[random.usize(..width)] = field.neg(&diagonal[random.usize(..width)]));
        let weight = if random.bool() { Scalar::one() } else { entry(field, &mut random) };
        let matrix = if random.bool() { ExternalMatrix::Paper } else { ExternalMatrix::Circulant };
        let builder = Poseidon2::builder(field, 13, [2, rounds], &diagonal).sum_weight(&weight).external_matrix(matrix);
        let mut values = |count| (0..count).map(|_| random.u64(..prime).into()).collect::<Vec<Scalar>>();
        let permutation = builder.round_constants(&values(2 * width + rounds)).build().unwrap();

        let (mut state, constants) = (values(width), values(rounds));
        let mut expected = state.clone();
        for constant in &constants {
            expected[0] = field.pow(&field.add(&expected[0], constant), 13);
            let sum = field.mul(&expected.iter().fold(Scalar::zero(), |sum, item| field.add(&sum, item)), &weight);
            expected.iter_mut().zip(&diagonal).for_each(|(item, by)| *item = field.add(&field.mul(item, by), &sum));
        }
        Layers::new(&permutation, field, rounds).partial(field, &mut state, &constants);
        assert_eq!(state, expected, "{diagonal:?} and {weight} modulo {prime}");

        // Each statement asserts its bound as it is printed.
        let hash = Poseidon2Hash::new(&permutation, 1, Padding::Zeros, 1, &permutation).unwrap();
        assert!(hash.source(&capabilities).unwrap().contains("typedef double item"));
    }
}
