//! Twiddle tables, computed on the device from their formulas.

use papilio_codegen::FactorForm;
use papilio_field::{FieldSpec, Form, Scalar};
use papilio_hal::{Arg, Format, KernelSource, Result, Stream, View, bail};

use super::matrix;
use crate::tiled::family::Tables;
use crate::tiled::recipe::{MATRIX_RADIX_BITS, Twiddles};
use crate::tiled::table::Table;

const ROWS_IN_BLOCK: usize = 8;

/// The kernels number rows with 32 bits.
const MOST_LOG_ROWS: u32 = 31;

/// The text that says where a twiddle's words are.
pub(super) fn layout_source(factors: &FactorForm) -> String {
    let layout = include_str!("../../kernels/wide_table.h");
    format!("#define FACTOR_PARTS {}\n#define ROWS_IN_BLOCK {ROWS_IN_BLOCK}\n{layout}", factors.parts())
}

/// The kernel that computes a table. `common` has the field's arithmetic and the layout.
pub(super) fn fill_source(common: &str, group_size: usize) -> KernelSource {
    KernelSource::new("ntt_wide_fill", [common, include_str!("../../kernels/wide_fill.h")].concat())
        .group_size(group_size)
}

/// Offsets count chunks, the widest aligned pieces of an element.
pub(super) fn build(
    stream: &Stream,
    field: &FieldSpec,
    factors: &FactorForm,
    fill: &KernelSource,
    tables: &[Table],
) -> Result<Tables> {
    let entry_words = factors.parts() * field.width() / 4;
    let mut starts = vec![0];
    for table in tables {
        if table.log_rows() > MOST_LOG_ROWS {
            bail!(OutOfMemory, "no device has memory for a table of 2^{} twiddles", table.log_entries());
        }
        let stored_digits = (1 << table.radix_bits) - first_digit(table) as usize;
        let entries = (1usize << table.log_rows()).max(ROWS_IN_BLOCK) * stored_digits;
        let words = if is_matrices(table) { matrix::table_length(table) } else { entries * entry_words };
        starts.push(starts[starts.len() - 1] + words);
    }
    // SAFETY: a pass reads only the rows of its tables, all of which are written below.
    let buffer = unsafe { stream.uninit(&Format::<u32>::plain(), starts[tables.len()].max(1))? };

    let chunk_words = 1 << (field.width() / 4).trailing_zeros().min(2);
    let mut offsets = Vec::new();
    for (table, range) in tables.iter().zip(starts.windows(2)) {
        let (view, start) = (buffer.slice(range[0]..range[1])?, (range[0] / chunk_words) as u64);
        if is_matrices(table) {
            stream.write(&matrix::table_words(field, table), view)?;
            offsets.push(start);
        } else {
            compute(stream, fill, &formula(field, factors, table), table, view)?;
            let missing_chunks = first_digit(table) as usize * ROWS_IN_BLOCK * entry_words / chunk_words;
            offsets.push(start.wrapping_sub(missing_chunks as u64));
        }
    }
    Ok(Tables { buffer, offsets })
}

fn is_matrices(table: &Table) -> bool {
    table.radix_bits == MATRIX_RADIX_BITS
}

fn compute(stream: &Stream, fill: &KernelSource, formula: &[u8], table: &Table, to: View<'_, u32>) -> Result<()> {
    let kernel = stream.device().compile(fill)?;
    let formula = stream.upload(&Format::<u32>::plain(), &bytemuck::pod_collect_to_vec(formula))?;
    let first_digit = first_digit(table);
    let arguments = [
        Arg::write(to.raw()),
        Arg::read(&formula),
        Arg::value(&table.radix_bits),
        Arg::value(&table.window_bits),
        Arg::value(&table.early_bits),
        Arg::value(&first_digit),
    ];
    let groups = (1u64 << table.log_rows()).div_ceil(kernel.group_size() as u64);
    // SAFETY: these are the kernel's parameters. It reads one formula and writes the table's rows,
    // for which the view was sized.
    unsafe { stream.launch(&kernel, groups, &arguments) }
}

/// The first digit that is stored.
fn first_digit(table: &Table) -> u32 {
    (table.twiddles() == Twiddles::AllButFirst).into()
}

/// The bytes of the kernel's `Formula`. `field` is in Montgomery form.
fn formula(field: &FieldSpec, factors: &FactorForm, table: &Table) -> Vec<u8> {
    let first_part = Scalar::from_biguint(factors.prepare(table.scale.biguint()).swap_remove(0));
    let part_ratio = Scalar::from_biguint(factors.part_ratio());
    let ratios = [&part_ratio, &table.digit_factor, &table.window_factor, &table.early_root, &table.digit_root];
    let mut bytes = field.with_form(Form::Plain).encode(&first_part);
    bytes.extend(ratios.into_iter().flat_map(|ratio| field.encode(ratio)));
    bytes
}
