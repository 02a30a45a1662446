//! Extends an Ethereum blob to its cells, on the device that `PAPILIO_DEVICE` names.
//!
//! It reads 4096 hexadecimal values, one a line, and prints 8192. `cargo xtask try-install` builds
//! it as a project of its own.

use std::error::Error;
use std::{env, fs};

use papilio::{Basis, Lde, Order, devices, fields};

fn main() -> Result<(), Box<dyn Error>> {
    let path = env::args_os().nth(1).ok_or("give the file of a blob")?;
    let blob: Vec<[u64; 4]> = fs::read_to_string(path)?.lines().map(parse).collect::<Result<_, _>>()?;

    let (device, field) = (devices::auto()?, fields::bls12_381());
    let extension = Lde::builder(&field, 12)
        .blowup(2)
        .input_basis(Basis::Evaluations)
        .input_order(Order::BitReversed)
        .output_order(Order::BitReversed)
        .build(&device)?;
    let stream = device.stream()?;
    let cells = extension.run(&stream, &stream.upload(&field, &blob)?)?;

    eprintln!("device: {device}");
    for [a, b, c, d] in stream.download(&cells)? {
        println!("0x{d:016x}{c:016x}{b:016x}{a:016x}");
    }
    Ok(())
}

/// The limbs of a value, lowest first.
fn parse(line: &str) -> Result<[u64; 4], String> {
    let digits = line.trim().strip_prefix("0x").filter(|digits| digits.len() == 64);
    let limb = |index: usize| u64::from_str_radix(digits?.get(48 - 16 * index..64 - 16 * index)?, 16).ok();
    let limbs = || Some([limb(0)?, limb(1)?, limb(2)?, limb(3)?]);
    limbs().ok_or_else(|| format!("{line:?} is not 0x and 64 hexadecimal digits"))
}
