use num_bigint::BigUint;
use papilio::{FieldSpec, fields};
use papilio_conformance::data::Rng;

use super::{write_decimal, write_hex};

const BABYBEAR: u64 = 0x7800_0001;
const GOLDILOCKS: u64 = 0xffff_ffff_0000_0001;

fn read(file: &[u8], field: &FieldSpec) -> Result<Vec<u8>, String> {
    super::read(file, field, usize::MAX)
}

fn values(file: &[u8], field: &FieldSpec) -> Result<Vec<BigUint>, String> {
    Ok(read(file, field)?.chunks(field.width()).map(BigUint::from_bytes_le).collect())
}

fn small_values(text: &str, field: &FieldSpec) -> Vec<u64> {
    let values = values(text.as_bytes(), field).unwrap_or_else(|error| panic!("{text:?}: {error}"));
    values.iter().map(|value| value.try_into().unwrap()).collect()
}

fn test_fields() -> Vec<FieldSpec> {
    let names = ["17", "babybear", "4293918721", "4294967311", "goldilocks", "bn254", "bls12-381"];
    names.map(|name| fields::by_name(name).unwrap().spec().clone()).into()
}

fn utf16(text: &str, to_bytes: fn(u16) -> [u8; 2]) -> Vec<u8> {
    "\u{feff}".encode_utf16().chain(text.encode_utf16()).flat_map(to_bytes).collect()
}

#[test]
fn lists_are_read_as_people_write_them() {
    for text in [
        "1\n171\n-1\n0\n",
        "1 171\t-1 -0",
        "1,171,-1,0,\r\n,,,\r\n",
        "1; 171; -1; 0",
        "0x1\r0XaB\r-0x01\r0x0",
        "[1, 171, -1, 0,]",
        "[[1, 171],\n [-1, 0]]",
        "[\"1\", \"0xAB\", '-1', \" 0 \"]",
        "\u{feff}# a comment, [with 5 \"things\r1 171#5\n\u{feff}-1\u{a0}0 # 6",
        ",1,171,\n,-1,0,\n",
        "1,\n171,\n-1,\n0",
        "1,171\n-1,0",
        "1,\n171, -1\n0,",
        "[1,\n171,-1\n,0]",
        "0001 0171 -0001 0000",
        "001,171\n-001,000",
    ] {
        assert_eq!(small_values(text, &fields::babybear()), [1, 171, BABYBEAR - 1, 0], "{text:?}");
    }
    assert_eq!(small_values("# nothing\n[]", &fields::babybear()), []);
}

#[test]
fn a_comment_may_be_in_any_encoding() {
    let comments = b"#TODO! fix\n#NV12 data\n#N/Degree\n#!/bin/cat\n# STOP!\n#####\n#\n5#A";
    assert_eq!(read(comments, &fields::babybear()).unwrap(), [5, 0, 0, 0]);
    assert_eq!(read(b"# caf\xe9\n5", &fields::babybear()).unwrap(), [5, 0, 0, 0]);
}

#[test]
fn goldilocks_takes_any_64_bit_value() {
    let text = format!("{GOLDILOCKS} {} {1} -{1}", GOLDILOCKS + 1, u64::MAX);
    let excess = u64::MAX - GOLDILOCKS;
    assert_eq!(small_values(&text, &fields::goldilocks()), [0, 1, excess, GOLDILOCKS - excess]);
    let error = read(b"1\n18446744073709551616", &fields::goldilocks()).unwrap_err();
    assert_eq!(error, "line 2: \"18446744073709551616\" does not fit in 64 bits");
}

#[test]
fn anything_else_is_refused_with_its_line_and_cause() {
    for (text, line, cause) in [
        ("1\n2013265921", 2, "not below the modulus"),
        ("-2013265921", 1, "not below the modulus"),
        ("4294967297", 1, "not below the modulus"),
        ("value\n1", 1, "\"value\" is not a decimal"),
        ("1\r\n\r\n1.0", 3, "\"1.0\" is not"),
        ("1\r2\r1e5", 3, "\"1e5\" is not"),
        ("0x", 1, "is not"),
        ("- 1", 1, "is not"),
        ("--1", 1, "is not"),
        ("1-2", 1, "is not"),
        ("1_000", 1, "is not"),
        ("\"1,2\"", 1, "is not"),
        ("\"1\"\"2\"", 1, "is not"),
        ("\"\"", 1, "is not"),
        ("1\u{200b}2", 1, "\\u{200b}"),
        ("1\n\"2\n3\"", 2, "quotation mark"),
        ("\n[1,\n2", 2, "never closed"),
        ("1\n2]", 2, "closes no"),
        ("[1, 2]\n3", 2, "outside"),
        ("1,2\n#N/A,4", 2, "spreadsheet"),
        ("1,#DIV/0!,3", 1, "\"#DIV/0!\" is a spreadsheet"),
        ("1\n#SPILL!\n3", 2, "\"#SPILL!\" is a spreadsheet"),
        ("1;#¿NOMBRE?;3", 1, "\"#¿NOMBRE?\" is a spreadsheet"),
        ("1\n#NV\n3", 2, "spreadsheet"),
        ("1;#Н/Д;3", 1, "spreadsheet"),
        ("1\t####\t3", 1, "spreadsheet"),
        ("1 #REF! 3", 1, "spreadsheet"),
        ("1,,2", 1, "missing"),
        (",17\n20,999\n", 1, "missing"),
        ("1;2;3\r\n4;5;6\r\n\r\n7;8;\r\n", 4, "missing"),
        ("# a, b\n1\t2\t3\n4\t\t6", 3, "missing"),
        ("17\n1,234,567\n-45,678\n", 2, "thousands"),
        ("1\n1.23457E+18", 2, "lost digits"),
        ("\n0123456789abcdef", 2, "begin with 0x"),
        ("sep=;\n1;2", 1, "begin it with #"),
        ("250,000\n125,500\n", 1, "thousands"),
        ("5\n1,000,000", 2, "thousands"),
        ("12\u{202f}345", 1, "thousands"),
        ("1\u{0}\n\u{0}", 1, "--format raw"),
    ] {
        let error = read(text.as_bytes(), &fields::babybear()).expect_err(text);
        assert!(error.starts_with(&format!("line {line}: ")), "{text:?}: {error}");
        assert!(error.contains(cause), "{text:?}: {error}");
    }
}

#[test]
fn a_very_long_number_gets_a_short_message() {
    let error = read(&vec![b'9'; 1 << 22], &fields::bn254()).unwrap_err();
    assert!(error.contains("not below the modulus") && error.len() < 120, "{error}");
    assert_eq!(small_values(&format!("{}7", "0".repeat(1 << 20)), &fields::bn254()), [7]);
}

#[test]
fn values_that_outgrow_memory_are_refused() {
    assert_eq!(super::read(b"1\n2", &fields::bn254(), 64).unwrap().len(), 64);
    for converted in [&b"1 2 #\xe9"[..], b"\xff\xfe1\0 \x002\0"] {
        assert_eq!(super::read(converted, &fields::bn254(), 100).unwrap().len(), 64);
        assert!(super::read(converted, &fields::bn254(), 64).unwrap_err().contains("memory"));
        assert!(super::read(converted, &fields::bn254(), 8).unwrap_err().contains("--format raw"));
    }
    let error = super::read(b"1\n2\n3", &fields::bn254(), 95).unwrap_err();
    assert!(error.starts_with("line 3: ") && error.contains("memory"), "{error}");
}

/// Values of every size, with the limits of limbs and of digit groups among them.
fn random_values(rng: &mut Rng, field: &FieldSpec) -> Vec<BigUint> {
    let values = (0..rng.below(12)).map(|_| match rng.below(4) {
        0 => BigUint::from(rng.choose(&[2_u32, 10])).pow(rng.below(256) as u32) - rng.below(2),
        1 => field.big_modulus() - 1_u32,
        _ => rng.integer_below(field.big_modulus()) >> rng.below(field.bits() as usize),
    });
    values.map(|value| value % field.big_modulus()).collect()
}

fn random_text(rng: &mut Rng, values: &[BigUint], field: &FieldSpec) -> String {
    let quote = rng.choose(&["", "", "\"", "'"]);
    let words = values.iter().map(|value| {
        let number = match rng.below(4) {
            0 => format!("{value:#x}"),
            1 => format!("0X{value:070X}"),
            2 => format!("-{}", (field.big_modulus() - value) % field.big_modulus()),
            _ => value.to_string(),
        };
        let gap = rng.choose(&["\n", "\r\n", " ", "\t", ",", ", ", ";", ",\n", " # 1, é\n"]);
        format!("{quote}{number}{quote}{gap}")
    });
    let list: String = words.collect();
    // Without brackets, a list may by chance look like a table with an empty cell.
    if rng.below(3) == 0 || super::table::find_doubt(&list).is_some() { format!("[{list}]") } else { list }
}

#[test]
fn random_lists_are_read_and_written_as_big_integers_are() {
    let (mut rng, fields) = (Rng::new(1), test_fields());
    for _ in 0..3000 {
        let field = &rng.choose(&fields);
        let expected = random_values(&mut rng, field);
        let text = random_text(&mut rng, &expected, field);
        let file = match rng.below(4) {
            0 => utf16(&text, u16::to_le_bytes),
            1 => utf16(&text, u16::to_be_bytes),
            _ => text.clone().into_bytes(),
        };
        assert_eq!(values(&file, field).as_ref(), Ok(&expected), "{text:?}");

        let (raw, mut decimal, mut hex) = (read(&file, field).unwrap(), Vec::new(), Vec::new());
        write_decimal(&raw, field.width(), &mut decimal);
        write_hex(&raw, field.width(), &mut hex);
        let lines = |show: &dyn Fn(&BigUint) -> String| expected.iter().map(show).collect::<String>();
        assert_eq!(String::from_utf8(decimal).unwrap(), lines(&|value| format!("{value}\n")));
        let digits = 2 * field.width();
        assert_eq!(String::from_utf8(hex).unwrap(), lines(&|value| format!("0x{value:0digits$x}\n")));
    }
}

/// What a list that the reader accepts must mean, found in the plainest way.
fn plain_reading(file: &[u8], field: &FieldSpec) -> Option<Vec<BigUint>> {
    let text = String::from_utf8_lossy(file);
    let lines = text.split(['\n', '\r', '\u{85}', '\u{2028}', '\u{2029}']);
    let words = (lines.filter_map(|line| line.split('#').next()))
        .flat_map(|line| line.split(|c: char| c.is_whitespace() || ",;[]'\"\u{feff}".contains(c)));
    let numbers = words.filter(|word| !word.is_empty());
    numbers.map(|word| Some(field.parse(word).ok()?.biguint().clone())).collect()
}

#[test]
fn damaged_lists_are_refused_in_one_line_or_read_for_what_they_say() {
    fuzz(2, 20_000);
}

#[test]
#[ignore = "takes two minutes"]
fn long_fuzzing() {
    fuzz(3, 2_000_000);
}

fn fuzz(seed: u64, rounds: usize) {
    const PIECES: &[&str] = &[
        "[", "]", "\"", "'", "#", "-", "0x", "0", "9", "f", ",", ";", " ", "\n", "\r", ".", "\0", "\u{feff}", "\u{a0}",
        "\u{2028}", "é", "٣", "\t", ",123", "\r\n", "\u{85}", "\u{202f}", "#N/A",
    ];
    let (mut rng, fields) = (Rng::new(seed), test_fields());
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..rounds {
        let field = &rng.choose(&fields);
        let original = random_values(&mut rng, field);
        let mut file = format!(" {}", random_text(&mut rng, &original, field)).into_bytes();
        for _ in 0..=rng.below(3) {
            // The first byte stays, so that the file never turns into UTF-16.
            let at = 1 + rng.below(file.len());
            let removed = at..(at + rng.below(3)).min(file.len());
            let byte = [rng.next_u64() as u8];
            let piece = if rng.below(8) == 0 { &byte } else { rng.choose(PIECES).as_bytes() };
            file.splice(removed, piece.iter().copied());
        }
        let shown = String::from_utf8_lossy(&file);
        // The same text as UTF-16, whole or cut anywhere.
        let wide = utf16(&shown, u16::to_le_bytes);
        assert_eq!(read(&wide, field), read(&file, field), "{shown:?}");
        assert!(read(&wide[..rng.below(wide.len())], field).err().is_none_or(|error| error.starts_with("line ")));
        match values(&file, field) {
            Ok(values) => {
                assert_eq!(Some(values), plain_reading(&file, field), "{shown:?}");
                accepted += 1;
            }
            Err(error) => {
                assert!(error.starts_with("line ") && !error.contains(['\n', '\r']), "{error:?}");
                refused += 1;
            }
        }
    }
    assert!(accepted > 1000 && refused > 1000, "{accepted} accepted, {refused} refused");
}
