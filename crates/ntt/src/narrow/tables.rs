//! Twiddle tables in the interleaved form that `kernels/narrow.h` reads.

use papilio_field::{FieldSpec, host};
use papilio_hal::{Format, Result, Stream};
use rayon::prelude::*;

use crate::tiled::family::Tables;
use crate::tiled::table::Table;

const CHUNK_BYTES: usize = 16;
const INTERLEAVED_ROWS: usize = 32;

/// `field` is the base field in the form that the entries are to have. Offsets count chunks.
pub(super) fn upload(stream: &Stream, field: &FieldSpec, tables: &[Table]) -> Result<Tables> {
    let mut offsets: Vec<u64> = Vec::new();
    let mut chunks: usize = 0;
    for table in tables {
        offsets.push(chunks as u64);
        chunks += table_chunks(field, table);
    }
    let chunk_words = CHUNK_BYTES / size_of::<u32>();
    let buffer = stream.zeroed(&Format::<u32>::plain(), chunks.max(1) * chunk_words)?;
    let interleaved = if field.width() == 4 { interleaved::<1> } else { interleaved::<2> };
    let contents = tables.par_iter().map(|table| interleaved(field, table)).collect::<Result<Vec<_>>>()?;
    // In turn, since each write that runs beside another pins staging memory of its own.
    for (words, &offset) in contents.iter().zip(&offsets) {
        let start = offset as usize * chunk_words;
        stream.write(words, buffer.slice(start..start + words.len())?)?;
    }
    Ok(Tables { buffer, offsets })
}

fn row_chunks(field: &FieldSpec, table: &Table) -> usize {
    (field.width() << table.radix_bits).div_ceil(CHUNK_BYTES)
}

fn table_chunks(field: &FieldSpec, table: &Table) -> usize {
    (1usize << table.log_rows()).max(INTERLEAVED_ROWS) * row_chunks(field, table)
}

fn interleaved<const WORDS: usize>(field: &FieldSpec, table: &Table) -> Result<Vec<u32>> {
    let chunk_entries = CHUNK_BYTES / size_of::<[u32; WORDS]>();
    let row_chunks = row_chunks(field, table);
    let mut entries = vec![[0u32; WORDS]; table_chunks(field, table) * chunk_entries];
    for progression in table.progressions(field) {
        let values = host::progression(field, &progression.first, &progression.ratio, 1 << table.window_bits)?;
        let (chunk, within_chunk) = (progression.digit / chunk_entries, progression.digit % chunk_entries);
        for (window, value) in values.chunks_exact(size_of::<[u32; WORDS]>()).enumerate() {
            let row = table.row(window, progression.early);
            let within = row % INTERLEAVED_ROWS;
            let chunk = (row - within) * row_chunks + chunk * INTERLEAVED_ROWS + within;
            entries[chunk * chunk_entries + within_chunk] = bytemuck::pod_read_unaligned(value);
        }
    }
    Ok(entries.into_flattened())
}
