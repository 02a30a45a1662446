//! The `bitslice/` cases.

use papilio::Format;
use papilio::bitslice::{BitLayout, BitSlicer};
use papilio_conformance::bitslice::{expect_packed, shuffled};
use papilio_conformance::data::Rng;

use super::{Family, Job, Measurement, parse_size};
use crate::session::Session;
use crate::{Failure, Result};

pub const BITSLICE: Family = Family {
    grammar: "bitslice/2^KxBITS/wordBITS/pack|unpack",
    standard: &[
        "bitslice/2^26x32/word32/pack",
        "bitslice/2^26x32/word32/unpack",
        "bitslice/2^24x128/word256/pack",
        "bitslice/2^24x128/word256/unpack",
    ],
    parse,
};

fn parse(parts: &[&str]) -> Option<Result<Job>> {
    let [size, word, operation @ ("pack" | "unpack")] = *parts else { return None };
    let (log_count, element_bits) = parse_size(size)?;
    let word_bits = word.strip_prefix("word")?.parse().ok()?;
    Some(job(1 << log_count, element_bits, word_bits, operation == "pack"))
}

fn job(count: usize, element_bits: usize, word_bits: usize, packs: bool) -> Result<Job> {
    // Refuses bad widths before a map of that length is drawn.
    BitLayout::mapped(element_bits, word_bits, &[0])?;
    let layout = shuffled(&mut Rng::new(0), element_bits, word_bits)?;
    if count < word_bits {
        return Err(Failure::new(format!("{count} elements do not fill a group of {word_bits}")));
    }
    // A permutation of whole groups takes as many words packed as unpacked.
    let len = layout.unpacked_len(count - count % word_bits)?;
    Ok(Box::new(move |session| measure(session, &layout, len, packs)))
}

fn measure(session: &Session, layout: &BitLayout, len: usize, packs: bool) -> Result<Measurement> {
    let stream = &session.stream;
    let plan = BitSlicer::new(layout, &session.device)?;
    session.note(format_args!("plan: {}", plan.describe()));
    let output = stream.zeroed(&Format::plain(), len)?;
    let words = Rng::new(1).words(len);
    let input = stream.upload(&Format::plain(), &words)?;
    let run = || match packs {
        true => plan.pack_into(stream, &input, &output),
        false => plan.unpack_into(stream, &input, &output),
    };

    run()?;
    let result = stream.download(&output)?;
    let (elements, packed) = if packs { (&words, &result) } else { (&result, &words) };
    Measurement::take(stream, expect_packed(layout, elements, packed), &run)
}
