//! Field elements as text. Both directions take time in proportion to the text.

mod number;
mod reader;
#[cfg(test)]
mod tests;
mod writer;

pub use reader::read;
pub use writer::{write_decimal, write_hex};
