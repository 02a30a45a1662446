//! One AIR of a proof: what the caller gave, and what its symbolic constraints tell.

use std::sync::Arc;

use p3_air::BaseAir;
use p3_air::symbolic::{
    AirLayout, ConstraintLayout, SymbolicExpression, SymbolicExpressionExt, constraint_degree_from_poly_degree,
};
use p3_commit::PeriodicColumns;
use p3_field::ExtensionField;
use p3_matrix::dense::RowMajorMatrix;
use p3_util::log2_ceil_usize;
use papilio::program::Program;
use papilio::{Error, ErrorKind, Result};
use papilio_hal::bail;

use super::circuit::{Circuit, Leaf, Part};
use crate::PapilioField;
use crate::pcs::{Committed, Scheme};
use crate::trace::Source;

pub(super) struct Table<'a, F> {
    pub air: &'a dyn BaseAir<F>,
    pub public_values: &'a [F],
    pub outline: Outline<'a>,
}

/// All of a table that needs no field's type.
pub(super) struct Outline<'a> {
    pub trace: Source<'a>,
    pub log_rows: usize,
    pub layout: AirLayout,
    /// The commitment to its preprocessed columns, and their matrix's index there.
    pub preprocessed: Option<(&'a Committed, usize)>,
    /// Whether the trace, and the preprocessed columns, are also opened at the next row.
    pub opens_next: [bool; 2],
}

pub(super) struct Analysis<F> {
    pub circuit: Arc<Circuit>,
    /// How many times longer the quotient is than the committed polynomials.
    pub log_quotient: usize,
    pub periodic: Vec<Vec<F>>,
    /// Where a lookup reads them.
    pub preprocessed: Option<RowMajorMatrix<F>>,
}

pub(super) type Symbolic<F, E> = (ConstraintLayout, Vec<SymbolicExpression<F>>, Vec<SymbolicExpressionExt<F, E>>);

impl<'a, F: PapilioField> Table<'a, F> {
    /// Refuses all that is known to be wrong without the constraints.
    pub fn new(
        scheme: &Scheme,
        air: &'a dyn BaseAir<F>,
        (trace, public_values): (Source<'a>, &'a [F]),
        preprocessed: Option<(&'a Committed, usize)>,
        lookups: usize,
    ) -> Result<Self> {
        let (rows, width) = trace.size();
        if width != air.width() || width == 0 {
            bail!(InvalidLength, "the trace has {width} columns, and the AIR {}", air.width());
        }
        if !rows.is_power_of_two() {
            bail!(InvalidLength, "the trace has {rows} rows, which is not a power of two");
        }
        if public_values.len() != air.num_public_values() {
            bail!(InvalidLength, "the AIR has {} public values, not {}", air.num_public_values(), public_values.len());
        }
        if !air.public_boundary_io().is_empty() {
            bail!(Unsupported, "Plonky3's STARK verifiers take no boundary values: bind them with constraints");
        }
        let (log_rows, columns) = (rows.ilog2() as usize, air.preprocessed_width());
        let height = scheme.extended(log_rows + scheme.log_growth(), width)?.height;
        let preprocessed_width = match preprocessed.map(|(committed, index)| (committed, committed.size(index))) {
            None if columns == 0 => 0,
            None => bail!(InvalidArgument, "the AIR has {columns} preprocessed columns, which have not been set up"),
            Some((committed, Some(size))) if size.height == height && (columns == 0 || size.width == columns) => {
                scheme.expect_own(committed).map(|()| size.width)?
            }
            Some(_) => {
                bail!(InvalidLength, "the preprocessed columns were set up for another AIR, or not for {rows} rows")
            }
        };
        let layout = AirLayout {
            preprocessed_width,
            permutation_width: lookups + lookups.min(1),
            num_permutation_challenges: 2 * lookups,
            num_permutation_values: lookups.min(1),
            main_width: width,
            num_public_values: public_values.len(),
            num_periodic_columns: air.num_periodic_columns(),
        };
        let opens_next =
            [air.main_next_row_columns(), air.preprocessed_next_row_columns()].map(|next| !next.is_empty());
        let has_next = opens_next[0] || lookups > 0 || (opens_next[1] && preprocessed.is_some());
        scheme.expect_openable(log_rows + scheme.log_growth(), 1 + usize::from(has_next))?;
        Ok(Self { air, public_values, outline: Outline { trace, log_rows, layout, preprocessed, opens_next } })
    }

    pub fn analyse<E: ExtensionField<F>>(&self, scheme: &Scheme, symbolic: Symbolic<F, E>) -> Result<Analysis<F>> {
        let ((order, base, extension), Outline { log_rows, layout, .. }) = (symbolic, &self.outline);
        let (rows, periodic) = (1 << log_rows, self.air.periodic_columns().into_owned());
        PeriodicColumns::new(&periodic, rows)
            .map_err(|error| Error::new(ErrorKind::InvalidLength, error.to_string()))?;
        if periodic.len() != layout.num_periodic_columns {
            bail!(
                InvalidLength,
                "the AIR declares {} periodic columns, and has {}",
                layout.num_periodic_columns,
                periodic.len()
            );
        }
        let circuit = Circuit::new(layout, &order, &base, &extension);
        if circuit.operations() > 4 * Program::MAX_OPERATIONS {
            bail!(InvalidArgument, "the constraints have more than {} operations", Program::MAX_OPERATIONS);
        }

        // As the verifier reckons it.
        let periods: Vec<usize> = periodic.iter().map(Vec::len).collect();
        let degree = if periods.is_empty() {
            base.iter().map(|c| c.degree_multiple()).chain(extension.iter().map(|c| c.degree_multiple())).max()
        } else {
            let degrees = base.iter().map(|c| c.poly_degree(rows, &periods));
            let most = degrees.chain(extension.iter().map(|c| c.poly_degree(rows, &periods))).max();
            most.map(|degree| constraint_degree_from_poly_degree(degree, rows))
        };
        let degree = degree.max(self.air.max_constraint_degree()).unwrap_or(0);
        let log_quotient = log2_ceil_usize(degree.saturating_add(scheme.log_growth()).max(2) - 1);
        let points = scheme.field.root((log_rows + scheme.log_growth() + log_quotient) as u32);
        points.map_err(|error| error.context(format_args!("the quotient of constraints of degree {degree}")))?;

        let is_selector = |leaf| matches!(leaf, Leaf::IsFirstRow | Leaf::IsLastRow | Leaf::IsTransition);
        if circuit.lookups_read(|leaf| is_selector(leaf) || matches!(leaf, Leaf::Cell { part: Part::Periodic, .. })) {
            bail!(
                Unsupported,
                "a lookup reads a selector or a periodic column, which Plonky3's prover cannot do either"
            );
        }
        let is_read = circuit.lookups_read(|leaf| matches!(leaf, Leaf::Cell { part: Part::Preprocessed, .. }));
        let preprocessed = is_read.then(|| self.preprocessed_trace()).transpose()?;
        Ok(Analysis { circuit: circuit.shared(), log_quotient, periodic, preprocessed })
    }

    pub fn preprocessed_trace(&self) -> Result<RowMajorMatrix<F>> {
        let Outline { log_rows, layout: AirLayout { preprocessed_width, .. }, .. } = self.outline;
        match self.air.preprocessed_trace() {
            Some(trace)
                if (trace.width, trace.values.len()) == (preprocessed_width, preprocessed_width << log_rows) =>
            {
                Ok(trace)
            }
            _ => bail!(InvalidLength, "the AIR's preprocessed trace is not the one that was set up"),
        }
    }
}
