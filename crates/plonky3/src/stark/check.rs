//! The verifier's check of the constraints, which is all that a bad trace can fail, and finding what it breaks.

use p3_batch_stark::proof::OpenedValuesWithLookups;
use p3_commit::{PeriodicColumns, PolynomialSpace};
use p3_field::coset::TwoAdicMultiplicativeCoset;
use p3_field::{ExtensionField, PackedValue};
use papilio::Result;
use papilio_hal::bail;
use rayon::prelude::*;

use super::circuit::{Leaf, Part};
use super::table::{Analysis, Table};
use crate::PapilioField;
use crate::field::from_bytes;
use crate::pcs::Session;
use crate::trace::Source;

pub(super) struct Challenges<'a, E> {
    /// With the sum of the table's fractions.
    pub lookups: &'a [E],
    pub alpha: E,
    pub zeta: E,
}

/// What the opened values say of one table.
pub(super) struct Verdict {
    holds: bool,
    lacks_next: bool,
}

pub(super) fn verdict<F: PapilioField, E: ExtensionField<F>>(
    table: &Table<'_, F>,
    analysis: &Analysis<F>,
    opened: &OpenedValuesWithLookups<E>,
    &Challenges { lookups, alpha, zeta }: &Challenges<'_, E>,
) -> Verdict {
    let (log_rows, values) = (table.outline.log_rows, &opened.base_opened_values);
    let coset = |shift, log_size| TwoAdicMultiplicativeCoset::new(shift, log_size).expect("the size was checked");
    let (trace, periodic) = (coset(F::ONE, log_rows), PeriodicColumns::new(&analysis.periodic, 1 << log_rows));
    let periodic = trace.evaluate_periodic_columns_at(periodic.expect("their lengths were checked"), zeta);
    let whole = |coefficients: &[E]| E::from_ext_basis_coefficients(coefficients).expect("there is one for each");
    let [local, next] = [&opened.permutation_local, &opened.permutation_next]
        .map(|coefficients| coefficients.chunks(E::DIMENSION).map(whole).collect::<Vec<_>>());
    let rows: [[Option<&[E]>; 2]; 4] = [
        [Some(&values.trace_local), values.trace_next.as_deref()],
        [values.preprocessed_local(), values.preprocessed_next()],
        [Some(&periodic), None],
        [Some(&local), Some(&next)],
    ];
    let (selectors, mut lacks_next) = (trace.selectors_at_point(zeta), false);
    let constraints = analysis.circuit.evaluate(|leaf| match leaf {
        Leaf::Cell { part, column, is_next } => {
            let row = rows[part as usize][usize::from(is_next)];
            lacks_next |= row.is_none();
            row.map_or(E::ZERO, |row| row[column as usize])
        }
        Leaf::Public(index) => table.public_values[index as usize].into(),
        Leaf::Challenge(index) => lookups[index as usize],
        Leaf::IsFirstRow => selectors.is_first_row,
        Leaf::IsLastRow => selectors.is_last_row,
        Leaf::IsTransition => selectors.is_transition,
        Leaf::Constant { value, basis } => {
            E::from_basis_coefficients_fn(|i| F::from_u64(value * u64::from(i == basis.into())))
        }
    });

    // A chunk's weight is 1 on its own coset and 0 on the others.
    let chunks = &values.quotient_chunks;
    let cosets = coset(F::GENERATOR, log_rows + chunks.len().ilog2() as usize).split_domains(chunks.len());
    let vanishing: Vec<E> = cosets.iter().map(|coset| coset.vanishing_poly_at_point(zeta)).collect();
    let scale: F = cosets[1..].iter().map(|other| other.vanishing_poly_at_point(cosets[0].shift())).product();
    let others = |own: usize| vanishing[..own].iter().chain(&vanishing[own + 1..]).copied().product::<E>();
    let quotient: E = chunks.iter().enumerate().map(|(own, chunk)| others(own) * whole(chunk)).sum();
    let sum = constraints.into_iter().fold(E::ZERO, |sum, value| sum * alpha + value);
    Verdict { holds: sum * selectors.inv_vanishing * scale == quotient, lacks_next }
}

pub(super) fn expect_satisfied<F: PapilioField>(
    session: &Session<'_>,
    table: &Table<'_, F>,
    analysis: &Analysis<F>,
    Verdict { holds, lacks_next }: Verdict,
) -> Result<()> {
    if holds {
        return Ok(());
    }
    match first_broken(session, table, analysis)? {
        Some((row, constraint)) => {
            bail!(InvalidValue, "row {row} of the trace breaks constraint {constraint}, counting from 0")
        }
        None if lacks_next => {
            bail!(InvalidArgument, "the constraints read the next row, but the AIR lists no column of it")
        }
        None => bail!(
            InvalidValue,
            "the trace breaks a constraint of the extension, or the preprocessed columns are another AIR's"
        ),
    }
}

/// The first row and constraint of the base field that do not hold.
fn first_broken<F: PapilioField>(
    session: &Session<'_>,
    table: &Table<'_, F>,
    analysis: &Analysis<F>,
) -> Result<Option<(usize, usize)>> {
    let (height, width) = table.outline.trace.size();
    let downloaded;
    let (trace, steps) = match table.outline.trace {
        Source::Host { bytes, .. } => (bytes, (width, 1)),
        Source::Device(batch) => {
            downloaded = session.stream.download(batch.view().typed(&session.scheme.base)?)?;
            (&downloaded[..], batch.steps())
        }
    };
    let (trace, preprocessed) =
        (from_bytes::<F>(trace), table.outline.preprocessed.map(|_| table.preprocessed_trace()).transpose()?);
    let at = |row: usize, leaf| match leaf {
        Leaf::Cell { part, column, is_next } => {
            let (row, column) = ((row + usize::from(is_next)) % height, column as usize);
            match (part, &preprocessed) {
                (Part::Main, _) => trace[row * steps.0 + column * steps.1],
                (Part::Preprocessed, Some(matrix)) => matrix.values[row * matrix.width + column],
                (Part::Periodic, _) => analysis.periodic[column][row % analysis.periodic[column].len()],
                _ => F::ZERO,
            }
        }
        Leaf::Public(index) => table.public_values[index as usize],
        Leaf::Challenge(_) => F::ZERO,
        Leaf::IsFirstRow => F::from_bool(row == 0),
        Leaf::IsLastRow => F::from_bool(row + 1 == height),
        Leaf::IsTransition => F::from_bool(row + 1 < height),
        Leaf::Constant { value, .. } => F::from_u64(value),
    };
    let (circuit, lanes) = (&analysis.circuit, F::Packing::WIDTH);
    Ok((0..height).into_par_iter().step_by(lanes).by_exponential_blocks().find_map_first(|first| {
        let values = circuit.evaluate(|leaf| F::Packing::from_fn(|lane| at((first + lane) % height, leaf)));
        let is_broken =
            |lane: usize, index: usize| circuit.is_of_base_field(index) && values[index].as_slice()[lane] != F::ZERO;
        (0..lanes).find_map(|lane| Some((first + lane, (0..values.len()).find(|&index| is_broken(lane, index))?)))
    }))
}
