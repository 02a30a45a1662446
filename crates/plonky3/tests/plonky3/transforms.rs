use p3_baby_bear::BabyBear;
use p3_dft::{Layout, Radix2Dit, TwoAdicSubgroupDft};
use p3_field::Field;
use p3_goldilocks::Goldilocks;
use p3_koala_bear::KoalaBear;
use p3_matrix::Matrix;
use p3_matrix::dense::{RowMajorMatrix, RowMajorMatrixViewMut};
use papilio::{Device, devices};
use papilio_conformance::support::backends;
use papilio_plonky3::PapilioField;
use rayon::prelude::*;

use crate::{dft_on, random};

/// The result of each method that the adapter implements.
pub fn results<F: PapilioField>(dft: &impl TwoAdicSubgroupDft<F>, input: &RowMajorMatrix<F>) -> Vec<RowMajorMatrix<F>> {
    let (input, shift) = (|| input.clone(), F::GENERATOR);
    let double_the_last = |coefficients: &mut RowMajorMatrixViewMut<'_, F>, _: Layout| {
        coefficients.scale_row(coefficients.height() - 1, F::TWO);
    };
    vec![
        dft.dft_batch(input()).to_row_major_matrix(),
        dft.coset_dft_batch(input(), shift).to_row_major_matrix(),
        dft.idft_batch(input()),
        dft.coset_idft_batch(input(), shift),
        dft.lde_batch(input(), 0).to_row_major_matrix(),
        dft.coset_lde_batch(input(), 2, shift).to_row_major_matrix(),
        dft.coset_lde_batch_with_transform(input(), 2, shift, double_the_last).to_row_major_matrix(),
    ]
}

fn compare<F: PapilioField>(device: &Device) {
    let dft = dft_on::<F>(device).strict();
    for (height, width) in [(1, 1), (1, 3), (2, 5), (8, 1), (64, 37), (1 << 12, 3)] {
        let input = random(height, width);
        assert!(results(&dft, &input) == results(&Radix2Dit::default(), &input), "{height} x {width}");
    }
}

#[test]
fn every_method_matches_plonky3_in_each_field() {
    compare::<BabyBear>(&devices::cpu());
    compare::<KoalaBear>(&devices::cpu());
    compare::<Goldilocks>(&devices::cpu());
}

/// The comparisons reach only short lengths, and Plonky3 tabulates each root on its own.
#[test]
fn every_root_is_plonky3s() {
    fn compare_roots<F: PapilioField>() {
        let field = F::papilio_field();
        assert_eq!(field.two_adicity() as usize, F::TWO_ADICITY);
        for bits in 0..=F::TWO_ADICITY {
            assert_eq!(field.root(bits as u32).unwrap(), F::two_adic_generator(bits).as_canonical_u64().into());
        }
    }
    compare_roots::<BabyBear>();
    compare_roots::<KoalaBear>();
    compare_roots::<Goldilocks>();
}

#[test]
fn many_threads_share_one_dft_on_every_backend() {
    for device in backends() {
        let dft = dft_on::<Goldilocks>(&device).strict();
        (0..16).into_par_iter().for_each(|call| {
            let (input, shift) = (random(16, 5), Goldilocks::GENERATOR * Goldilocks::new(call + 1));
            let expected = Radix2Dit::default().coset_lde_batch(input.clone(), 1, shift);
            assert_eq!(dft.coset_lde_batch(input, 1, shift).to_row_major_matrix(), expected, "on {device}");
        });
    }
}
