use p3_dft::{Radix2Dit, TwoAdicSubgroupDft};
use p3_field::{PrimeField64, TwoAdicField};
use p3_matrix::dense::RowMajorMatrix;
use papilio::{Basis, Field, fields};
use papilio_conformance::data::Rng;
use papilio_conformance::ntt::{Case, Operation, Shift};

use crate::{assert_agrees, natural};

const LOG_N: u32 = 8;
const COLUMNS: usize = 5;

fn agrees_with_p3_dft<F: TwoAdicField + PrimeField64>(field: Field<u8>) {
    let mut rng = Rng::named(field.name());
    let values = (0..COLUMNS << LOG_N).map(|_| F::from_u64(rng.next_u64())).collect();
    let matrix = RowMajorMatrix::new(values, COLUMNS);
    let bytes = |matrix: &RowMajorMatrix<F>| -> Vec<u8> {
        let words = matrix.values.iter().map(|value| value.as_canonical_u64().to_le_bytes());
        words.flat_map(|word| word.into_iter().take(field.width())).collect()
    };

    let dft = Radix2Dit::<F>::default();
    let shift = Shift::By(F::GENERATOR.as_canonical_u64().into());
    let case = Case { shift, ..natural(&field, LOG_N, COLUMNS) };
    for (operation, expected) in [
        (Operation::Forward, dft.coset_dft_batch(matrix.clone(), F::GENERATOR)),
        (Operation::Inverse, dft.coset_idft_batch(matrix.clone(), F::GENERATOR)),
        (Operation::Extend(Basis::Evaluations, 2), dft.coset_lde_batch(matrix.clone(), 2, F::GENERATOR)),
    ] {
        assert_agrees(&case.clone().computing(operation), &bytes(&matrix), &bytes(&expected));
    }
}

#[test]
fn goldilocks() {
    agrees_with_p3_dft::<p3_goldilocks::Goldilocks>(fields::goldilocks().erased());
}

#[test]
fn babybear() {
    agrees_with_p3_dft::<p3_baby_bear::BabyBear>(fields::babybear().erased());
}

#[test]
fn koalabear() {
    agrees_with_p3_dft::<p3_koala_bear::KoalaBear>(fields::koalabear().erased());
}
