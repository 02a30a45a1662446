//! Writes raw values as text, one a line.

use std::io::Write;

/// The largest power of ten in a limb.
const GROUP: u128 = 10_u128.pow(19);

/// Appends each value of `width` bytes in `raw` to `text`, in decimal.
pub fn write_decimal(raw: &[u8], width: usize, text: &mut Vec<u8>) {
    let (mut limbs, mut groups) = (Vec::new(), Vec::new());
    for value in raw.chunks_exact(width) {
        // Most significant first, as long division wants them.
        limbs.clear();
        limbs.extend(
            value
                .chunks(8)
                .rev()
                .map(|bytes| bytes.iter().rev().fold(0_u64, |limb, &byte| limb << 8 | u64::from(byte))),
        );
        let mut quotient = &mut limbs[..];
        while quotient.len() > 1 {
            if quotient[0] == 0 {
                quotient = &mut quotient[1..];
            } else {
                groups.push(divide_by_group(quotient));
            }
        }
        // Writing to a `Vec` cannot fail.
        let _ = write!(text, "{}", quotient[0]);
        while let Some(group) = groups.pop() {
            let _ = write!(text, "{group:019}");
        }
        text.push(b'\n');
    }
}

/// Returns the remainder.
fn divide_by_group(limbs: &mut [u64]) -> u64 {
    limbs.iter_mut().fold(0, |remainder, limb| {
        let wide = u128::from(remainder) << 64 | u128::from(*limb);
        *limb = (wide / GROUP) as u64;
        (wide - u128::from(*limb) * GROUP) as u64
    })
}

/// Appends each value of `width` bytes in `raw` to `text`, as `0x` and two digits a byte.
pub fn write_hex(raw: &[u8], width: usize, text: &mut Vec<u8>) {
    let digit = |nibble: u8| b"0123456789abcdef"[usize::from(nibble)];
    for value in raw.chunks_exact(width) {
        text.extend_from_slice(b"0x");
        for &byte in value.iter().rev() {
            text.extend_from_slice(&[digit(byte >> 4), digit(byte & 15)]);
        }
        text.push(b'\n');
    }
}
