//! Reads lists of integers as people paste or export them.

use encoding_rs::{Encoding, UTF_8};
use papilio::FieldSpec;

use super::number::{Converter, Problem};
use super::{excerpt, is_line_end, may_be_grouped, table};

/// The raw form of the values in `file`, in at most `room` bytes, or a message that begins with `line N`.
pub fn read(file: &[u8], field: &FieldSpec, room: usize) -> Result<Vec<u8>, String> {
    let Some(room) = room.checked_sub(most_decoded_bytes(file)) else {
        return Err("line 1: this is not UTF-8, and too large to convert in this machine's memory; for binary input \
                    use --format raw"
            .into());
    };
    // This follows a byte-order mark to UTF-16. Bytes that are not text matter only in a value.
    let (text, ..) = UTF_8.decode(file);
    let mut reader = Reader {
        field,
        converter: Converter::new(field),
        text: &text,
        at: 0,
        open_brackets: Vec::new(),
        bracketed: None,
        previous: None,
        raw: Vec::new(),
        room,
    };
    let doubt = match reader.read_all() {
        Err(cause) => Some((reader.at, cause)),
        Ok(()) if reader.bracketed == Some(false) => table::find_doubt(&text),
        Ok(()) => None,
    };
    doubt.map_or(Ok(reader.raw), |(at, cause)| Err(format!("line {}: {cause}", line_number(&text[..at]))))
}

/// Valid UTF-8 is read where it lies. Of anything else, each byte or UTF-16 unit may become three bytes.
fn most_decoded_bytes(file: &[u8]) -> usize {
    match Encoding::for_bom(file) {
        Some((encoding, _)) if encoding != UTF_8 => file.len().div_ceil(2).saturating_mul(3),
        _ if str::from_utf8(file).is_ok() => 0,
        _ => file.len().saturating_mul(3),
    }
}

/// After an error, `at` is on the line to blame.
struct Reader<'a> {
    field: &'a FieldSpec,
    converter: Converter,
    text: &'a str,
    at: usize,
    /// Where each `[` stands that is not yet closed.
    open_brackets: Vec<usize>,
    /// Whether the values stand in brackets: all do, or none.
    bracketed: Option<bool>,
    /// The last value on this line, and where it ends.
    previous: Option<(&'a str, usize)>,
    raw: Vec<u8>,
    room: usize,
}

impl<'a> Reader<'a> {
    fn read_all(&mut self) -> Result<(), String> {
        while let Some(next) = self.rest().chars().next() {
            match next {
                '#' => {
                    self.skip_comment()?;
                    continue;
                }
                '[' => self.open_brackets.push(self.at),
                ']' => _ = self.open_brackets.pop().ok_or("this ] closes no [")?,
                _ if is_line_end(next) => self.previous = None,
                // Files joined end to end have a byte-order mark each.
                _ if is_separator(next) || next == '\u{feff}' => {}
                _ => {
                    self.read_value(next)?;
                    continue;
                }
            }
            self.at += next.len_utf8();
        }
        self.open_brackets.pop().map_or(Ok(()), |bracket| {
            self.at = bracket;
            Err("this [ is never closed".into())
        })
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    fn skip_comment(&mut self) -> Result<(), String> {
        let rest = self.rest();
        if let Some(error) = spreadsheet_error(rest) {
            return Err(format!("{} is a spreadsheet's error; for a comment, put a space after #", excerpt(error)));
        }
        self.at += rest.find(is_line_end).unwrap_or(rest.len());
        Ok(())
    }

    fn read_value(&mut self, first: char) -> Result<(), String> {
        let rest = self.rest();
        let quoted_len = match first {
            '"' | '\'' => (rest[1..].find(|c| c == first || is_line_end(c)))
                .filter(|&inside| rest[1 + inside..].starts_with(first))
                .map(|inside| inside + 2)
                .ok_or("a quotation mark is not closed")?,
            _ => 0,
        };
        let word = &rest[..quoted_len + word_len(&rest[quoted_len..])];
        let number = if word.len() == quoted_len { word[1..quoted_len - 1].trim() } else { word };

        if self.room - self.raw.len() < self.field.width() || self.raw.try_reserve(self.field.width()).is_err() {
            return Err("the values up to here fill this machine's memory".into());
        }
        self.converter.append(number, &mut self.raw).map_err(|why| self.describe(number, why))?;
        self.check_surroundings(word)?;
        self.at += word.len();
        self.previous = Some((word, self.at));
        Ok(())
    }

    /// Refuses what would be read as a list of other values than the writer meant.
    fn check_surroundings(&mut self, word: &str) -> Result<(), String> {
        let bracketed = !self.open_brackets.is_empty();
        if *self.bracketed.get_or_insert(bracketed) != bracketed {
            return Err("some values are inside brackets and some are outside".into());
        }
        let Some((previous, end)) = self.previous else {
            return Ok(());
        };
        let gap = &self.text[end..self.at];
        let is_mark = |byte: &u8| matches!(byte, b',' | b';');
        if gap.len() > 1 && gap.split(']').any(|part| part.bytes().filter(is_mark).count() > 1) {
            return Err(format!("a value is missing before {}", excerpt(word)));
        }
        if looks_like_thousands(previous, gap, word) {
            return Err(may_be_grouped(&format!("{previous}{gap}{word}")));
        }
        Ok(())
    }

    fn describe(&self, word: &str, problem: Problem) -> String {
        let shown = excerpt(word);
        match problem {
            Problem::TooLarge if self.field.accepts_unreduced() => {
                format!("{shown} does not fit in 64 bits")
            }
            Problem::TooLarge => format!("{shown} is not below the modulus of {}", self.field),
            Problem::NotAnInteger if word.contains(['\0', '\u{fffd}']) => format!(
                "{shown} is not UTF-8, nor UTF-16 with a byte-order mark; for binary input use \
                 --format raw"
            ),
            Problem::NotAnInteger => format!("{shown} is not a decimal or 0x hexadecimal integer{}", self.advice(word)),
        }
    }

    /// What to do about a word that is no integer, where its origin can be told.
    fn advice(&self, word: &str) -> &'static str {
        if word.contains(['.', '+']) && word.parse::<f64>().is_ok() {
            "; floating point may have lost digits, so export the values as integers or as text"
        } else if word.len() >= 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            "; hexadecimal values begin with 0x"
        } else if self.raw.is_empty() && !word.contains(char::is_numeric) {
            "; if this line is a heading, begin it with #"
        } else {
            ""
        }
    }
}

/// `#N/A`, `#SPILL!`, `#WERT!`, `####` and the like would pass for comments, and their row's rest be lost.
fn spreadsheet_error(comment: &str) -> Option<&str> {
    let (cell, rest) = comment.split_at(comment.find(is_separator).unwrap_or(comment.len()));
    let name = cell[1..].trim_start_matches(['¡', '¿']);
    let is_named = name.starts_with(char::is_uppercase)
        && !name.contains(char::is_lowercase)
        && (name.contains(['!', '?', '/']) || matches!(name, "NV" | "GETTING_DATA"));
    let is_too_narrow = name.len() > 1 && name.bytes().all(|byte| byte == b'#') && rest.starts_with([',', ';', '\t']);
    let goes_on_in_words = rest.strip_prefix(' ').is_some_and(|rest| rest.starts_with(char::is_alphabetic));
    (is_named && !goes_on_in_words || is_too_narrow).then_some(cell)
}

fn is_separator(character: char) -> bool {
    matches!(character, ',' | ';') || character.is_whitespace()
}

fn word_len(text: &str) -> usize {
    // Nearly every word is all digits, which need no decoding.
    let plain = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    let ends_word = |character| is_separator(character) || matches!(character, '[' | ']' | '#');
    text[plain..].find(ends_word).map_or(text.len(), |more| plain + more)
}

/// `1,234` is two values, but nobody writes two as `1,000` or with a typesetter's space between.
fn looks_like_thousands(before: &str, gap: &str, after: &str) -> bool {
    let before = before.trim_start_matches('-');
    let is_decimal = |word: &str| word.bytes().all(|byte| byte.is_ascii_digit());
    let has_groups = after.len() == 3 && before.len() <= 3 && is_decimal(before) && is_decimal(after);
    has_groups
        && match gap {
            "," => after.starts_with('0') && before.len() < 3 && !before.starts_with('0'),
            "\u{a0}" | "\u{2009}" | "\u{202f}" => true,
            _ => false,
        }
}

fn line_number(before: &str) -> usize {
    1 + before.matches(is_line_end).count() - before.matches("\r\n").count()
}
