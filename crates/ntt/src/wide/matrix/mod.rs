//! The table and the constants of `kernels/wide_matrix.h`.
//!
//! A byte of a product is a sum of 44 products of bytes, since an overflow has three, so a limb of a
//! product is below 2^78. Six stages move a limb by less than 2^81 either way. Inputs therefore get
//! a *cushion*, a multiple of p whose limbs are just above 2^81, and limbs stay between 0 and 2^83.

use std::ops::Range;

use papilio_codegen::chain::{Carry, Chain, Routine, Syntax, Word};
use papilio_codegen::{Accumulator, Modulus, base_function, word_expressions};
use papilio_field::{BigUint, FieldSpec, reverse_bits};

use crate::tiled::recipe::{MATRIX_RADIX_BITS as STAGES, Twiddles};
use crate::tiled::table::Table;

/// A place in the tile is a digit, followed by four bits that number the rows of a matrix product.
pub(super) const TILE_BITS: u32 = STAGES + 4;
/// An element and its four overflows.
pub(super) const LOCAL_BYTES: usize = (4 * (WORDS + 4)) << TILE_BITS;

const WORDS: usize = 8;
const WARP: usize = 32;
const CHUNK_OF_WARP: usize = 4 * WARP;
const MATRIX_WORDS: usize = 3 * CHUNK_OF_WARP;
const CUSHION_BITS: usize = 81;
/// The bits of an element's last word that, with the last overflow, estimate its quotient by p.
const QUOTIENT_SHIFT: usize = 12;

/// Whether the estimated quotient fits a word and is close enough, and 2p fits the words.
pub(super) fn suits(modulus: &Modulus) -> bool {
    modulus.words() == WORDS && (249..=255).contains(&modulus.value().bits())
}

pub(super) fn source(modulus: &Modulus) -> String {
    let x = word_expressions(&["x"], WORDS);
    let inputs = [&x[..], &["overflow.x", "overflow.y", "overflow.z", "quotient"].map(String::from)].concat();
    let statements = join_limbs(modulus.value()).statements(Syntax::Ptx, &inputs, &x);
    format!(
        "#define MATRIX_STAGES {STAGES}\n#define QUOTIENT_SHIFT {QUOTIENT_SHIFT}\n#define RECIPROCAL {:#x}u\n{}\n{}",
        reciprocal(modulus.value()),
        base_function("join_limbs(base x, u32x4 overflow, u32 quotient)", &statements),
        include_str!("../../../kernels/wide_matrix.h")
    )
}

fn reciprocal(p: &BigUint) -> BigUint {
    (BigUint::from(1u32) << (32 * (WORDS + 1) - QUOTIENT_SHIFT)) / p
}

/// Takes the limbs, the first three overflows and a quotient, and gives the remainder modulo 2^256.
fn join_limbs(p: &BigUint) -> Routine {
    let mut chain = Chain::default();
    let mut x: Vec<_> = (0..WORDS).map(|_| chain.input(u32::MAX)).collect();
    let mut carry = Carry::default();
    for (position, word) in x.iter_mut().enumerate().skip(2) {
        let overflow = if position % 2 == 0 { chain.input(u32::MAX) } else { Word::ZERO };
        (*word, carry) = chain.add(*word, overflow, carry);
    }
    let quotient = chain.input(u32::MAX);
    let minus_p: Vec<_> = ((BigUint::from(1u32) << (32 * WORDS)) - p).iter_u32_digits().map(Word::Constant).collect();
    let mut sum = Accumulator::holding(&x, 0);
    sum.add_row(&mut chain, 0, quotient, &minus_p);
    let remainder = sum.finish(&mut chain, WORDS);
    chain.finish(&remainder)
}

/// Without a shift, the twiddles of a stage are the first ones of the next, so the last stage's serve all.
fn stored_stages(table: &Table) -> Range<u32> {
    if table.twiddles() == Twiddles::None { STAGES - 1..STAGES } else { 0..STAGES }
}

pub(super) fn table_length(table: &Table) -> usize {
    CHUNK_OF_WARP + stored_stages(table).map(|stage| MATRIX_WORDS << stage).sum::<usize>()
}

/// The cushion, then a matrix for each block of each stored stage.
pub(super) fn table_words(field: &FieldSpec, table: &Table) -> Vec<u32> {
    let mut words = cushion(field.big_modulus());
    for stage in stored_stages(table) {
        let power = |base| field.pow(base, 1 << (STAGES - 1 - stage));
        let (first, ratio) = (power(&table.digit_factor), power(&table.digit_root));
        for block in 0..1 << stage {
            let twiddle = field.mul(&first, &field.pow(&ratio, reverse_bits(block, stage) as u64));
            words.extend(matrix(field.big_modulus(), twiddle.biguint()));
        }
    }
    words
}

/// A chunk for each limb, with its three words, repeated so that the matrices start on a cache line.
fn cushion(p: &BigUint) -> Vec<u32> {
    let overflows: BigUint = (0..4).map(|limb| BigUint::from(1u32) << (64 * limb + CUSHION_BITS)).sum();
    let rest: Vec<u32> = (p - overflows % p).iter_u32_digits().chain([0; WORDS]).collect();
    let chunk = |limb: usize| [rest[2 * limb], rest[2 * limb + 1], 1 << (CUSHION_BITS - 64), 0];
    (0..WARP).flat_map(|thread| chunk(thread % 4)).collect()
}

/// The kernel's `Matrix` of every thread of a warp, interleaved chunk by chunk.
fn matrix(p: &BigUint, twiddle: &BigUint) -> Vec<u32> {
    // What a unit in each byte of an operand adds to the product. An overflow has the next limb's weight.
    let weights: Vec<Vec<u8>> = (0..4 * (WORDS + 1)).map(|byte| ((twiddle << (8 * byte)) % p).to_bytes_le()).collect();
    let word = |thread: usize, quarter: usize, limb_word: usize| {
        let (column, limb) = (thread / 4, thread % 4);
        let product_byte = 8 * (column / 2) + 2 * quarter + column % 2;
        let entry = |byte: usize| weights[8 * limb + 4 * limb_word + byte].get(product_byte).copied().unwrap_or(0);
        u32::from_le_bytes([0, 1, 2, 3].map(entry))
    };
    let chunks = [[(0, 0), (0, 1), (1, 0), (1, 1)], [(2, 0), (2, 1), (3, 0), (3, 1)], [(0, 2), (1, 2), (2, 2), (3, 2)]];
    let chunk_of_warp = |chunk: [(usize, usize); 4]| {
        (0..WARP).flat_map(move |thread| chunk.map(|(quarter, limb_word)| word(thread, quarter, limb_word)))
    };
    chunks.into_iter().flat_map(chunk_of_warp).collect()
}

#[cfg(test)]
mod tests;
