//! Field elements as text. Both directions take time in proportion to the text.

mod number;
mod reader;
mod table;
#[cfg(test)]
mod tests;
mod writer;

pub use reader::read;
pub use writer::{write_decimal, write_hex};

fn is_line_end(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

/// Enough of a word to find it by, with anything invisible spelled out.
fn excerpt(word: &str) -> String {
    match word.char_indices().nth(40) {
        Some((end, _)) => format!("{:?}...", &word[..end]),
        None => format!("{word:?}"),
    }
}

fn may_be_grouped(digits: &str) -> String {
    let advice = "leave out thousands separators, or write a comma and a space between values";
    format!("{} may be one number or several: {advice}", excerpt(digits))
}
