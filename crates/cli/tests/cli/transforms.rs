//! `ntt` and `lde`.

use std::fs;

use papilio_conformance::support;

use crate::{assert_refused, bytes_of, papilio, run, text_of};

/// Modulo 17 the smallest non-residue is 3, so the roots of order 4 and 8 are 13 and 9.
#[test]
fn each_option_does_what_it_says() {
    for (words, input, expected) in [
        ("ntt", "1 2 3 4", "10 6 15 7"),
        ("ntt", "5", "5"),
        ("ntt --inverse", "10 6 15 7", "1 2 3 4"),
        ("ntt --out-order bitrev", "1 2 3 4", "10 15 6 7"),
        ("ntt --in-order bitrev", "1 3 2 4", "10 6 15 7"),
        ("ntt --omega 4", "1 2 3 4", "10 7 15 6"),
        ("ntt --omega -0xd --inverse", "10 7 15 6", "1 2 3 4"),
        ("ntt --shift -1", "1 2 3 4", "15 7 10 6"),
        ("ntt --columns 2", "1 2 3 5", "3 16 8 15"),
        ("ntt --columns 2 --layout row-major", "1 3 2 5", "3 8 16 15"),
        ("ntt --columns 0", "", ""),
        ("lde --blowup 4", "0 1", "1 9 13 15 16 8 4 2"),
        ("lde --blowup 2 --shift 2 --out-order bitrev", "0 1", "2 15 9 8"),
        ("lde --blowup 2 --from evaluations", "1 -1", "1 13 16 4"),
        ("lde --blowup 2 --columns 2 --layout row-major", "5 6", "5 6 5 6"),
        ("lde --blowup 2 --columns 0", "", ""),
    ] {
        let output = text_of(&format!("{words} --field 17 -"), input);
        assert_eq!(output.lines().collect::<Vec<_>>().join(" "), expected, "{words}");
    }
}

#[test]
fn hex_is_padded_to_the_raw_width() {
    assert_eq!(text_of("ntt --field babybear --hex -", "5 6"), "0x0000000b\n0x78000000\n");
    assert_eq!(text_of("ntt --field bn254 --hex -", "0xAB"), format!("0x{:064x}\n", 0xab));
}

#[test]
fn raw_values_are_little_endian_and_plain() {
    let raw = |values: [u64; 2]| values.map(u64::to_le_bytes).concat();
    let command = &mut papilio("ntt --field goldilocks --format raw -");
    assert_eq!(bytes_of(command, raw([u64::MAX, 1])), raw([0xffff_ffff, 0xffff_fffd]));
}

#[test]
fn an_extension_element_is_several_values() {
    assert_eq!(text_of("ntt --field goldilocks-quadratic -", "[[5, 7], [1, 2]]"), "6\n9\n4\n5\n");
}

#[test]
fn the_ethereum_blob_is_extended_on_every_backend() {
    let Some(folder) = support::public_vectors("ethereum-kzg") else { return };
    let expected = fs::read(folder.join("blob-extended.txt")).unwrap();
    for device in support::backends() {
        let selector = device.name().split(' ').next().unwrap();
        let mut command =
            papilio("lde --field bls12-381 --blowup 2 --from evaluations --in-order bitrev --out-order bitrev --hex");
        command.args(["--device", selector]).arg(folder.join("blob.txt"));
        assert!(bytes_of(&mut command, "") == expected, "another result on {}", device.name());
    }
}

#[test]
fn bad_input_is_refused_in_one_line() {
    for (words, input, cause) in [
        ("ntt --field 17", "1 2 3", "power of two"),
        ("ntt --field 17", "# nothing", "empty"),
        ("ntt --field 17", "1\n17", "line 2"),
        ("ntt --field 17 --columns 3", "1 2 3 4", "3 columns"),
        ("ntt --field 17 --columns 0", "1", "0 columns"),
        ("ntt --field 7", "1 2 3 4", "two-adicity"),
        ("ntt --field 17 --omega 2", "1 2 3 4", "order"),
        ("ntt --field 17 --format raw", "12345", "5 bytes"),
        ("ntt --field 17 --format raw", "\0\0\0\0\x11\0\0\0", "element 1"),
        ("ntt --field babybear-quartic", "1 2", "2 values"),
        ("lde --field 17 --blowup 16", "1 2", "two-adicity"),
        ("lde --field bls12-377 --blowup 35184372088832", "1 2", "memory"),
    ] {
        assert_refused(papilio(words).arg("-"), input, 1, cause);
    }
}

#[test]
fn a_wrong_command_line_is_refused_in_one_line() {
    for (words, cause) in [
        ("", "subcommand"),
        ("nt", "ntt"),
        ("ntt -", "--field"),
        ("ntt --field 17", "<IN>"),
        ("ntt --field 17 --invers -", "--inverse"),
        ("ntt --field 17 --in-order reversed -", "bitrev"),
        ("ntt --field 17 --columns many -", "--columns"),
        ("ntt --field 17 --shift 17 -", "--shift"),
        ("ntt --field 17 --hex --format raw -", "--hex"),
        ("ntt --field 17 --memory-limit 64MiBs -", "--memory-limit"),
        ("ntt --field 15 -", "prime"),
        ("ntt --field goldilock -", "goldilocks"),
        ("lde --field 17 -", "--blowup"),
        ("lde --field 17 --blowup 3 -", "power of two"),
        ("ntt --field 17 --shift 0 -", "zero"),
        ("ntt --field 17 --omega 0 -", "--omega cannot be zero"),
        ("ntt --field goldilocks-quadratic --shift 1,2 -", "base field"),
        ("ntt --field 17 --device cdua -", "cdua"),
    ] {
        assert_refused(&mut papilio(words), "1 2", 2, cause);
    }
    assert!(text_of("lde --help", "").contains("--blowup"));
}

#[test]
fn verbose_tells_the_device_the_plan_and_the_memory() {
    let output = run(&mut papilio("lde --field 17 --blowup 2 --verbose --memory-limit 1MiB -"), "0 1");
    assert_eq!(output.stdout, b"1\n13\n16\n4\n");
    let notes = String::from_utf8(output.stderr).unwrap();
    assert!(notes.starts_with("device: cpu") && notes.contains("\nplan: "), "{notes}");
    let peak = notes.lines().find_map(|line| line.strip_prefix("peak device memory: ")).unwrap();
    let bytes: usize = peak.strip_suffix(" bytes").unwrap().parse().unwrap();
    assert!((16..=1 << 20).contains(&bytes), "{notes}");
}

#[test]
fn a_limit_that_nothing_fits_is_an_error() {
    assert_refused(&mut papilio("ntt --field bn254 --memory-limit 8 -"), "1 2", 1, "memory");
}
