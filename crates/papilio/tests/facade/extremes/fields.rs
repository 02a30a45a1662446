//! Names, primes and values, as text and as scalars.

use papilio::ErrorKind::{InvalidArgument, InvalidLength, InvalidModulus, InvalidRoot, InvalidShift, InvalidValue};
use papilio::vec::Operation;
use papilio::{Device, Scalar, fields};
use papilio_conformance::data::Rng;

use super::{accepted, field, scalar, size};

const WORDS: [&str; 24] = [
    "0",
    "1",
    "7",
    "99",
    "0x",
    "0X",
    "fF",
    "-",
    "+",
    "_",
    ",",
    "[",
    "]",
    " ",
    "\n",
    "\0",
    "é",
    "٣",
    "1e3",
    "bn254",
    "sum",
    "2013265921",
    "18446744073709551615",
    "18446744069414584321",
];

/// What the standard library makes of a number of up to 128 bits.
fn number(text: &str) -> Option<u128> {
    let hex = text.strip_prefix("0x").or(text.strip_prefix("0X"));
    hex.map_or(text.parse(), |digits| u128::from_str_radix(digits, 16)).ok().filter(|_| !text.contains('+'))
}

pub fn text(rng: &mut Rng, _: &Device) -> bool {
    let words = (0..rng.below(4)).map(|_| rng.choose(&WORDS).repeat(rng.choose(&[1, 1, 1, 1, 1, 2, 30, 1100])));
    let (text, field) = (words.collect::<String>(), field(rng));
    accepted(text.parse::<Operation>(), &[InvalidArgument]);
    if let Some(named) = accepted(fields::by_name(&text), &[InvalidModulus]) {
        assert!(named.name() == text.trim() || Ok(named.modulus()) == text.parse(), "{text:?} gave {named}");
    }
    if let Some(value) = accepted(field.parse(&text), &[InvalidValue]) {
        assert_eq!((field.check(&value), field.parse(&value.to_string())), (Ok(()), Ok(value)));
    }
    let value = accepted(text.parse::<Scalar>(), &[InvalidValue]);
    match (number(text.trim()), &value) {
        (Some(number), _) => assert_eq!(value, Some(Scalar::from_le_bytes(&number.to_le_bytes()))),
        (None, Some(value)) => assert_eq!(value.to_u64(), None, "{text:?}"),
        (None, None) => {}
    }
    value.is_some()
}

pub fn primes(rng: &mut Rng, _: &Device) -> bool {
    let mut bytes = vec![0; rng.choose(&[1, 1, 2, 2, 2, 4, 5, 8, 9, 96, 97, 5000])];
    bytes.fill(rng.choose(&[0, 0xff]));
    for _ in 0..2 {
        let at = rng.choose(&[0, bytes.len() - 1]);
        bytes[at] = rng.next_u64() as u8 | u8::from(rng.below(4) > 0);
    }
    let modulus = Scalar::from_le_bytes(&bytes);
    let field = accepted(fields::prime(&modulus), &[InvalidModulus]);
    if let Some(p) = modulus.to_u64().filter(|&p| p < 1 << 32) {
        assert_eq!(field.is_some(), p > 2 && (2..=p.isqrt()).all(|factor| p % factor != 0), "{p}");
    }
    let Some(field) = field else { return false };
    let half_turn = (1..field.two_adicity()).fold(field.root(field.two_adicity()).unwrap(), |x, _| field.mul(&x, &x));
    assert_eq!(field.add(&half_turn, &Scalar::one()), Scalar::zero(), "{field}");
    true
}

pub fn scalars(rng: &mut Rng, _: &Device) -> bool {
    let field = field(rng);
    let (a, b, log_length) = (scalar(rng, &field), scalar(rng, &field), size(rng) as u32);
    assert_eq!(accepted(field.root(log_length), &[InvalidLength]).is_some(), log_length <= field.two_adicity());
    accepted(field.with_roots(&a, &b), &[InvalidShift, InvalidRoot]);
    accepted(field.scalars(&vec![0xff; rng.below(70)]), &[InvalidLength]);
    for result in [field.sub(&a, &b), field.mul(&a, &b), field.pow(&a, size(rng) as u64), field.inverse(&a)] {
        assert_eq!(field.check(&result), Ok(()));
    }
    assert!(a.coefficient(usize::MAX).is_zero());
    let Some(bytes) = accepted(field.elements(std::slice::from_ref(&a)), &[InvalidValue]) else { return false };
    assert_eq!(field.mul(&a, &field.inverse(&a)).is_one(), !a.is_zero());
    assert_eq!(field.scalars(&bytes), Ok(vec![a]));
    true
}

#[test]
fn a_huge_value_is_named_by_its_size() {
    let error = fields::bn254().element(Scalar::from_le_bytes(&vec![0xff; 4 << 20])).unwrap_err();
    assert_eq!(error.to_string(), "<a value of 33554432 bits> is not below the modulus of bn254");
}

#[test]
fn a_part_of_an_element_is_no_scalar() {
    assert_eq!(fields::bn254().erased().scalar(&1).unwrap_err().kind(), InvalidArgument);
}
