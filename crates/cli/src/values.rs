//! The options of every command that reads and writes field elements.

use std::path::Path;

use clap::{Args, ValueEnum};
use papilio::{AsFormat, Field, FieldSpec, Scalar, fields};

use crate::files::{self, Output};
use crate::session::Session;
use crate::{Failure, Result, text};

/// Text is written this many values at a time.
const PIECE_VALUES: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// Decimal or 0x hexadecimal integers
    Text,
    /// Little-endian values of 4 bytes for a prime below 2^32, otherwise a multiple of 8
    Raw,
}

#[derive(Args)]
pub struct ValueOptions {
    /// A name such as goldilocks, babybear, koalabear, bn254 or bls12-381, or a prime
    #[arg(long, value_name = "F")]
    field: String,
    /// How the input and the output are stored
    #[arg(long, value_enum, default_value = "text")]
    format: Format,
    /// Write text as 0x and hexadecimal digits, padded to the raw width
    #[arg(long)]
    hex: bool,
    #[command(flatten)]
    output: Output,
}

impl ValueOptions {
    /// The field that the options name. Call it first: it also checks that they agree.
    pub fn field(&self) -> Result<Field<u8>> {
        if self.hex && self.format == Format::Raw {
            return Err(Failure::usage("--hex is for text and cannot be used with --format raw"));
        }
        fields::by_name(&self.field).map_err(|error| Failure::usage(format!("--field: {error}")))
    }

    /// The whole, valid elements in a file, in raw form.
    pub fn read(&self, session: &Session, field: &Field<u8>, path: &Path) -> Result<Vec<u8>> {
        let refuse = |cause: String| Failure::new(format!("{}: {cause}", files::input_name(path)));
        let file = files::read(path)?;
        session.progress.step("reading");
        let room = files::most_input_bytes() - file.len();
        let (raw, unit, unit_bytes) = match self.format {
            Format::Text => (text::read(&file, field, room).map_err(refuse)?, "values", field.width()),
            Format::Raw => (file, "bytes", 1),
        };
        if !raw.len().is_multiple_of(field.element_bytes()) {
            let (found, each) = (raw.len() / unit_bytes, field.element_bytes() / unit_bytes);
            return Err(refuse(format!(
                "{found} {unit} are not a whole number of {field:?} elements, which have {each} each"
            )));
        }
        field.format().check(&raw).map_err(|error| refuse(error.to_string()))?;
        Ok(raw)
    }

    /// Writes the elements in `raw` to the chosen output.
    pub fn write(&self, session: &Session, field: &FieldSpec, raw: &[u8]) -> Result {
        session.progress.clear();
        if self.format == Format::Raw {
            return self.output.write_with(|out| out.write_all(raw));
        }
        let write_text = if self.hex { text::write_hex } else { text::write_decimal };
        let pieces = raw.chunks(PIECE_VALUES * field.width());
        // A bar would be torn by values that go to the same terminal, directly or through a pipe.
        let (total, shows_bar) = (pieces.len(), self.output.is_file());
        self.output.write_with(|out| {
            let mut text = Vec::new();
            for (done, piece) in pieces.enumerate() {
                if shows_bar {
                    session.progress.bar("writing", done, total);
                }
                text.clear();
                write_text(piece, field.width(), &mut text);
                out.write_all(&text)?;
            }
            Ok(())
        })
    }
}

/// The value of an option such as `--shift`, if it was given.
pub fn scalar(field: &FieldSpec, option: &str, text: Option<&str>) -> Result<Option<Scalar>> {
    let parsed = text.map(|text| field.parse(text)).transpose();
    parsed.map_err(|error| Failure::usage(format!("{option}: {error}")))
}
