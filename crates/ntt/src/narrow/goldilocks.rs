//! The generated half of `kernels/goldilocks.h`: its carry chains and its DFTs.

use std::fmt::Write;

use papilio_codegen::chain::{Borrow, Carry, Chain, Routine, Syntax, Word};
use papilio_field::{Scalar, reverse_bits};

use crate::transform::Transform;

const SOURCE: &str = include_str!("../../kernels/goldilocks.h");
/// The order of 2 modulo p.
const ORDER_OF_TWO: usize = 192;
/// log2 of the size that a DFT's outputs may reach.
const LOG_LAZY_LIMIT: u32 = 93;

pub(super) fn arithmetic(syntax: Syntax) -> String {
    let lazy = |name: &str| ["low", "middle", "top"].map(|part| format!("{name}.{part}")).to_vec();
    let word = |name: &str| vec![format!("(u32){name}"), format!("(u32)({name} >> 32)")];
    let names = |names: &[&str]| names.iter().map(|&name| name.to_owned()).collect::<Vec<String>>();
    let chains = [
        ("SUM_CHAIN", sum(), [lazy("a"), lazy("b")].concat(), lazy("sum")),
        ("DIFFERENCE_CHAIN", difference(), [lazy("a"), lazy("b")].concat(), lazy("difference")),
        ("PRODUCT_CHAIN", product(), [word("a"), word("b")].concat(), names(&["p0", "p1", "p2", "p3"])),
        ("FOLD_CHAIN", fold(), [lazy("x"), names(&["all_ones"])].concat(), names(&["low", "high"])),
    ];
    let macros = chains.map(|(name, routine, inputs, outputs)| {
        let statements = routine.statements(syntax, &inputs, &outputs);
        format!("#define {name} \\\n{}\n", statements.trim_end().replace('\n', " \\\n"))
    });
    macros.concat() + SOURCE
}

/// The statements of a DFT on `v`, from natural to bit-reversed order.
pub(super) fn dft(transform: &Transform, radix_bits: u32) -> String {
    let root = transform.root_of_order(radix_bits);
    let is_root = |&exponent: &usize| transform.field.pow(&Scalar::from(2), exponent as u64) == root;
    let root_exponent = (0..ORDER_OF_TWO).step_by(ORDER_OF_TWO >> radix_bits).find(is_root);
    let root_exponent = root_exponent.expect("the powers of 2 hold every 64th root of unity");
    let mut text = "        add_bias(v);\n".to_owned();
    // Bounds on the sizes of the values, without the bias, which is never shifted.
    let mut sizes: Vec<u128> = vec![1 << 65; 1 << radix_bits];
    for stages_left in (0..radix_bits).rev() {
        let half = 1 << stages_left;
        for first in (0..1 << radix_bits).filter(|index| index & half == 0) {
            let exponent = root_exponent * reverse_bits(first / (2 * half), radix_bits - 1) % ORDER_OF_TWO;
            let (kept, turned, shift) = (sizes[first], sizes[first + half], exponent % (ORDER_OF_TWO / 2));
            // Each later stage at most doubles the largest size.
            let fits = shift < 32 && kept + (turned << shift) <= 1 << (LOG_LAZY_LIMIT - stages_left);
            let size = kept + if fits || shift == 0 { turned << shift } else { (1 << 66) + (turned >> 2) };
            (sizes[first], sizes[first + half]) = (size, size);
            let _ = writeln!(text, "        butterfly(v + {first}, v + {}, {exponent}, {fits});", first + half);
        }
    }
    text
}

fn inputs<const COUNT: usize>(chain: &mut Chain) -> [Word; COUNT] {
    [(); COUNT].map(|()| chain.input(u32::MAX))
}

fn sum() -> Routine {
    let mut chain = Chain::default();
    let (a, b) = (inputs::<3>(&mut chain), inputs::<3>(&mut chain));
    let (low, carry) = chain.add(a[0], b[0], Carry::default());
    let (middle, carry) = chain.add(a[1], b[1], carry);
    let (top, _) = chain.add(a[2], b[2], carry);
    chain.finish(&[low, middle, top])
}

fn difference() -> Routine {
    let mut chain = Chain::default();
    let (a, b) = (inputs::<3>(&mut chain), inputs::<3>(&mut chain));
    let (low, borrow) = chain.sub(a[0], b[0], Borrow::default());
    let (middle, borrow) = chain.sub(a[1], b[1], borrow);
    let (top, _) = chain.sub(a[2], b[2], borrow);
    chain.finish(&[low, middle, top])
}

/// The four words of a product of two.
fn product() -> Routine {
    let mut chain = Chain::default();
    let (a, b) = (inputs::<2>(&mut chain), inputs::<2>(&mut chain));
    let ([p0, p1], _) = chain.multiply_add(a[0], b[0], [Word::ZERO; 2], Carry::default());
    let (cross, _) = chain.multiply_add(a[0], b[1], [Word::ZERO; 2], Carry::default());
    let (cross, carry) = chain.multiply_add(a[1], b[0], cross, Carry::default());
    let (cross_top, _) = chain.add(Word::ZERO, Word::ZERO, carry);
    let (p1, carry) = chain.add(p1, cross[0], Carry::default());
    let ([p2, p3], _) = chain.multiply_add(a[1], b[1], [cross[1], cross_top], carry);
    chain.finish(&[p0, p1, p2, p3])
}

/// `x - 2^64` modulo p, for x from 2^64 to 2^95. The fourth input is 2^32 - 1, that is 2^64 - p.
///
/// Folding the top word gives the wanted value plus 2^32 - 1. That wraps just when the value is p or
/// more, and has then lost p. Otherwise the extra is taken off again.
fn fold() -> Routine {
    let mut chain = Chain::default();
    let [low, middle, top, all_ones] = inputs::<4>(&mut chain);
    let (sum, wrapped) = chain.multiply_add(top, all_ones, [low, middle], Carry::default());
    let (extra, _) = chain.add(Word::Constant(u32::MAX), Word::ZERO, wrapped);
    let (low, borrow) = chain.sub(sum[0], extra, Borrow::default());
    let (high, _) = chain.sub(sum[1], Word::ZERO, borrow);
    chain.finish(&[low, high])
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const P: u128 = 0xffff_ffff_0000_0001;

    fn value(words: &[u32]) -> u128 {
        words.iter().rev().fold(0, |value, &word| value << 32 | u128::from(word))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 4000, ..ProptestConfig::default() })]

        #[test]
        fn chains_equal_integer_arithmetic(
            words in prop::array::uniform6(prop_oneof![Just(0), Just(1), Just(u32::MAX), Just(u32::MAX - 1), any::<u32>()]),
        ) {
            let (a, b) = (value(&words[..3]), value(&words[3..]));
            prop_assert_eq!(value(&sum().evaluate(&words)), (a + b) % (1 << 96));
            prop_assert_eq!(value(&difference().evaluate(&words)), a.wrapping_sub(b) % (1 << 96));
            prop_assert_eq!(value(&product().evaluate(&words[..4])), value(&words[..2]) * value(&words[2..4]));
            let biased = [words[0], words[1], (words[2] >> 1).max(1), u32::MAX];
            prop_assert_eq!(value(&fold().evaluate(&biased)), (value(&biased[..3]) - (1 << 64)) % P);
        }
    }
}
