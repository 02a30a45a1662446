//! The generated half of `kernels/small_prime.h`: its constants and its DFTs.

use std::fmt::Write;

use crate::transform::Transform;

const SOURCE: &str = include_str!("../../kernels/small_prime.h");

pub(super) fn arithmetic(prime: u32) -> String {
    // On an H100 that gains up to 5% on columns, but loses 4% on rows.
    format!("#define BASE_HIDES_QUOTIENT !ROW_MAJOR\n{}{SOURCE}", papilio_codegen::small_prime(prime))
}

/// The statements of a DFT on `v`, from natural to bit-reversed order.
///
/// Roots come after the subtraction, because Shoup's product takes a difference unreduced.
pub(super) fn dft(transform: &Transform, prime: u32, radix_bits: u32) -> String {
    let root = transform.root_of_order(radix_bits);
    let mut text = String::new();
    for stage in 0..radix_bits {
        let half: u64 = 1 << (radix_bits - 1 - stage);
        for first in (0..1 << radix_bits).filter(|index| index & half == 0) {
            let pair = format!("v + {first}, v + {}", first + half);
            let factor = transform.field.pow(&root, (first % half) << stage).to_u64().unwrap_or_default();
            let _ = match half {
                1 => writeln!(text, "        last_butterfly({pair});"),
                _ => writeln!(
                    text,
                    "        butterfly({pair}, {factor:#x}u, {:#x}u);",
                    (factor << 32) / u64::from(prime)
                ),
            };
        }
    }
    text
}
