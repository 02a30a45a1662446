//! One row of the kernel on the host, with operands laid out as PTX's manual gives them.

use papilio_field::{Scalar, fields};

use super::*;

/// What the four threads of a quad hold.
type Limbs = [u128; 4];

fn dot(a: u32, b: u32) -> u128 {
    a.to_le_bytes().into_iter().zip(b.to_le_bytes()).map(|(a, b)| u128::from(a) * u128::from(b)).sum()
}

/// Thread t of a quad gives bytes 4t to 4t + 3 of each 16 of its row, and gets columns 2t and 2t + 1.
/// Of the other operand, it gives the same bytes of the column that has its quad's number.
fn product(matrix: &[u32], x: Limbs) -> Limbs {
    let share = |thread: usize, word: usize| matrix[word / 4 * CHUNK_OF_WARP + 4 * thread + word % 4];
    let sum = |quarter: usize, column: usize| -> u128 {
        let of_thread = |t: usize| {
            let words = [2 * quarter, 2 * quarter + 1, 8 + quarter].map(|word| share(4 * column + t, word));
            (0..3).map(|i| dot((x[t] >> (32 * i)) as u32, words[i])).sum::<u128>()
        };
        (0..4).map(of_thread).sum()
    };
    [0, 1, 2, 3].map(|t| (0..8).map(|byte| sum(byte / 2, 2 * t + byte % 2) << (8 * byte)).sum())
}

fn with_overflows(p: &BigUint, x: Limbs) -> BigUint {
    let top = u32::try_from(x[3] >> (64 - QUOTIENT_SHIFT)).unwrap();
    let quotient = u32::try_from((reciprocal(p) * top) >> 32u32).unwrap();
    let words = x.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]);
    let inputs: Vec<_> = words.chain(x[..3].iter().map(|limb| (limb >> 64) as u32)).chain([quotient]).collect();
    BigUint::from_slice(&join_limbs(p).evaluate(&inputs))
}

fn matrix_round(field: &FieldSpec, table: &Table, input: &[BigUint]) -> Vec<BigUint> {
    let words = table_words(field, table);
    assert_eq!(words.len(), table_length(table));
    let limb = |value: &BigUint, t: usize| u128::from(value.iter_u64_digits().nth(t).unwrap_or(0));
    let mut x: Vec<Limbs> = input.iter().map(|value| [0, 1, 2, 3].map(|t| limb(value, t))).collect();
    for (t, limb) in x[..32].iter_mut().flat_map(|limbs| limbs.iter_mut().enumerate()) {
        *limb += (0..3).map(|i| u128::from(words[4 * t + i]) << (32 * i)).sum::<u128>();
    }
    for stage in 0..STAGES {
        let (half, first) = (32 >> stage, if table.twiddles() == Twiddles::None { 0 } else { (1 << stage) - 1 });
        for low in (0..x.len()).filter(|digit| digit & half == 0) {
            let matrix = &words[CHUNK_OF_WARP + (first + low / (2 * half)) * MATRIX_WORDS..];
            let is_one = stage == 0 && table.twiddles() == Twiddles::None;
            let (a, b) = (x[low], if is_one { x[low + half] } else { product(matrix, x[low + half]) });
            x[low] = [0, 1, 2, 3].map(|t| a[t] + b[t]);
            x[low + half] = [0, 1, 2, 3].map(|t| a[t].checked_sub(b[t]).expect("the cushion is too thin"));
        }
    }
    x.into_iter().map(|limbs| with_overflows(field.big_modulus(), limbs)).collect()
}

#[test]
fn the_round_is_a_dft_on_a_coset() {
    let fields: [FieldSpec; 2] = [(*fields::bn254()).clone(), (*fields::bls12_381()).clone()];
    for (field, shift) in fields.iter().flat_map(|field| [(field, 1), (field, 7)]) {
        let (p, root) = (field.big_modulus(), field.root(STAGES).unwrap());
        let table = Table { digit_root: root.clone(), ..Table::powers(Scalar::from(shift), STAGES) };
        let scattered = (0..64).map(|i| field.pow(&Scalar::from(5), 1000 + 77 * i).biguint().clone()).collect();
        for input in [scattered, vec![p - 1u32; 64], vec![BigUint::ZERO; 64]] {
            for (digit, output) in matrix_round(field, &table, &input).into_iter().enumerate() {
                let point = field.pow(&root, reverse_bits(digit, STAGES) as u64).biguint() * shift;
                let expected = input.iter().rev().fold(BigUint::ZERO, |sum, value| (sum * &point + value) % p);
                assert!(output < p * 2u32);
                assert_eq!(output % p, expected);
            }
        }
    }
}

#[test]
fn limbs_join_below_twice_the_modulus_at_the_ends_of_their_bounds() {
    let largest_product = product(&[u32::MAX; MATRIX_WORDS], [(1 << 88) - 1; 4])[0];
    assert!(u128::from(STAGES) * largest_product < 1 << CUSHION_BITS);

    let one = BigUint::from(1u32);
    for p in [(&one << 248u32) + 1u32, fields::bn254().big_modulus().clone(), (&one << 255u32) - 1u32] {
        assert!(suits(&Modulus::new(&p, WORDS)));
        let ends = [0, u128::from(u64::MAX), 1 << CUSHION_BITS, (1 << 83) - 1];
        for choice in 0..256 {
            let x = [0, 1, 2, 3].map(|t| ends[choice >> (2 * t) & 3]);
            let value: BigUint = (0..4).map(|t| BigUint::from(x[t]) << (64 * t)).sum();
            let joined = with_overflows(&p, x);
            assert!(joined < &p * 2u32);
            assert_eq!(joined % &p, value % &p);
        }
    }
}
